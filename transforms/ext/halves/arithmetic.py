"""Leaves no op that computes with `f16` or `bf16`.

`f32` has more than twice their digits, so that rounding its sum, product, quotient or root again
gives the rightly rounded result.
"""

from abc import abstractmethod
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute, Operation

from ....dialects import ext
from ....dialects.ext import Intrinsic, Reduction
from ....dialects.ext.expressions import Expression
from ....dialects.ext.lanes import Half, lane_count, lane_type, with_lanes
from ....rewriting import Pattern, Rewriter
from ..emitter import PatternEmitter
from .rounding import from_integer, narrowed, odd_sum, widened

_SIGN = 0x8000


def _is_half(type_: Attribute) -> bool:
    return isinstance(lane_type(type_), Half)


class _OnHalves(Pattern):
    is_required = True

    @abstractmethod
    def compute(self, op: Any, lane: Attribute, *operands: Expression) -> Expression:
        """`lane` is that of the result."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if any(map(_is_half, (*op.operand_types, *op.result_types))):
            emit = PatternEmitter.ahead_of(op)
            operands = [Expression(emit, each) for each in op.operands]
            result = self.compute(op, lane_type(op.results[0].type), *operands)
            rewriter.replace(op, (), [result.value])


def _in_single(op: Operation, lane: Attribute, *operands: Expression) -> Expression:
    emit, type_ = operands[0].emit, op.results[0].type
    new = type(op).create(
        operands=[widened(each).value for each in operands],
        result_types=[with_lanes(type_, f32) if _is_half(type_) else type_],
        properties=op.properties,
    )
    result = Expression(emit, emit(new))
    return narrowed(result, lane) if _is_half(type_) else result


class ComputeHalfInSingle(_OnHalves):
    """Widens the operands to `f32`, and rounds the result."""

    roots = (
        *(llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp, llvm.FRemOp, llvm.FCmpOp),
        *(ext.CompareOp, ext.FPToSIOp, ext.FPToUIOp),
        *(llvm.FExpOp, llvm.FExp2Op, llvm.FLogOp, llvm.FLog2Op, llvm.FSinOp, llvm.FCosOp),
        *(llvm.FPowOp, llvm.FSqrtOp, llvm.FFloorOp, llvm.FCeilOp, llvm.FAbsOp, llvm.FCopySignOp),
        *(llvm.VectorFMinOp, llvm.VectorFMaxOp),
    )

    def compute(self, op: Operation, lane: Attribute, *operands: Expression) -> Expression:
        return _in_single(op, lane, *operands)


class ComputeHalfIntrinsic(_OnHalves):
    """A sign is changed in the bits. `fma` adds in `f64`, where its product is exact."""

    roots = (ext.IntrinsicOp, llvm.FNegOp, llvm.FMAOp)

    def compute(self, op: Operation, lane: Attribute, *operands: Expression) -> Expression:
        intrinsic = op.intrinsic if isinstance(op, ext.IntrinsicOp) else None
        if isinstance(op, llvm.FNegOp):
            return (operands[0].bits ^ _SIGN).reinterpret(lane)
        if intrinsic is Intrinsic.FABS:
            return (operands[0].bits & ~_SIGN).reinterpret(lane)
        if intrinsic is Intrinsic.COPYSIGN:
            return ((operands[0].bits & ~_SIGN) | (operands[1].bits & _SIGN)).reinterpret(lane)
        if intrinsic in (Intrinsic.FMA, None):
            a, b, c = (widened(each).resize(f64) for each in operands)
            return narrowed(odd_sum(a * b, c), lane)
        return _in_single(op, lane, *operands)


class ConvertHalf(_OnHalves):
    """Converts with integer arithmetic, and rounds once."""

    roots = (llvm.FPExtOp, llvm.FPTruncOp, llvm.SIToFPOp, ext.UIToFPOp)

    def compute(self, op: Operation, lane: Attribute, *operands: Expression) -> Expression:
        (value,) = operands
        if isinstance(op, llvm.SIToFPOp | ext.UIToFPOp):
            return from_integer(value, isinstance(op, llvm.SIToFPOp), lane)
        value = widened(value) if _is_half(value.type) else value
        return narrowed(value, lane) if isinstance(lane, Half) else value.resize(lane)


class ReduceHalves(_OnHalves):
    """Joins the lanes one by one, since each step rounds."""

    roots = (ext.ReduceOp,)

    def compute(self, op: ext.ReduceOp, lane: Attribute, *operands: Expression) -> Expression:
        vector, *terms = operands
        for at in range(lane_count(vector.type)):
            terms.append(Expression(vector.emit, vector.emit.extract_lane(vector.value, at)))
        total, *others = terms
        for term in others:
            if op.reduction in (Reduction.FADD, Reduction.FMUL):
                total = total + term if op.reduction is Reduction.FADD else total * term
            else:
                total = total.apply(Intrinsic(op.reduction.value), term)
        return total


PATTERNS = (ComputeHalfInSingle, ComputeHalfIntrinsic, ConvertHalf, ReduceHalves)
