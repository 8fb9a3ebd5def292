"""Terminators: their edges, what they pass along them, and how they leave a function.

A terminator may have results. They exist only on its first edge: they can be used in the blocks
that this edge dominates, and are never among the terminator's own operands.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import BytesAttr, DenseArrayBase, i32
from xdsl.ir import Operation, SSAValue

from ...ir import links, operands_of, successors_of
from .registry import Interface

_SEGMENTS = "operandSegmentSizes"


class EdgeKind(Enum):
    UNCONDITIONAL = "unconditional"
    TRUE = "true"
    FALSE = "false"
    CASE = "case"
    DEFAULT = "default"
    EXCEPTION = "exception"
    """Taken by a throw. No pass splits it, or points it past the block that it enters."""


class Exit(Enum):
    """How a terminator without successors ends its function."""

    RETURN = "return"
    """Its operands are the function's results."""
    THROW = "throw"
    UNREACHABLE = "unreachable"


@lru_cache(maxsize=4096)
def dense_sizes(sizes: tuple[int, ...]) -> DenseArrayBase:
    """An interned `array<i32: ...>`, as xDSL stores the lengths of groups of operands."""
    if max(sizes, default=0) >> 31:  # Only a weight can be so large. Wrapping each is slow.
        return DenseArrayBase.from_list(i32, sizes)
    return DenseArrayBase(i32, BytesAttr(i32.pack(sizes)))


def read_sizes(attribute: object) -> Sequence[int]:
    """The numbers in an `array<i32: ...>`."""
    assert type(attribute) is DenseArrayBase
    return _numbers(attribute.data.data)


@lru_cache(maxsize=4096)
def _numbers(data: bytes) -> tuple[int, ...]:
    return tuple(memoryview(data).cast("i"))


@lru_cache(maxsize=256)
def _case_values(attribute: Any) -> Sequence[int]:
    """They are asked for at each edge, and a switch may have thousands."""
    return tuple(attribute.get_values())


class Branch:
    """A terminator with successors. Its operands are its own, then each edge's arguments in turn.

    As it stands, this describes an op whose last `operandSegmentSizes` are its edges' arguments,
    one for each successor. For another encoding, override `edge_sizes` and `store_edge_sizes`.
    """

    def __init__(self, *kinds: EdgeKind) -> None:
        self.kinds = kinds

    def kind(self, op: Operation, index: int) -> EdgeKind:
        """The kind of edge `index`. The last of `kinds` stands for all further edges."""
        return self.kinds[index if index < len(self.kinds) else -1]

    def edge_sizes(self, op: Operation) -> Sequence[int]:
        """How many arguments each edge has."""
        return read_sizes(op.get_attr_or_prop(_SEGMENTS))[-len(successors_of(op)) :]

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        table = op.properties if _SEGMENTS in op.properties else op.attributes
        table[_SEGMENTS] = dense_sizes((*read_sizes(table[_SEGMENTS])[: -len(sizes)], *sizes))

    def condition(self, op: Operation) -> SSAValue | None:
        """The integer that alone picks the edge, if picking one is all that `op` does."""
        return None

    def taken(self, op: Operation, condition: int) -> int:
        """The edge that a value of the condition picks."""
        raise NotImplementedError

    def weights(self, op: Operation) -> Sequence[int] | None:
        """How often each edge is taken, in proportion, if the op has its own way to say so."""
        return None

    def may_pass(self, value: SSAValue, argument: SSAValue) -> bool:
        """Whether an edge may give `value` to a block's `argument`."""
        return value.type == argument.type

    def own_operand_count(self, op: Operation) -> int:
        return len(operands_of(op)) - sum(self.edge_sizes(op))

    def arguments(self, op: Operation, index: int) -> list[SSAValue]:
        """What edge `index` passes to its successor."""
        sizes = self.edge_sizes(op)
        start = len(operands_of(op)) - sum(sizes[index:])
        return [*operands_of(op)][start : start + sizes[index]]

    def all_arguments(self, op: Operation) -> list[list[SSAValue]]:
        sizes = self.edge_sizes(op)
        operands = [*operands_of(op)]
        start = len(operands) - sum(sizes)
        return [operands[start : (start := start + size)] for size in sizes]

    def set_arguments(self, op: Operation, index: int, values: Sequence[SSAValue]) -> None:
        sizes = [*self.edge_sizes(op)]
        start = len(operands_of(op)) - sum(sizes[index:])
        links.splice_operands(op, start, start + sizes[index], values)
        if sizes[index] != len(values):
            sizes[index] = len(values)
            self.store_edge_sizes(op, sizes)

    def set_all_arguments(self, op: Operation, arguments: Sequence[Sequence[SSAValue]]) -> None:
        own = [*operands_of(op)][: self.own_operand_count(op)]
        links.set_operands(op, own + [value for values in arguments for value in values])
        self.store_edge_sizes(op, [len(values) for values in arguments])


