"""What the passes on switches share: where each value leads, and tests for sets of values."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ...dialects.interfaces import BRANCH, EXIT, Exit, Operator, Switch, integer_of, width_of
from ...ir import blocks_of, successors_of, terminator_of
from .edit.builder import Builder

MASK_BITS = 64
_FEWEST_TESTS = {1: 3, 2: 5, 3: 6}
"""By the number of destinations, how many comparisons a test of bits must save."""


class Destination(NamedTuple):
    """Two edges that have equal ones do the same."""

    block: Block
    arguments: tuple[SSAValue | int, ...]
    """An integer constant stands as its number."""

    @staticmethod
    def of(block: Block, arguments: Sequence[SSAValue]) -> Destination:
        numbers = (integer_of(each) if width_of(each.type) else None for each in arguments)
        both = zip(arguments, numbers, strict=True)
        return Destination(block, tuple(x if number is None else number for x, number in both))

    def values(self, builder: Builder) -> list[SSAValue]:
        both = zip(self.arguments, self.block.arg_types, strict=True)
        return [builder.constant(x, type_) if isinstance(x, int) else x for x, type_ in both]


def switches_in(function: Operation) -> list[Operation]:
    terminators = map(terminator_of, blocks_of(function.regions[0]))
    return [op for op in terminators if isinstance(BRANCH[type(op)], Switch)]


def has_default(switch: Operation) -> bool:
    """Otherwise one of its cases is sure to match."""
    return EXIT[type(successors_of(switch)[0].first_op)] is not Exit.UNREACHABLE


def destinations_of(switch: Operation) -> tuple[Destination, dict[int, Destination]]:
    """The default, and by signed value the cases that differ from it."""
    branch = BRANCH[type(switch)]
    assert isinstance(branch, Switch)
    default, *others = map(Destination.of, successors_of(switch), branch.all_arguments(switch))
    cases = zip(branch.cases(switch), others, strict=True)
    return default, {number: each for number, each in cases if each != default}


def is_within(builder: Builder, value: SSAValue, low: int, count: int) -> tuple[SSAValue, SSAValue]:
    """The distance of `value` from `low`, and whether that is less than `count`."""
    distance = builder.compute(Operator.ADD, value, -low) if low else value
    return distance, builder.compute(Operator.ULE, distance, count - 1)


def suits_bit_tests(groups: Collection[Collection[int]]) -> bool:
    """Whether a mask for each group of values finds it sooner than comparisons do."""
    numbers = [number for group in groups for number in group]
    if len(groups) not in _FEWEST_TESTS or max(numbers) - min(numbers) >= MASK_BITS:
        return False
    ends = sum(n - 1 not in group or n + 1 not in group for group in groups for n in group)
    return ends >= _FEWEST_TESTS[len(groups)]
