"""The small language into which any IR is translated, for both the proof and the concrete runs.

A program assigns expressions to variables, in SSA form or not. An expression is a `Node` whose
leaves may be variables. One of the same name in both versions is only a hint to the proof. What
the outside sees is the sequence of *events*, with their arguments and the memory that they read.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeAlias

from xdsl.ir import Operation

from ...analysis.terms import Term
from .graph import Graph
from .nodes import Node


class Unmodelled(Exception):
    """Why nothing can be said of a function."""


class Promise(NamedTuple):
    """A flag such as `nsw`. The second version may only have one that the first has."""

    name: str
    holds: Node
    """A run does not rely on a result of the first version unless this bit is known to be set."""


class Access(NamedTuple):
    """What is claimed of a load or a store. Only the first version is believed."""

    alignment: int = 1
    tag: Hashable = None
    """For `Pair.are_apart`."""
    is_invariant: bool = False
    is_safe: bool = False
    """Its address can be read anywhere in the function."""
    needs_alignment: bool = False
    """Behaviour is undefined without its `alignment`, which is otherwise only a note."""
    is_exclusive: bool = False
    """If its bytes change, no callee and no access without this claim touches them."""


@dataclass(eq=False, slots=True)
class Assign:
    op: Operation
    variable: Node
    value: Node
    promises: Sequence[Promise] = ()
    is_arbitrary: bool = False
    """A proof gives it any value, and the same in both versions where they assign it together."""


@dataclass(eq=False, slots=True)
class Load:
    """Of whole bytes. A variable of width `MEMORY` gets all that an unknown read may depend on."""

    op: Operation
    variable: Node
    address: Node
    access: Access = Access()
    poison: Node | None = None
    """A variable that learns whether it is. Only a proof knows of poison in memory."""


@dataclass(eq=False, slots=True)
class Store:
    """A value of width `MEMORY` names an unknown write, anywhere in the address's object."""

    op: Operation
    address: Node
    value: Node
    access: Access = Access()
    poison: Node | None = None


class Role(Enum):
    ASSUMED = auto()
    """The outside promises it. It is believed of the first version, and ignored in the second."""
    REQUIRED = auto()
    """Behaviour is undefined without it. It is believed of the first, and proved of the second."""
    CHECKED = auto()
    """The translation is only right with it. It is proved of both."""


@dataclass(eq=False, slots=True)
class Condition:
    op: Operation
    role: Role
    holds: Node
    text: str = ""
    """What is wrong otherwise, such as "a division by zero"."""


class Supplier(NamedTuple):
    """An argument of an event, in the first version of some function."""

    function: str
    op: Operation
    label: str
    """Empty if what it gives is not known."""


@dataclass(eq=False, slots=True)
class Expect:
    """In the first version, a variable that has just got what one of the suppliers gave."""

    op: Operation
    variable: Node
    suppliers: Sequence[Supplier]
    known: Callable[[], Term]
    """What runs must respect of it. A proof believes only those `guesses` that it can prove."""


Statement: TypeAlias = Assign | Load | Store | Condition | Expect


class Edge(NamedTuple):
    target: Block
    moves: Sequence[tuple[Node, Node]] = ()
    """Variables and their values, which are assigned all at once."""


@dataclass(eq=False, slots=True)
class Branch:
    op: Operation
    condition: Node
    taken: Edge
    otherwise: Edge


@dataclass(eq=False, slots=True)
class Switch:
    """The value is always one of the cases, which have no variables. Both versions need them."""

    op: Operation
    value: Node
    cases: Mapping[Node, Edge]


class Argument(NamedTuple):
    label: str
    """For a reader, as "the value put in x10". Arguments correspond by it."""
    value: Node
    poison: Node | None = None
    """A bit. Where the first version sets it any value will do, and only there may the second."""
    is_compared: bool = True
    """By runs. A proof always needs it to agree."""


class Output(NamedTuple):
    variable: Node
    label: str
    """Outputs with one label get one value, in both versions."""
    is_junk: bool = False
    """A run of the first version must not rely on it, as on a register that a call overwrites."""


CALLEE = "the callee"
"""The label of the argument that says what is called."""


