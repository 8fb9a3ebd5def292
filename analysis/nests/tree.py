"""A nest of loops as an immutable tree, which is cheap to rearrange and to throw away.

Values go by the SSA values of the code that was read. A tree may define one more than once; a use
means the nearest definition before it. Bounds and subscripts are polynomials of degree one, in the
counters and in *symbols*, which are the same throughout the nest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import IndexType
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..polynomial import Polynomial


def number(value: int) -> Polynomial:
    return Polynomial.number(value, 64)


def variable(value: SSAValue) -> Polynomial:
    return Polynomial.variable(value, 64)


def coefficient(index: Polynomial, value: SSAValue) -> int:
    return index.terms.get((value,), 0)


def fresh_value(type_: Attribute | None = None) -> SSAValue:
    """A name for what only the tree has. By default it is an index."""
    return Block(arg_types=[type_ or IndexType()]).args[0]


@dataclass(frozen=True, eq=False)
class Access:
    array: SSAValue
    subscripts: tuple[Polynomial, ...]
    value: SSAValue
    is_store: bool = False

    @property
    def variables(self) -> set[SSAValue]:
        return {value for each in self.subscripts for value in each.variables()}

    def is_at(self, other: Access) -> bool:
        return self.array is other.array and self.subscripts == other.subscripts


@dataclass(frozen=True, eq=False)
class PanelAccess:
    """An access to scratch memory, whose every row holds one tile of the loop `along`."""

    start: int
    """In bytes."""
    row: Polynomial
    along: SSAValue
    value: SSAValue
    is_store: bool = False


@dataclass(frozen=True, eq=False)
class Compute:
    """An op that touches no memory."""

    op: Operation


@dataclass(frozen=True, eq=False)
class Assign:
    value: SSAValue
    source: SSAValue


class Carried(NamedTuple):
    """A value that one iteration hands to the next."""

    argument: SSAValue
    initial: SSAValue
    following: SSAValue
    result: SSAValue


class Jam(NamedTuple):
    """A loop runs `copies` times `lanes` iterations at once, statement by statement."""

    copies: int
    lanes: int
    is_whole: bool
    """Its iterations are known to fill whole tiles."""


@dataclass(frozen=True, eq=False)
class Loop:
    """From the greatest of `lower`, up to the least of `upper`, which is left out."""

    counter: SSAValue
    lower: tuple[Polynomial, ...]
    upper: tuple[Polynomial, ...]
    body: Body
    step: int = 1
    carried: tuple[Carried, ...] = ()
    jam: Jam | None = None

    @property
    def spans(self) -> list[Polynomial]:
        """The least of these is the distance from its start to its end."""
        return [upper - lower for upper in self.upper for lower in self.lower]

    @property
    def count(self) -> int | None:
        """Of its iterations, if that is always the same."""
        spans = [each.constant for each in self.spans]
        known = [each for each in spans if each is not None]
        return max(-(-min(known) // self.step), 0) if known == spans else None

    @property
    def bound_variables(self) -> set[SSAValue]:
        return {value for each in (*self.lower, *self.upper) for value in each.variables()}

    def around(self, body: Iterable[Node]) -> Loop:
        return replace(self, body=tuple(body))


@dataclass(frozen=True, eq=False)
class Choice:
    """`then` runs if no condition is negative."""

    conditions: tuple[Polynomial, ...]
    then: Body
    otherwise: Body = ()


Node: TypeAlias = Access | PanelAccess | Compute | Assign | Loop | Choice
Body: TypeAlias = tuple[Node, ...]
Loops: TypeAlias = Sequence[Loop]


class Size(NamedTuple):
    array: SSAValue
    axis: int


@dataclass
class Nest:
    root: Loop
    sizes: dict[SSAValue, list[Size]]
    """The symbols that the code around it does not define. Each is a product of sizes."""
    flags: dict[Operation, set[FastMathFlag]] = field(default_factory=dict)
    """The liberties that ops have, beyond those that they state."""
    is_unordered: bool = False
    """Its iterations may run in any order, though some of them update one element."""
    loads_first: bool = False
    """It is one body, which loads all that it needs before it stores anything."""
    is_simplified: bool = False
    """It has fewer loops than the code that was read."""


def nested(loops: Loops, body: Iterable[Node]) -> Body:
    """These loops, the outermost first, with nothing but each other around `body`."""
    for loop in reversed(loops):
        body = [loop.around(body)]
    return tuple(body)


def children(node: Node) -> Body:
    if isinstance(node, Choice):
        return (*node.then, *node.otherwise)
    return node.body if isinstance(node, Loop) else ()


def walk(body: Iterable[Node]) -> Iterator[Node]:
    for node in body:
        yield node
        yield from walk(children(node))


def loops_in(body: Iterable[Node]) -> list[Loop]:
    return [node for node in walk(body) if isinstance(node, Loop)]


def accesses_in(body: Iterable[Node]) -> list[Access]:
    return [node for node in walk(body) if isinstance(node, Access)]


def defined(node: Node) -> Sequence[SSAValue]:
    """What the nodes after it may use."""
    match node:
        case Access() | PanelAccess():
            return () if node.is_store else (node.value,)
        case Compute():
            return node.op.results
        case Assign():
            return (node.value,)
        case Loop():
            return [each.result for each in node.carried]
        case Choice():
            return ()


def operands(node: Node) -> Sequence[SSAValue]:
    """The values that it takes itself, other than in bounds and subscripts."""
    match node:
        case Access() | PanelAccess():
            return (node.value,) if node.is_store else ()
        case Compute():
            return node.op.operands
        case Assign():
            return (node.source,)
        case Loop():
            return [value for each in node.carried for value in (each.initial, each.following)]
        case Choice():
            return ()


def used(body: Iterable[Node]) -> set[SSAValue]:
    """What `body` takes from before it, other than in bounds and subscripts."""
    wanted: set[SSAValue] = set()
    for node in reversed(list(body)):
        wanted.difference_update(defined(node))
        if isinstance(node, Loop):
            handed_on = [Assign(each.result, each.following) for each in node.carried]
            own = {node.counter, *(each.argument for each in node.carried)}
            wanted |= used((*node.body, *handed_on)) - own
            wanted.update(each.initial for each in node.carried)
        elif isinstance(node, Choice):
            wanted |= used(node.then) | used(node.otherwise)
        else:
            wanted.update(operands(node))
    return wanted


def needed(spare: Sequence[Node], wanted: set[SSAValue]) -> list[Node]:
    """Those of `spare` that define `wanted`, or what those take."""
    wanted, kept = set(wanted), list[Node]()
    for node in reversed(spare):
        if not wanted.isdisjoint(defined(node)):
            wanted.difference_update(defined(node))
            wanted.update(operands(node))
            kept.append(node)
    return kept[::-1]


Variation: TypeAlias = dict[SSAValue, frozenset[SSAValue]]


def variation(body: Body, counters: Iterable[SSAValue]) -> Variation:
    """For each value, those of the counters around `body` with which it may change."""
    everything, nothing = frozenset(counters), frozenset[SSAValue]()
    found: Variation = {counter: frozenset({counter}) for counter in everything}
    for node in walk(body):
        if isinstance(node, Loop):
            causes = everything
            found.update((each.argument, causes) for each in node.carried)
        elif isinstance(node, Access):
            causes = everything & node.variables
        elif isinstance(node, PanelAccess):
            causes = everything & {node.along}
        else:
            causes = nothing.union(*(found.get(each, nothing) for each in operands(node)))
        found.update((each, causes) for each in defined(node))
    return found
