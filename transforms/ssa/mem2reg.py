"""SSA construction for stack slots."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ...analysis.cfg import regions_in
from ...analysis.dominators import DominatorTree
from ...dialects.interfaces import (
    ACCESS,
    SLOT,
    Inexpressible,
    Load,
    Store,
    effects_of,
    vocabulary_of,
)
from ...ir import operands_of, ops_of
from .edit.edges import has_known_edges, pruned_cfg
from .edit.ops import erase, erase_if_dead, replace_uses
from .edit.repair import SSABuilder


@dataclass(frozen=True)
class Mem2RegPass(ModulePass):
    """Turn stack slots that are only loaded and stored, at one type, into SSA values."""

    name = "ssa-mem2reg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in regions_in(op):
            promote_slots(region)


@dataclass
class _Slot:
    op: Operation
    type: Attribute | None
    final_values: dict[Block, SSAValue] = field(default_factory=dict)
    exposed_loads: list[Operation] = field(default_factory=list)
    """Those that no store in their own block precedes."""


def promote_slots(region: Region) -> None:
    """A slot may hold another's address, which frees that one in turn."""
    candidates = [op for block in region.blocks for op in ops_of(block) if SLOT[type(op)]]
    if not candidates or not has_known_edges(region):
        return
    ssa = SSABuilder(DominatorTree(pruned_cfg(region)))
    while slots := [slot for op in candidates if (slot := _promotable(op, region)) is not None]:
        _promote(slots, ssa)
        candidates = [op for op in candidates if op.parent is not None]


def _promotable(op: Operation, region: Region) -> _Slot | None:
    if op.parent is None:
        return None
    type_: Attribute | None = None
    (address,) = op.results
    for use in address.uses:
        user = use.operation
        access = ACCESS[type(user)]
        if isinstance(access, Load):
            (value,) = user.results
        elif isinstance(access, Store):
            value = [*operands_of(user)][access.value]
        else:
            return None
        if use.index != access.address or effects_of(user).observable:
            return None
        if user.parent is None or user.parent.parent is not region:
            return None
        if type_ is not None and type_ is not value.type and type_ != value.type:
            return None
        type_ = value.type
    return _Slot(op, type_) if type_ is None or _can_be_undefined(type_, region) else None


def _can_be_undefined(type_: Attribute, region: Region) -> bool:
    vocabulary = vocabulary_of(region)
    try:
        return vocabulary.can_select(type_) or vocabulary.undefined(type_) is not None
    except Inexpressible:
        return False


def _promote(slots: list[_Slot], ssa: SSABuilder) -> None:
    by_address = {id(result): slot for slot in slots for result in slot.op.results}
    loads: list[Operation] = []
    stores: list[Operation] = []
    loaded: dict[int, SSAValue] = {}
    for block in ssa.tree.cfg.blocks:
        current: dict[int, SSAValue] = {}
        for op in ops_of(block):
            if (access := ACCESS[type(op)]) is None:
                continue
            operands = [*operands_of(op)]
            if (key := id(operands[access.address])) not in by_address:
                continue
            if isinstance(access, Store):
                current[key] = operands[access.value]
                stores.append(op)
                continue
            loads.append(op)
            if key in current:
                loaded[id(op)] = current[key]
            else:
                by_address[key].exposed_loads.append(op)
        for key, value in current.items():
            by_address[key].final_values[block] = value
    for slot in slots:
        if slot.exposed_loads and slot.type is not None:
            variable = ssa.variable(slot.type, slot.final_values)
            for op in slot.exposed_loads:
                assert op.parent is not None
                loaded[id(op)] = variable.on_entry(op.parent)
    ssa.finish()
    for op in stores:
        erase(op)
    # A load may give an earlier load's result, which has been resolved by then.
    for op in loads:
        value = loaded[id(op)]
        value = loaded[id(op)] = loaded.get(id(value.owner), value)
        (result,) = op.results
        replace_uses(result, value)
        erase(op)
    erase_if_dead(result for slot in slots for result in slot.op.results)