@dataclass(eq=False, slots=True)
class Event:
    """A call, a return, a volatile or atomic access, or an instruction that may do anything."""

    op: Operation
    what: str
    """For a reader, as "a call". Runs take it for a fault if this differs."""
    shape: Hashable
    """All else that a proof needs to be the same in both versions."""
    arguments: Sequence[Argument] = ()
    outputs: Sequence[Output] = ()
    next: Block | None = None
    """None if it leaves the function, whose frame then no longer counts."""
    reads_memory: bool = True
    writes_memory: bool = True
    """Then it must also read it."""
    is_understood: bool = True
    """Otherwise a run ends before it."""
    is_certain: bool = True
    """Otherwise a right pass might add or remove it, as a call of a function without effects."""
    routine: str | None = None
    """`memcpy`, `memmove` or `memset`, which runs carry out on the last three arguments."""
    is_seen: bool = True
    """Otherwise it is a routine that runs carry out, and that they do not compare."""
    is_confined: bool = False
    """It touches only what its arguments point into, but it need not return."""
    layout: Hashable = None
    """Of its arguments and results. Runs end where two events differ only in how they lie."""


Exit: TypeAlias = Edge | Branch | Switch | Event | None
"""None is never reached, or else behaviour is undefined."""


@dataclass(eq=False, slots=True)
class Block:
    name: str
    """Of the IR's block. Its later parts, after each event, have the same."""
    statements: list[Statement] = field(default_factory=list[Statement])
    exit: Exit = None
    is_continuation: bool = False

    def edges(self) -> Sequence[Edge]:
        match self.exit:
            case Edge() as edge:
                return (edge,)
            case Branch(taken=taken, otherwise=otherwise):
                return (taken, otherwise)
            case Switch(cases=cases):
                return [*cases.values()]
            case Event(next=Block() as following):
                return (Edge(following),)
            case _:
                return ()


def _no_guesses(variable: Node) -> Sequence[Term]:
    return ()


@dataclass(eq=False)
class Program:
    entry: Block
    inputs: Mapping[Node, Node]
    """What variables hold on entry. A symbol's key is its name for a reader: "x10 on entry"."""
    guesses: Callable[[Node], Sequence[Term]] = _no_guesses
    """Conditions on one input that may hold of a variable. Those that a proof uses, it proves."""
    stack_limit: Node | None = None
    """The lowest address of the stack that a signal's handler leaves alone."""


def _never_apart(first: Hashable, second: Hashable, is_same_turn: bool) -> bool:
    return False


@dataclass(eq=False)
class Pair:
    """Two versions of a function."""

    graph: Graph
    before: Program
    after: Program
    are_apart: Callable[[Hashable, Hashable, bool], bool] = _never_apart
    """Whether accesses with two tags cannot overlap, in one turn of every loop or else in any."""
    usual: Mapping[Node, int] = field(default_factory=dict[Node, int])
    """The values that runs give to some input symbols, such as the rounding mode."""
    has_same_frame: bool = True
    """Otherwise runs compare neither the contents nor the addresses of local objects."""
    has_prologue: bool = False
    """Until then, only saved variadic arguments lie below the stack pointer on entry."""
    may_fault: bool = True
    """Whether a run may take a page that the first version does not touch to be unmapped."""
    obstacle: str | None = None
    """Why runs can be made, but no proof."""
    rare: Container[Node] = ()
    """Input bits that runs leave clear, unless a difference needs them."""
    shares_memory: bool = True
    """Whether runs try pointers of different origins that meet."""
    for_runs: Callable[[], Pair] | None = None
    """Another translation, for runs, whose blocks have the same names."""


class Language(Protocol):
    """Knows the functions of one kind in two modules. It is made from those: `(before, after)`."""

    before: Mapping[str, Operation]
    after: Mapping[str, Operation]

    def is_unchanged(self, before: Operation, after: Operation) -> bool: ...

    def translate(self, before: Operation, after: Operation) -> Pair:
        """May raise `Unmodelled`. For a supplier's function both are its first version."""
        ...


def variables_set_by(statement: Statement) -> Sequence[Node]:
    if isinstance(statement, Load) and statement.poison is not None:
        return statement.variable, statement.poison
    return (statement.variable,) if isinstance(statement, Assign | Load) else ()


def expressions_of(step: Statement | Exit) -> Iterator[Node]:
    """What a statement or an exit evaluates, apart from memory and the moves along edges."""
    match step:
        case Assign():
            yield step.value
            yield from (promise.holds for promise in step.promises)
        case Load():
            yield step.address
        case Store():
            yield from (step.address, step.value)
            if step.poison is not None:
                yield step.poison
        case Condition():
            yield step.holds
        case Expect():
            yield step.variable
        case Branch():
            yield step.condition
        case Switch():
            yield step.value
        case Event():
            for argument in step.arguments:
                yield argument.value
                if argument.poison is not None:
                    yield argument.poison
        case _:
            pass
