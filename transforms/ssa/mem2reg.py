"""SSA construction for stack slots."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from ...analysis.cfg import regions_in
from ...analysis.contents import contents_of
from ...analysis.dominators import DominatorTree, dominators_of
from ...analysis.kept import is_flat
from ...dialects.interfaces import (
    ACCESS,
    SLOT,
    Inexpressible,
    Load,
    Store,
    effects_of,
    vocabulary_of,
)
from ...ir import blocks_of, operands_of, ops_of, ops_of_blocks, type_of, uses_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import PlannedRewrite
from ...rewriting.ssa import Accesses, SSABuilder
from .edit.edges import has_known_edges, pruned_cfg

_Loaded = dict[SSAValue, SSAValue]
"""By the result of each load, its value."""


@dataclass(eq=False, repr=False)
class PromoteSlots(PlannedRewrite):
    """Replaces slots with SSA values. All go at once, so that each branch is rebuilt only once."""

    slots: Mapping[SSAValue, Accesses]
    """By their addresses."""
    tree: DominatorTree

    @property
    def root(self) -> Operation:
        assert self.tree.cfg.region.parent is not None
        return self.tree.cfg.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        ssa, loaded = SSABuilder(self.tree), _Loaded()
        stores = [op for accesses in self.slots.values() for op in _trace(accesses, ssa, loaded)]
        ssa.finish()
        for store in stores:
            rewriter.erase(store)
        for result, value in loaded.items():
            if value in loaded:
                value = _resolved(value, loaded)
            rewriter.replace_all_uses_with(result, value)
            if isinstance(result, OpResult) and result.op.parent is not None:
                rewriter.erase(result.op)
        rewriter.erase_if_dead(self.slots)


def _trace(accesses: Accesses, ssa: SSABuilder, loaded: _Loaded) -> list[Operation]:
    """Add the value of each of one slot's loads to `loaded`. Gives its stores."""
    stores: list[Operation] = []
    final_values: dict[Block, SSAValue] = {}
    exposed: list[tuple[Block, SSAValue]] = []
    """The loads that no store in their own block precedes."""
    stored_in = stored = None
    for block, access in accesses:
        if block.parent is None:
            continue  # It could not be reached.
        if not isinstance(access, OpResult):
            store = ACCESS[type(access)]
            assert isinstance(store, Store)
            stores.append(access)
            stored_in, stored = block, [*operands_of(access)][store.value]
            final_values[block] = stored
        elif block is stored_in and stored is not None:
            loaded[access] = stored
        else:
            exposed.append((block, access))
    if exposed:
        variable = ssa.variable(type_of(exposed[0][1]), final_values)
        for block, result in exposed:
            loaded[result] = variable.on_entry(block)
    return stores


def _resolved(value: SSAValue, loaded: _Loaded) -> SSAValue:
    """A load may give another's result. Each on the way gets the answer too."""
    passed: list[SSAValue] = []
    while value in loaded:
        passed.append(value)
        value = loaded[value]
    for each in passed:
        loaded[each] = value
    return value


class Mem2RegPass(PatternPass):
    """Turn stack slots that are only loaded and stored, at one type, into SSA values."""

    name = "ssa-mem2reg"
    patterns = (PromoteSlots,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        promote_slots(op.body)
        for inner in op.ops:
            if len(inner.regions) != 1 or not is_flat(inner):
                for region in regions_in(inner):
                    promote_slots(region)
            elif any(SLOT[each] for each in contents_of(inner).op_classes):
                promote_slots(inner.regions[0])


def promote_slots(region: Region, known: Mapping[SSAValue, Accesses] = {}) -> None:
    """A slot may hold another's address, which frees that one in turn.

    A reader may have `known` some to be promotable, and may have made no ops for their loads.
    """
    slots = [op for op in ops_of_blocks(blocks_of(region)) if SLOT[type(op)]]
    if not slots or not has_known_edges(region):
        return
    tree = dominators_of(pruned_cfg(region))
    addresses: list[SSAValue] = [x for op in slots if op.parent is not None for x in op.results]
    while chosen := [each for each in addresses if each in known or _is_promotable(each, region)]:
        found = _accesses_of([each for each in chosen if each not in known], region)
        plan = {each: known[each] if each in known else found[each] for each in chosen}
        if not PromoteSlots(plan, tree).apply():
            return
        addresses = [each for each in addresses if each not in plan]


def _is_promotable(address: SSAValue, region: Region) -> bool:
    type_: Attribute | None = None
    for user, index in uses_of(address):
        access = ACCESS[type(user)]
        if isinstance(access, Load):
            (value,) = user.results
        elif isinstance(access, Store):
            value = [*operands_of(user)][access.value]
        else:
            return False
        if index != access.address or effects_of(user).observable:
            return False
        if user.parent is None or user.parent.parent is not region:
            return False
        if type_ is not None and type_ is not type_of(value) and type_ != value.type:
            return False
        type_ = type_of(value)
    return type_ is None or _can_be_undefined(type_, region)


def _can_be_undefined(type_: Attribute, region: Region) -> bool:
    vocabulary = vocabulary_of(region)
    try:
        return vocabulary.can_select(type_) or vocabulary.undefined(type_) is not None
    except Inexpressible:
        return False


def _accesses_of(addresses: list[SSAValue], region: Region) -> dict[SSAValue, Accesses]:
    found: dict[SSAValue, Accesses] = {address: [] for address in addresses}
    for block in blocks_of(region) if found else ():
        for op in ops_of(block):
            if (access := ACCESS[type(op)]) is None:
                continue
            if (accesses := found.get([*operands_of(op)][access.address])) is None:
                continue
            if isinstance(access, Store):
                accesses.append((block, op))
            else:
                (result,) = op.results
                accesses.append((block, result))
    return found
