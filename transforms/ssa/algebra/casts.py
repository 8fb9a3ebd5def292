"""Conversions of conversions."""

from xdsl.ir import SSAValue

from ....analysis.folding import unsigned
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import operands_if
from ..edit.builder import Builder
from .tables import GENERAL, Result, current, width


@GENERAL.rule(Op.TRUNC)
def _truncate(b: Builder, x: SSAValue) -> Result:
    for inner in (Op.SEXT, Op.ZEXT, Op.TRUNC):
        if source := operands_if(x, inner):
            return b.resize(source[0], current(b).type, inner)
    return None


@GENERAL.rule(Op.SEXT)
def _sign_extend(b: Builder, x: SSAValue) -> Result:
    for inner in (Op.SEXT, Op.ZEXT):
        if source := operands_if(x, inner):
            return b.compute(inner, source[0], type_=current(b).type)
    return None


@GENERAL.rule(Op.ZEXT)
def _zero_extend(b: Builder, x: SSAValue) -> Result:
    type_ = current(b).type
    if source := operands_if(x, Op.ZEXT):
        return b.compute(Op.ZEXT, source[0], type_=type_)
    if (source := operands_if(x, Op.TRUNC)) and source[0].type == type_:
        return b.compute(Op.AND, source[0], unsigned(-1, width(x)))
    return None


@GENERAL.rule(Op.BITCAST)
def _reinterpret(b: Builder, x: SSAValue) -> Result:
    sources = (x, *(operands_if(x, Op.BITCAST) or ()))
    return next((source for source in sources if source.type == current(b).type), None)


@GENERAL.rule(Op.FPTRUNC)
def _round(b: Builder, x: SSAValue) -> Result:
    source = operands_if(x, Op.FPEXT)
    return source[0] if source and source[0].type == current(b).type else None


@GENERAL.rule(Op.PTRTOINT)
def _address_as_integer(b: Builder, x: SSAValue) -> Result:
    source = operands_if(x, Op.INTTOPTR)
    return source[0] if source and width(source[0]) == width(current(b)) <= 64 else None
