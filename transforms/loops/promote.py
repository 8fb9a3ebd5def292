"""Keeping a location in a register while a loop runs."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.access_tags import NO_TAGS, keep_common_tags, tags_of
from ...analysis.cfg import Edge
from ...analysis.dominators import dominators_of
from ...analysis.kept import cfg_of
from ...dialects.interfaces import ACCESS, FUNCTION, Load, Store, effects_of
from ...ir import operands_of, ops_of, terminator_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import FunctionRewrite, PlannedRewrite
from ...rewriting.ssa import SSABuilder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import split_edge
from .copying import is_brief
from .loop_pass import LoopRewrite, NormalizeLoop, Workspace
from .memory import LoopMemory, loops_with_memory

_MOST_REGISTERS = 10


class _Promotion(NamedTuple):
    memory: LoopMemory
    accesses: list[Operation]
    """All that touch the location in the loop, in reverse postorder."""
    store: Operation
    load: Operation | None
    """The loop's own ops stand as models for those before and after it."""
    keeps_stores: bool
    """Something else in the loop may read the location, or write it last, so only its loads go."""


@dataclass(eq=False, repr=False)
class SplitExit(PlannedRewrite):
    """Gives an exit edge a block for the stores that will follow its loop."""

    is_required = True

    edge: Edge

    @property
    def root(self) -> Operation:
        return self.edge.terminator

    def carry_out(self, rewriter: Rewriter) -> None:
        split_edge(self.edge)


@dataclass(eq=False, repr=False)
class ForwardPromotedLoads(FunctionRewrite[Operation]):
    """Finishes all the promotions of a function: their variables, and the loads of them."""

    is_required = True

    ssa: SSABuilder
    values: dict[SSAValue, SSAValue] = field(default_factory=dict[SSAValue, SSAValue])
    """By a load's result. A value may be the result of another of these loads."""

    def carry_out(self, rewriter: Rewriter) -> None:
        self.ssa.finish()
        for loaded, value in self.values.items():
            while value in self.values:
                value = self.values[value]
            self.values[loaded] = value
            assert isinstance(loaded, OpResult)
            rewriter.replace(loaded.op, (), [value])


@dataclass(eq=False, repr=False)
class PromoteLocation(LoopRewrite):
    """Moves a location's accesses out of a loop, but leaves its loads to `forward`."""

    promotion: _Promotion
    exits: list[Edge]
    """Each has been split."""
    forward: ForwardPromotedLoads

    def carry_out(self, rewriter: Rewriter) -> None:
        promotion, builder = self.promotion, self.before_loop()
        type_ = _value(promotion.store).type
        if promotion.load is not None:
            initial = builder.value(self._copy_of(promotion.load))
        else:
            initial = builder.undefined(type_)  # A store comes before every exit.
        final = {self.evolution.entry.source: initial}
        loads: list[tuple[Operation, Block, SSAValue | None]] = []
        for op in promotion.accesses:
            assert op.parent is not None
            if op.results:
                loads.append((op, op.parent, final.get(op.parent)))
            else:
                final[op.parent] = _value(op)
        variable = self.forward.ssa.variable(type_, final)
        for edge in self.exits:
            self._store(variable.on_entry(edge.target), edge.target, rewriter)
        for op in promotion.accesses:
            if not op.results and not promotion.keeps_stores:
                rewriter.erase(op)
        for op, block, stored in loads:
            self.forward.values[_value(op)] = stored or variable.on_entry(block)

    def _copy_of(self, model: Operation) -> Operation:
        keep_common_tags(access := Copy().op(model), self.promotion.accesses)
        return access

    def _store(self, value: SSAValue, block: Block, rewriter: Rewriter) -> None:
        store = self._copy_of(self.promotion.store)
        access = ACCESS[type(store)]
        assert isinstance(access, Store)
        rewriter.insert_before(store, terminator_of(block))
        rewriter.set_operand(store, access.value, value)


class PromotePass(PatternPass):
    """Load a location that a loop updates once before the loop, and store it once at each exit.

    Nothing else in the loop may touch it; but in a loop that will not be unrolled or vectorised,
    others may read it, and then its stores stay. Where the function forbids invented stores, as C's
    and Java's do, the loop must be sure to store to it.
    """

    name = "ssa-promote"
    patterns = (PromoteLocation, NormalizeLoop, SplitExit, ForwardPromotedLoads)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for workspace, loops in loops_with_memory(op, self.name):
            if promotions := _outermost_promotions(loops, workspace.function):
                _promote(promotions, workspace)


