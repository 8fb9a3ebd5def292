"""The loop forest of any CFG, by Havlak's algorithm.

A loop is a maximal set of blocks that reach each other without the headers of the loops around
it. Its header is the block that the depth-first search met first. In a reducible loop that is the
only way in, and dominates the rest.
"""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Block, Region

from ..ir import terminator_of, uses_of
from .cfg import CFG, Edge, successors
from .lazy import lazy

AS_IS = "ext.as_is"
"""On a structured loop, or on the branch that tests a loop: it is either tuned already or hardly
ever run, so nothing is gained by making it larger."""


class Loop:
    def __init__(self, forest: LoopForest, node: int, parent: Loop | None) -> None:
        self.forest = forest
        self.node = node
        """The header's number in the CFG."""
        self.header = forest.cfg.blocks[node]
        self.parent = parent
        self.children: list[Loop] = []
        self.depth: int = 1 if parent is None else parent.depth + 1
        self.irreducible = False
        """It can be entered at a block other than its header."""
        self.own_nodes: list[int] = []
        """The numbers of the blocks that are in no inner loop, in rising order."""
        self._start = 0
        self._size = 1

    def encloses(self, other: Loop | None) -> bool:
        """`other` is this loop or inside it."""
        return other is not None and 0 <= other._start - self._start < self._size

    def __contains__(self, block: Block | None) -> bool:
        inner = self.forest.innermost_by_id.get(id(block))
        return inner is not None and 0 <= inner._start - self._start < self._size

    @lazy
    def nodes(self) -> list[int]:
        """The numbers of `blocks`."""
        nest = self.forest.loops[self._start : self._start + self._size]
        return sorted([node for loop in nest for node in loop.own_nodes])

    @lazy
    def blocks(self) -> list[Block]:
        """With those of inner loops, in reverse postorder: the header is first."""
        return [*map(self.forest.cfg.blocks.__getitem__, self.nodes)]

    @lazy
    def block_ids(self) -> set[int]:
        """For where `in` would be asked of each op, since that runs Python code."""
        return {*map(id, self.blocks)}

    @lazy
    def own_blocks(self) -> list[Block]:
        """Those in no inner loop, in reverse postorder."""
        return [*map(self.forest.cfg.blocks.__getitem__, self.own_nodes)]

    @property
    def latch(self) -> Block:
        """Of a loop with one back edge, the source of that."""
        cfg = self.forest.cfg
        return cfg.blocks[cfg.preds[self.node][-1]]

    @property
    def is_rotated(self) -> bool:
        """Its `latch` may go elsewhere."""
        return len(successors(self.latch)) > 1

    @lazy
    def unavoidable(self) -> set[Block]:
        """The blocks that run in each iteration that reaches the `latch`."""
        cfg, inside = self.forest.cfg, set(self.nodes)
        latch, furthest = cfg.preds[self.node][-1], 0
        found: set[Block] = set()
        for node in self.nodes[: self.nodes.index(latch) + 1]:
            if furthest <= node:  # No edge leaps over it.
                found.add(cfg.blocks[node])
            for target in cfg.succs[node]:
                if target > furthest and target in inside:
                    furthest = target
        return found

    @property
    def back_edges(self) -> list[Edge]:
        return [Edge(op, at) for op, at in uses_of(self.header) if op.parent in self]

    @property
    def entry_edges(self) -> list[Edge]:
        """The edges into the header from outside."""
        return [Edge(op, at) for op, at in uses_of(self.header) if op.parent not in self]

    @property
    def exit_edges(self) -> list[Edge]:
        return [Edge(terminator_of(block), position) for block, position in self.exits]

    @lazy
    def exits(self) -> list[tuple[Block, int]]:
        """The source and the position of each of `exit_edges`."""
        cfg, inside = self.forest.cfg, set(self.nodes)
        return [
            (cfg.blocks[node], position)
            for node in self.nodes
            if not inside.issuperset(cfg.succs[node])
            for position, target in enumerate(cfg.succs[node])
            if target not in inside
        ]

    @property
    def preheader(self) -> Block | None:
        """The one block before the loop, if it has no other successor."""
        entries = self.entry_edges
        if self.irreducible or len(entries) != 1 or len(successors(entries[0].source)) != 1:
            return None
        return entries[0].source


