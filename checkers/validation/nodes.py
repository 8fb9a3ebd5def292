"""Symbolic values: bit vectors of any width, and states of memory. A `Graph` makes them."""

from __future__ import annotations

import operator as python
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import reduce
from typing import Any

from ...analysis.folding import fold_integers, signed
from ...dialects.interfaces import Operator as Op

MEMORY = 0
"""The width of a node that is a state of all memory."""
POINTER = 64


class Kind(StrEnum):
    """What a node is, where it is no `Operator`, and what its `data` then holds."""

    CONSTANT = auto()
    """An unsigned number."""
    SYMBOL = auto()
    """Any key. It has one unknown value."""
    VARIABLE = auto()
    """Any key. It stands in a program's text, for what was last assigned to it."""
    UNDEFINED = auto()
    ADDRESS = auto()
    """An `Object`."""
    SUM = auto()
    """A factor for each operand, and a number to add."""
    EXTRACT = auto()
    """The lowest bit taken."""
    CONCAT = auto()
    """Its first operand is the lowest."""
    JOIN = auto()
    """The first operand counts which of the rest it is. A greater count means the last."""
    CALL = auto()
    """A `Function`."""
    LOAD = auto()
    """Of a memory and an address, little-endian."""
    STORE = auto()
    """A tag. Of a memory, an address and a value, which is itself a memory if it is not known."""
    LOOP = auto()
    """Its one operand after some turns of a loop: a key, and where the turns may write."""


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """Equal expressions are one object, so most comparisons need no solver."""

    kind: Kind | Op
    width: int
    operands: tuple[Node, ...]
    data: Any
    serial: int
    """Greater than that of each operand."""

    def __repr__(self) -> str:
        data = "" if self.data is None else f" {self.data!r}"
        return f"#{self.serial}={self.kind}.{self.width}{data}{[o.serial for o in self.operands]}"


@dataclass(frozen=True, slots=True)
class Function:
    """To a proof it is any function of its operands, and the same one wherever it has this name."""

    name: Hashable
    evaluate: Callable[..., int | None] | None = field(default=None, compare=False)
    """Its true value on unsigned numbers, or None for one that is not certain."""
    commutes: bool = field(default=False, compare=False)
    """In its first two operands."""
    takes_floats: bool = field(default=False, compare=False)
    """The search then draws its operands as floats, since small integers would all be near zero."""


class Storage(Enum):
    LOCAL = auto()
    """It is undefined on entry, is gone on return, and no argument points into it."""
    STACK = auto()
    """Around the stack pointer on entry: the frame below it, and the caller's above."""
    GLOBAL = auto()
    CONSTANT = auto()


@dataclass(frozen=True, eq=False)
class Object:
    """A piece of memory that overlaps no other. An access through its address stays inside it."""

    name: str
    storage: Storage
    size: int | None = None
    alignment: int = 1
    contents: Callable[[], bytes | None] | None = None
    """Of a constant. Where they are not known, no run relies on them."""

    def __repr__(self) -> str:
        return self.name


def cone(roots: Iterable[Node], skip: Container[Node] = ()) -> list[Node]:
    """The nodes that `roots` are made of, each after its operands."""
    found = {root for root in roots if root not in skip}
    pending = [*found]
    while pending:
        for operand in pending.pop().operands:
            if operand not in found and operand not in skip:
                found.add(operand)
                pending.append(operand)
    return sorted(found, key=by_age)


by_age: Callable[[Node], int] = python.attrgetter("serial")

ASSOCIATIVE: dict[Kind | Op, Callable[[Any, Any], Any]] = {
    Op.AND: python.and_,
    Op.OR: python.or_,
    Op.XOR: python.xor,
    Op.MUL: python.mul,
}
"""These take any number of operands."""


def fold(operator: Op, numbers: Sequence[int], width: int, result_width: int) -> int | None:
    """On unsigned numbers. A division by zero and a shift by the width have no value."""
    result = fold_integers(operator, [signed(each, width) for each in numbers], width, result_width)
    return None if result is None else result & (1 << result_width) - 1


def value_of(node: Node, numbers: Sequence[Any]) -> int | None:
    """Of a node that has operands, given theirs. None is a value that is not known."""
    kind, ones = node.kind, (1 << node.width) - 1
    if None in numbers:
        if kind is not Op.SELECT or numbers[0] is None:
            return None
    return _VALUES.get(kind, _value_of_operator)(node, numbers, ones)


def _value_of_operator(node: Node, numbers: Sequence[int], ones: int) -> int | None:
    if not isinstance(node.kind, Op):
        return None
    return fold(node.kind, numbers, node.operands[0].width, node.width)


def _value_of_sum(node: Node, numbers: Sequence[int], ones: int) -> int:
    factors, offset = node.data
    return sum(map(python.mul, factors, numbers), offset) & ones


def _value_of_concat(node: Node, numbers: Sequence[int], ones: int) -> int:
    result = low = 0
    for piece, number in zip(node.operands, numbers, strict=True):
        result |= number << low
        low += piece.width
    return result


def _value_of_call(node: Node, numbers: Sequence[int], ones: int) -> int | None:
    result = node.data.evaluate and node.data.evaluate(*numbers)
    return None if result is None else result & ones


_VALUES: dict[Kind | Op, Callable[[Node, Sequence[int], int], int | None]] = {
    Kind.SUM: _value_of_sum,
    Kind.CONCAT: _value_of_concat,
    Kind.CALL: _value_of_call,
    Kind.EXTRACT: lambda node, numbers, ones: numbers[0] >> node.data & ones,
    Kind.JOIN: lambda node, numbers, ones: numbers[min(numbers[0] + 1, len(numbers) - 1)],
    Op.SEXT: lambda node, numbers, ones: signed(numbers[0], node.operands[0].width) & ones,
    Op.SELECT: lambda node, numbers, ones: numbers[1] if numbers[0] else numbers[2],
    Op.EQ: lambda node, numbers, ones: int(numbers[0] == numbers[1]),
    Op.ULT: lambda node, numbers, ones: int(numbers[0] < numbers[1]),
    **dict.fromkeys(
        ASSOCIATIVE, lambda node, numbers, ones: reduce(ASSOCIATIVE[node.kind], numbers) & ones
    ),
}
