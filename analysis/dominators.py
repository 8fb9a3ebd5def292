"""The dominator tree, by Lengauer and Tarjan's algorithm, with constant-time queries."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Block, Region

from .cfg import CFG, Edge
from .lazy import lazy

_FRONTIER_ENTRIES_PER_EDGE = 8


class DominatorTree:
    """Covers the reachable blocks. The lists are indexed by the CFG's block numbers."""

    def __init__(self, graph: CFG | Region) -> None:
        self.cfg = cfg = graph if isinstance(graph, CFG) else CFG(graph)
        count = len(cfg.blocks)
        self.idom: list[int] = _immediate_dominators(cfg)
        """The entry is its own."""
        self.depth: list[int] = [0] * count
        self._size, self._start = [1] * count, [0] * count
        # A block follows its dominator in reverse postorder, so sweeps do for walks of the tree.
        idom, depth, size, start = self.idom, self.depth, self._size, self._start
        for node in range(count - 1, 0, -1):
            size[idom[node]] += size[node]
        free = [1] * count
        for node in range(1, count):
            parent = idom[node]
            depth[node] = depth[parent] + 1
            start[node] = free[parent]
            free[parent] += size[node]
            free[node] = start[node] + 1

    @lazy
    def dominated(self) -> list[list[int]]:
        """Each block's children, in reverse postorder."""
        dominated: list[list[int]] = [[] for _ in self.idom]
        for node in range(1, len(dominated)):
            dominated[self.idom[node]].append(node)
        return dominated

    def parent(self, block: Block) -> Block | None:
        """The immediate dominator."""
        node = self.cfg.number_by_id[id(block)]
        return self.cfg.blocks[self.idom[node]] if node else None

    def children(self, block: Block) -> list[Block]:
        return [self.cfg.blocks[node] for node in self.dominated[self.cfg.number_by_id[id(block)]]]

    def dominates(self, first: Block, second: Block) -> bool:
        """Every path to `second` passes `first`. A block dominates itself."""
        number = self.cfg.number_by_id
        return self.encloses(number[id(first)], number[id(second)])

    def encloses(self, first: int, second: int) -> bool:
        """`dominates`, by block numbers."""
        return 0 <= self._start[second] - self._start[first] < self._size[first]

    def edge_dominates(self, edge: Edge, block: Block) -> bool:
        """Every path to `block` takes `edge`."""
        target = self.cfg.number[edge.target]
        forward = [pred for pred in self.cfg.preds[target] if not self.encloses(target, pred)]
        return forward == [self.cfg.number[edge.source]] and self.dominates(edge.target, block)

    def common_dominator(self, first: Block, second: Block) -> Block:
        number = self.cfg.number_by_id
        node, other = sorted((number[id(first)], number[id(second)]))
        while not self.encloses(node, other):
            node = self.idom[node]
        return self.cfg.blocks[node]

    @lazy
    def preorder(self) -> list[int]:
        """Each block before those that it dominates, and after its forward predecessors."""
        return sorted(range(len(self._start)), key=self._start.__getitem__)

    @lazy
    def frontiers(self) -> list[list[int]] | None:
        """For each block, the joins where its dominance ends.

        None if they are far larger than the graph, as for a ladder, where they are quadratic.
        """
        frontiers: list[list[int]] = [[] for _ in self.idom]
        room = _FRONTIER_ENTRIES_PER_EDGE * sum(map(len, self.cfg.preds))
        for join, preds in enumerate(self.cfg.preds):
            for node in preds if len(preds) > 1 else ():
                while node != self.idom[join] and frontiers[node][-1:] != [join]:
                    frontiers[node].append(join)
                    node = self.idom[node]
                    room -= 1
            if room < 0:
                return None
        return frontiers

    def span(self, node: int) -> tuple[int, int]:
        """Where the blocks that `node` dominates start and end in `preorder`."""
        return self._start[node], self._start[node] + self._size[node]

    def walk(self) -> Iterator[tuple[Block, bool]]:
        """Each block in `preorder` with True, and with False once its subtree is done."""
        blocks = self.cfg.blocks
        path: list[int] = []
        for node in self.preorder:
            while len(path) > self.depth[node]:
                yield blocks[path.pop()], False
            path.append(node)
            yield blocks[node], True
        while path:
            yield blocks[path.pop()], False


def dominators_of(cfg: CFG) -> DominatorTree:
    """The one tree that all who have this CFG share."""
    return cfg.derived(DominatorTree)


def _immediate_dominators(cfg: CFG) -> list[int]:
    # Inside, a block goes by its position in the search's preorder.
    order, parent, preds = cfg.preorder, cfg.search_parent, cfg.preds
    count = len(order)
    position = [0] * count
    for index, node in enumerate(order):
        position[node] = index
    # For most blocks, the parent is both the semidominator and the dominator.
    semi, idom, ancestor = parent.copy(), parent.copy(), parent.copy()
    label = list(range(count))
    waiting: dict[int, list[int]] = {}

    def least_above(start: int, linked: int) -> int:
        """The node of least semidominator on the path up through the nodes after `linked`."""
        path: list[int] = []
        node = start
        while node > linked and ancestor[node] > linked:
            path.append(node)
            node = ancestor[node]
        for node in reversed(path):
            above = ancestor[node]
            if semi[label[above]] < semi[label[node]]:
                label[node] = label[above]
            ancestor[node] = ancestor[above]
        return label[start]

    for node in range(count - 1, -1, -1):
        for other in waiting.get(node, ()):
            least = least_above(other, node)
            idom[other] = least if semi[least] < node else node
        if len(sources := preds[order[node]]) > 1:
            for pred in sources:
                source = position[pred]
                found = source if source <= node else semi[least_above(source, node)]
                if found < semi[node]:
                    semi[node] = found
            if semi[node] != parent[node]:
                waiting.setdefault(semi[node], []).append(node)
    for node in range(1, count):
        if idom[node] != semi[node]:
            idom[node] = idom[idom[node]]
    return [order[idom[index]] for index in position]
