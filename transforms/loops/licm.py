"""Loop-invariant code motion."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.folding import SWAPPED
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    Load,
    drop_promises,
    operator_of,
)
from ...ir import block_of, operands_of, ops_of, successors_of, users_of
from ..ssa.edit.ops import move_before
from .loop_pass import Workspace
from .memory import LoopMemory, MemoryLoopPass


@dataclass(frozen=True)
class HoistPass(MemoryLoopPass):
    """Move what gives the same result in every iteration to before the loop.

    That covers arithmetic, loads of what the loop does not write, and calls of functions without
    effects. An op that could trap moves only if the loop was sure to run it.
    """

    name = "ssa-licm"

    def run(self, loops: list[LoopMemory], workspace: Workspace) -> None:
        for memory in loops:
            evolution = memory.evolution
            loop, preheader = evolution.loop, evolution.entry.terminator
            memory.survey()
            # What stayed in an inner loop cannot leave this one either.
            for block in loop.own_blocks:
                for op in ops_of(block)[:-1]:
                    is_invariant = not any(block_of(each) in loop for each in operands_of(op))
                    if is_invariant and _can_hoist(op, memory) and not _is_rare_test(op, memory):
                        drop_promises(op)
                        move_before(op, preheader)


def _is_rare_test(op: Operation, memory: LoopMemory) -> bool:
    """A branch compares for next to nothing, so this would only take up a register."""
    if op.parent in memory.evolution.unavoidable or operator_of(op) not in SWAPPED:
        return False
    return all(user is op.next_op and successors_of(user) for user in users_of(op.results[0]))


def _can_hoist(op: Operation, memory: LoopMemory) -> bool:
    effects, aliasing = memory.effects(op), memory.aliasing
    if not effects.removable or effects.allocates:
        return False
    is_harmless = effects.speculatable or op in memory.certain
    if not effects.reads:
        return is_harmless
    if CALL[type(op)] is not None:
        return is_harmless and _reads_only_unwritten(op, memory)
    location = aliasing.location(op) if isinstance(ACCESS[type(op)], Load) else None
    if location is None:
        return is_harmless and not memory.writers
    return (is_harmless or aliasing.is_dereferenceable(location)) and not memory.may_write(location)


def _reads_only_unwritten(call: Operation, memory: LoopMemory) -> bool:
    if not memory.affords(len(memory.writers)):
        return False
    aliasing = memory.aliasing
    for writer in memory.writers:
        written = None if memory.effects(writer).observable else aliasing.location(writer)
        if written is None or aliasing.may_read(call, written):
            return False
    return True
