"""Where the lanes that a branch has parted meet again.

Each successor of the branch starts a group of lanes, and the groups are followed in reverse
postorder. A block that two groups reach is a *join*, and starts a new group. Within a loop they
are followed for one turn: if one group leaves while another goes round, lanes leave the loop in
different turns, and its exits carry the groups on into the loop around it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

from xdsl.ir import Block

from ..dominators import DominatorTree
from ..loops import Loop, LoopForest


class _Arrival(NamedTuple):
    node: int
    group: int
    """The node at which these lanes were last all together."""


class Reconvergence:
    """Collects the consequences of each branch that `add_branch` is told of."""

    def __init__(self, loops: LoopForest) -> None:
        self.loops = loops
        self.joins: set[Block] = set()
        self.divergent_loops: set[Loop] = set()
        """Those that lanes may leave in different turns."""
        self._cfg = loops.cfg
        self._tree = DominatorTree(loops.cfg)
        self._is_enclosed = self._find_enclosed()
        self._is_irreducible = any(loop.irreducible for loop in loops)
        self._exits = cache(self._find_exits)
        self._parted: set[int] = set()
        self._found: list[Block | Loop] = []

    def add_branch(self, block: Block) -> list[Block | Loop]:
        """Gives the joins and the divergent loops that are new."""
        self._found = []
        if self._is_irreducible:
            self._assume_the_worst()
            return self._found
        successors = dict.fromkeys(self._cfg.succs[self._cfg.number[block]])
        arrivals = [_Arrival(node, node) for node in successors]
        loop = self.loops.loop_of(block)
        while len({each.group for each in arrivals}) > 1:
            arrivals = self._follow(arrivals, loop)
            loop = loop and loop.parent
        return self._found

    def partial_blocks(self) -> set[Block]:
        """Those that may run while some of the function's lanes wait elsewhere."""
        parted = set(self._parted)
        for node, parent in enumerate(self._tree.idom):
            if parent in parted and self._is_enclosed[parent]:
                parted.add(node)
        in_loops = (block for loop in self.divergent_loops for block in loop.blocks)
        return {*(self._cfg.blocks[node] for node in parted), *in_loops}

    def _follow(self, arrivals: Iterable[_Arrival], loop: Loop | None) -> list[_Arrival]:
        """Through one turn of a loop, or to the function's end. Gives the groups that go on."""
        blocks = self._cfg.blocks
        header = self._cfg.number[loop.header] if loop else None
        groups: dict[int, int] = {}
        waiting: list[int] = []
        leaving: list[_Arrival] = []
        have_ended = False

        def arrive(node: int, group: int) -> None:
            if loop and blocks[node] not in loop:
                leaving.append(_Arrival(node, group))
            elif node not in groups:
                groups[node] = group
                if node != header:
                    heappush(waiting, node)
            elif groups[node] != group:
                groups[node] = node
                self._add_join(blocks[node])

        for each in arrivals:
            arrive(*each)
        while waiting:
            node = heappop(waiting)
            if not (waiting or leaving or header in groups or have_ended):
                return []
            self._parted.add(node)
            have_ended = have_ended or not self._cfg.succs[node]
            for target in self._onward(node):
                is_inner_back_edge = target <= node and (not loop or blocks[target] in loop)
                if target == header or not is_inner_back_edge:
                    arrive(target, groups[node])

        staying = None if header is None else groups.get(header)
        if loop is None or staying is None or all(each.group == staying for each in leaving):
            return leaving
        self._add_loop(loop)
        return [*leaving, *(_Arrival(node, staying) for node in self._exits(loop))]

    def _onward(self, node: int) -> list[int]:
        """No other group can enter what a node dominates, so that needs no walk."""
        frontiers = self._tree.frontiers
        return frontiers[node] if frontiers and self._is_enclosed[node] else self._cfg.succs[node]

    def _find_enclosed(self) -> list[bool]:
        """For each node, whether all that it dominates is in its loop and has successors."""
        blocks = self._cfg.blocks
        enclosed = [bool(targets) for targets in self._cfg.succs]
        for node in range(len(blocks) - 1, 0, -1):
            parent = self._tree.idom[node]
            loop = self.loops.loop_of(blocks[parent])
            if not enclosed[node] or (loop and blocks[node] not in loop):
                enclosed[parent] = False
        return enclosed

    def _find_exits(self, loop: Loop) -> set[int]:
        return {self._cfg.number[edge.target] for edge in loop.exit_edges}

    def _add_join(self, block: Block) -> None:
        if block not in self.joins:
            self.joins.add(block)
            self._found.append(block)

    def _add_loop(self, loop: Loop) -> None:
        if loop not in self.divergent_loops:
            self.divergent_loops.add(loop)
            self._found.append(loop)

    def _assume_the_worst(self) -> None:
        """A loop with two entries has no turns to count. llc leaves none in its MIR."""
        if not self._parted:
            self._parted.update(range(1, len(self._cfg.blocks)))
            for block in self._cfg.blocks:
                self._add_join(block)
            for loop in self.loops:
                self._add_loop(loop)

    def loops_left(self, inside: Block | None, outside: Block | None) -> Iterator[Loop]:
        """The divergent loops that hold one block and not the other."""
        loop = self.loops.loop_of(inside)
        while loop is not None and outside not in loop:
            if loop in self.divergent_loops:
                yield loop
            loop = loop.parent
