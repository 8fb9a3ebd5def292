"""A region's control-flow graph: its edges, and a snapshot with its blocks in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from xdsl.ir import Block, Operation, Region, SSAValue

from ..dialects.interfaces import EdgeKind, branch_of, edge_kind
from ..ir import (
    blocks_of,
    last_op_of,
    operands_of,
    ops_of,
    parameters_of,
    successors_of,
    terminator_of,
    uses_of,
)
from .lazy import lazy

T = TypeVar("T")
_EXCEPTION = EdgeKind.EXCEPTION


class Edge(NamedTuple):
    """Successor `position` of a terminator. Two edges may join the same two blocks."""

    terminator: Operation
    position: int

    @property
    def source(self) -> Block:
        assert self.terminator.parent is not None
        return self.terminator.parent

    @property
    def target(self) -> Block:
        return successors_of(self.terminator)[self.position]

    @property
    def kind(self) -> EdgeKind:
        return edge_kind(self.terminator, self.position)

    @property
    def can_split(self) -> bool:
        return edge_kind(*self) is not _EXCEPTION

    @property
    def arguments(self) -> list[SSAValue]:
        return branch_of(self.terminator).arguments(self.terminator, self.position)


def successors(block: Block) -> Sequence[Block]:
    last = last_op_of(block)
    return () if last is None else successors_of(last)


def edges_from(block: Block) -> list[Edge]:
    return [Edge(terminator_of(block), index) for index in range(len(successors(block)))]


def edges_into(block: Block) -> list[Edge]:
    """From the IR as it is now, so with those of unreachable blocks."""
    return [Edge(op, position) for op, position in uses_of(block)]


def only_edge_into(block: Block) -> Edge | None:
    use = block.get_unique_use()
    return None if use is None else Edge(use.operation, use.index)


def passed_arguments(branch: Operation) -> list[list[SSAValue]]:
    """As `Branch.all_arguments`, but quicker, for when each edge fits its target's parameters."""
    operands = [*operands_of(branch)]
    passed: list[list[SSAValue]] = []
    stop = len(operands)
    for target in reversed(successors_of(branch)):
        start = stop - len(parameters_of(target))
        passed.append(operands[start:stop])
        stop = start
    return passed[::-1]


def ops_in(region: Region) -> Iterator[Operation]:
    """The ops of a region's own blocks."""
    return chain.from_iterable(map(ops_of, blocks_of(region)))


class CFG:
    """The blocks that the entry reaches, as they were when this was made.

    Blocks are numbered in reverse postorder, in which an earlier successor of a block comes first.
    `succs` and `preds` give the graph by these numbers, with an entry for each edge.
    """

    def __init__(self, region: Region) -> None:
        self.region = region
        self._search = _Search(region.first_block)
        self.blocks: list[Block] = self._search.postorder[::-1]
        self.search_parent: list[int] = self._search.parents
        """For each position in `preorder`, the position from which the search came."""
        self._derived: dict[object, Any] = {}

    def derived(self, make: Callable[[CFG], T]) -> T:
        """`make(self)`, made once. It must depend on the blocks and their edges alone."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def is_like(self, other: CFG) -> bool:
        return self.blocks == other.blocks and self.succs == other.succs

    # Many passes want only the order, so the rest is worked out on first need.

    @lazy
    def number(self) -> dict[Block, int]:
        return dict(zip(self.blocks, range(len(self.blocks)), strict=True))

    @lazy
    def number_by_id(self) -> dict[int, int]:
        """The same, where speed matters: hashing a block runs Python code."""
        return dict(zip(map(id, self.blocks), range(len(self.blocks)), strict=True))

    @lazy
    def succs(self) -> list[list[int]]:
        number, succs = self.number_by_id, list[list[int]]()
        for targets in map(self._search.successors.__getitem__, number):
            succs.append(row := [])
            for target in targets:
                row.append(number[id(target)])
        return succs

    @lazy
    def preds(self) -> list[list[int]]:
        """Each list is in rising order."""
        preds: list[list[int]] = [[] for _ in self.blocks]
        for source, targets in enumerate(self.succs):
            for target in targets:
                preds[target].append(source)
        return preds

    @property
    def preorder(self) -> list[int]:
        """The blocks in the order in which the depth-first search met them."""
        return list(map(self.number_by_id.__getitem__, self._search.successors))

    @lazy
    def has_cycle(self) -> bool:
        """In reverse postorder, only an edge that closes a cycle does not lead forward."""
        if len(self.blocks) == 1:
            return any(self._search.successors.values())
        for node, targets in enumerate(self.succs):
            for target in targets:
                if target <= node:
                    return True
        return False

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    @property
    def postorder(self) -> list[Block]:
        return self.blocks[::-1]

    def __contains__(self, block: Block | None) -> bool:
        return id(block) in self._search.successors

    def predecessors(self, block: Block) -> list[Block]:
        return [self.blocks[index] for index in self.preds[self.number_by_id[id(block)]]]

    def unreachable(self) -> list[Block]:
        reached = self._search.successors
        return [block for block in blocks_of(self.region) if id(block) not in reached]


class _Search:
    """Depth first. Blocks go by their `id`, since hashing one runs Python code."""

    def __init__(self, entry: Block | None) -> None:
        self.successors: dict[int, Sequence[Block]] = {}
        """Of each block, in preorder."""
        self.parents: list[int] = []
        self.postorder: list[Block] = []
        seen, parents, postorder = self.successors, self.parents, self.postorder
        # An entry with a parent's position asks for a visit; one with -1 ends that visit.
        stack = [] if entry is None else [(entry, 0)]
        while stack:
            block, parent = stack.pop()
            if parent < 0:
                postorder.append(block)
            elif (key := id(block)) not in seen:
                position, last = len(parents), last_op_of(block)
                targets = seen[key] = () if last is None else successors_of(last)
                parents.append(parent)
                stack.append((block, -1))
                for target in targets:
                    stack.append((target, position))


def regions_in(root: Operation) -> list[Region]:
    """The regions with blocks in `root`, each before those inside it."""
    regions = [region for region in root.regions if region.first_block is not None]
    for region in regions:
        for op in ops_in(region):
            if op.regions:
                regions += [inner for inner in op.regions if inner.first_block is not None]
    return regions
