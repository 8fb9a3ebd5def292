"""Loop-invariant code motion."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...analysis.access_tags import RESTRICT, TBAA
from ...analysis.addresses import address_of
from ...analysis.aliasing import Aliasing
from ...analysis.folding import SWAPPED
from ...analysis.loops import Loop
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    GLOBAL,
    SLOT,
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
        memory, loop = self.memory, self.memory.loop
        if op.next_op is None or op.parent not in loop or not _has_invariant_operands(op, loop):
            return
        if not _is_rare_test(op, loop) and _can_hoist(op, memory) and not self._would_crowd(op):
            drop_promises(op)
            if isinstance(ACCESS[type(op)], Load) and not memory.is_certain(op):
                _drop_doubtful_tags(op, memory.aliasing)
            hoist_before(op, memory.evolution.entry.terminator)

    def _would_crowd(self, op: Operation) -> bool:
        """Whether it would hold one of too few registers, to spare some iterations a cheap op."""
        loop = self.memory.loop
        if operator_of(op) not in _CHEAP or op.parent in loop.unavoidable:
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
        ops = ops_in_loop(loop := self.memory.loop)
        operands = [*chain.from_iterable(map(operands_of, ops))]
        used, inside = dict(zip(map(id, operands), operands, strict=True)), loop.block_ids
        outside = [
            v for v in used.values() if id(block_of(v)) not in inside and constant_of(v) is None
        ]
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
                candidates = _candidates(memory.loop)
                if (first := next(candidates, None)) is not None:
                    apply_once([HoistInvariant(memory)], chain([first], candidates))


def _candidates(loop: Loop) -> Iterator[Operation]:
    """What stayed in an inner loop cannot leave this one either."""
    inside = loop.block_ids
    for block in loop.own_blocks:
        for op in ops_of(block)[:-1]:
            for operand in operands_of(op):  # A call of `_has_invariant_operands` takes as long.
                if (home := block_of(operand)) is block or id(home) in inside:
                    break
            else:
                yield op


def _has_invariant_operands(op: Operation, loop: Loop) -> bool:
    return loop.block_ids.isdisjoint(map(id, map(block_of, operands_of(op))))


def _drop_doubtful_tags(load: Operation, aliasing: Aliasing) -> None:
    """They held only where it ran, and it may come to stand for a load that has others.

    Only the type of a scalar variable holds everywhere.
    """
    load.attributes.pop(RESTRICT, None)
    location = aliasing.location(load)
    base = location and location.address.base
    symbol = aliasing.program.symbol(base) if isinstance(base, str) else None
    facts = symbol and GLOBAL[type(symbol)]
    if not (symbol and facts and facts.value_type(symbol) == load.results[0].type):
        load.attributes.pop(TBAA, None)
    aliasing.forget(load)


def _is_rare_test(op: Operation, loop: Loop) -> bool:
    """A branch compares for next to nothing, so this would only take up a register."""
    if operator_of(op) not in SWAPPED or op.parent in loop.unavoidable:
        return False
    return all(user is op.next_op and successors_of(user) for user in users_of(op.results[0]))


def _can_hoist(op: Operation, memory: LoopMemory) -> bool:
    is_call = CALL[type(op)] is not None
    if is_call and not op.results:
        return False
    effects = memory.effects(op)
    if not effects.removable or effects.allocates:
        return False
    is_harmless = effects.speculatable or memory.is_certain(op)
    if not effects.reads:
        return is_harmless
    if is_call:
        return is_harmless and memory.leaves_alone_for(op)
    if not isinstance(access := ACCESS[type(op)], Load):
        return is_harmless and not memory.writers
    if not is_harmless and not _lies_in_named_object(operands_of(op)[access.address]):
        return False
    location = memory.aliasing.location(op)
    assert location is not None
    can_load = is_harmless or memory.aliasing.is_dereferenceable(location)
    return can_load and not memory.may_change(location)


def _lies_in_named_object(pointer: SSAValue) -> bool:
    """In a global or a slot. For no other is it worth reading the program to learn its size."""
    base = address_of(pointer).base
    return isinstance(base, str) or SLOT[type(base.owner)] is not None
