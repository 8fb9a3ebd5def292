"""Constants out of subscripts, and into the displacement that every load and store has for free."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...analysis.aliasing import without_constant
from ...analysis.dominators import DominatorTree
from ...dialects.interfaces import ACCESS, OFFSET, Inexpressible
from ...ir import operands_of, ops_of, users_of
from .edit.builder import Builder
from .edit.edges import pruned_cfg
from .edit.ops import erase_if_dead, replace
from .function_pass import FunctionPass


@dataclass(frozen=True)
class DisplacePass(FunctionPass):
    """Address `a[i + c]` as a constant distance from `a[i]`, if that is at most `reach` bytes.

    It is done where neighbouring elements then share an address, or the sum has no other use.
    """

    name = "ssa-displace"

    reach: int = 256

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        cfg = pruned_cfg(region)
        rows: dict[Hashable, list[_Element]] = {}
        for op in (op for block in cfg.blocks for op in ops_of(block)):
            if (element := _element(op)) is not None and abs(element.distance) <= self.reach:
                rows.setdefault((element.base, element.index, element.scale), []).append(element)
        if not any(each.distance for row in rows.values() for each in row):
            return
        tree, builder = DominatorTree(cfg), Builder(region)
        for row in rows.values():
            if len({each.distance for each in row}) > 1 or row[0].frees_sum:
                with suppress(Inexpressible):
                    _share(row, tree, builder)


@dataclass(frozen=True)
class _Element:
    """`op` gives `base + index * scale + distance`."""

    op: Operation
    base: SSAValue
    index: SSAValue
    scale: int
    distance: int
    frees_sum: bool


def _element(op: Operation) -> _Element | None:
    describe = OFFSET[type(op)]
    offset = None if describe is None else describe(op)
    if offset is None or len(offset.terms) != 1:
        return None
    if not all(ACCESS[type(user)] for user in users_of(op.results[0])):
        return None
    ((subscript, scale),) = offset.terms
    index, addend = without_constant(subscript)
    frees_sum = bool(addend) and subscript.has_one_use()
    return _Element(op, offset.base, index, scale, offset.constant + addend * scale, frees_sum)


def _share(row: list[_Element], tree: DominatorTree, builder: Builder) -> None:
    """The row is in reverse postorder, so what dominates an element has come before it."""
    shared, home = None, None
    for element in row:
        op, block = element.op, element.op.parent
        if block is None:
            continue
        builder.before(op)
        if shared is None or home is None or not tree.dominates(home, block):
            shared, home = builder.offset(element.base, element.index, element.scale), block
        operands = operands_of(op)
        replace(op, (builder.offset(shared, element.distance),))
        erase_if_dead(operands)
