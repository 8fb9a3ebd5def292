"""Widths, immediates and constants: what the rules and the other selections build on."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Attribute, SSAValue

from ....dialects.ext.layout import size_of
from ....dialects.lir import OPS, XMM, ZERO_XMM, Memory, fits_32
from ....dialects.mach import Field, Symbol
from ....ir import operands_of
from ...codegen.selection import width
from ...codegen.selector import Selector

_LEA_FACTORS = (3, 5, 9)


def word(value: SSAValue) -> int:
    """The width of the instructions that compute an integer."""
    return 64 if width(value) == 64 else 32


def scalar(kind: Attribute) -> str:
    """The suffix of the instructions for a float."""
    return "ss" if size_of(kind) == 4 else "sd"


def compute(selector: Selector, name: str, *fields: Field, is_shared: bool = False) -> SSAValue:
    """The result of an instruction, as a rule would make it."""
    return selector.result_of(OPS[name], fields, is_shared=is_shared)


def immediate(selector: Selector, value: SSAValue | int) -> int | Symbol | None:
    """What can stand for `value` in an instruction's 32-bit immediate."""
    if (constant := selector.constant(value)) is not None:
        return constant if fits_32(constant) else None
    assert not isinstance(value, int)
    return selector.low_symbol(value)


def float_bits(selector: Selector, bits: int, kind: Attribute) -> SSAValue:
    if bits == 0:
        return selector.shared(ZERO_XMM, XMM)
    return selector.shared(OPS[f"mov{scalar(kind)}rk"], XMM, bits)


def times(selector: Selector, value: SSAValue, factor: int, *, is_shared: bool = False) -> SSAValue:
    """By a `lea` and a shift where those will do, since a multiplication takes three cycles."""
    bits, shift = word(value), (factor & -factor).bit_length() - 1
    odd = factor >> max(shift, 0)
    if odd == 1 or odd in _LEA_FACTORS:
        product = selector.reg(value)
        if odd > 1:
            sum_ = Memory(product, product, odd - 1)
            product = compute(selector, f"lea{bits}", *sum_, is_shared=is_shared)
        if shift:
            product = compute(selector, f"shl{bits}ri", product, shift, is_shared=is_shared)
        return product
    if fits_32(factor):
        return compute(selector, f"imul{bits}ri", value, factor, is_shared=is_shared)
    return compute(selector, "imul64rr", value, selector.integer(factor), is_shared=is_shared)


def unmasked(selector: Selector, count: SSAValue) -> SSAValue:
    """A shift's count, without the arithmetic that the instruction makes needless."""
    mask = word(count) - 1
    while (op := selector.nearby(count)) is not None and type(op) in (llvm.AndOp, llvm.ZExtOp):
        source, *others = operands_of(op)
        if type(op) is llvm.AndOp and selector.constant(*others) != mask:
            break
        if width(source) < 8:
            break
        count = source
    return count
