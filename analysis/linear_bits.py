"""Running a loop on unknown bits, for as long as each bit stays an exclusive or of them.

That holds of a CRC, a shift register or a reversal of bits. A *sum* here is an `int` that has bit
`n + 1` set if it includes unknown bit `n`, and bit 0 if it includes the constant 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.interfaces import Operator as Op
from ..dialects.interfaces import (
    branch_condition,
    integer_of,
    is_conditional,
    is_jump,
    operator_of,
    width_of,
)
from ..ir import operands_of, ops_of
from .cfg import Edge
from .folding import fold, signed
from .loops import Loop

Bits = tuple[int, ...]
"""A sum for each bit of an integer, from the lowest."""

_MOST_ITERATIONS = 32
_MOST_OPS = 2000
_ONE = 1


class NotLinear(Exception):
    pass


class _Arrival(NamedTuple):
    """The end of an iteration: the edge that it takes, and what goes along."""

    edge: Edge
    values: list[Bits]


class LinearRun:
    """The loop must have one entry, and only operators, jumps and conditional branches."""

    def __init__(self, loop: Loop, results: Sequence[SSAValue]) -> None:
        """Raises `NotLinear`."""
        self._loop = loop
        self._results = results
        self._values: dict[SSAValue, Bits] = {}
        self._unknown_count = 0
        self._ops_run = 0
        self.inputs: dict[SSAValue, Bits] = {}
        """The values from outside, each bit of which is an unknown of its own."""
        (entry,) = loop.entry_edges
        arrival = _Arrival(entry, [*map(self._bits, entry.arguments)])
        self.iterations = 0
        """How often the back edge is taken."""
        while self._repeats(arrival := self._run_from(arrival)):
            self.iterations += 1
            if self.iterations > _MOST_ITERATIONS:
                raise NotLinear
        self.exit, self.outputs = arrival

    def _run_from(self, arrival: _Arrival) -> _Arrival:
        block = arrival.edge.target
        self._values.update(zip(block.args, arrival.values, strict=True))
        *body, end = ops_of(block)
        self._ops_run += len(body) + 1
        if self._ops_run > _MOST_OPS or not (is_jump(end) or is_conditional(end)):
            raise NotLinear
        for op in body:
            self._values[op.results[0]] = _result(op, [*map(self._bits, operands_of(op))])
        (condition,) = (_ONE,) if is_jump(end) else self._bits(branch_condition(end))
        if condition <= _ONE:
            return self._follow(Edge(end, 0 if condition else 1))
        then, otherwise = self._follow(Edge(end, 0)), self._follow(Edge(end, 1))
        if then.edge != otherwise.edge and not (self._repeats(then) and self._repeats(otherwise)):
            raise NotLinear
        pairs = zip(then.values, otherwise.values, strict=True)
        return _Arrival(then.edge, [_chosen(condition, *each) for each in pairs])

    def _repeats(self, arrival: _Arrival) -> bool:
        return arrival.edge.target is self._loop.header

    def _follow(self, edge: Edge) -> _Arrival:
        if edge.target not in self._loop:
            return _Arrival(edge, [*map(self._bits, self._results)])
        arrival = _Arrival(edge, [*map(self._bits, edge.arguments)])
        return arrival if self._repeats(arrival) else self._run_from(arrival)

    def _bits(self, value: SSAValue) -> Bits:
        if (known := self._values.get(value)) is not None:
            return known
        if (width := width_of(value.type)) is None or width > 64:
            raise NotLinear
        if (number := integer_of(value)) is not None:
            known = _constant(number, width)
        elif isinstance(value, OpResult) and operator_of(value.op) in (Op.ZEXT, Op.SEXT):
            known = _result(value.op, [self._bits(operands_of(value.op)[0])])
        else:
            first, self._unknown_count = self._unknown_count, self._unknown_count + width
            known = self.inputs[value] = tuple(2 << n for n in range(first, first + width))
        self._values[value] = known
        return known


def _constant(number: int, width: int) -> Bits:
    return tuple(number >> n & 1 for n in range(width))


def _number(bits: Bits) -> int | None:
    if max(bits) > _ONE:
        return None
    return signed(sum(bit << n for n, bit in enumerate(bits)), len(bits))


def _product(first: int, second: int) -> int:
    if min(first, second) <= _ONE:
        return first * second
    if first ^ second > _ONE:
        raise NotLinear
    return first if first == second else 0


def _chosen(condition: int, then: Bits, otherwise: Bits) -> Bits:
    return tuple(b ^ _product(condition, a ^ b) for a, b in zip(then, otherwise, strict=True))


def _any(bits: Sequence[int]) -> int:
    found = 0
    for bit in sorted(bits, key=lambda each: each != _ONE):
        found ^= bit ^ _product(found, bit)
    return found


def _result(op: Operation, operands: list[Bits]) -> Bits:
    operator, type_ = operator_of(op), op.results[0].type
    if operator is None or not operands or (width := width_of(type_)) is None:
        raise NotLinear
    numbers = [number for each in operands if (number := _number(each)) is not None]
    if len(numbers) == len(operands):
        number = fold(operator, numbers, operands_of(op)[0].type, type_)
        if not isinstance(number, int):
            raise NotLinear
        return _constant(number, width)
    left, right = operands[0], operands[-1]
    pairs, count = list(zip(left, right, strict=False)), _number(right)
    match operator:
        case Op.XOR:
            return tuple(a ^ b for a, b in pairs)
        case Op.AND:
            return tuple(_product(a, b) for a, b in pairs)
        case Op.OR:
            return tuple(a ^ b ^ _product(a, b) for a, b in pairs)
        case Op.ADD if not any(a and b for a, b in pairs):
            return tuple(a ^ b for a, b in pairs)
        case Op.SHL if count is not None and 0 <= count < width:
            return ((0,) * count + left)[:width]
        case Op.LSHR | Op.ASHR if count is not None and 0 <= count < width:
            return left[count:] + (left[-1] if operator is Op.ASHR else 0,) * count
        case Op.TRUNC | Op.ZEXT | Op.SEXT:
            return (left + (left[-1] if operator is Op.SEXT else 0,) * width)[:width]
        case Op.EQ | Op.NE:
            return (_any([a ^ b for a, b in pairs]) ^ (operator is Op.EQ),)
        case Op.SLT | Op.SGE if count == 0:
            return (left[-1] ^ (operator is Op.SGE),)
        case Op.SELECT:
            return _chosen(left[0], operands[1], right)
        case _:
            return _by_cases(op, operands)


def _by_cases(op: Operation, operands: list[Bits]) -> Bits:
    """Any operator is linear if all that varies is one sum, as in `-(x & 1)`."""
    sums = {bit & ~_ONE for each in operands for bit in each} - {0}
    if len(sums) > 1:
        raise NotLinear
    cases: list[Bits] = []
    for truth in (1, 0):
        known = [tuple(bit & 1 ^ (truth if bit > _ONE else 0) for bit in e) for e in operands]
        cases.append(_result(op, known))
    return _chosen(sums.pop(), *cases)
