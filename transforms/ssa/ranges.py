"""What ranges and known bits make possible."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import Operation, Region, SSAValue

from ...analysis.facts import Facts
from ...analysis.folding import exact_log2
from ...analysis.integers import IntegerFacts
from ...analysis.ranges import may_wrap
from ...dialects.interfaces import Inexpressible, operator_of, promise_no_signed_wrap, width_of
from ...dialects.interfaces import Operator as Op
from ...ir import operands_of, ops_of
from .edit.builder import Builder
from .edit.ops import erase_if_dead, replace_uses
from .range_pass import RangePass

_MAY_OVERFLOW = (Op.ADD, Op.SUB, Op.MUL, Op.SHL)


@dataclass(frozen=True)
class RangesPass(RangePass):
    """Use the range and the known bits of each integer, as branches and loops bound them.

    It decides comparisons, drops masks and remainders that change nothing, divides numbers that
    are not negative with shifts, and marks the arithmetic that cannot overflow.
    """

    name = "ssa-ranges"

    def run(self, function: Operation, facts: IntegerFacts) -> None:
        use_ranges(function.regions[0], facts)


def use_ranges(region: Region, facts: IntegerFacts) -> None:
    builder = Builder(region)
    replaced: list[SSAValue] = []
    for block in facts.tree.cfg.blocks:
        for op in ops_of(block):
            if (operands := facts.operands(op)) is None or (operator := operator_of(op)) is None:
                continue
            (result,) = op.results
            value = None
            with suppress(Inexpressible):
                if (number := facts.of(result).range.constant) is not None:
                    value = builder.constant(number, result.type)
                elif (rule := _RULES.get(operator)) is not None:
                    value = rule(builder.before(op), *[*operands_of(op)][:2], *operands)
            if value is not None:
                replace_uses(result, value)
                replaced.append(result)
            elif operator in _MAY_OVERFLOW and (width_of(result.type) or 0) > 1:
                if not may_wrap(operator, operands[0].range, operands[1].range):
                    promise_no_signed_wrap(op)
    erase_if_dead(replaced)


def _divide(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
    power = exact_log2(right.range.constant or 0)
    if power is not None and (left.range.low >= 0 or left.bits.trailing_zeros >= power):
        return b.compute(Op.ASHR, x, power)
    return None


def _remainder(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
    if left.range.magnitude < right.range.low:
        return x
    if (power := exact_log2(right.range.constant or 0)) is None:
        return None
    if left.bits.trailing_zeros >= power:
        return b.constant(0, x.type)
    return b.compute(Op.AND, x, (1 << power) - 1) if left.range.low >= 0 else None


def _unsigned_remainder(
    b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts
) -> SSAValue | None:
    return x if left.range.unsigned[1] < right.range.unsigned[0] else None


def _and(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
    if left.bits.zeros | right.bits.ones == left.bits.mask:
        return x
    return y if right.bits.zeros | left.bits.ones == left.bits.mask else None


def _or(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
    if left.bits.ones | right.bits.zeros == left.bits.mask:
        return x
    return y if right.bits.ones | left.bits.zeros == left.bits.mask else None


def _extreme(least: bool) -> Callable[..., SSAValue | None]:
    def rule(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
        if left.range.high <= right.range.low:
            return x if least else y
        if right.range.high <= left.range.low:
            return y if least else x
        return None

    return rule


def _equality(opposite: Op) -> Callable[..., SSAValue | None]:
    def rule(b: Builder, x: SSAValue, y: SSAValue, left: Facts, right: Facts) -> SSAValue | None:
        """A value that is either zero or the other side can be compared with zero."""
        other = right.range.constant
        if other and left.bits.mask & ~left.bits.zeros == other and exact_log2(other) is not None:
            return b.compute(opposite, x, 0)
        return None

    return rule


_RULES: dict[Op, Callable[..., SSAValue | None]] = {
    Op.SDIV: _divide,
    Op.SREM: _remainder,
    Op.UREM: _unsigned_remainder,
    Op.AND: _and,
    Op.OR: _or,
    Op.SMIN: _extreme(least=True),
    Op.SMAX: _extreme(least=False),
    Op.EQ: _equality(Op.NE),
    Op.NE: _equality(Op.EQ),
    Op.ABS: lambda b, x, facts: x if facts.range.low >= 0 else None,
}
"""Each gets the operands, then their facts."""
