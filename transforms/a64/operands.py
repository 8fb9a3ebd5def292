"""Operands that an AArch64 instruction shifts or extends by itself, for compares and hints."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import SSAValue

from ...analysis.folding import exact_log2
from ...dialects.a64 import XZR
from ...dialects.mach import Field
from ...ir import operands_of
from ..codegen.selection import type_name, width
from ..codegen.selector import Selector

_SHIFTS: dict[type, str] = {llvm.ShlOp: "lsl", llvm.LShrOp: "lsr", llvm.AShrOp: "asr"}
_EXTENSIONS = {8: "b", 16: "h", 32: "w"}
LONGEST_EXTENDED_SHIFT = 4


def size(value: SSAValue) -> int:
    """The width of the instructions that work on a value: 32 or 64."""
    return 32 if width(value) <= 32 or type_name(value.type) == "f32" else 64


def or_zero(selector: Selector, value: SSAValue | int) -> Field:
    """For a place that can hold the zero register. In others, its number means `sp`."""
    if selector.constant(value) == 0:
        return XZR
    return selector.integer(value) if isinstance(value, int) else value


def shifted(selector: Selector, value: SSAValue) -> tuple[Field, ...] | None:
    """`value` as a register with a shift, if that saves an instruction."""
    op = selector.nearby(value)
    if op is None or not selector.is_waiting(op):
        return None
    kind, bits = type(op), width(value)
    if kind is not llvm.MulOp and kind not in _SHIFTS:
        return None
    lhs, rhs = operands_of(op)
    amount = selector.constant(rhs)
    if kind is llvm.MulOp and amount is not None:
        kind, amount = llvm.ShlOp, exact_log2(amount)
    if amount is None or not 0 <= amount < bits or (bits < 32 and kind is not llvm.ShlOp):
        return None
    return lhs, _SHIFTS[kind], amount


def _extension(selector: Selector, value: SSAValue, shift: int = 0) -> tuple[Field, ...] | None:
    """`value << shift` as a register with an extension, if that saves an instruction."""
    op = selector.nearby(value)
    if op is None or type(op) not in (llvm.SExtOp, llvm.ZExtOp) or not selector.is_waiting(op):
        return None
    (source,) = operands_of(op)
    signed = type(op) is llvm.SExtOp
    letter = _EXTENSIONS.get(width(source))
    if letter is None or shift > LONGEST_EXTENDED_SHIFT or selector.is_extended(source, signed):
        return None
    return source, f"{'s' if signed else 'u'}xt{letter}", shift


def addend(selector: Selector, value: SSAValue) -> tuple[Field, ...] | None:
    """`shifted` or `_extension`, for the instructions that add or compare."""
    match shifted(selector, value):
        case (SSAValue() as source, "lsl", int(shift)) as found:
            return _extension(selector, source, shift) or found
        case found:
            return found or _extension(selector, value)
