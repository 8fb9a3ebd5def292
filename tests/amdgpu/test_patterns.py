"""The patterns of `amdgpu-reserve-wwm-regs` under xDSL's own walker."""

from dataclasses import replace
from pathlib import Path

from lowerdeck.dialects import mach
from lowerdeck.dialects.gcn import WWMState
from lowerdeck.transforms.amdgpu.reserve_wwm_regs import ReserveWWMRegsPass
from support.mir import read_mir
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker

KERNEL = (Path(__file__).parents[2] / "examples/kernel.mir").read_text()


def has_renamable(function):
    registers = [each for op in function.instructions() for each in op.form.registers]
    return any(each.flags & mach.RENAMABLE for each in registers)


def test_they_reserve_in_their_function_and_no_other():
    module = read_mir(KERNEL + KERNEL.replace("name: kernel", "name: other"))
    ours, other = mach.functions(module)
    for function in (ours, other):
        replace(WWMState.of(function), non_wwm_mask=("vgpr0",)).store(function)

    patterns = ReserveWWMRegsPass().patterns_for(ours)
    applier = GreedyRewritePatternApplier(patterns, dce_enabled=False)
    PatternRewriteWalker(applier).rewrite_module(module)

    assert WWMState.of(ours) == WWMState(reserved=("vgpr1",))
    assert not has_renamable(ours)
    assert WWMState.of(other) == WWMState(non_wwm_mask=("vgpr0",))
    assert has_renamable(other)
