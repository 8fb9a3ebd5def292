"""The loop forest of any CFG, by Havlak's algorithm.

A loop is a maximal set of blocks that reach each other without the headers of the loops around
it. Its header is the block that the depth-first search met first. In a reducible loop that is the
only way in, and dominates the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from xdsl.ir import Block, Region

from ..ir import terminator_of, uses_of
from .cfg import CFG, Edge, successors

AS_IS = "ext.as_is"
"""On a structured loop, or on the branch that tests a loop: it is either tuned already or hardly
ever run, so nothing is gained by making it larger."""


class Loop:
    def __init__(self, forest: LoopForest, header: Block) -> None:
        self.forest = forest
        self.header = header
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1
        self.irreducible = False
        """It can be entered at a block other than its header."""
        self.own_blocks: list[Block] = []
        """Those in no inner loop, in reverse postorder."""
        self._start = 0
        self._size = 1

    def encloses(self, other: Loop | None) -> bool:
        """`other` is this loop or inside it."""
        return other is not None and 0 <= other._start - self._start < self._size

    def __contains__(self, block: Block | None) -> bool:
        return 0 <= self.forest.position_by_id.get(id(block), -1) - self._start < self._size

    @cached_property
    def blocks(self) -> list[Block]:
        """With those of inner loops, in reverse postorder: the header is first."""
        nest = self.forest.loops[self._start : self._start + self._size]
        blocks = (block for loop in nest for block in loop.own_blocks)
        return sorted(blocks, key=self.forest.cfg.number.__getitem__)

    @property
    def back_edges(self) -> list[Edge]:
        return [Edge(op, at) for op, at in uses_of(self.header) if op.parent in self]

    @property
    def entry_edges(self) -> list[Edge]:
        """The edges into the header from outside."""
        return [Edge(op, at) for op, at in uses_of(self.header) if op.parent not in self]

    @property
    def exit_edges(self) -> list[Edge]:
        return [
            Edge(terminator_of(block), position)
            for block in self.blocks
            for position, target in enumerate(successors(block))
            if target not in self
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
        self.innermost: dict[Block | None, Loop] = {}
        self.position_by_id: dict[int, int] = {}
        """Of each block's innermost loop in `loops`. Hashing the block would run Python code."""
        self.roots: list[Loop] = []
        self.loops: list[Loop] = []
        if not cfg.has_cycle:
            return
        headers, irreducible, enclosing = _find_headers(cfg)
        for node, block in enumerate(cfg.blocks):
            outer = None if enclosing[node] < 0 else self.innermost[cfg.blocks[enclosing[node]]]
            loop = outer
            if node in headers:
                loop = Loop(self, block)
                loop.irreducible = node in irreducible
                loop.parent = outer
                loop.depth += outer.depth if outer else 0
                (outer.children if outer else self.roots).append(loop)
            if loop is not None:
                loop.own_blocks.append(block)
                self.innermost[block] = loop
        pending = self.roots[::-1]
        while pending:
            loop = pending.pop()
            loop._start = len(self.loops)
            self.position_by_id.update(dict.fromkeys(map(id, loop.own_blocks), loop._start))
            self.loops.append(loop)
            pending += reversed(loop.children)
        for loop in reversed(self.loops):
            if loop.parent is not None:
                loop.parent._size += loop._size

    def __iter__(self) -> Iterator[Loop]:
        return iter(self.loops)

    def inner_first(self) -> list[Loop]:
        return self.loops[::-1]

    def nested_order(self) -> list[Block]:
        """The blocks in reverse postorder, except that each loop stands together."""
        members: dict[Loop | None, list[Block | Loop]] = {None: []}
        for block in self.cfg.blocks:
            loop = self.loop_of(block)
            if loop is not None and loop.header is block:
                members[loop.parent].append(loop)
                members[loop] = []
            members[loop].append(block)
        order: list[Block] = []
        pending = members[None][::-1]
        while pending:
            member = pending.pop()
            if isinstance(member, Loop):
                pending += reversed(members[member])
            else:
                order.append(member)
        return order

    def loop_of(self, block: Block | None) -> Loop | None:
        """The innermost loop that holds `block`."""
        return self.innermost.get(block)

    def depth(self, block: Block | None) -> int:
        loop = self.innermost.get(block)
        return 0 if loop is None else loop.depth

    def is_header(self, block: Block) -> bool:
        loop = self.innermost.get(block)
        return loop is not None and loop.header is block


def loops_of(cfg: CFG) -> LoopForest:
    """The one forest that all who have this CFG share."""
    return cfg.derived(LoopForest)


def _find_headers(cfg: CFG) -> tuple[set[int], set[int], list[int]]:
    """The headers, those of irreducible loops, and the header around each block (or -1)."""
    count = len(cfg.blocks)
    position = [0] * count
    for index, node in enumerate(cfg.preorder):
        position[node] = index
    headers: set[int] = set()
    irreducible: set[int] = set()
    enclosing = [-1] * count
    collapsed = list(range(count))
    side_entries: dict[int, set[int]] = {}

    def outermost(node: int) -> int:
        while collapsed[node] != node:
            collapsed[node] = collapsed[collapsed[node]]
            node = collapsed[node]
        return node

    def descends(node: int, header: int) -> bool:
        return node >= header and position[node] >= position[header]

    for header in reversed(cfg.preorder):
        # In reverse postorder, exactly the search's back edges do not lead forward.
        pending = [pred for pred in cfg.preds[header] if pred >= header]
        if pending:
            headers.add(header)
        while pending:
            node = outermost(pending.pop())
            if node == header:
                continue
            collapsed[node] = enclosing[node] = header
            for pred in (*cfg.preds[node], *side_entries.pop(node, ())):
                if descends(pred, header):
                    pending.append(pred)
                else:
                    irreducible.add(header)
                    side_entries.setdefault(header, set()).add(pred)
    return headers, irreducible, enclosing
