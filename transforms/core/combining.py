"""The ways in which atomic updates and the reductions of `affine.parallel` combine two values."""

from math import inf, nan

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects.core.memref import Combining
from ...dialects.ext import Intrinsic, build
from ...dialects.ext.lanes import lane_type

_OPERATIONS: dict[Combining, type[Operation] | Intrinsic] = {
    Combining.ADDF: llvm.FAddOp,
    Combining.ADDI: llvm.AddOp,
    Combining.ANDI: llvm.AndOp,
    Combining.MAXIMUMF: Intrinsic.MAXIMUM,
    Combining.MAXNUMF: Intrinsic.MAXNUM,
    Combining.MAXS: Intrinsic.SMAX,
    Combining.MAXU: Intrinsic.UMAX,
    Combining.MINIMUMF: Intrinsic.MINIMUM,
    Combining.MINNUMF: Intrinsic.MINNUM,
    Combining.MINS: Intrinsic.SMIN,
    Combining.MINU: Intrinsic.UMIN,
    Combining.MULF: llvm.FMulOp,
    Combining.MULI: llvm.MulOp,
    Combining.ORI: llvm.OrOp,
    Combining.XORI: llvm.XOrOp,
}
_NEUTRAL = {
    Combining.ANDI: -1,
    Combining.MAXIMUMF: -inf,
    Combining.MAXNUMF: -nan,
    Combining.MINIMUMF: inf,
    Combining.MINNUMF: nan,
    Combining.MINU: -1,
    Combining.MULF: 1,
    Combining.MULI: 1,
}
"""Where it is not 0, and the same at every width."""


def combining_of(attribute: IntegerAttr, type_: Attribute) -> Combining:
    if not 0 <= attribute.value.data < len(Combining):
        raise Error(f"{attribute.value.data} is not the number of a way to combine values")
    if not (kind := Combining(attribute.value.data)).accepts(lane_type(type_)):
        raise Error(f"'{kind.name.lower()}' cannot combine values of the type {type_}")
    return kind


def combine(emit: build.Emitter, kind: Combining, old: SSAValue, new: SSAValue) -> SSAValue:
    if (how := _OPERATIONS.get(kind)) is None:
        return new
    return (
        emit.intrinsic(how, old, new) if isinstance(how, Intrinsic) else emit.binary(how, old, new)
    )


def neutral(emit: build.Emitter, kind: Combining, type_: Attribute) -> SSAValue:
    """What a reduction of no values gives."""
    if kind in (Combining.MAXS, Combining.MINS) and isinstance(
        lane := lane_type(type_), IntegerType
    ):
        least = -1 << lane.width.data - 1
        return emit.constant(least if kind is Combining.MAXS else ~least, type_)
    return emit.constant(_NEUTRAL.get(kind, 0), type_)
