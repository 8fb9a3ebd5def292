"""The fewest bits in which each integer op can be done, since narrow lanes are more lanes.

C widens bytes to `int` before it does anything. Two things undo that: only the low bits of a result
may be wanted, and values that began narrow may still fit a narrow signed number.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ....analysis.cfg import edges_into
from ....dialects.ext import build
from ....dialects.ext.lanes import lane_bits, vector_type
from ....dialects.interfaces import Operator, integer_of, operator_of, width_of
from ....ir import operands_of, ops_of
from ..vectors.unit import Form, VectorUnit
from .body import Body

SHIFTS = (Operator.SHL, Operator.LSHR, Operator.ASHR)
_BITWISE = (Operator.AND, Operator.OR, Operator.XOR)
ON_LOW_BITS = (Operator.ADD, Operator.SUB, Operator.MUL, *_BITWISE)
_EXTREMES = (Operator.SMIN, Operator.SMAX, Operator.UMIN, Operator.UMAX)
_WIDTHS = (8, 16, 32, 64)


class _Interval(NamedTuple):
    low: int
    high: int

    @staticmethod
    def signed(width: int) -> _Interval:
        return _Interval(-(1 << width - 1), (1 << width - 1) - 1)

    @property
    def bits(self) -> int:
        """As a signed number."""
        return max(self.high, ~self.low).bit_length() + 1


def _hull(*numbers: int) -> _Interval:
    return _Interval(min(numbers), max(numbers))


def _at_least(bits: int) -> int:
    return next((each for each in _WIDTHS if each >= bits), _WIDTHS[-1])


def shift_count(op: Operation) -> int | None:
    """Of a shift by a constant that is in range."""
    count = integer_of(op.operands[1]) if operator_of(op) in SHIFTS else None
    return count if count is not None and 0 <= count < lane_bits(op.operands[0].type) else None


class Widths:
    def __init__(self, body: Body, unit: VectorUnit) -> None:
        self.unit = unit
        self._intervals: dict[SSAValue, _Interval] = {}
        for block in body.loop.blocks:
            for merge in block.args if block is not body.loop.header else ():
                if width_of(merge.type):
                    inputs = (edge.arguments[merge.index] for edge in edges_into(block))
                    ends = (end for each in inputs for end in self._interval(each))
                    self._intervals[merge] = _hull(*ends)
            for op in ops_of(block):
                if op.results and (width := width_of(op.results[0].type)):
                    if (interval := self._computed(op)) is not None and interval.bits <= width:
                        self._intervals[op.results[0]] = interval

    def fitting(self, *values: SSAValue) -> int:
        """The width of a lane that holds each of these integers, as a signed number."""
        return _at_least(max(self._interval(each).bits for each in values))

    def working(self, op: Operation, wanted: int) -> int:
        """The width at which to do `op` for its low `wanted` bits. If that is less, the result is
        to be sign-extended."""
        operator, operands, full = operator_of(op), operands_of(op), lane_bits(op.results[0].type)
        if (count := shift_count(op)) is not None:
            reach = wanted if operator is Operator.SHL else _at_least(wanted + count)
            width = min(reach, self.fitting(op.results[0], op.operands[0]))
            return self._offered(f"{operator}.constant", max(width, _at_least(count + 1)), full)
        if operator in ON_LOW_BITS:
            width = min(wanted, self.fitting(*op.results, *operands))
            return self._offered(str(operator), width, full)
        if operator in _EXTREMES or operator is Operator.ABS:
            return self.fitting(*op.results, *operands)
        return full

    def _offered(self, form: str, width: int, full: int) -> int:
        """The least width from this one up at which the CPU has a form."""
        for each in _WIDTHS[_WIDTHS.index(width) : _WIDTHS.index(full)]:
            lane = build.integer_type(each)
            if any(self.unit.has(Form(form, vector_type(lane, n))) for n in self.unit.counts(lane)):
                return each
        return full

    def _interval(self, value: SSAValue) -> _Interval:
        if (known := self._intervals.get(value)) is not None:
            return known
        if (number := integer_of(value)) is not None:
            return _Interval(number, number)
        if type(value) is OpResult and operator_of(value.op) in (Operator.ZEXT, Operator.SEXT):
            width = lane_bits(value.op.operands[0].type)
            is_signed = operator_of(value.op) is Operator.SEXT
            return _Interval.signed(width) if is_signed else _Interval(0, (1 << width) - 1)
        return _Interval.signed(lane_bits(value.type))

    def _computed(self, op: Operation) -> _Interval | None:
        operator = operator_of(op)
        if operator is Operator.SELECT:
            return _hull(*self._interval(op.operands[1]), *self._interval(op.operands[2]))
        if operator is Operator.ABS:
            return _Interval(0, max(map(abs, self._interval(op.operands[0]))))
        if operator not in (*ON_LOW_BITS, *_EXTREMES, *SHIFTS):
            return None
        a, b = map(self._interval, op.operands)
        match operator, shift_count(op):
            case Operator.ADD, _:
                return _Interval(a.low + b.low, a.high + b.high)
            case Operator.SUB, _:
                return _Interval(a.low - b.high, a.high - b.low)
            case Operator.MUL, _:
                return _hull(*(x * y for x in a for y in b))
            case Operator.SHL, int(count):
                return _Interval(a.low << count, a.high << count)
            case _, int(count) if operator is Operator.ASHR or a.low >= 0:
                return _Interval(a.low >> count, a.high >> count)
            case _ if operator in _BITWISE:
                both = _Interval.signed(max(a.bits, b.bits))
                return both if min(a.low, b.low) < 0 else _Interval(0, both.high)
            case _:
                return _hull(*a, *b) if operator in _EXTREMES else None
