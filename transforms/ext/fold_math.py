"""Removes the uses of `math.h` that GCC removes, so that the same programs link without `-lm`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import ops_in
from ...analysis.contents import ops_among
from ...dialects import ext
from ...dialects.ext import Intrinsic, abi
from ...dialects.interfaces import Operator, constant_of, operands_if
from ...rewriting import Pattern, Rewriter, apply_to_fixpoint
from ...rewriting.constants import pool_around
from ...rewriting.passes import late_patterns
from ..ssa.function_pass import FunctionPass
from .emitter import PatternEmitter
from .library import c_name, function_for

_ROUNDINGS = (Intrinsic.FLOOR, Intrinsic.CEIL, Intrinsic.TRUNC, Intrinsic.ROUND, Intrinsic.RINT)


def _function_of(op: Operation) -> str | None:
    """The function that `op` computes, if it is one that we know and has that one's type."""
    if type(op) is llvm.CallOp:
        if abi.BUILTIN not in op.attributes or op.callee is None or not op.operands:
            return None
        symbol = op.callee.string_value()
        name = symbol.removesuffix("f")
        if symbol in abi.STRING_BUILTINS or symbol != c_name(name, op.operands[0].type):
            return None
    else:
        assert isinstance(op, ext.IntrinsicOp | llvm.FRemOp)
        name = function_for(op)
    from ...analysis import libm  # It loads `decimal`.

    type_ = op.operands[0].type
    arity, output = (1, i64) if name in libm.TO_INTEGER else (libm.ARITIES.get(name), type_)
    if arity is None or type_ not in (f32, f64):
        return None
    return name if op.operand_types == (type_,) * arity and op.result_types == (output,) else None


class FoldMathOfConstants(Pattern):
    """Replaces a function of `math.h` on constants with its correctly rounded result."""

    roots = (llvm.CallOp, ext.IntrinsicOp, llvm.FRemOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        numbers = [number for each in op.operands if (number := constant_of(each)) is not None]
        if len(numbers) < len(op.operands) or (name := _function_of(op)) is None:
            return
        from ...analysis import libm

        format_ = libm.SINGLE if op.operands[0].type == f32 else libm.DOUBLE
        value = libm.evaluate(libm.TO_INTEGER.get(name, name), numbers, format_)
        if value is None or (name in libm.TO_INTEGER and abs(value) >= 1 << 63):
            return
        rewriter.replace(op, (), [pool_around(op, rewriter).constant(value, op.results[0].type)])


class ExpandSmallPower(Pattern):
    """A power of -1, 0, 1 or 2 takes one rounding at most, and so does a power of the base 1."""

    roots = (llvm.CallOp,)

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if _function_of(op) == "pow" and (power := self._power(op)) is not None:
            rewriter.replace(op, (), [power])

    def _power(self, op: llvm.CallOp) -> SSAValue | None:
        emit, (base, exponent) = PatternEmitter.ahead_of(op), op.operands
        match constant_of(base), constant_of(exponent):
            case (1, _) | (_, 0):
                return emit.constant(1.0, base.type)
            case _, 1:
                return base
            case _, 2:
                return emit.binary(llvm.FMulOp, base, base)
            case _, -1:
                return emit.binary(llvm.FDivOp, emit.constant(1.0, base.type), base)
            case _:
                return None


class DropRoundingOfInteger(Pattern):
    """A float that was converted from an integer is whole already."""

    roots = (ext.IntrinsicOp,)

    def rewrite(self, op: ext.IntrinsicOp, rewriter: Rewriter) -> None:
        if op.intrinsic in _ROUNDINGS:
            (value,) = op.args
            if operands_if(value, Operator.SITOFP) or operands_if(value, Operator.UITOFP):
                rewriter.replace(op, (), [value])


def _patterns() -> Sequence[type[Pattern]]:
    from ..ssa.simplify import FoldConstants  # It comes with all the rules of algebra.

    return FoldMathOfConstants, ExpandSmallPower, DropRoundingOfInteger, FoldConstants


@dataclass(frozen=True)
class FoldMathPass(FunctionPass):
    """Work out functions of `math.h` on constants, and turn the smallest powers into arithmetic.

    It takes float intrinsics, `llvm.frem`, and calls that are marked `ext.builtin`. A call on
    constants stays if it might set `errno`.
    """

    name = "ext-fold-math"
    patterns = late_patterns(_patterns)

    def run(self, function: Operation) -> None:
        if any(map(_function_of, ops_among(function, FoldMathOfConstants.roots))):
            apply_to_fixpoint([pattern() for pattern in _patterns()], ops_in(function.regions[0]))
