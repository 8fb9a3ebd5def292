"""`--stats`, `--disable-pattern` and `--max-rewrites`."""

import re
from dataclasses import dataclass

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.universe import UNIVERSE
from lowerdeck.rewriting import PatternSet, apply_once
from lowerdeck.transforms.ssa.algebra import RULES
from support import ROOT, need, run
from support.java import compile_sources
from support.mir import RV_FLAGS, riscv_ir
from xdsl.dialects import llvm
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

PRIMES = ROOT / "examples/primes.sy"
TWO_ZEROS = """
llvm.func @f(%x: i32) -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %a = llvm.add %x, %zero : i32
  %b = llvm.add %x, %zero : i32
  %product = llvm.mul %a, %b : i32
  llvm.return %product : i32
}"""


class DropAddition(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, llvm.AddOp):
            rewriter.replace(op, [], [op.lhs])


@dataclass(frozen=True)
class TheirPatternInOurDriver(ModulePass):
    name = "their-pattern"

    def apply(self, ctx, op):
        apply_once([DropAddition()], list(op.walk()))


@dataclass(frozen=True)
class OurRulesInTheirWalker(ModulePass):
    name = "their-walker"

    def apply(self, ctx, op):
        PatternRewriteWalker(PatternSet(RULES)).rewrite_module(op)


def counts(stderr):
    rows = re.findall(r"^(\S+) +(\S+) +(\d+)$", stderr, re.M)
    return {(pass_name, pattern): int(count) for pass_name, pattern, count in rows}


@pytest.fixture
def opt(tmp_path, capfd, monkeypatch):
    """Runs a pass on `TWO_ZEROS`, and gives the number of additions left and the messages."""
    for each in (TheirPatternInOurDriver, OurRulesInTheirWalker):
        monkeypatch.setitem(UNIVERSE.all_passes, each.name, lambda each=each: each)
    (source := tmp_path / "zeros.mlir").write_text(TWO_ZEROS)

    def transform(passes, *flags):
        assert dispatch(["opt", str(source), "-p", passes, *flags]) == 0
        output, messages = capfd.readouterr()
        return output.count("llvm.add"), messages

    return transform


@pytest.mark.parametrize(
    ("passes", "pattern"), [("their-pattern", "DropAddition"), ("their-walker", "add-zero")]
)
def test_a_users_pass_is_counted_and_held_back(passes, pattern, opt):
    assert opt(passes) == (0, "")
    assert counts(opt(passes, "--stats")[1]) == {(passes, pattern): 2}
    assert opt(passes, "--disable-pattern", pattern) == (2, "")
    last = f"lowerdeck: the last optional rewrite was number 1: {pattern} in {passes}\n"
    assert opt(passes, "--max-rewrites", "1") == (1, last)


def test_the_ends_of_a_search(opt):
    assert opt("ssa-simplify", "--max-rewrites=0") == (
        2,
        "lowerdeck: no optional rewrite was made\n",
    )
    assert opt("ssa-simplify", "--max-rewrites=99")[1].endswith("the limit was not reached\n")


def test_a_pattern_of_a_pass_that_does_not_run_may_be_named():
    flags = ["-p", "ssa-dce", "--disable-pattern=HoistInvariant", "--disable-pattern=add-zero"]
    assert "llvm.add" in run("lowerdeck", "opt", *flags, stdin=TWO_ZEROS).stdout


@pytest.mark.parametrize("command", [["opt"], ["build", "-S"], ["build"]])
def test_a_misspelt_name_leaves_the_output_alone(command, tmp_path, capfd):
    (output := tmp_path / "output").write_text("as it was")
    assert dispatch([*command, str(PRIMES), "-o", str(output), "--disable-pattern=add-zerro"]) == 1
    assert "unknown pattern 'add-zerro'; did you mean 'add-zero'?" in capfd.readouterr().err
    assert output.read_text() == "as it was"


def test_a_required_pattern_cannot_be_disabled(capfd):
    flags = ["--target=riscv64", "--disable-pattern=SelectFunction"]
    assert dispatch(["build", "-S", str(PRIMES), *flags]) == 1
    assert "cannot be disabled: convert-llvm-to-rv needs it" in capfd.readouterr().err


def test_counting_changes_no_code(capfd):
    assert dispatch(["build", "-S", str(PRIMES)]) == 0
    plain = capfd.readouterr().out
    assert dispatch(["build", "-S", str(PRIMES), "--stats"]) == 0
    assembly, table = capfd.readouterr()
    assert assembly == plain
    assert table.split()[-2:] == ["total", str(sum(counts(table).values()))]


@pytest.mark.parametrize("target", ["x86_64", "riscv64", "aarch64"])
@pytest.mark.parametrize("limit", [0, 12])
def test_a_program_is_right_at_any_limit(target, limit):
    need(f"{target}-linux-gnu-gcc", f"qemu-{target}")
    flags = ["--target", target, "--check", "--max-rewrites", limit]
    assert run("lowerdeck", "run", PRIMES, *flags, stdin="100").stdout == "25\n"


def test_llc(tmp_path, capfd):
    need("llc-22", "clang-22")
    (source := tmp_path / "a.ll").write_text(riscv_ir(ROOT / "examples/extensions.c"))

    def llc(*flags):
        assert dispatch(["llc", *RV_FLAGS, str(source), "-o", "-", *flags]) == 0
        return capfd.readouterr()

    assembly, table = llc("--stats")
    disabling = [f"--disable-pattern={pattern}" for _, pattern in counts(table)]
    assert {pass_name for pass_name, _ in counts(table)} == {"sextw-removal"}
    assert llc(*disabling).out.count("sext.w") > assembly.count("sext.w")
    assert "-t mir --max-rewrites=3 |" in llc("--print-pipeline", "--max-rewrites", "3").out


def test_java_counts_every_method_and_stores_none():
    need("cc")
    classes = compile_sources({"A.java": "class A { public static void main(String[] a) {} }"})

    def build(*flags):
        return run("lowerdeck", "build", "-S", "-O0", "-cp", classes, "--main", "A", *flags)

    plain = build().stdout
    in_workers, alone = build("-j2", "--stats"), build("--max-rewrites=0", "--stats")
    frames = "mach-lay-out-frame", "BuildFrame"
    assert counts(in_workers.stderr)[frames] == counts(alone.stderr)[frames] > 10
    assert in_workers.stdout == plain != alone.stdout
    assert build().stdout == plain
