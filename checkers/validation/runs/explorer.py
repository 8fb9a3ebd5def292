"""Looks for inputs on which two versions may differ.

The first version is run on symbols along one path, which is steered to the change, while a `Model`
keeps inputs that lead there. Then the second is run on the same inputs, and wherever it branches on
or passes a value that the first did not, the inputs are bent to make that show. What comes out is
only a proposal: the concrete runs decide.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from ....dialects.interfaces import Operator as Op
from ..flow import Flow
from ..nodes import MEMORY, Kind, Node, by_age
from ..poison import causes
from ..program import (
    Access,
    Assign,
    Block,
    Branch,
    Condition,
    Edge,
    Event,
    Expect,
    Load,
    Pair,
    Role,
    Statement,
    Store,
    Switch,
)
from .memory import Unsure
from .model import Model
from .path_memory import Byte, Cell, Heap, PathMemory
from .routes import Routes
from .world import Layout, World, output_name

_MOST_STEPS = 25_000
_MOST_WORK = 80_000
_MOST_PROPOSALS = 8
_EVENTS_AFTER_ROUTE = 12
_LONGEST_COPY = 2048


class _Seen(NamedTuple):
    """An event of the first version."""

    arguments: Mapping[str, Node]
    stored: Mapping[Cell, Byte]
    poisons: Mapping[str, Node]


class _Path:
    """One version, on its way."""

    def __init__(self, exploration: Exploration, flow: Flow, is_first: bool) -> None:
        self.exploration = exploration
        self.graph = flow.graph
        self.model = exploration.model
        self.is_first = is_first
        self.memory = PathMemory(exploration.heap, is_first)
        self.values = flow.inputs()
        self.block: Block | None = flow.program.entry
        self.events = 0
        self.steps = 0

    def value(self, expression: Node) -> Node:
        return self.graph.substitute(expression, self.values)

    def run_block(self, block: Block) -> None:
        self.steps += len(block.statements) + 1
        self.model.work += 4 * len(block.statements)
        if self.steps > _MOST_STEPS or self.model.work > _MOST_WORK * (1 if self.is_first else 2):
            raise Unsure("it takes too many steps")
        for statement in block.statements:
            self._step(statement)

    def _step(self, statement: Statement) -> None:
        match statement:
            case Assign():
                for promise in statement.promises if self.is_first else ():
                    if self.model.value(holds := self.value(promise.holds)) == 0:
                        self.model.require(holds, may_solve=False)
                self.values[statement.variable] = self.value(statement.value)
            case Load(variable=variable) if variable.width != MEMORY:
                address, size = self.value(statement.address), variable.width // 8
                self.values[variable] = self.memory.load(address, size, statement.access)
            case Store(value=value) if value.width != MEMORY:
                self.memory.store(
                    self.value(statement.address), self.value(value), statement.access
                )
            case Condition() if self.is_first:
                self._insist(self.value(statement.holds))
            case Condition(role=Role.REQUIRED):
                self.exploration.suspects.append(self.graph.negate(self.value(statement.holds)))
            case Expect(variable=variable) if self.is_first:
                self._insist(self.graph.term(statement.known(), [self.value(variable)]))
            case _:
                pass

    def _insist(self, condition: Node) -> None:
        if condition is not self.graph.true and not self.model.require(condition):
            raise Unsure("no input meets a condition")

    def options(self, step: Branch | Switch) -> list[tuple[Node, Edge]]:
        graph = self.graph
        if isinstance(step, Switch):
            value = self.value(step.value)
            return [(graph.equal(value, case), edge) for case, edge in step.cases.items()]
        test = self.value(step.condition)
        return [(test, step.taken), (graph.negate(test), step.otherwise)]

    def follow(self, edge: Edge) -> None:
        self.values.update([(variable, self.value(value)) for variable, value in edge.moves])
        self.block = edge.target

    def arguments(self, event: Event) -> dict[str, Node]:
        if not event.is_understood:
            raise Unsure(f"runs do not model {event.what}")
        return {each.label: self.value(each.value) for each in event.arguments if each.is_compared}

    def poisons(self, event: Event) -> dict[str, Node]:
        return {each.label: self.value(each.poison or self.graph.false) for each in event.arguments}

    def pass_event(self, event: Event) -> None:
        graph, arguments = self.graph, [self.value(each.value) for each in event.arguments]
        self.events += event.is_seen
        self.block = event.next
        if event.routine is not None:
            self._run_routine(event.routine, *arguments[-3:])
        elif event.writes_memory and self.exploration.callees_write:
            self.memory.let_callee_write(self.events, arguments)
        for variable, label, is_junk in event.outputs:
            if (is_junk and self.is_first) or not event.is_certain:
                self.values[variable] = graph.undefined(variable.width)
            elif event.routine is not None and not is_junk:
                self.values[variable] = graph.resize(arguments[-3], variable.width)
            else:
                self.values[variable] = graph.symbol(
                    output_name(label, self.events), variable.width
                )

    def _run_routine(self, routine: str, destination: Node, source: Node, size: Node) -> None:
        graph, model = self.graph, self.model
        if self.is_first and not model.require(graph.apply(Op.ULT, size, graph.constant(65))):
            self._insist(graph.apply(Op.ULE, size, graph.constant(_LONGEST_COPY)))
        if (count := model.value(size)) is None or count > _LONGEST_COPY:
            raise Unsure("a copy is too long")
        model.require(graph.equal(size, graph.constant(count)))
        self.steps += count // 4
        for offset in range(0, count, 4):
            length = min(4, count - offset)
            if routine == "memset":
                value = graph.concat([graph.extract(source, 0, 8)] * length)
            else:
                value = self.memory.load(graph.offset(source, offset), length, Access())
            self.memory.store(graph.offset(destination, offset), value, Access())


class Exploration:
    """One path. What it chooses follows from the seed."""

    def __init__(self, pair: Pair, flows: Sequence[Flow], layout: Layout, seed: int) -> None:
        self.graph = pair.graph
        self.flows = flows
        self.seed = seed
        self.random = random = Random(seed)
        self.model = Model(pair, layout, random)
        self.heap = Heap(self.model, sharing=0.5 if seed % 5 == 2 and pair.shares_memory else 0)
        self.callees_write = seed % 2 == 1
        self.suspects: list[Node] = []
        """Conditions under which the second version may differ."""
        self._haste = random.choice((0.6, 0.8, 0.95))
        self._seen: list[_Seen] = []
        self._early_end = seed // 8 % 3 if seed % 8 == 7 else None
        """An event that may not return, so that what follows it says nothing of the inputs."""

    def worlds(self, routes: Routes, doubtful: Sequence[Block]) -> Iterator[World]:
        with suppress(Unsure):
            self._run_first(routes, routes.choose(doubtful, self.random))
        if not self._seen:
            yield self._world()
            return
        proposals = 0
        with suppress(Unsure):
            for suspect in self._run_second():
                if (world := self._world_where(suspect)) is not None:
                    yield world
                if (proposals := proposals + 1) == _MOST_PROPOSALS:
                    break
        yield self._world()

    def _world(self) -> World:
        memory = self.heap.numbers()
        inputs = {s.data: n for s, n in self.model.inputs.items() if isinstance(s.data, str)}
        return World(self.model.layout, self.seed, inputs, memory)

    def _world_where(self, condition: Node) -> World | None:
        model = self.model
        change = {} if model.value(condition) == 1 else model.change_for(condition)
        if change is None:
            return None
        old = {symbol: model.inputs[symbol] for symbol in change}
        model.apply(change)
        world = self._world()
        model.apply(old)
        return world

    def _run_first(self, routes: Routes, route: list[Block]) -> None:
        path, visits = _Path(self, self.flows[0], is_first=True), Counter[Block]()
        route.reverse()
        last_event = None
        while (block := path.block) is not None:
            while route and block not in routes.distances(route[-1]):
                route.pop()
            if route and block is route[-1]:
                route.pop()
            if not route and last_event is None:
                last_event = path.events + _EVENTS_AFTER_ROUTE
            path.run_block(block)
            match block.exit:
                case Edge() as edge:
                    path.follow(edge)
                case Branch() | Switch() as step:
                    goals = (*reversed(route[-4:]), None)
                    targets = [edge.target for edge in block.edges()]
                    maps = map(routes.distances, goals)
                    distances = next((m for m in maps if any(t in m for t in targets)), {})
                    path.follow(self._steer(path.options(step), distances, visits))
                case Event(is_seen=False) as event:
                    path.pass_event(event)
                case Event() as event:
                    stored = path.memory.stored.copy() if event.reads_memory else {}
                    self._seen.append(_Seen(path.arguments(event), stored, path.poisons(event)))
                    if path.events in (last_event, self._early_end):
                        return
                    path.pass_event(event)
                case None:
                    return

    def _steer(
        self,
        options: list[tuple[Node, Edge]],
        distances: Mapping[Block, int],
        visits: Counter[Block],
    ) -> Edge:
        """Mostly the shortest way, unless that has been tried often."""
        graph, random = self.graph, self.random
        options = [option for option in options if option[0] is not graph.false]
        if len(options) > 1:
            random.shuffle(options)
            is_hasty = random.random() < self._haste

            def cost(option: tuple[Node, Edge]) -> tuple[bool, int]:
                distance = distances.get(target := option[1].target)
                return distance is None, visits[target] // 3 * 8 + is_hasty * (distance or 0)

            options.sort(key=cost)
        for condition, edge in options[:6] + [o for o in options[6:] if self.model.value(o[0])]:
            if condition is graph.true or self.model.require(condition):
                visits[edge.target] += 1
                return edge
        raise Unsure("a branch depends on a value that runs do not compute")

    def _run_second(self) -> Iterator[Node]:
        graph, model = self.graph, self.model
        path, asked = _Path(self, self.flows[1], is_first=False), Counter[Block]()
        while (block := path.block) is not None and path.events < len(self._seen):
            path.run_block(block)
            while self.suspects:
                yield self.suspects.pop()
            match block.exit:
                case Edge() as edge:
                    path.follow(edge)
                case Branch() | Switch() as step:
                    taken = [each for each in path.options(step) if model.value(each[0])]
                    if not taken:
                        return
                    [(condition, edge), *_] = taken
                    if condition is not graph.true and condition not in model.conditions:
                        asked[block] += 1
                        if asked[block] <= 2:
                            yield graph.negate(condition)
                        model.require(condition)
                    path.follow(edge)
                case Event() as event:
                    if event.is_seen:
                        yield from self._differences(path, event, self._seen[path.events])
                    path.pass_event(event)
                case None:
                    return

    def _differences(self, path: _Path, event: Event, seen: _Seen) -> Iterator[Node]:
        graph, poisons = self.graph, path.poisons(event)
        for label, value in path.arguments(event).items():
            if (other := seen.arguments.get(label)) is None or other.width != value.width:
                continue
            counts = graph.negate(seen.poisons[label])
            if other is not value:
                yield graph.apply(Op.AND, counts, graph.apply(Op.NE, other, value))
            for cause in sorted(
                {*causes(poisons[label])} - {*causes(seen.poisons[label])}, key=by_age
            ):
                yield graph.apply(Op.AND, counts, cause)
        if not event.reads_memory:
            return
        stored, compared = path.memory.stored, set[tuple[Node, Node]]()
        for cell in [
            each for each in {**seen.stored, **stored} if seen.stored.get(each) != stored.get(each)
        ]:
            old = seen.stored.get(cell) or self.heap.contents(cell, 1, 0)[0]
            [new] = path.memory.bytes_at(cell, 1)
            if (old.value, new.value) in compared or old.value.kind is Kind.UNDEFINED:
                continue
            compared.add((old.value, new.value))
            if old.index == new.index and old.value.width == new.value.width:
                yield graph.negate(graph.equal(old.value, new.value))
            else:
                parts = (graph.extract(value, 8 * index, 8) for value, index in (old, new))
                yield graph.negate(graph.equal(*parts))
