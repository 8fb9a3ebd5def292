"""The few identities that hold for every float, signed zeros and infinities included."""

import math

from xdsl.ir import SSAValue

from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import constant_of, operands_if
from ..edit.builder import Builder
from .tables import GENERAL, Result, operator_at

_SAFE_EXPONENTS = range(-12, 13)
"""Powers of two that are normal, and whose reciprocals are, in every float type."""


@GENERAL.rule(Op.FADD, Op.FSUB)
def _add(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    adds = operator_at(b) is Op.FADD
    if (number := constant_of(y)) == 0 and (math.copysign(1, number) < 0) == adds:
        return x
    if operand := operands_if(y, Op.FNEG):
        return b.compute(Op.FSUB if adds else Op.FADD, x, operand[0])
    return None


@GENERAL.rule(Op.FMUL)
def _multiply(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    number = constant_of(y)
    if number == 2:
        return b.compute(Op.FADD, x, x)
    return x if number == 1 else None


@GENERAL.rule(Op.FDIV)
def _divide(b: Builder, x: SSAValue, y: SSAValue) -> Result:
    if not (number := constant_of(y)):
        return None
    fraction, exponent = math.frexp(number)
    if abs(fraction) == 0.5 and exponent in _SAFE_EXPONENTS:
        return b.compute(Op.FMUL, x, b.constant(1 / number, y.type))
    return None


@GENERAL.rule(Op.FNEG)
def _negate(b: Builder, x: SSAValue) -> Result:
    operand = operands_if(x, Op.FNEG)
    return operand[0] if operand else None