class LoopForest:
    """Iterates over its loops, each before those inside it."""

    def __init__(self, graph: CFG | Region) -> None:
        self.cfg = cfg = graph if isinstance(graph, CFG) else CFG(graph)
        self.innermost: list[Loop | None] = [None] * len(cfg.blocks)
        """By the number of a block."""
        self.innermost_by_id: dict[int, Loop | None] = {}
        """Hashing a block would run Python code."""
        self.roots: list[Loop] = []
        self.loops: list[Loop] = []
        if cfg.has_cycle:
            self._make_loops()
            self._number_loops()

    def _make_loops(self) -> None:
        is_irreducible, enclosing = _find_headers(self.cfg)
        innermost = self.innermost
        for node, header in enumerate(enclosing):
            loop = None if header < 0 else innermost[header]
            if node in is_irreducible:
                siblings = self.roots if loop is None else loop.children
                siblings.append(loop := Loop(self, node, loop))
                loop.irreducible = is_irreducible[node]
            if loop is not None:
                loop.own_nodes.append(node)
                innermost[node] = loop
        self.innermost_by_id = dict(zip(self.cfg.number_by_id, innermost, strict=True))

    def _number_loops(self) -> None:
        pending = self.roots[::-1]
        while pending:
            loop = pending.pop()
            loop._start = len(self.loops)
            self.loops.append(loop)
            pending += reversed(loop.children)
        for loop in reversed(self.loops):
            if loop.parent is not None:
                loop.parent._size += loop._size

    def __iter__(self) -> Iterator[Loop]:
        return iter(self.loops)

    def inner_first(self) -> list[Loop]:
        return self.loops[::-1]

    def levels(self) -> dict[Loop | None, list[int]]:
        """For each loop, and for what is in none, its own blocks and its children's headers."""
        levels: dict[Loop | None, list[int]] = {None: []}
        for node, loop in enumerate(self.innermost):
            if loop is not None and loop.node == node:
                levels[loop.parent].append(node)
                levels[loop] = []
            levels[loop].append(node)
        return levels

    def nested_nodes(self) -> list[int]:
        """The blocks' numbers in rising order, except that each loop stands together."""
        if not self.loops:
            return [*range(len(self.innermost))]
        levels, order = self.levels(), list[int]()
        pending = levels[None][::-1]
        while pending:
            order.append(node := pending.pop())
            if (loop := self.innermost[node]) is not None and loop.node == node:
                pending += reversed(levels[loop][1:])
        return order

    def loop_of(self, block: Block | None) -> Loop | None:
        """The innermost loop that holds `block`."""
        return self.innermost_by_id.get(id(block))

    def depth(self, block: Block | None) -> int:
        loop = self.innermost_by_id.get(id(block))
        return 0 if loop is None else loop.depth

    def is_header(self, block: Block) -> bool:
        loop = self.innermost_by_id.get(id(block))
        return loop is not None and loop.header is block


def loops_of(cfg: CFG) -> LoopForest:
    """The one forest that all who have this CFG share."""
    return cfg.derived(LoopForest)


def _find_headers(cfg: CFG) -> tuple[dict[int, bool], list[int]]:
    """For each header whether its loop is irreducible, and the header around each block (or -1).

    In reverse postorder, exactly the search's back edges do not lead forward. And an edge into what
    the search reached from a header comes from elsewhere only if it starts before that header.
    """
    count = len(cfg.blocks)
    is_irreducible: dict[int, bool] = {}
    enclosing = [-1] * count
    collapsed = list(range(count))
    sources = cfg.preds.copy()
    """For the header of a loop that has been found, also those of the edges into its side."""
    headers = [node for node, preds in enumerate(sources) if preds and preds[-1] >= node]
    for header in reversed(headers):
        pending = [pred for pred in sources[header] if pred >= header]
        side_entries: set[int] = set()
        while pending:
            node = pending.pop()
            while collapsed[node] != node:
                collapsed[node] = collapsed[collapsed[node]]
                node = collapsed[node]
            if node == header:
                continue
            collapsed[node] = enclosing[node] = header
            for pred in sources[node]:
                if pred >= header:
                    pending.append(pred)
                else:
                    side_entries.add(pred)
        is_irreducible[header] = bool(side_entries)
        sources[header] = [*sources[header], *side_entries]
    return is_irreducible, enclosing
