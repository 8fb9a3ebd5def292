"""Constants out of subscripts, and into the displacement that every load and store has for free."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...analysis.addresses import without_constant
from ...analysis.cfg import CFG
from ...analysis.dominators import dominators_of
from ...dialects.interfaces import ACCESS, OFFSET
from ...ir import block_of, operands_of, ops_of_blocks, users_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import builder_before
from .edit.edges import pruned_cfg
from .function_pass import FunctionPass


@dataclass(frozen=True)
class Element:
    """`op` gives `base + index * scale + distance`."""

    op: Operation
    base: SSAValue
    index: SSAValue
    scale: int
    distance: int
    frees_sum: bool


@dataclass
class Neighbours:
    """Elements that differ only in their distance, and that the first of them dominates."""

    first: Element
    address: SSAValue | None = None
    """Of `base + index * scale`, once it is made."""


@dataclass(eq=False, repr=False)
class DisplaceFromNeighbour(Pattern):
    """Computes an element's address as a constant distance from one that its neighbours share."""

    plan: dict[Operation, tuple[Element, Neighbours]]

    def accepts(self, op_class: type[Operation]) -> bool:
        return OFFSET[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op not in self.plan:
            return
        element, neighbours = self.plan[op]
        first, shared = neighbours.first, neighbours.address
        if shared is None or block_of(shared) is None:
            if first.op.parent is None:
                return
            shared = builder_before(first.op, rewriter).offset(first.base, first.index, first.scale)
        address = builder_before(op, rewriter).offset(shared, element.distance)
        neighbours.address = shared
        operands = operands_of(op)
        rewriter.replace(op, (), [address])
        rewriter.erase_if_dead(operands)


@dataclass(frozen=True)
class DisplacePass(FunctionPass):
    """Address `a[i + c]` as a constant distance from `a[i]`, if that is at most `reach` bytes.

    It is done where neighbouring elements then share an address, or the sum has no other use.
    """

    name = "ssa-displace"
    patterns = (DisplaceFromNeighbour,)

    reach: int = 256

    def run(self, function: Operation) -> None:
        if plan := find_neighbours(pruned_cfg(function.regions[0]), self.reach):
            apply_once([DisplaceFromNeighbour(plan)], plan)


def find_neighbours(cfg: CFG, reach: int) -> dict[Operation, tuple[Element, Neighbours]]:
    rows: dict[Hashable, list[Element]] = {}
    for op in [op for op in ops_of_blocks(cfg.blocks) if OFFSET[type(op)]]:
        if (element := _element(op)) is not None and abs(element.distance) <= reach:
            rows.setdefault((element.base, element.index, element.scale), []).append(element)
    if not any(each.distance for row in rows.values() for each in row):
        return {}
    tree = dominators_of(cfg)
    plan: dict[Operation, tuple[Element, Neighbours]] = {}
    for row in rows.values():
        if len({each.distance for each in row}) == 1 and not row[0].frees_sum:
            continue
        # The row is in reverse postorder, so what dominates an element has come before it.
        neighbours = Neighbours(row[0])
        for element in row:
            home, block = neighbours.first.op.parent, element.op.parent
            assert home is not None and block is not None
            if not tree.dominates(home, block):
                neighbours = Neighbours(element)
            plan[element.op] = element, neighbours
    return plan


def _element(op: Operation) -> Element | None:
    describe = OFFSET[type(op)]
    offset = None if describe is None else describe(op)
    if offset is None or len(offset.terms) != 1:
        return None
    if not all(ACCESS[type(user)] for user in users_of(op.results[0])):
        return None
    ((subscript, scale),) = offset.terms
    index, addend = without_constant(subscript)
    frees_sum = bool(addend) and subscript.has_one_use()
    return Element(op, offset.base, index, scale, offset.constant + addend * scale, frees_sum)
