"""Where a run should go: to code that has changed, and on to where its results are used."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from ..flow import Flow
from ..nodes import Node
from ..program import Assign, Block, Branch, Event, Load, expressions_of

_MOST_HOPS = 10


class _Step(NamedTuple):
    """A statement, an exit, or a move along an edge."""

    block: Block
    result: Node | None
    reads: Sequence[Node]
    text: Hashable
    """The same in both versions if it has not changed."""
    onward: Block | None = None
    """Of a move, the block that it leads to."""


def _steps(flow: Flow) -> Iterator[_Step]:
    for block in flow.blocks:
        for step in (*block.statements, block.exit):
            result = step.variable if isinstance(step, Assign | Load) else None
            reads = [*expressions_of(step)]
            targets = [e.target.name for e in block.edges()] if isinstance(step, Branch) else ()
            yield _Step(block, result, reads, (type(step), result, *reads, *targets))
        for edge in block.edges():
            for variable, value in edge.moves:
                yield _Step(block, variable, (value,), (variable, value), edge.target)


class Routes:
    def __init__(self, flows: Sequence[Flow]) -> None:
        self._flow, later = flows
        steps, others = [*_steps(self._flow)], [*_steps(later)]
        kept = Counter((each.block.name, each.text) for each in others)
        self._changed: list[_Step] = []
        for step in steps:
            kept[key := (step.block.name, step.text)] -= 1
            if kept[key] < 0 and step.reads:
                self._changed.append(step)
        self.changes = len(self._changed)
        grown = {name for (name, _), count in kept.items() if count > 0}
        self._changed = self._changed or [each for each in steps if each.block.name in grown]
        self._users: dict[Node, list[_Step]] = defaultdict(list)
        for step in steps:
            for variable in (v for each in step.reads for v in self._flow.graph.variables(each)):
                self._users[variable].append(step)
        self.distances = cache(self._distances)

    def _distances(self, goal: Block | None) -> Mapping[Block, int]:
        """From each block that can reach it. None stands for any way out of the function."""
        goals = [goal] if goal else [b for b in self._flow.blocks if _ends_a_run(b)]
        distances = dict.fromkeys(goals, 0)
        queue = deque(goals)
        while queue:
            for source in self._flow.predecessors[block := queue.popleft()]:
                if source not in distances:
                    distances[source] = distances[block] + 1
                    queue.append(source)
        return distances

    def choose(self, doubtful: Sequence[Block], random: Random) -> list[Block]:
        """Blocks to pass in turn."""
        route: list[Block] = []
        if random.random() < 0.1:  # Code may have moved to a path that it was not on.
            return route
        step = random.choice(self._changed) if self._changed else None
        if step is not None and doubtful and len(self._changed) > 4:
            near = [each for each in self._changed if each.block in doubtful]
            step = random.choice(near) if near and random.random() < 0.5 else step
        has_moved = True
        for _ in range(_MOST_HOPS):
            if step is None:
                break
            if has_moved or step.block is not route[-1]:
                route.append(step.block)
            has_moved = step.onward is not None
            users = self._users.get(step.result) if step.result else None
            step = random.choice(users) if users else None
        if doubtful and random.random() < 0.6:
            if (goal := random.choice(doubtful)) not in route:
                route = [*route[: random.randint(1, 3)], goal]
        return route * random.choice((1, 1, 2, 3))


def _ends_a_run(block: Block) -> bool:
    return isinstance(block.exit, Event) and block.exit.next is None
