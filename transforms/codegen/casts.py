"""Selection of constants and casts, which need no instruction of their own."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import ext, mach
from ...ir import operands_of, type_of
from .selection import When, is_float, selects, width
from .selector import Selector


@selects(llvm.ConstantOp, llvm.ZeroOp, when=When.AT_EACH_USE)
def select_constant(selector: Selector, op: Operation) -> SSAValue:
    (result,) = op.results
    selector.class_of(kind := type_of(result))
    if (value := selector.constant(result)) is not None:
        return selector.integer(value, kind)
    if not is_float(kind):
        raise error_at(op, f"a constant {kind} is not supported")
    number = selector.float_constant(result)
    return selector.floating(0.0 if number is None else number, kind)


@selects(llvm.UndefOp, when=When.AT_EACH_USE)
def select_undefined(selector: Selector, op: Operation) -> SSAValue:
    kind = op.results[0].type
    if type(kind) is IntegerType and kind.width.data < 64:
        return selector.integer(0, kind)  # Arbitrary bits would break the promises about high bits.
    if selector.has_op(ext.FreezeOp):  # Each copy of an undefined register may hold something else.
        return selector.floating(0.0, kind) if is_float(kind) else selector.integer(0, kind)
    return selector.emit(mach.IMPLICIT_DEF, selector.class_of(kind))


@selects(ext.FreezeOp)
def select_freeze(selector: Selector, op: ext.FreezeOp) -> SSAValue:
    """A register of its own, of whose high bits nothing is noted."""
    return selector.emit(mach.COPY, selector.class_of(op.result.type), op.arg)


@selects(llvm.TruncOp, llvm.PtrToIntOp)
def select_truncation(selector: Selector, op: Operation) -> SSAValue:
    (source,), (result,) = operands_of(op), op.results
    return selector.narrow(selector.reg(source), type_of(result))


@selects(llvm.SExtOp, llvm.ZExtOp, llvm.IntToPtrOp)
def select_extension(selector: Selector, op: Operation) -> SSAValue:
    (source,), (result,) = operands_of(op), op.results
    selector.class_of(type_of(result))
    signed = type(op) is llvm.SExtOp
    if "nonNeg" in op.properties and not selector.is_extended(source, False):
        signed = selector.is_extended(source, True)
    return selector.note(selector.extended(source, signed), width(source), signed)


@selects(llvm.BitcastOp)
def select_bitcast(selector: Selector, op: Operation) -> SSAValue:
    (source,) = operands_of(op)
    kind = op.results[0].type
    selector.class_of(kind)
    if is_float(kind) == is_float(source.type):
        return selector.reg(source)
    float_type = kind if is_float(kind) else source.type
    return selector.reinterpret(selector.reg(source), float_type, to_float=is_float(kind))


@selects(ext.GlobalFixOp, ext.NumP2CharPOp)
def select_view(selector: Selector, op: Operation) -> SSAValue:
    (source,) = operands_of(op)
    return selector.reg(source)
