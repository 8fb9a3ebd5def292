"""SSA construction for stack slots."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...analysis.cfg import CFG, regions_in
from ...analysis.dominators import DominatorTree, dominators_of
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
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import PlannedRewrite
from ...rewriting.ssa import SSABuilder
from .edit.edges import has_known_edges, pruned_cfg


@dataclass
class Slot:
    op: Operation
    type: Attribute | None
    final_values: dict[Block, SSAValue] = field(default_factory=dict)
    exposed_loads: list[Operation] = field(default_factory=list)
    """Those that no store in their own block precedes."""


@dataclass
class Promotion:
    """Slots that are only loaded and stored, with those loads and stores in reverse postorder."""

    slots: list[Slot]
    loads: list[Operation] = field(default_factory=list)
    stores: list[Operation] = field(default_factory=list)
    loaded: dict[int, SSAValue] = field(default_factory=dict)
    """By the `id` of a load, its value. At first, only for those that are not exposed."""


@dataclass(eq=False, repr=False)
class PromoteSlots(PlannedRewrite):
    """Replaces slots with SSA values. All go at once, so that each branch is rebuilt only once."""

    plan: Promotion
    tree: DominatorTree

    @property
    def root(self) -> Operation:
        assert self.tree.cfg.region.parent is not None
        return self.tree.cfg.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        plan, loaded = self.plan, self.plan.loaded
        self._find_exposed_values()
        for store in plan.stores:
            rewriter.erase(store)
        # A load may give an earlier load's result, which has been resolved by then.
        for load in plan.loads:
            value = loaded[id(load)]
            value = loaded[id(load)] = loaded.get(id(value.owner), value)
            (result,) = load.results
            rewriter.replace_all_uses_with(result, value)
            rewriter.erase(load)
        rewriter.erase_if_dead(result for slot in plan.slots for result in slot.op.results)

    def _find_exposed_values(self) -> None:
        ssa = SSABuilder(self.tree)
        for slot in self.plan.slots:
            if slot.exposed_loads and slot.type is not None:
                variable = ssa.variable(slot.type, slot.final_values)
                for load in slot.exposed_loads:
                    assert load.parent is not None
                    self.plan.loaded[id(load)] = variable.on_entry(load.parent)
        ssa.finish()


class Mem2RegPass(PatternPass):
    """Turn stack slots that are only loaded and stored, at one type, into SSA values."""

    name = "ssa-mem2reg"
    patterns = (PromoteSlots,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in regions_in(op):
            promote_slots(region)


def promote_slots(region: Region) -> None:
    """A slot may hold another's address, which frees that one in turn."""
    candidates = [op for block in region.blocks for op in ops_of(block) if SLOT[type(op)]]
    if not candidates or not has_known_edges(region):
        return
    tree = dominators_of(pruned_cfg(region))
    while slots := [slot for op in candidates if (slot := _promotable(op, region)) is not None]:
        if not PromoteSlots(_plan(slots, tree.cfg), tree).apply():
            return


def _promotable(op: Operation, region: Region) -> Slot | None:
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
    return Slot(op, type_) if type_ is None or _can_be_undefined(type_, region) else None


def _can_be_undefined(type_: Attribute, region: Region) -> bool:
    vocabulary = vocabulary_of(region)
    try:
        return vocabulary.can_select(type_) or vocabulary.undefined(type_) is not None
    except Inexpressible:
        return False


def _plan(slots: list[Slot], cfg: CFG) -> Promotion:
    by_address = {id(result): slot for slot in slots for result in slot.op.results}
    plan = Promotion(slots)
    for block in cfg.blocks:
        current: dict[int, SSAValue] = {}
        for op in ops_of(block):
            if (access := ACCESS[type(op)]) is None:
                continue
            operands = [*operands_of(op)]
            if (key := id(operands[access.address])) not in by_address:
                continue
            if isinstance(access, Store):
                current[key] = operands[access.value]
                plan.stores.append(op)
                continue
            plan.loads.append(op)
            if key in current:
                plan.loaded[id(op)] = current[key]
            else:
                by_address[key].exposed_loads.append(op)
        for key, value in current.items():
            by_address[key].final_values[block] = value
    return plan
