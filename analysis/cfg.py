"""A region's control-flow graph: its edges, and a snapshot with its blocks in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ..dialects.interfaces import EdgeKind, branch_of, edge_kind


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
        return self.terminator._successors[self.position]

    @property
    def kind(self) -> EdgeKind:
        return edge_kind(self.terminator, self.position)

    @property
    def can_split(self) -> bool:
        return self.kind is not EdgeKind.EXCEPTION

    @property
    def arguments(self) -> list[SSAValue]:
        return branch_of(self.terminator).arguments(self.terminator, self.position)


def terminator_of(block: Block) -> Operation:
    assert block._last_op is not None, "a block of a CFG is never empty"
    return block._last_op


def block_of(value: SSAValue) -> Block | None:
    """Where a value is defined. None once its op is erased."""
    return value.op.parent if type(value) is OpResult else value.block  # pyright: ignore


def successors(block: Block) -> Sequence[Block]:
    last = block._last_op
    return () if last is None else last._successors


def edges_from(block: Block) -> list[Edge]:
    return [Edge(terminator_of(block), index) for index in range(len(successors(block)))]


def edges_into(block: Block) -> list[Edge]:
    """From the IR as it is now, so with those of unreachable blocks."""
    return [Edge(use._operation, use._index) for use in block.uses]


def only_edge_into(block: Block) -> Edge | None:
    use = block.first_use
    return None if use is None or use._next_use else Edge(use._operation, use._index)


def ops_of(block: Block) -> list[Operation]:
    """A copy of a block's ops: quicker than xDSL's iterator, and safe while they change."""
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def ops_in(region: Region) -> Iterator[Operation]:
    """The ops of a region's own blocks."""
    for block in list(region.blocks):
        yield from ops_of(block)


class CFG:
    """The blocks that the entry reaches, as they were when this was made.

    Blocks are numbered in reverse postorder, in which an earlier successor of a block comes first.
    `succs` and `preds` give the graph by these numbers, with an entry for each edge.
    """

    def __init__(self, region: Region) -> None:
        self.region = region
        preorder, parents, postorder = _search(region.first_block)
        self.blocks: list[Block] = postorder[::-1]
        self.number: dict[Block, int] = {block: i for i, block in enumerate(self.blocks)}
        number = self.number
        self.succs: list[list[int]] = [[number[s] for s in successors(b)] for b in self.blocks]
        self.preds: list[list[int]] = [[] for _ in self.blocks]
        for source, targets in enumerate(self.succs):
            for target in targets:
                self.preds[target].append(source)
        self.preorder: list[int] = [number[block] for block in preorder]
        """The blocks in the order in which the depth-first search met them."""
        self.search_parent: list[int] = parents
        """For each position in `preorder`, the position from which the search came."""

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    @property
    def postorder(self) -> list[Block]:
        return self.blocks[::-1]

    def __contains__(self, block: Block | None) -> bool:
        return block in self.number

    def predecessors(self, block: Block) -> list[Block]:
        return [self.blocks[index] for index in self.preds[self.number[block]]]

    def unreachable(self) -> list[Block]:
        return [block for block in self.region.blocks if block not in self.number]


def _search(entry: Block | None) -> tuple[list[Block], list[int], list[Block]]:
    """Depth first: the preorder, each block's parent as a position in it, and the postorder."""
    if entry is None:
        return [], [], []
    preorder, parents = [entry], [0]
    postorder: list[Block] = []
    seen = {id(entry)}
    stack = [(0, reversed(successors(entry)))]
    while stack:
        position, remaining = stack[-1]
        for block in remaining:
            if id(block) not in seen:
                seen.add(id(block))
                stack.append((len(preorder), reversed(successors(block))))
                preorder.append(block)
                parents.append(position)
                break
        else:
            postorder.append(preorder[position])
            stack.pop()
    return preorder, parents, postorder


def regions_in(root: Operation) -> list[Region]:
    """The regions with blocks in `root`, each before those inside it."""
    regions = [region for region in root.regions if region.first_block is not None]
    for region in regions:
        for op in ops_in(region):
            if op.regions:
                regions += [inner for inner in op.regions if inner.first_block is not None]
    return regions
