"""The arithmetic that no rule can say: it has two results, or it compares first."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Intrinsic
from ....dialects.lir import GPR, OPS, XMM, ZERO_XMM
from ....ir import operands_of
from ...codegen.conditions import Condition
from ...codegen.selection import selects, width
from ...codegen.selector import Selector
from .conditions import choose_by_jump, choose_by_move
from .fused import fused
from .operands import compute, scalar, word

_EXTREMES = {
    Intrinsic.SMIN: "slt",
    Intrinsic.SMAX: "sgt",
    Intrinsic.UMIN: "ult",
    Intrinsic.UMAX: "ugt",
}
_WIDE_PRODUCTS = {Intrinsic.SMULH: OPS["imulwide64rr"], Intrinsic.UMULH: OPS["mulwide64rr"]}


@selects(llvm.SDivOp, llvm.SRemOp, llvm.UDivOp, llvm.URemOp)
def select_division(selector: Selector, op: Operation) -> SSAValue:
    dividend, divisor = operands_of(op)
    signed, bits = type(op) in (llvm.SDivOp, llvm.SRemOp), word(dividend)
    if width(dividend) < bits:
        dividend, divisor = selector.extended(dividend, signed), selector.extended(divisor, signed)
    division = OPS[f"idiv{bits}rr" if signed else f"div{bits}rr"]
    quotient, remainder = selector.add(division, GPR, GPR, dividend, divisor).results
    wanted = quotient if type(op) in (llvm.SDivOp, llvm.UDivOp) else remainder
    return selector.narrow(wanted, op.results[0].type)


@selects(ext.IntrinsicOp)
def select_intrinsic(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    intrinsic, bits = op.intrinsic, width(op.result)
    selector.class_of(op.result.type)
    if intrinsic in _EXTREMES and bits >= 32:
        first, second, constant = selector.commuted(op)
        is_first = Condition(_EXTREMES[intrinsic], first, second if constant is None else constant)
        return choose_by_move(selector, is_first.inverted(), second, first)
    if intrinsic is Intrinsic.ABS and bits >= 32:
        (value,) = op.args
        negated = compute(selector, f"neg{bits}r", value)
        return choose_by_move(selector, Condition("sge", value, 0), value, negated)
    if intrinsic in _WIDE_PRODUCTS and bits == 64:
        left, right, _ = selector.commuted(op)
        _, high = selector.add(_WIDE_PRODUCTS[intrinsic], GPR, GPR, right, left).results
        return high
    if intrinsic is Intrinsic.FMA and "fma" in selector.march.features:
        mnemonic, sources = fused(selector, *op.args)
        return compute(selector, f"v{mnemonic}{scalar(op.result.type)}rrr", *sources)
    return selector.by_rules(op)


@selects(ext.TargetOp, ext.TargetEffectOp)
def select_target_intrinsic(selector: Selector, op: Operation) -> SSAValue | None:
    from .vectors import code, intrinsics  # Few programs have any.

    return code.select(intrinsics.select_intrinsic, selector, op)


@selects(ext.UIToFPOp)
def select_unsigned_to_float(selector: Selector, op: ext.UIToFPOp) -> SSAValue:
    """From 2^63 up it converts half, with the lost bit kept so that it rounds the same way."""
    (source,), (result,) = operands_of(op), op.results
    if width(source) < 64:
        return selector.by_rules(op)
    selector.class_of(result.type)
    suffix = scalar(result.type)

    def converted(signed: SSAValue) -> SSAValue:
        return compute(selector, f"cvtsi2{suffix}64rr", selector.emit(ZERO_XMM, XMM), signed)

    sticky = compute(selector, "and32ri", source, 1)
    half = converted(compute(selector, "or64rr", compute(selector, "shr64ri", source, 1), sticky))
    large = compute(selector, f"add{suffix}rr", half, half)
    return choose_by_jump(selector, Condition("slt", source, 0), large, converted(source))
