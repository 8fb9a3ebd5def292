"""Decides where the buffers that hold tensors are freed, once the function has only memrefs.

Each buffer has one owner at a time: the block that allocated or received it. The owner frees it
after the last use of any view of it, unless that use hands the whole buffer over. Any other
handover is of a copy. So no flag or count exists at run time.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Block, Operation, Region, SSAValue

from ...ir import block_of, ops_of
from ..cfg import CFG, successors
from .lifetimes import CHOICES, Lifetime, Positions

AnyMemRef = MemRefType | UnrankedMemRefType
_WHOLE_VIEWS = ("memref.cast", "memref.collapse_shape", "memref.expand_shape", "memref.reshape")


@dataclass
class OwnershipPlan:
    copies: dict[Operation, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The operands of which a copy is handed over."""
    frees: dict[Operation, list[SSAValue]] = field(default_factory=lambda: defaultdict(list))
    """What is freed just ahead of an op, after those copies."""
    moved: set[SSAValue] = field(default_factory=set)
    """The buffers that change owners."""


def plan_ownership(
    body: Region, owned: Collection[SSAValue], handovers: Mapping[Operation, Collection[int]]
) -> OwnershipPlan:
    """`owned` are the values at which buffers arrive, and `handovers` the operands that pass them
    on. No block with several successors may lead to one with several predecessors."""
    planner = _Planner(owned, handovers)
    planner.find_uses(body)
    planner.visit(body, [])
    return planner.plan


class _Planner:
    def __init__(
        self, owned: Collection[SSAValue], handovers: Mapping[Operation, Collection[int]]
    ) -> None:
        self.handovers = handovers
        self.plan = OwnershipPlan()
        positions = Positions()
        self.lifetimes = {
            each: Lifetime(home, positions) for each in owned if (home := block_of(each))
        }
        self.viewed: dict[SSAValue, set[SSAValue]] = {each: {each} for each in owned}
        """The buffers that a memref may be a view of."""
        self.whole: dict[SSAValue, SSAValue] = {each: each for each in owned}
        """The buffer that is freed with a memref."""

    def find_uses(self, region: Region) -> None:
        for block in CFG(region).blocks if region.first_block else ():
            for op in ops_of(block):
                used = set[SSAValue]().union(*(self.viewed.get(each, ()) for each in op.operands))
                for buffer in used:
                    self.lifetimes[buffer].add(op)
                for inner in op.regions:
                    self.find_uses(inner)
                if used and op not in self.handovers:
                    self._note_views(op, used)

    def _note_views(self, op: Operation, used: set[SSAValue]) -> None:
        for result in op.results:
            if isinstance(result.type, AnyMemRef) and result not in self.lifetimes:
                if op.name not in _WHOLE_VIEWS:
                    self.viewed[result] = used
                elif (source := op.operands[0]) in self.viewed:
                    self.viewed[result] = self.viewed[source]
                    if source in self.whole:
                        self.whole[result] = self.whole[source]

    def visit(self, region: Region, inherited: list[SSAValue]) -> None:
        if region.first_block is None:
            return
        arriving = {region.first_block: inherited}
        for block in CFG(region).blocks:
            kept = self._visit_block(block, arriving[block])
            arriving |= dict.fromkeys(successors(block), kept)

    def _visit_block(self, block: Block, arriving: list[SSAValue]) -> list[SSAValue]:
        """Gives the buffers that its successors own."""
        ops, kept = ops_of(block), list[SSAValue]()
        dying: dict[Operation, list[SSAValue]] = defaultdict(list)

        def take(buffer: SSAValue, first: Operation | None) -> None:
            lifetime = self.lifetimes[buffer]
            if lifetime.outlives(block):
                kept.append(buffer)
            elif block in lifetime.needs:
                dying[lifetime.needs[block][-1].op].append(buffer)
            elif first is not None:
                self.plan.frees[first].append(buffer)

        for buffer in (*arriving, *(each for each in block.args if each in self.lifetimes)):
            take(buffer, block.first_op)
        for op in ops:
            left = self._hand_over(op, dying.pop(op, []))
            arrivals = [each for each in op.results if each in self.lifetimes]
            # The region that runs may then yield what would otherwise be freed after the op.
            inherits = bool(arrivals) and op.name in CHOICES
            for region in op.regions:
                self.visit(region, left if inherits else [])
            if left and not inherits:
                self.plan.frees[op.next_op or op] += left
            for buffer in arrivals:
                take(buffer, op.next_op)
        return kept

    def _hand_over(self, op: Operation, dying: list[SSAValue]) -> list[SSAValue]:
        """Gives those of the buffers that `op` does not take."""
        if not (positions := self.handovers.get(op)):
            return dying
        left = dict.fromkeys(dying)
        for position in positions:
            buffer = self.whole.get(op.operands[position])
            if buffer is not None and buffer in left and not self._is_used_inside(buffer, op):
                del left[buffer]
                self.plan.moved.add(buffer)
            else:
                self.plan.copies[op].append(position)
        return [*left]

    def _is_used_inside(self, buffer: SSAValue, op: Operation) -> bool:
        return any(True for _ in self.lifetimes[buffer].holes_after(op))
