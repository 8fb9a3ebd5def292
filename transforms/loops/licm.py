"""Loop-invariant code motion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.folding import SWAPPED
from ...analysis.loops import Loop
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    Load,
    drop_promises,
    operator_of,
)
from ...ir import block_of, operands_of, ops_of, successors_of, users_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.ops import hoist_before
from .loop_pass import NormalizeLoop
from .memory import LoopMemory, loops_with_memory


@dataclass(eq=False, repr=False)
class HoistInvariant(Pattern):
    """Moves an op whose result is the same in every iteration to before its loop."""

    memory: LoopMemory

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        memory, evolution = self.memory, self.memory.evolution
        if op.next_op is None or op.parent not in evolution.loop:
            return
        if _has_invariant_operands(op, evolution.loop) and _can_hoist(op, memory):
            if not _is_rare_test(op, memory):
                drop_promises(op)
                hoist_before(op, evolution.entry.terminator)


class HoistPass(PatternPass):
    """Move what gives the same result in every iteration to before the loop.

    That covers arithmetic, loads of what the loop does not write, and calls of functions without
    effects. An op that could trap moves only if the loop was sure to run it.
    """

    name = "ssa-licm"
    patterns = (HoistInvariant, NormalizeLoop)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for _, loops in loops_with_memory(op, self.name):
            for memory in loops:
                apply_once([HoistInvariant(memory)], _candidates(memory.evolution.loop))


def _candidates(loop: Loop) -> Iterator[Operation]:
    """What stayed in an inner loop cannot leave this one either."""
    for block in loop.own_blocks:
        for op in ops_of(block)[:-1]:
            if _has_invariant_operands(op, loop):
                yield op


def _has_invariant_operands(op: Operation, loop: Loop) -> bool:
    for operand in operands_of(op):  # noqa: SIM110 (a generator would double the time)
        if block_of(operand) in loop:
            return False
    return True


def _is_rare_test(op: Operation, memory: LoopMemory) -> bool:
    """A branch compares for next to nothing, so this would only take up a register."""
    if op.parent in memory.evolution.unavoidable or operator_of(op) not in SWAPPED:
        return False
    return all(user is op.next_op and successors_of(user) for user in users_of(op.results[0]))


def _can_hoist(op: Operation, memory: LoopMemory) -> bool:
    effects = memory.effects(op)
    if not effects.removable or effects.allocates:
        return False
    if effects.reads or not effects.speculatable:
        memory.survey()
    is_harmless = effects.speculatable or op in memory.certain
    if not effects.reads:
        return is_harmless
    if CALL[type(op)] is not None:
        return is_harmless and _reads_only_unwritten(op, memory)
    aliasing = memory.aliasing
    location = aliasing.location(op) if isinstance(ACCESS[type(op)], Load) else None
    if location is None:
        return is_harmless and not memory.writers
    can_load = is_harmless or aliasing.is_dereferenceable(location)
    return can_load and not memory.may_change(location)


def _reads_only_unwritten(call: Operation, memory: LoopMemory) -> bool:
    if not memory.affords(len(memory.writers)):
        return False
    aliasing = memory.aliasing
    for writer in memory.writers:
        written = None if memory.effects(writer).observable else aliasing.location(writer)
        if written is None or aliasing.may_read(call, written):
            return False
    return True
