"""Division by a constant as a multiplication by its reciprocal.

With m = ceil(2^s / d) and e = m * d - 2^s, the product x * m exceeds x * 2^s / d by x * e / d. So
x * m >> s is exactly x / d for each 0 <= x with x * e < 2^s. For a negative x the same shift gives
one less than the quotient, which rounds toward zero. The least such s is found for the range that
x really has, since a smaller m is cheaper to load and less often overflows.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...analysis.folding import exact_log2, trailing_zeros, unsigned
from ...analysis.integer_slice import IntegerSlice
from ...analysis.integers import IntegerFacts
from ...analysis.ranges import Range
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import integer_of, integer_type, may_compute, operator_of, width_of
from ...ir import blocks_of, is_unused, operands_of, ops_of_blocks, successors_of, users_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once, current_rewriter
from .edit.builder import Builder, builder_before
from .function_pass import plain_functions
from .ranges import program_facts

_DIVISIONS = frozenset((Op.SDIV, Op.UDIV, Op.SREM, Op.UREM))
_WORD = 64


class Division(NamedTuple):
    """A quotient or a remainder of `x`, which is from `low` to `high`, by a constant."""

    result: SSAValue
    x: SSAValue
    low: int
    high: int
    width: int
    size: int
    """Of the divisor, without its sign. At least two."""
    is_divisor_negative: bool
    is_signed: bool
    is_remainder: bool

    def with_sign(self, quotient: SSAValue, b: Builder) -> SSAValue:
        """The quotient by the divisor, from that by its size."""
        return b.compute(Op.SUB, 0, quotient) if self.is_divisor_negative else quotient


@dataclass(eq=False, repr=False)
class _Expansion(Pattern):
    facts: IntegerFacts | None

    @abstractmethod
    def expand(self, d: Division, b: Builder) -> SSAValue | None: ...

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (division := _division(op, self.facts)) is None:
            return
        if (value := self.expand(division, builder_before(op, rewriter))) is not None:
            rewriter.replace_all_uses_with(division.result, value)
            rewriter.erase_if_dead(op.results)


class MaskRemainder(_Expansion):
    """A remainder by a power of two is the low bits of a number that is not negative."""

    def expand(self, d: Division, b: Builder) -> SSAValue | None:
        if d.is_remainder and exact_log2(d.size) is not None and d.low >= 0:
            return b.compute(Op.AND, d.x, d.size - 1)
        return None


class MaskComparedRemainder(_Expansion):
    """The low bits and the sign tell whether such a remainder is zero, or a positive constant."""

    def expand(self, d: Division, b: Builder) -> SSAValue | None:
        if not d.is_remainder or exact_log2(d.size) is None or d.low >= 0:
            return None
        users = users_of(d.result)
        if any(operator_of(user) not in (Op.EQ, Op.NE) for user in users):
            return None
        compared = {user: integer_of(user.operands[1]) for user in users}
        if any(number is None or number < 0 for number in compared.values()):
            return None
        if not any(compared.values()):
            return b.compute(Op.AND, d.x, d.size - 1)
        # A positive remainder needs a positive dividend, so its test keeps the sign bit.
        for user, number in compared.items():
            if number == 0:
                current_rewriter().set_operand(user, 0, b.compute(Op.AND, d.x, d.size - 1))
        return b.compute(Op.AND, d.x, 1 << (d.width - 1) | d.size - 1)


class ShiftByPowerOfTwo(_Expansion):
    """Divides by a power of two with a shift, which a bias makes round toward zero."""

    def expand(self, d: Division, b: Builder) -> SSAValue | None:
        if (power := exact_log2(d.size)) is None:
            return None
        biased = d.x if d.low >= 0 else _biased(d.x, power, b)
        if d.is_remainder:
            return b.compute(Op.SUB, d.x, b.compute(Op.AND, biased, -d.size))
        return d.with_sign(b.compute(Op.ASHR if d.is_signed else Op.LSHR, biased, power), b)


class SubtractDivisorOnce(_Expansion):
    """The remainder of a number below twice the divisor takes at most one subtraction."""

    def expand(self, d: Division, b: Builder) -> SSAValue | None:
        if d.is_remainder and d.low >= 0 and d.size <= d.high < min(2 * d.size, 1 << (d.width - 1)):
            reduced = b.compute(Op.SUB, d.x, d.size)
            return b.compute(Op.SELECT, b.compute(Op.SLT, reduced, 0), d.x, reduced)
        return None


@dataclass(eq=False, repr=False)
class MultiplyByReciprocal(_Expansion):
    """Divides by any other constant with a multiplication."""

    takes_negative: bool = True

    def expand(self, d: Division, b: Builder) -> SSAValue | None:
        if exact_log2(d.size) is not None or (d.low < 0 and not self.takes_negative):
            return None
        quotient = _by_reciprocal(d.x, d.size, d.low, d.high, b)
        if d.is_remainder:
            return b.compute(Op.SUB, d.x, b.compute(Op.MUL, quotient, d.size))
        return d.with_sign(quotient, b)


@dataclass(frozen=True)
class DividePass(PatternPass):
    """Replace division and remainder by a constant with shifts and multiplications.

    With `multiply=false`, only the forms without a multiplication are used. With
    `negative=false`, so it is for a dividend that may be negative, whose form is the longest.
    """

    name = "ssa-divide"
    patterns = (
        MaskRemainder,
        MaskComparedRemainder,
        ShiftByPowerOfTwo,
        SubtractDivisorOnce,
        MultiplyByReciprocal,
    )

    multiply: bool = True
    negative: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = plain_functions(op)
        divisions = {function: _divisions_in(function) for function in functions}
        wanted = {each: None for each in functions if any(map(_needs_range, divisions[each]))}
        program = program_facts(op, functions, wanted=[*wanted]) if wanted else None
        for function, ops in divisions.items():
            facts = None
            if program is not None and function in wanted:
                only = IntegerSlice(op.results[0] for op in ops)
                facts = IntegerFacts(function.regions[0], program.assumed_of(function), only)
            if ops:
                apply_once(self._expansions(facts), ops)

    def _expansions(self, facts: IntegerFacts | None) -> list[Pattern]:
        shifts = [MaskRemainder(facts), MaskComparedRemainder(facts), ShiftByPowerOfTwo(facts)]
        others = [SubtractDivisorOnce(facts), MultiplyByReciprocal(facts, self.negative)]
        return [*shifts, *others] if self.multiply else [*shifts]


def _divisions_in(function: Operation) -> list[Operation]:
    ops = ops_of_blocks(blocks_of(function.regions[0]))
    classes = {each for each in {*map(type, ops)} if may_compute(each, _DIVISIONS)}
    return [op for op in ops if type(op) in classes and _constant_divisor(op)]


def _needs_range(division: Operation) -> bool:
    """An unsigned one by a power of two, as counts of a loop's turns have, has only one form."""
    is_unsigned = operator_of(division) in (Op.UDIV, Op.UREM)
    return not is_unsigned or exact_log2(_constant_divisor(division) or 0) is None


