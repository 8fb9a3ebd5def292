"""Loop-invariant code motion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.access_tags import RESTRICT, TBAA
from ...analysis.addresses import address_of
from ...analysis.aliasing import Aliasing
from ...analysis.folding import SWAPPED
from ...analysis.loops import Loop
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    GLOBAL,
    Load,
    Operator,
    constant_of,
    drop_promises,
    operator_of,
)
from ...ir import block_of, operands_of, ops_of, successors_of, users_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.ops import hoist_before
from .loop_pass import NormalizeLoop, ops_in_loop
from .memory import LoopMemory, loops_with_memory

_CHEAP = frozenset(map(Operator, ("add", "sub", "and", "or", "xor", "shl", "lshr", "ashr")))
_MOST_INVARIANTS = 14


@dataclass(eq=False, repr=False)
class HoistInvariant(Pattern):
    """Moves an op whose result is the same in every iteration to before its loop."""

    memory: LoopMemory

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        memory, evolution = self.memory, self.memory.evolution
        if op.next_op is None or op.parent not in evolution.loop:
            return
        if _has_invariant_operands(op, evolution.loop) and _can_hoist(op, memory):
            if not _is_rare_test(op, memory) and not self._would_crowd(op):
                drop_promises(op)
                if isinstance(ACCESS[type(op)], Load) and op not in memory.certain:
                    _drop_doubtful_tags(op, memory.aliasing)
                hoist_before(op, evolution.entry.terminator)

    def _would_crowd(self, op: Operation) -> bool:
        """Whether it would hold one of too few registers, to spare some iterations a cheap op."""
        evolution, loop = self.memory.evolution, self.memory.evolution.loop
        if operator_of(op) not in _CHEAP or op.parent in evolution.unavoidable:
            return False
        (result,) = op.results
        for user in users_of(result):  # It may be the first of several that can leave together.
            if all(each is result or block_of(each) not in loop for each in operands_of(user)):
                return False
        frees = any(each.has_one_use() and constant_of(each) is None for each in operands_of(op))
        return not frees and self._invariants_in_use > _MOST_INVARIANTS

    @cached_property
    def _invariants_in_use(self) -> int:
        """But for constants and the addresses that are a constant away from another."""
        loop = self.memory.evolution.loop
        used = {id(each): each for op in ops_in_loop(loop) for each in operands_of(op)}
        outside = (v for v in used.values() if block_of(v) not in loop and constant_of(v) is None)
        addresses = map(address_of, outside)
        return len({each.variable_part for each in addresses if not isinstance(each.base, str)})


class HoistPass(PatternPass):
    """Move what gives the same result in every iteration to before the loop.

    That covers arithmetic, loads of what the loop does not write, and calls of functions without
    effects. An op that could trap moves only if the loop was sure to run it. In a loop that has
    many invariants already, a cheap op that not every iteration runs stays where it is.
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


def _drop_doubtful_tags(load: Operation, aliasing: Aliasing) -> None:
    """They held only where it ran, and it may come to stand for a load that has others.

    Only the type of a scalar variable holds everywhere.
    """
    load.attributes.pop(RESTRICT, None)
    location = aliasing.location(load)
    base = location and location.address.base
    node = aliasing.program.graph.nodes.get(base) if isinstance(base, str) else None
    facts = node and GLOBAL[type(node.op)]
    if not (node and facts and facts.value_type(node.op) == load.results[0].type):
        load.attributes.pop(TBAA, None)
    aliasing.forget(load)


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
        return is_harmless and memory.leaves_alone_for(op)
    aliasing = memory.aliasing
    location = aliasing.location(op) if isinstance(ACCESS[type(op)], Load) else None
    if location is None:
        return is_harmless and not memory.writers
    can_load = is_harmless or aliasing.is_dereferenceable(location)
    return can_load and not memory.may_change(location)
