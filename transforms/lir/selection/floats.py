"""Floating-point arithmetic and conversions, in SSE."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Intrinsic, MulForm
from ....dialects.ext.layout import size_of
from ....dialects.lir import GPR, OPS, XMM, ZERO_XMM
from ....ir import operands_of
from ...codegen.conditions import Condition
from ...codegen.selection import selects, width
from .conditions import ConditionRules, scalar
from .operands import word

_ARITHMETIC = {llvm.FAddOp: "add", llvm.FSubOp: "sub", llvm.FMulOp: "mul", llvm.FDivOp: "div"}
_ROUNDINGS = {Intrinsic.FLOOR: 9, Intrinsic.CEIL: 10, Intrinsic.TRUNC: 11, Intrinsic.RINT: 4}
"""The immediate of `roundss`."""


def _sign_bit(value: SSAValue) -> int:
    return 1 << 8 * size_of(value.type) - 1


class FloatRules(ConditionRules):
    def sse(self, name: str, *sources: SSAValue) -> SSAValue:
        return self.emit(OPS[name], XMM, *sources)

    @selects(*_ARITHMETIC)
    def select_float_arithmetic(self, op: Operation) -> SSAValue:
        left, right = operands_of(op)
        self.class_of(left.type)
        return self.sse(f"{_ARITHMETIC[type(op)]}{scalar(left)}rr", left, right)

    def _negated(self, register: SSAValue, like: SSAValue) -> SSAValue:
        return self.sse("xorpsrr", register, self.float_bits(_sign_bit(like), like.type))

    @selects(llvm.FNegOp)
    def select_float_negation(self, op: Operation) -> SSAValue:
        self.class_of(op.results[0].type)
        return self._negated(operands_of(op)[0], op.results[0])

    def integrated_float_product(self, op: ext.MulIntegratedOp) -> SSAValue:
        suffix = scalar(op.result)
        product = self.sse(f"mul{suffix}rr", op.args[0], op.args[1])
        if op.form is MulForm.MNEG:
            return self._negated(product, op.result)
        family = "add" if op.form is MulForm.MADD else "sub"
        return self.sse(f"{family}{suffix}rr", op.args[2], product)

    def float_intrinsic(self, op: ext.IntrinsicOp) -> SSAValue | None:
        first = op.args[0]
        if op.intrinsic is Intrinsic.SQRT:
            return self.sse(f"sqrt{scalar(first)}rr", first)
        if op.intrinsic in _ROUNDINGS:
            return self.emit(OPS[f"round{scalar(first)}ri"], XMM, first, _ROUNDINGS[op.intrinsic])
        if op.intrinsic not in (Intrinsic.FABS, Intrinsic.COPYSIGN):
            return None
        sign = _sign_bit(first)
        magnitude = self.sse("andpsrr", first, self.float_bits(sign - 1, first.type))
        if op.intrinsic is Intrinsic.FABS:
            return magnitude
        signed = self.sse("andpsrr", op.args[1], self.float_bits(sign, first.type))
        return self.sse("orpsrr", magnitude, signed)

    @selects(llvm.FPExtOp, llvm.FPTruncOp)
    def select_precision(self, op: Operation) -> SSAValue:
        source, result = operands_of(op)[0], op.results[0]
        self.class_of(result.type)
        return self.sse(f"cvt{scalar(source)}2{scalar(result)}rr", source)

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        name = ("movd" if size_of(kind) == 4 else "movq") + ("xr" if to_float else "rx")
        return self.emit(OPS[name], XMM if to_float else GPR, register)

    def _from_signed(self, register: SSAValue, bits: int, like: SSAValue) -> SSAValue:
        return self.sse(f"cvtsi2{scalar(like)}{bits}rr", self.emit(ZERO_XMM, XMM), register)

    @selects(llvm.SIToFPOp, ext.UIToFPOp)
    def select_from_integer(self, op: Operation) -> SSAValue:
        source, result, signed = operands_of(op)[0], op.results[0], type(op) is llvm.SIToFPOp
        self.class_of(result.type)
        if signed and width(source) >= 32:
            return self._from_signed(self.reg(source), width(source), result)
        if width(source) < 64:
            return self._from_signed(self.extended(source, signed), 64, result)
        # Halve it, keeping the lost bit so that it still rounds the same way.
        sticky = self.compute("and32ri", source, 1)
        half = self._from_signed(
            self.compute("or64rr", self.compute("shr64ri", source, 1), sticky), 64, result
        )
        large = self.sse(f"add{scalar(result)}rr", half, half)
        small = self._from_signed(self.reg(source), 64, result)
        return self.merged(Condition("slt", source, 0), large, small)

    @selects(ext.FPToSIOp, ext.FPToUIOp)
    def select_to_integer(self, op: Operation) -> SSAValue:
        source, result, signed = operands_of(op)[0], op.results[0], type(op) is ext.FPToSIOp
        name = f"cvtt{scalar(source)}2si{word(result) if signed else 64}rr"
        small = self.compute(name, source)
        if signed or width(result) < 64:
            return self.narrow(small, result.type)
        # From 2^63 up, `small` is just the top bit, and the rest comes from what lies above that.
        rest = self.sse(f"sub{scalar(source)}rr", source, self.floating(2.0**63, source.type))
        mask = self.compute("sar64ri", small, 63)
        return self.compute(
            "or64rr", small, self.compute("and64rr", self.compute(name, rest), mask)
        )
