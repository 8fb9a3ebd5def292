"""Formulas on floats and on their bits, written with Python's operators, for scalars or vectors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from . import build
from .intrinsics import Intrinsic
from .lanes import has_float_lanes, lane_bits, with_lanes

Operand: TypeAlias = "Expression | int | float"


@dataclass(frozen=True, eq=False)
class Expression:
    """A value whose operators emit ops. A number stands for a constant of the same type."""

    emit: build.Emitter
    value: SSAValue

    @property
    def type(self) -> Attribute:
        return self.value.type

    def like(self, other: Operand) -> Expression:
        if isinstance(other, Expression):
            return other
        return self._of(self.emit.constant(other, self.type))

    def _of(self, value: SSAValue) -> Expression:
        return Expression(self.emit, value)

    def _binary(self, kind: type[Operation], other: Operand) -> Expression:
        return self._of(self.emit.binary(kind, self.value, self.like(other).value))

    def __add__(self, other: Operand) -> Expression:
        return self._binary(llvm.FAddOp if has_float_lanes(self.type) else llvm.AddOp, other)

    def __sub__(self, other: Operand) -> Expression:
        return self._binary(llvm.FSubOp if has_float_lanes(self.type) else llvm.SubOp, other)

    def __mul__(self, other: Operand) -> Expression:
        return self._binary(llvm.FMulOp if has_float_lanes(self.type) else llvm.MulOp, other)

    def __truediv__(self, other: Operand) -> Expression:
        return self._binary(llvm.FDivOp, other)

    def __and__(self, other: Operand) -> Expression:
        return self._binary(llvm.AndOp, other)

    def __or__(self, other: Operand) -> Expression:
        return self._binary(llvm.OrOp, other)

    def __xor__(self, other: Operand) -> Expression:
        return self._binary(llvm.XOrOp, other)

    def __lshift__(self, other: Operand) -> Expression:
        return self._binary(llvm.ShlOp, other)

    def __rshift__(self, other: Operand) -> Expression:
        """Zeros come in."""
        return self._binary(llvm.LShrOp, other)

    def __neg__(self) -> Expression:
        if has_float_lanes(self.type):
            return self._of(self.emit(build.unary(llvm.FNegOp, self.value)))
        return self.like(0) - self

    def __abs__(self) -> Expression:
        return self.apply(Intrinsic.FABS if has_float_lanes(self.type) else Intrinsic.ABS)

    def apply(self, intrinsic: Intrinsic, *others: Operand) -> Expression:
        values = [self.like(each).value for each in others]
        return self._of(self.emit.intrinsic(intrinsic, self.value, *values))

    def test(self, predicate: str, other: Operand) -> Expression:
        return self._of(self.emit.compare(predicate, self.value, self.like(other).value))

    def choose(self, then: Expression, otherwise: Operand) -> Expression:
        """Of a condition."""
        return self._of(self.emit.select(self.value, then.value, then.like(otherwise).value))

    def convert(self, kind: type[Operation], lane: Attribute) -> Expression:
        return self._of(self.emit(build.unary(kind, self.value, with_lanes(self.type, lane))))

    def resize(self, lane: Attribute) -> Expression:
        """An unsigned integer or a float, as one of another width."""
        if not has_float_lanes(self.type):
            return self._of(self.emit.resize(self.value, lane))
        if with_lanes(self.type, lane) == self.type:
            return self
        is_wider = lane_bits(lane) > lane_bits(self.type)
        return self.convert(llvm.FPExtOp if is_wider else llvm.FPTruncOp, lane)

    def reinterpret(self, lane: Attribute) -> Expression:
        return self._of(self.emit.bitcast(self.value, with_lanes(self.type, lane)))

    @property
    def bits(self) -> Expression:
        return self.reinterpret(build.integer_type(lane_bits(self.type)))
