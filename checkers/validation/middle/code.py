"""The program that one version of a function becomes, while it is written."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation, SSAValue

from ..graph import Graph
from ..nodes import Kind, Node, Object
from ..poison import poison_of
from ..program import Assign, Block, Condition, Event, Promise, Role, Statement, Unmodelled
from .objects import Objects, Purpose
from .symbols import Symbols
from .values import Lane, Value, fields_of


class Copy(NamedTuple):
    """A short transfer. It becomes loads and stores once it is known how objects are cut up."""

    op: Operation
    destination: Node
    source: Node | Lane
    """An address, or the byte to fill with."""
    size: int


class Allocation(NamedTuple):
    op: Operation
    target: Object


Step: TypeAlias = Statement | Copy | Allocation


class Code:
    def __init__(self, objects: Objects, symbols: Symbols, is_first: bool) -> None:
        self.objects = objects
        self.graph: Graph = objects.graph
        self.symbols = symbols
        self.is_first = is_first
        self.is_for_runs = objects.purpose is not Purpose.PROOF
        self.steps: dict[Block, list[Step]] = {}
        self.block = self.new_block("")
        """The one that is being written."""
        self.roots: dict[Node, Object | int] = {}
        """For an address, the object or the position of the parameter that it is made from."""
        self.subscripts: dict[Node, Sequence[tuple[Node, int]]] = {}
        """For an address, the variable indices in it, each with its scale."""

    def new_block(self, name: str, is_continuation: bool = False) -> Block:
        self.steps[block := Block(name, is_continuation=is_continuation)] = []
        return block

    def continuation(self) -> Block:
        return self.new_block(self.block.name, is_continuation=True)

    def add(self, step: Step) -> None:
        self.steps[self.block].append(step)

    def forbid(self, op: Operation, fault: Node, text: str) -> None:
        """Behaviour is undefined if the bit `fault` is set."""
        if fault is not self.graph.false:
            self.add(Condition(op, Role.REQUIRED, self.graph.negate(fault), text))

    def assume(self, op: Operation, holds: Node, text: str) -> None:
        if self.is_first and holds is not self.graph.true:
            self.add(Condition(op, Role.ASSUMED, holds, text))

    def event(self, event: Event) -> None:
        """One after which the function goes on."""
        self.block.exit, event.next = event, self.continuation()
        self.block = event.next

    def root_of(self, address: Node) -> Object | int | None:
        base, _ = self.graph.split(address)
        return base.data if base.kind is Kind.ADDRESS else self.roots.get(address)

    def undefined(self, width: int) -> Lane:
        """It may stand for `poison` in LLVM's text, so no run relies on its being less."""
        is_unsure = self.is_first and self.is_for_runs
        graph = self.graph
        return Lane(graph.undefined(width), graph.undefined(1) if is_unsure else graph.false)


@dataclass(eq=False)
class Frame:
    """A function's values: those of the one that is judged, or of one call that is inlined."""

    code: Code
    context: tuple[Hashable, ...]
    """Which call it is. It is empty for the function itself."""
    origins: Mapping[object, object]
    """For values and blocks of the second version, their counterparts in the first."""
    values: dict[SSAValue, Value] = field(default_factory=dict[SSAValue, Value])
    choices: dict[Lane, Node] = field(default_factory=dict[Lane, Node])
    """What the last freeze of each has picked."""

    def __getitem__(self, value: SSAValue) -> Value:
        if (lanes := self.values.get(value)) is None:
            raise Unmodelled("a value is used where it is not defined")
        return lanes

    def key(self, value: object) -> Hashable:
        return self.context, self.origins.get(value, value)

    def variables(self, value: SSAValue, role: str = "") -> list[Lane]:
        graph, key = self.code.graph, self.key(value)
        fields = enumerate(fields_of(value.type))
        named = [graph.variable((key, index, role), field.width) for index, field in fields]
        return [Lane(each, poison_of(graph, each)) for each in named]

    def define(
        self, op: Operation, value: SSAValue, lanes: Value, promises: Sequence[Promise] = ()
    ) -> Value:
        """What is constant, or is a variable already, needs no variable of its own."""
        graph = self.code.graph

        def named(variable: Node, node: Node, promises: Sequence[Promise] = ()) -> Node:
            is_plain = node.kind is Kind.VARIABLE or (
                node.kind is not Kind.UNDEFINED and not graph.variables(node)
            )
            if is_plain and not promises:
                return node
            self.code.add(Assign(op, variable, node, promises))
            return variable

        self.values[value] = defined = [
            Lane(named(own.bits, lane.bits, promises), named(own.poison, lane.poison))
            for own, lane in zip(self.variables(value), lanes, strict=True)
        ]
        return defined
