"""Generated programs do at -O2 what GCC's build does, and a pass that changes that is found."""

from dataclasses import dataclass

import pytest
from contest.differential import check, write_case
from contest.generator import generate
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.building import Build
from lowerdeck.runtime.toolchain import TOOLCHAINS, host_cpu, toolchain
from lowerdeck.transforms.loops.unroll import UnrollPass
from lowerdeck.transforms.pipeline import single_passes
from support import need
from xdsl.dialects import llvm
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

SUM = """
int main() {
  int n = getint(), i = 0, sum = 0;
  while (i < n) { sum = sum * n + i; i = i + 1; }
  putint(sum);
  return 0;
}
"""


@pytest.mark.parametrize("target", TOOLCHAINS)
@pytest.mark.parametrize("batch", range(4))
@pytest.mark.in_turn("target")
def test_programs_agree_with_gcc(batch, target, sweep, tmp_path):
    need(f"{host_cpu()}-linux-gnu-g++")
    if not toolchain(target).is_host:
        need(f"qemu-{target}", f"{target}-linux-gnu-gcc")
    size = 42 if sweep else 3
    first = (batch * len(TOOLCHAINS) + list(TOOLCHAINS).index(target)) * size
    for seed in range(first, first + size):
        assert check(write_case(seed, tmp_path), target, verify=seed % 3 == 0) is None, seed


def test_a_seed_always_gives_the_same_program():
    assert generate(7) == generate(7) != generate(8)


@dataclass(frozen=True)
class AddInsteadOfMultiply(ModulePass):
    name = "planted-fault"

    def apply(self, ctx, op):
        for product in [each for each in op.walk() if isinstance(each, llvm.MulOp)]:
            Rewriter.replace_op(product, llvm.AddOp(*product.operands))


@pytest.fixture
def planted(monkeypatch):
    """Puts a wrong pass after the unroller."""
    honest = Build.passes

    def passes(build, lowering="", **options):
        steps = list(single_passes(honest(build, lowering, **options)))
        if build.optimize:
            steps.insert(
                [type(step) for step in steps].index(UnrollPass) + 1, AddInsteadOfMultiply()
            )
        return steps

    monkeypatch.setattr(Build, "passes", passes)


@pytest.fixture
def bisect(tmp_path, capfd):
    (tmp_path / "sum.sy").write_text(SUM)
    (tmp_path / "sum.in").write_text("9")

    def run(*flags):
        files = [str(tmp_path / "sum.sy"), "--input", str(tmp_path / "sum.in")]
        return dispatch(["bisect", *files, *flags]), "".join(capfd.readouterr())

    return run


def test_bisect_clears_a_right_pipeline(bisect):
    status, said = bisect()
    assert status == 0
    assert "no pass changes" in said


def test_bisect_finds_a_planted_fault(bisect, planted):
    status, said = bisect()
    assert status == 1
    assert "first wrong after planted-fault" in said
    assert "not '6053444'" in said


def test_bisect_says_when_no_optimisation_is_to_blame(bisect, tmp_path):
    (tmp_path / "sum.out").write_text("1\n0\n")
    status, said = bisect("--expect", str(tmp_path / "sum.out"))
    assert status == 1
    assert "wrong without optimisation too" in said
