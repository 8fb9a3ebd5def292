"""What the validator knows of one CPU, beyond LLVM's tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from ....dialects.mach import Instr
from ..graph import Graph
from ..nodes import Function, Node
from ..program import Promise


class Rest(Enum):
    """What a write to a part of a register does to the bits above it."""

    KEPT = auto()
    ZEROS = auto()
    ONES = auto()
    UNDEFINED = auto()


class Location(NamedTuple):
    """A physical register, as bits of the widest that holds it."""

    root: str
    root_width: int
    width: int
    rest: Rest = Rest.KEPT
    low: int = 0


class Instruction(Protocol):
    """One op, while it is translated. Positions are those of its fields."""

    graph: Graph
    op: Instr
    name: str
    """LLVM's."""

    def read(self, position: int, width: int | None = None) -> Node:
        """A register, a number or an address. By default at the width of the operand's class."""
        ...

    def uses(self) -> list[Node]:
        """What its explicit operands hold."""
        ...

    def implicit_uses(self) -> list[Node]: ...

    def register(self, name: str) -> Node: ...

    def relocation(self, position: int) -> tuple[str | None, Node] | None:
        """The modifier and the address, if the operand is a symbol."""
        ...

    def labelled(self, position: int) -> Instruction | None:
        """The instruction whose label the operand names."""
        ...

    def define(self, value: Node, promises: Sequence[Promise] = ()) -> None:
        """Its first result. A narrower value leaves the rest as the register's `Rest` says."""
        ...

    def promise(self, promise: Promise, subject: Node) -> None:
        """It relies on something of a value that is no result."""
        ...

    def load(self, address: Node, width: int) -> Node: ...

    def store(self, address: Node, value: Node) -> None: ...

    def compute(self, name: str, uses: Sequence[Node], result: Node | None = None) -> None:
        """Define what it defines as unknown functions. `result` stands in for the first."""
        ...

    def unknown(self, uses: Sequence[Node], finish: Callable[[Node], Node] | None = None) -> None:
        """It does what the tables say, with these operands. `finish` makes the first result."""
        ...


class Architecture:
    """An instruction of which it says nothing is an unknown function, with the tables' effects."""

    stack_pointer: str
    link_register: str | None = None
    pushed_by_call = 0
    kept: frozenset[str]
    """The roots that no call changes, whatever its mask, and that callees and callers see."""
    modes: frozenset[str]
    """Those of them that a call does change if it says so, as it does under `strictfp`."""
    red_zone = 0
    """The bytes below the stack pointer that a function may use."""
    zeros: frozenset[str] = frozenset()
    usual: dict[str, int] = {}
    """The values that runs give to some registers on entry."""

    def locate(self, register: str) -> Location | None:
        """None for one whose bits have no meaning here. It is then tracked by its units."""
        raise NotImplementedError

    def part(self, index: str) -> tuple[int, int] | None:
        """The lowest bit and the width of a subregister index that the tables lack those of."""
        return None

    def rest_of_virtual(self, width: int, part: int) -> Rest:
        """After a virtual register's first part is written."""
        return Rest.UNDEFINED

    def translate(self, instruction: Instruction) -> bool:
        """Whether it has a meaning here, which it has then been given."""
        return False

    def condition(self, branch: Instruction) -> Node | None:
        """When it is taken."""
        return None

    def jump_target(self, jump: Instruction) -> Node | None:
        return None

    def commutes(self, name: str) -> bool:
        return False


def flag_test(branch: Instruction, code: int) -> Node:
    """For CPUs whose condition codes come in pairs, of which the odd one is the opposite."""
    graph = branch.graph
    test = graph.call(Function(("condition", code // 2)), branch.implicit_uses(), 1)
    return graph.negate(test) if code % 2 else test