def _promote(promotions: list[_Promotion], workspace: Workspace) -> None:
    exits = [[] if each.keeps_stores else each.memory.loop.exit_edges for each in promotions]
    for edge in dict.fromkeys(edge for edges in exits for edge in edges):
        if not SplitExit(edge).apply():
            return  # The dialect cannot make a jump.
    tree = dominators_of(cfg_of(workspace.region))
    forward = ForwardPromotedLoads(workspace.function, SSABuilder(tree))
    for promotion, edges in zip(promotions, exits, strict=True):
        PromoteLocation(promotion.memory.evolution, workspace, promotion, edges, forward).apply()
    forward.apply()


def _outermost_promotions(loops: list[LoopMemory], function: Operation) -> list[_Promotion]:
    facts = FUNCTION[type(function)]
    may_invent = facts is not None and facts.allows_invented_stores(function)
    promotions: list[_Promotion] = []
    taken: set[Operation] = set()
    for memory in reversed(loops):
        for promotion in _promotions(memory, may_invent, taken):
            promotions.append(promotion)
            taken.update(promotion.accesses)
    return promotions


def _promotions(memory: LoopMemory, may_invent: bool, taken: set[Operation]) -> list[_Promotion]:
    blocks = memory.loop.blocks if may_invent else memory.first_blocks
    stores = [op for block in blocks for op in ops_of(block) if isinstance(ACCESS[type(op)], Store)]
    if not any(
        _is_invariant(op, memory) and (may_invent or memory.is_certain(op)) for op in stores
    ):
        return []
    if not all(edge.can_split for edge in memory.loop.exit_edges):
        return []
    aliasing = memory.aliasing
    found: list[_Promotion] = []
    for accesses in _invariant_accesses(memory, taken):
        stores = [op for op in accesses if isinstance(ACCESS[type(op)], Store)]
        location = aliasing.location(accesses[0])
        if not stores or location is None or len({_value(op).type for op in accesses}) > 1:
            continue
        load = next((op for op in accesses if isinstance(ACCESS[type(op)], Load)), None)
        if not any(map(memory.is_certain, stores)):
            if load is None or not may_invent or aliasing.is_constant(location):
                continue
            if not aliasing.is_dereferenceable(location):
                continue
        if not memory.affords(len(memory.accesses)):
            break
        if any(tags_of(op) != location.tags for op in accesses):
            location = replace(location, tags=NO_TAGS)
        own = set(accesses)
        others = [op for op in memory.accesses if op not in own]
        overwriters = [op for op in others if aliasing.may_write(op, location)]
        if any(aliasing.may_supply(op, location) for op in overwriters):
            continue
        is_read = any(aliasing.may_observe(op, location) for op in others)
        if is_read and not (load is accesses[0] and is_brief(memory.evolution)):
            continue
        is_last = all(_is_followed(op, stores, memory) for op in overwriters)
        if is_last or load is not None:
            found.append(_Promotion(memory, accesses, stores[0], load, is_read or not is_last))
    return sorted(found, key=lambda each: -len(each.accesses))[:_MOST_REGISTERS]


def _is_followed(other: Operation, stores: list[Operation], memory: LoopMemory) -> bool:
    """Whether one of `stores` runs after `other` before the loop is left.

    Otherwise `other`, which has another type, may be the last to write the same bytes.
    """
    evolution = memory.evolution
    later = memory.writers[memory.writers.index(other) :]
    ends_at_latch = all(e.source is evolution.back_edge.source for e in evolution.loop.exit_edges)
    return any(
        op.parent is other.parent or (ends_at_latch and op.parent in evolution.unavoidable)
        for op in stores
        if op in later
    )


def _invariant_accesses(memory: LoopMemory, taken: set[Operation]) -> Iterator[list[Operation]]:
    """The plain loads and stores whose address and guards are invariant, by location."""
    groups: dict[Hashable, list[Operation]] = {}
    for op in memory.accesses:
        access = ACCESS[type(op)]
        if not isinstance(access, Load | Store) or op in taken or effects_of(op).observable:
            continue
        if _is_invariant(op, memory):
            location = memory.aliasing.location(op)
            assert location is not None
            groups.setdefault(location.key, []).append(op)
    return iter(groups.values())


def _is_invariant(op: Operation, memory: LoopMemory) -> bool:
    """Whether all operands of a load or a store are, but for the value that is stored."""
    stored = access.value if isinstance(access := ACCESS[type(op)], Store) else None
    inputs = (operand for index, operand in enumerate(operands_of(op)) if index != stored)
    return all(map(memory.evolution.is_invariant, inputs))


def _value(op: Operation) -> SSAValue:
    access = ACCESS[type(op)]
    return operands_of(op)[access.value] if isinstance(access, Store) else op.results[0]
