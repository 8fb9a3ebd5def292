"""Loop-invariant code motion."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.cfg import ops_of
from ...analysis.induction import Evolution, block_of
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    OFFSET,
    Inexpressible,
    Load,
    Operator,
    drop_promises,
    integer_of,
    operator_of,
    width_of,
)
from ..ssa.edit.ops import erase_if_dead, move_before, replace_uses, users_of
from .loop_pass import Workspace
from .memory import LoopMemory, MemoryLoopPass

_FAMILIES = {
    Operator.ADD: Operator.ADD,
    Operator.SUB: Operator.ADD,
    Operator.MUL: Operator.MUL,
    Operator.AND: Operator.AND,
    Operator.OR: Operator.OR,
    Operator.XOR: Operator.XOR,
}
"""The operators whose operands can be regrouped, each with the one that it mixes with."""


@dataclass(frozen=True)
class HoistPass(MemoryLoopPass):
    """Move what gives the same result in every iteration to before the loop.

    That covers arithmetic, loads of what the loop does not write, and calls of functions without
    effects. An op that could trap moves only if the loop was sure to run it. Sums and products are
    regrouped so that their invariant operands meet.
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
                    if op.parent is None:
                        continue
                    if any(block_of(operand) in loop for operand in op._operands):
                        with suppress(Inexpressible):
                            _regroup(op, evolution, workspace)
                    elif _can_hoist(op, memory):
                        drop_promises(op)
                        move_before(op, preheader)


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


def _family(op: Operation) -> Operator | None:
    operator = operator_of(op)
    return _FAMILIES.get(operator) if operator and len(op._operands) == 2 else None


def _is_inner_node(value: SSAValue, family: Operator) -> bool:
    """Its only use is by an op of its own family in the same block."""
    if type(value) is not OpResult or _family(value.op) is not family or not value.has_one_use():
        return False
    (user,) = users_of(value)
    return user.parent is value.op.parent and _family(user) is family


def _regroup(root: Operation, evolution: Evolution, workspace: Workspace) -> None:
    """`(v + a) - b` becomes `v + (a - b)`, with the invariant part before the loop."""
    family = _family(root)
    if family is None or not width_of((result := root.results[0]).type):
        return
    if _is_inner_node(result, family):
        return
    fixed: list[tuple[SSAValue, bool]] = []
    varying: list[tuple[SSAValue, bool]] = []
    pending: list[tuple[SSAValue, bool]] = [(result, False)]
    while pending:
        value, is_negated = pending.pop()
        if isinstance(value, OpResult) and (value is result or _is_inner_node(value, family)):
            left, right = value.op._operands
            subtracts = operator_of(value.op) is Operator.SUB
            pending += [(right, is_negated ^ subtracts), (left, is_negated)]
        else:
            (fixed if evolution.is_invariant(value) else varying).append((value, is_negated))
    unknown = sum(integer_of(value) is None for value, _ in fixed)
    # An address takes a constant for free.
    is_index = any(OFFSET[type(user)] for user in users_of(result))
    if not unknown or (unknown if is_index else len(fixed)) < 2:
        return

    def combined(parts: list[tuple[SSAValue, bool]]) -> tuple[SSAValue, bool]:
        (total, is_negated), *rest = sorted(parts, key=lambda part: part[1])
        for value, negated in rest:
            operator = family if negated == is_negated else Operator.SUB
            total = workspace.builder.compute(operator, total, value)
        return total, is_negated

    workspace.before_loop(evolution)
    invariant = combined(fixed)
    workspace.builder.before(root)
    # The leftmost operand of a tree is never negated, so the whole is not.
    total, _ = combined([*varying, invariant])
    replace_uses(result, total)
    erase_if_dead([result])