def _constant_divisor(op: Operation) -> int | None:
    if operator_of(op) not in _DIVISIONS or successors_of(op):
        return None
    _, divisor, *_ = operands_of(op)
    return integer_of(divisor) if 1 < (width_of(divisor.type) or 0) <= _WORD else None


def _division(op: Operation, facts: IntegerFacts | None) -> Division | None:
    if not (divisor := _constant_divisor(op)) or is_unused(op):
        return None
    operator, (x, *_), (result,) = operator_of(op), operands_of(op), op.results
    full = Range.full(width_of(x.type) or 1)
    bounds = known[0].range if (known := facts and facts.operands(op)) else full
    is_signed = operator in (Op.SDIV, Op.SREM)
    size = abs(divisor) if is_signed else unsigned(divisor, full.width)
    if size < 2 or (is_signed and divisor == full.low):
        return None
    low, high = (bounds.low, bounds.high) if is_signed else bounds.unsigned
    return Division(
        result,
        x,
        low,
        high,
        full.width,
        size,
        is_divisor_negative=is_signed and divisor < 0,
        is_signed=is_signed,
        is_remainder=operator in (Op.SREM, Op.UREM),
    )


def _biased(x: SSAValue, power: int, b: Builder) -> SSAValue:
    """A negative `x` raised by 2^power - 1, so that a shift rounds it toward zero."""
    width = width_of(x.type) or 1
    sign = x if power == 1 else b.compute(Op.ASHR, x, width - 1)
    return b.compute(Op.ADD, x, b.compute(Op.LSHR, sign, width - power))


def reciprocal(divisor: int, low: int, high: int, least_shift: int = 0) -> tuple[int, int]:
    """The multiplier and the shift that divide each number from `low` to `high`."""
    for shift in count(least_shift):
        multiplier = -(-(1 << shift) // divisor)
        error = multiplier * divisor - (1 << shift)
        if high * error < 1 << shift and -low * error <= 1 << shift:
            return multiplier, shift
    raise AssertionError


def _by_reciprocal(x: SSAValue, divisor: int, low: int, high: int, b: Builder) -> SSAValue:
    width, word = width_of(x.type) or 1, integer_type(_WORD)
    magnitude = max(-low, high)
    multiplier, shift = reciprocal(divisor, low, high)
    is_small = high < 1 << (width - 1)
    wide = b.resize(x, word, Op.SEXT if is_small else Op.ZEXT)
    product_bits = _WORD - 1 if low < 0 else _WORD
    if magnitude * multiplier < 1 << product_bits and shift < _WORD:
        product = b.compute(Op.MUL, wide, multiplier)
        quotient = b.compute(Op.ASHR if low < 0 else Op.LSHR, product, shift)
    elif low < 0:
        multiplier, shift = reciprocal(divisor, low, high, _WORD)
        product = b.compute(Op.SMULH, wide, multiplier)
        if multiplier >> (_WORD - 1):  # It was read as negative, which took 2^64 from it.
            product = b.compute(Op.ADD, product, wide)
        quotient = b.compute(Op.ASHR, product, shift - _WORD)
    else:
        quotient = _by_wide_reciprocal(wide, divisor, high, b)
    quotient = b.resize(quotient, x.type, Op.SEXT)
    return b.compute(Op.SUB, quotient, b.compute(Op.ASHR, x, width - 1)) if low < 0 else quotient


def _by_wide_reciprocal(x: SSAValue, divisor: int, high: int, b: Builder) -> SSAValue:
    multiplier, shift = reciprocal(divisor, 0, high, _WORD)
    if not multiplier >> _WORD:
        return b.compute(Op.LSHR, b.compute(Op.UMULH, x, multiplier), shift - _WORD)
    if zeros := trailing_zeros(divisor, _WORD):
        return _by_wide_reciprocal(b.compute(Op.LSHR, x, zeros), divisor >> zeros, high >> zeros, b)
    # The multiplier has 65 bits: add `x` for the top one, halving so that the sum fits.
    product = b.compute(Op.UMULH, x, multiplier)
    half = b.compute(Op.LSHR, b.compute(Op.SUB, x, product), 1)
    return b.compute(Op.LSHR, b.compute(Op.ADD, half, product), shift - _WORD - 1)
