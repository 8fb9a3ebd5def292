"""Aliasing on real C, the facts about xDSL's own dialects, and the inliner's budgets."""

import sys
from pathlib import Path

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import need, run, sysy
from xdsl.parser import Parser


def test_c_reaches_objects_in_many_ways(tmp_path):
    need("clang-22", "cc")
    source = Path(__file__).with_name("pointers.c")
    run("cc", "-O0", source, "-o", tmp_path / "reference")
    assert run("lowerdeck", "run", source).stdout == run(tmp_path / "reference").stdout


def test_a_dialect_is_described_only_when_it_is_met():
    script = """
import sys
from lowerdeck.dialects.interfaces import BRANCH
from xdsl.dialects import cf
assert BRANCH[cf.BranchOp] is not None
assert not {"xdsl.dialects.llvm", "xdsl.dialects.riscv_cf"} & sys.modules.keys()
"""
    run(sys.executable, "-c", script)


def test_riscv_cf_loses_a_dead_block_argument():
    text = """
    riscv_func.func @f(%a: !riscv.reg, %b: !riscv.reg) {
      riscv_cf.beq %a : !riscv.reg, %b : !riscv.reg, ^exit(%a : !riscv.reg), ^next()
    ^next:
      riscv.label "next"
      riscv_cf.j ^exit(%b : !riscv.reg)
    ^exit(%unused: !riscv.reg):
      riscv.label "exit"
      riscv_func.return
    }"""
    module = Parser(new_context(), text).parse_module()
    run_passes(new_context(), module, "ssa-dce", verify_each=True)
    assert [len(block.args) for block in module.ops.first.body.blocks] == [2, 0, 0]


@pytest.mark.parametrize("step", ["f{0}(x + 1) * f{0}(x + 2)", "f{0}(x + getint()) * 3"])
def test_inlining_grows_in_step_with_the_input(step):
    """The first of these would double at each level."""
    levels = "".join(f"int f{n + 1}(int x) {{ return {step.format(n)}; }}\n" for n in range(150))
    source = f"int f0(int x) {{ return getint() + x; }} {levels} int main() {{ return f150(0); }}"
    before, after = (sum(1 for _ in sysy.read(source, p).walk()) for p in ("", "ssa-inline"))
    assert after < 2 * before + 1500
