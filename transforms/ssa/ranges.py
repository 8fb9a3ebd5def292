"""What ranges and known bits make possible."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...analysis.bits import KnownBits
from ...analysis.folding import NEGATED, exact_log2
from ...analysis.integers import IntegerFacts
from ...analysis.kept import run_unless_idle
from ...analysis.program import Program
from ...analysis.program_ranges import ProgramFacts
from ...analysis.ranges import Range, may_wrap
from ...dialects.interfaces import (
    OPERATOR,
    integer_of,
    no_signed_wrap,
    operands_if,
    operator_of,
    promise_no_signed_wrap,
    width_of,
)
from ...dialects.interfaces import Operator as Op
from ...ir import is_unused, operands_of, ops_of_blocks
from ...rewriting import Pattern, PatternPass, PatternSet, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .edit.edges import pruned_cfg
from .function_pass import plain_functions


class Operand(NamedTuple):
    """A value, and what is known of it where one op uses it."""

    value: SSAValue
    range: Range
    bits: KnownBits


class _OnFacts(Pattern):
    facts: IntegerFacts
    """Of the function at hand. One pattern serves all, so that a `PatternSet` indexes it once."""


class UseKnownResult(_OnFacts):
    """Replaces an operator whose range is one number, such as a decided comparison, with that."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (number := self.facts.constant_result(op)) is not None and not is_unused(op):
            (result,) = op.results
            constant = builder_before(op, rewriter).constant(number, result.type)
            rewriter.replace_all_uses_with(result, constant)
            rewriter.erase_if_dead([result])


class _ByOperands(_OnFacts):
    """Replaces an operator with something simpler, given what is known of its operands."""

    @abstractmethod
    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None: ...

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        known, operator = self.facts.operands(op), operator_of(op)
        if known is None or operator is None or is_unused(op):
            return
        operands = [
            Operand(value, facts.range, facts.bits)
            for value, facts in zip(operands_of(op), known, strict=False)  # Guards have no facts.
        ]
        if (value := self.simpler(operator, operands, builder_before(op, rewriter))) is not None:
            (result,) = op.results
            rewriter.replace_all_uses_with(result, value)
            rewriter.erase_if_dead([result])


class DivideByShift(_ByOperands):
    """A signed division by a power of two is a shift, if it is exact or nothing is negative."""

    root_operators = (Op.SDIV,)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        x, divisor = operands
        power = exact_log2(divisor.range.constant or 0)
        if power is not None and (x.range.low >= 0 or x.bits.trailing_zeros >= power):
            return b.compute(Op.ASHR, x.value, power)
        return None


class DropRemainder(_ByOperands):
    """A number that is smaller than the divisor is its own remainder."""

    root_operators = (Op.SREM, Op.UREM)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        x, divisor = operands
        if operator is Op.SREM:
            return x.value if x.range.magnitude < divisor.range.low else None
        (_, highest), (least_divisor, _) = x.range.unsigned, divisor.range.unsigned
        return x.value if highest < least_divisor else None


class RemainderByMask(_ByOperands):
    """A signed remainder by a power of two is the low bits, if they are zero or nothing is
    negative."""

    root_operators = (Op.SREM,)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        x, divisor = operands
        if (power := exact_log2(divisor.range.constant or 0)) is None:
            return None
        if x.bits.trailing_zeros >= power:
            return b.constant(0, x.value.type)
        return b.compute(Op.AND, x.value, (1 << power) - 1) if x.range.low >= 0 else None


class DropMask(_ByOperands):
    """An `and` that clears no bit of one operand, or an `or` that sets none, is that operand."""

    root_operators = (Op.AND, Op.OR)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        for x, mask in (operands, reversed(operands)):
            if operator is Op.AND:
                unchanged = x.bits.zeros | mask.bits.ones
            else:
                unchanged = x.bits.ones | mask.bits.zeros
            if unchanged == x.bits.mask:
                return x.value
        return None


class DecideMinOrMax(_ByOperands):
    """Of two numbers whose ranges do not overlap, it is known which is the less."""

    root_operators = (Op.SMIN, Op.SMAX)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        for less, greater in (operands, reversed(operands)):
            if less.range.high <= greater.range.low:
                return less.value if operator is Op.SMIN else greater.value
        return None


