"""Keeping a location in a register while a loop runs."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.dominators import DominatorTree
from ...dialects.interfaces import ACCESS, FUNCTION, Load, Store, effects_of
from ...ir import operands_of, terminator_of
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import split_edge
from ..ssa.edit.ops import erase, insert_before, replace, set_operand
from ..ssa.edit.repair import SSABuilder
from .loop_pass import Workspace
from .memory import LoopMemory, MemoryLoopPass

_MOST_REGISTERS = 10


@dataclass(frozen=True)
class _Promotion:
    memory: LoopMemory
    accesses: list[Operation]
    """All that touch the location in the loop, in reverse postorder."""
    store: Operation
    load: Operation | None
    """The loop's own ops stand as models for those before and after it."""


@dataclass(frozen=True)
class PromotePass(MemoryLoopPass):
    """Load a location that a loop updates once before the loop, and store it once at each exit.

    Nothing else in the loop may touch it. Where the function forbids invented stores, as C's and
    Java's do, the loop must be sure to store to it.
    """

    name = "ssa-promote"

    def run(self, loops: list[LoopMemory], workspace: Workspace) -> None:
        facts = FUNCTION[type(workspace.function)]
        may_invent = facts is not None and facts.allows_invented_stores(workspace.function)
        promotions: list[_Promotion] = []
        taken: set[Operation] = set()
        for memory in reversed(loops):
            for promotion in _promotions(memory, may_invent, taken):
                promotions.append(promotion)
                taken.update(promotion.accesses)
        if not promotions:
            return
        exits = [promotion.memory.evolution.loop.exit_edges for promotion in promotions]
        distinct = dict.fromkeys(edge for edges in exits for edge in edges)
        landings = {edge: split_edge(edge) for edge in distinct}
        ssa = SSABuilder(DominatorTree(workspace.region))
        replaced: list[tuple[Operation, SSAValue]] = []
        for promotion, edges in zip(promotions, exits, strict=True):
            replaced += _promote(promotion, [landings[edge] for edge in edges], ssa, workspace)
        ssa.finish()
        _forward(replaced)


def _promotions(memory: LoopMemory, may_invent: bool, taken: set[Operation]) -> list[_Promotion]:
    memory.survey()
    if not memory.writers or not all(edge.can_split for edge in memory.evolution.loop.exit_edges):
        return []
    aliasing = memory.aliasing
    found: list[_Promotion] = []
    for accesses in _invariant_accesses(memory, taken):
        stores = [op for op in accesses if isinstance(ACCESS[type(op)], Store)]
        location = aliasing.location(accesses[0])
        if not stores or location is None or len({_value(op).type for op in accesses}) > 1:
            continue
        load = next((op for op in accesses if isinstance(ACCESS[type(op)], Load)), None)
        if memory.certain.isdisjoint(stores):
            if load is None or not may_invent or aliasing.is_constant(location):
                continue
            if not aliasing.is_dereferenceable(location):
                continue
        if not memory.affords(len(memory.accesses)):
            break
        own = set(accesses)
        others = (op for op in memory.accesses if op not in own)
        if not any(
            aliasing.may_read(o, location) or aliasing.may_write(o, location) for o in others
        ):
            found.append(_Promotion(memory, accesses, stores[0], load))
    return sorted(found, key=lambda each: -len(each.accesses))[:_MOST_REGISTERS]


def _invariant_accesses(memory: LoopMemory, taken: set[Operation]) -> Iterator[list[Operation]]:
    """The plain loads and stores whose address and guards are invariant, by location."""
    groups: dict[Hashable, list[Operation]] = {}
    for op in memory.accesses:
        access = ACCESS[type(op)]
        if not isinstance(access, Load | Store) or op in taken or effects_of(op).observable:
            continue
        stored = access.value if isinstance(access, Store) else None
        inputs = (operand for index, operand in enumerate(operands_of(op)) if index != stored)
        if all(map(memory.evolution.is_invariant, inputs)):
            location = memory.aliasing.location(op)
            assert location is not None
            groups.setdefault(location.key, []).append(op)
    return iter(groups.values())


def _value(op: Operation) -> SSAValue:
    access = ACCESS[type(op)]
    return operands_of(op)[access.value] if isinstance(access, Store) else op.results[0]


def _promote(
    promotion: _Promotion, landings: list[Block], ssa: SSABuilder, workspace: Workspace
) -> list[tuple[Operation, SSAValue]]:
    """Gives each load of the location with its value. The loads stay until all are known."""
    evolution, store = promotion.memory.evolution, promotion.store
    access, type_ = ACCESS[type(store)], _value(store).type
    assert isinstance(access, Store)
    builder = workspace.before_loop(evolution)
    if promotion.load is not None:
        initial = builder.value(Copy().op(promotion.load))
    else:
        initial = builder.undefined(type_)  # A store comes before every exit.
    final = {evolution.entry.source: initial}
    loads: list[tuple[Operation, SSAValue | None]] = []
    for op in promotion.accesses:
        assert op.parent is not None
        if op.results:
            loads.append((op, final.get(op.parent)))
        else:
            final[op.parent] = _value(op)
    variable = ssa.variable(type_, final)
    for block in landings:
        copy = Copy().op(store)
        set_operand(copy, access.value, variable.on_entry(block))
        insert_before(copy, terminator_of(block))
    for op in promotion.accesses:
        if not op.results:
            erase(op)
    return [(op, value or variable.on_entry(op.parent)) for op, value in loads if op.parent]


def _forward(loads: list[tuple[Operation, SSAValue]]) -> None:
    """Replace loads with their values, which may be the results of other such loads."""
    values: dict[SSAValue, SSAValue] = {op.results[0]: value for op, value in loads}
    for op, value in loads:
        while value in values:
            value = values[value]
        values[op.results[0]] = value
        replace(op, [value])
