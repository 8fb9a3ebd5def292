"""Which scalar operations have a vector form."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects.builtin import f32, i1, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects.ext.lanes import vector_type
from ....dialects.interfaces import Operator, integer_of, operands_if, operator_of
from ....ir import operands_of

LANES = 4
VECTOR_OF: dict[Attribute, Attribute] = {each: vector_type(each, LANES) for each in (i32, f32)}
DIRECT = {
    Operator(name)
    for name in "add sub mul and or xor smin smax fadd fsub fmul fdiv sitofp".split()  # noqa: SIM905
}
SHIFTS = (Operator.SHL, Operator.LSHR, Operator.ASHR)


class Comparison(NamedTuple):
    kind: Operator
    swapped: bool = False
    inverted: bool = False


COMPARISONS = {
    Operator.EQ: Comparison(Operator.EQ),
    Operator.NE: Comparison(Operator.EQ, inverted=True),
    Operator.SGT: Comparison(Operator.SGT),
    Operator.SLT: Comparison(Operator.SGT, swapped=True),
    Operator.SLE: Comparison(Operator.SGT, inverted=True),
    Operator.SGE: Comparison(Operator.SGT, swapped=True, inverted=True),
    Operator.FOEQ: Comparison(Operator.FOEQ),
    Operator.FUNE: Comparison(Operator.FOEQ, inverted=True),
    Operator.FOGT: Comparison(Operator.FOGT),
    Operator.FOGE: Comparison(Operator.FOGE),
    Operator.FOLT: Comparison(Operator.FOGT, swapped=True),
    Operator.FOLE: Comparison(Operator.FOGE, swapped=True),
    Operator.FULE: Comparison(Operator.FOGT, inverted=True),
    Operator.FULT: Comparison(Operator.FOGE, inverted=True),
    Operator.FUGE: Comparison(Operator.FOGT, swapped=True, inverted=True),
    Operator.FUGT: Comparison(Operator.FOGE, swapped=True, inverted=True),
}
_LOGIC = (Operator.AND, Operator.OR, Operator.XOR)


def inputs_of(op: Operation) -> list[SSAValue] | None:
    """The operands that the vector form of `op` needs as vectors. None if it has no such form."""
    operator, operands, result = operator_of(op), [*operands_of(op)], op.results[0].type
    if operator in SHIFTS:
        return operands[:1] if result == i32 and integer_of(operands[1]) in range(1, 32) else None
    if operator in (Operator.ZEXT, Operator.SEXT):
        return operands if operands[0].type == i1 else None
    if operator in _LOGIC or operator is Operator.SELECT:
        return operands
    has_form = operator in DIRECT or operator in COMPARISONS or operator is Operator.ABS
    return operands if has_form and operands[0].type in (i32, f32) else None


class HighProduct(NamedTuple):
    """`factor * multiplier >> (32 + shift)`, as a division by a constant leaves it."""

    factor: SSAValue
    multiplier: int
    shift: int
    is_signed: bool


def high_product_of(value: SSAValue) -> HighProduct | None:
    (wide,) = operands_if(value, Operator.TRUNC) or (None,)
    if wide is None or wide.type != i64 or value.type != i32:
        return None
    is_signed = operands_if(wide, Operator.ASHR)
    shifted = is_signed or operands_if(wide, Operator.LSHR)
    product = shifted and operands_if(shifted[0], Operator.MUL)
    extended = product and operands_if(product[0], Operator.SEXT)
    if not shifted or not product or not extended or extended[0].type != i32:
        return None
    multiplier, shift = integer_of(product[1]) or 0, (integer_of(shifted[1]) or 0) - 32
    if not 0 < multiplier < 1 << 32 or not 0 <= shift < 32:
        return None
    return HighProduct(extended[0], multiplier, shift, bool(is_signed))