class CompareBitWithZero(_ByOperands):
    """A value that is either zero or the other side can be compared with zero."""

    root_operators = (Op.EQ, Op.NE)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        _, other, *_ = operands_of(op)
        # Most compare pointers, or with a number that has not just one bit.
        if width_of(other.type) and ((bit := integer_of(other)) is None or bit.bit_count() == 1):
            super().rewrite(op, rewriter)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        x, other = operands
        bit = other.range.constant
        if bit and x.bits.mask & ~x.bits.zeros == bit and exact_log2(bit) is not None:
            return b.compute(NEGATED[operator], x.value, 0)
        return None


class DropAbs(_ByOperands):
    """A number that is not negative is its own absolute value."""

    root_operators = (Op.ABS,)

    def simpler(self, operator: Op, operands: list[Operand], b: Builder) -> SSAValue | None:
        (x,) = operands
        return x.value if x.range.low >= 0 else None


class DropTruncation(_OnFacts):
    """Extending the low bits of a number gives it back, if it fits in them."""

    root_operators = (Op.SEXT, Op.ZEXT)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (narrow,), (result,), extension = operands_of(op), op.results, operator_of(op)
        if (source := operands_if(narrow, Op.TRUNC)) is None or extension is None or is_unused(op):
            return
        known, width = self.facts.range(source[0], op.parent), width_of(narrow.type) or 0
        if known.fits(width) if extension is Op.SEXT else known.unsigned[1] < 1 << width:
            value = builder_before(op, rewriter).resize(source[0], result.type, extension)
            rewriter.replace_all_uses_with(result, value)
            rewriter.erase_if_dead([result])


class ExtendBySign(_OnFacts):
    """A word that is not negative may be extended by its sign."""

    root_operators = (Op.ZEXT,)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        known, (result,) = self.facts.operands(op), op.results
        if known and known[0].range.width == 32 and known[0].range.low >= 0:
            value = builder_before(op, rewriter).resize(operands_of(op)[0], result.type, Op.SEXT)
            rewriter.replace(op, (), [value])


class PromiseNoSignedWrap(_OnFacts):
    """Marks arithmetic that cannot overflow."""

    root_operators = (Op.ADD, Op.SUB, Op.MUL, Op.SHL)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        operator = operator_of(op)
        if operator is None or no_signed_wrap(op) or (known := self.facts.operands(op)) is None:
            return
        left, right = known
        if left.range.width > 1 and not may_wrap(operator, left.range, right.range):
            promise_no_signed_wrap(op)
            if no_signed_wrap(op):  # Not every op has a way to say so.
                rewriter.notify_op_modified(op)


_PATTERNS = (
    UseKnownResult,
    DivideByShift,
    DropRemainder,
    RemainderByMask,
    DropMask,
    DecideMinOrMax,
    CompareBitWithZero,
    DropAbs,
    DropTruncation,
    PromiseNoSignedWrap,
)


@dataclass(frozen=True)
class RangesPass(PatternPass):
    """Use the range and the known bits of each integer, as branches and loops bound them.

    It decides comparisons, drops masks and remainders that change nothing, divides numbers that
    are not negative with shifts, and marks the arithmetic that cannot overflow. `signed-words` is
    for a CPU whose words are always sign-extended in their registers.
    """

    name = "ssa-ranges"
    patterns = (*_PATTERNS, ExtendBySign)

    signed_words: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = plain_functions(op)
        program = program_facts(op, functions)
        classes = (*_PATTERNS, ExtendBySign) if self.signed_words else _PATTERNS
        patterns = [each() for each in classes]
        index = PatternSet(patterns)

        def run(function: Operation) -> None:
            facts = program.of(function)
            for pattern in patterns:
                pattern.facts = facts
            ops = ops_of_blocks(facts.tree.cfg.blocks)
            apply_once(index, [each for each in ops if OPERATOR[type(each)] is not None])

        for function in functions:
            run_unless_idle(self, function, run, given=program.assumed_of(function))


def program_facts(
    module: ModuleOp, functions: list[Operation], wanted: list[Operation] | None = None
) -> ProgramFacts:
    """Ranges that cross functions and memory. `functions` lose their unreachable blocks first."""
    for function in functions:
        pruned_cfg(function.regions[0])
    return ProgramFacts(Program(module, summarize=False), functions, wanted)