class Jump(Branch):
    """Does nothing but go to its one successor, with all its operands."""

    def __init__(self) -> None:
        super().__init__(EdgeKind.UNCONDITIONAL)

    def edge_sizes(self, op: Operation) -> Sequence[int]:
        return (len(operands_of(op)),)

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        pass

    def arguments(self, op: Operation, index: int) -> list[SSAValue]:
        return [*operands_of(op)]

    def all_arguments(self, op: Operation) -> list[list[SSAValue]]:
        return [[*operands_of(op)]]


class Conditional(Branch):
    """Takes its first edge if its first operand, an `i1`, is true, and else its second."""

    def __init__(self) -> None:
        super().__init__(EdgeKind.TRUE, EdgeKind.FALSE)

    def condition(self, op: Operation) -> SSAValue:
        return next(iter(operands_of(op)))

    def taken(self, op: Operation, condition: int) -> int:
        return 0 if condition else 1

    # Most pass nothing, and then their sizes need not be read.

    def arguments(self, op: Operation, index: int) -> list[SSAValue]:
        return super().arguments(op, index) if len(operands_of(op)) > 1 else []

    def all_arguments(self, op: Operation) -> list[list[SSAValue]]:
        return super().all_arguments(op) if len(operands_of(op)) > 1 else [[], []]


class Switch(Branch):
    """Encoded as `cf.switch` is: the default edge, then one edge for each of `case_values`."""

    def __init__(self) -> None:
        super().__init__(EdgeKind.DEFAULT, EdgeKind.CASE)

    def cases(self, op: Operation) -> Sequence[int]:
        """The signed value that picks each edge after the first."""
        values = op.properties.get("case_values")
        return () if values is None else _case_values(values)

    def edge_sizes(self, op: Operation) -> Sequence[int]:
        default = read_sizes(op.properties[_SEGMENTS])[1]
        return (default, *read_sizes(op.properties["case_operand_segments"]))

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        default, *cases = sizes
        op.properties[_SEGMENTS] = dense_sizes((1, default, sum(cases)))
        op.properties["case_operand_segments"] = dense_sizes(tuple(cases))

    def condition(self, op: Operation) -> SSAValue:
        return next(iter(operands_of(op)))

    def taken(self, op: Operation, condition: int) -> int:
        cases = self.cases(op)
        return cases.index(condition) + 1 if condition in cases else 0


BRANCH = Interface[Branch]()
EXIT = Interface[Exit]()


def branch_of(op: Operation) -> Branch:
    """The description of an op that has successors."""
    branch = BRANCH[type(op)]
    if branch is None:
        from ...diagnostics.ir import error_at

        raise error_at(op, f"'{op.name}' has successors, but is not registered as a branch")
    return branch


def edge_kind(op: Operation, index: int) -> EdgeKind:
    """The kind of an edge of any terminator, registered or not."""
    if (branch := BRANCH[type(op)]) is not None:
        return branch.kind(op, index)
    return EdgeKind.UNCONDITIONAL if len(successors_of(op)) == 1 else EdgeKind.CASE


def is_jump(op: Operation | None) -> bool:
    return isinstance(BRANCH[type(op)], Jump)


def is_conditional(op: Operation | None) -> bool:
    return isinstance(BRANCH[type(op)], Conditional)


def branch_condition(conditional: Operation) -> SSAValue:
    """The `i1` that a conditional branch tests."""
    return next(iter(operands_of(conditional)))
