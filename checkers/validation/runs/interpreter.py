"""Runs a program on numbers, and yields its events.

A value is None wherever a right pass could change it, or it cannot be computed. The run ends early
at anything that it cannot be sure of, so all that it yields is certain.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import Operation

from ..flow import Flow
from ..nodes import MEMORY, Kind, Node, value_of
from ..program import (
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
from .memory import Fault, Memory, Unsure
from .world import World, output_name

MOST_COPIED = 4096


class Observation(NamedTuple):
    event: Event
    arguments: dict[str, tuple[int | None, Operation]]
    """By label, each with the op that supplied it."""
    poisons: dict[str, int | None]


class Failure(Exception):
    """What the second version does, for certain, in place of its next event."""

    def __init__(self, op: Operation, what: str) -> None:
        self.op = op
        self.what = what


class Run:
    def __init__(self, pair: Pair, flow: Flow, world: World, is_first: bool) -> None:
        self.graph = pair.graph
        self.flow = flow
        self.world = world
        self.is_first = is_first
        self.memory = Memory(pair, world, is_first)
        self.path: list[str] = []
        self.inputs: dict[str, int] = {}
        self.steps = 0
        self.most_steps = 0
        self._usual = pair.usual
        self._rare = pair.rare
        self._events = 0
        self._writers: dict[Node, Operation] = {}
        self._values: dict[Node, int | None] = {self.graph.memory: None}
        for variable, value in flow.inputs().items():
            self._values[variable] = self._evaluate(value)

    def _leaf(self, node: Node) -> int | None:
        kind = node.kind
        if kind is Kind.CONSTANT:
            return node.data
        if node in self._values:
            return self._values[node]
        if kind is Kind.ADDRESS:
            return self.world.layout.address(node.data)
        if kind is Kind.SYMBOL:
            if node in self._rare and not self.world.is_set(node.data):
                return 0
            return self._usual[node] if node in self._usual else self._input(node.data, node.width)
        if self.is_first or kind is Kind.CALL:
            return None
        return self.world.junk & (1 << node.width) - 1

    def _input(self, name: str, width: int) -> int:
        number = self.inputs[name] = self.world.value(name, width)
        return number

    def _evaluate(self, expression: Node) -> int | None:
        if not expression.operands:
            return self._leaf(expression)
        numbers: dict[Node, int | None] = {}
        for step in self.graph.steps(expression):
            if step.operands:
                numbers[step] = value_of(step, [numbers[each] for each in step.operands])
            else:
                numbers[step] = self._leaf(step)
        return numbers[expression]

    def _known(self, expression: Node, use: str) -> int:
        if (number := self._evaluate(expression)) is None:
            raise Unsure(f"{use} depends on a value that runs do not compute")
        return number

    def observations(self) -> Iterator[Observation]:
        """It raises `Unsure`, or in the second version a `Failure`, if it ends before a return."""
        block: Block | None = self.flow.program.entry
        cycle = _CycleFinder()
        while block is not None:
            if not block.is_continuation:
                self.path.append(block.name)
            self.steps += len(block.statements) + 1
            if self.steps > self.most_steps:
                raise Unsure("it takes too many steps")
            for statement in block.statements:
                self._step(statement)
            if isinstance(event := block.exit, Event):
                if event.is_seen:
                    yield self._observe(event)
                    self._return_from(event)
                else:
                    self._run_routine(event)
                block = event.next
                continue
            if isinstance(event, Branch) and not self.is_first:
                if cycle.repeats((block, self._events, self.memory.version), self._values):
                    raise Failure(event.op, "an endless loop")
            block = self._follow(block)

    def _follow(self, block: Block) -> Block:
        match block.exit:
            case Edge() as edge:
                pass
            case Branch(condition=condition, taken=taken, otherwise=otherwise):
                edge = taken if self._known(condition, "a branch") else otherwise
            case Switch(value=value, cases=cases):
                number = self._known(value, "a jump")
                edge = next(
                    (e for case, e in cases.items() if self._evaluate(case) == number), None
                )
                if edge is None:
                    raise Unsure("a jump leaves its table")
            case _:
                raise Unsure("it reaches unreachable code")
        self._values.update([(variable, self._evaluate(value)) for variable, value in edge.moves])
        return edge.target

    def _step(self, statement: Statement) -> None:
        match statement:
            case Assign():
                number = self._evaluate(statement.value)
                if self.is_first and not all(self._evaluate(p.holds) for p in statement.promises):
                    number = None
                self._values[statement.variable] = number
                self._writers[statement.variable] = statement.op
            case Load() | Store():
                try:
                    self._access(statement)
                except Fault as fault:
                    verb = "a load from" if isinstance(statement, Load) else "a store to"
                    what = f"{verb} {fault.address:#x}, which need not be mapped"
                    raise Failure(statement.op, what) from None
            case Condition(role=role) if self.is_first or role is not Role.ASSUMED:
                if not self._known(statement.holds, "a condition"):
                    if role is Role.REQUIRED and not self.is_first:
                        raise Failure(statement.op, statement.text)
                    raise Unsure(statement.text or "an input breaks a promise")
            case Expect(variable=variable) if self.is_first:
                if not self._evaluate(self.graph.term(statement.known(), [variable])):
                    raise Unsure("an input is one that no caller or callee gives")
            case _:
                pass

    def _access(self, statement: Load | Store) -> None:
        memory, access = self.memory, statement.access
        if isinstance(statement, Store):
            address = self._known(statement.address, "a store")
            if (width := statement.value.width) == MEMORY:
                memory.forget(address)
            else:
                memory.store(address, width // 8, self._evaluate(statement.value), access)
            return
        variable, address = statement.variable, self._evaluate(statement.address)
        if address is None and self.is_first:
            raise Unsure("a load depends on a value that runs do not compute")
        is_known = address is not None and variable.width != MEMORY
        number = memory.load(address or 0, variable.width // 8, access) if is_known else None
        self._values[variable] = number
        self._writers[variable] = statement.op

    def _observe(self, event: Event) -> Observation:
        if not event.is_understood:
            raise Unsure(f"runs do not model {event.what}")
        arguments: dict[str, tuple[int | None, Operation]] = {}
        poisons: dict[str, int | None] = {}
        self.memory.confine(None)
        is_callee = event.next is not None and event.reads_memory and not event.is_confined
        for label, value, poison, is_compared in event.arguments:
            poisons[label] = 0 if poison is None else self._evaluate(poison)
            number = self._evaluate(value) if poisons[label] == 0 else None
            if is_callee and number is not None:
                self.memory.expose([number])
            writers = (self._writers.get(each) for each in self.graph.variables(value))
            arguments[label] = number if is_compared else None, next(writers, None) or event.op
        if event.is_confined:
            self.memory.confine([number for number, _ in arguments.values()])
        return Observation(event, arguments, poisons)

    def _return_from(self, event: Event) -> None:
        self._events += 1
        result = None
        if event.routine is not None:
            result = self._run_routine(event)
        elif event.writes_memory:
            self.memory.run_callee(self._events)
        for number, (variable, label, is_junk) in enumerate(event.outputs):
            name = output_name(label, self._events)
            self._writers[variable] = event.op
            if is_junk or not event.is_certain:
                is_shown = not self.is_first and event.is_certain
                self._values[variable] = (
                    self.world.value(name, variable.width) if is_shown else None
                )
            elif event.routine is not None:
                self._values[variable] = None if number else result
            else:
                self._values[variable] = self._input(name, variable.width)

    def _run_routine(self, event: Event) -> int:
        given = event.arguments[-3:]
        destination, source, size = (self._known(each.value, "a copy") for each in given)
        if size > MOST_COPIED:
            raise Unsure("a copy is too long")
        self.steps += size // 4
        try:
            if event.routine == "memset":
                self.memory.fill(destination, [source & 255] * size)
            else:
                self.memory.copy(destination, source, size)
        except Fault:
            raise Unsure("a copy faults") from None
        return destination


class _CycleFinder:
    """Brent's method: a state is compared with the one at the last power of two."""

    def __init__(self) -> None:
        self._count = 0
        self._saved: tuple[object, dict[Node, int | None]] | None = None

    def repeats(self, place: object, values: dict[Node, int | None]) -> bool:
        if self._saved is not None and self._saved[0] == place and self._saved[1] == values:
            return True
        self._count += 1
        if not self._count & self._count - 1:
            self._saved = place, values.copy()
        return False
