"""What each atomic update computes, as plain ops."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from . import build, layout
from .atomics import Update
from .build import Emitter
from .intrinsics import Intrinsic

_BINARY: dict[Update, type[Operation]] = {
    Update.ADD: llvm.AddOp,
    Update.SUB: llvm.SubOp,
    Update.AND: llvm.AndOp,
    Update.OR: llvm.OrOp,
    Update.XOR: llvm.XOrOp,
    Update.FADD: llvm.FAddOp,
    Update.FSUB: llvm.FSubOp,
}
_INTRINSICS = {
    Update.MAX: Intrinsic.SMAX,
    Update.MIN: Intrinsic.SMIN,
    Update.UMAX: Intrinsic.UMAX,
    Update.UMIN: Intrinsic.UMIN,
    Update.FMAX: Intrinsic.MAXNUM,
    Update.FMIN: Intrinsic.MINNUM,
}


def word_for(type_: Attribute) -> IntegerType:
    return build.integer_type(8 * layout.size_of(type_))


def same_bits(emit: Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    """The same bits, to or from an integer."""
    if value.type == type_:
        return value
    if value.type == build.PTR:
        return emit(build.unary(llvm.PtrToIntOp, value, type_))
    kind = llvm.IntToPtrOp if type_ == build.PTR else llvm.BitcastOp
    return emit(build.unary(kind, value, type_))


def _extreme(emit: Emitter, a: SSAValue, b: SSAValue, *, is_maximum: bool) -> SSAValue:
    """IEEE's `maximum` or `minimum`: a NaN wins, and -0 is less than +0."""
    bits = [same_bits(emit, each, word_for(a.type)) for each in (a, b)]
    tied = same_bits(emit, emit.binary(llvm.AndOp if is_maximum else llvm.OrOp, *bits), a.type)
    chosen = emit.select(emit.compare("ogt" if is_maximum else "olt", a, b), a, b)
    ordered = emit.select(emit.compare("oeq", a, b), tied, chosen)
    return emit.select(emit.compare("uno", a, b), emit.binary(llvm.FAddOp, a, b), ordered)


def updated(emit: Emitter, update: Update, old: SSAValue, value: SSAValue) -> SSAValue:
    match update:
        case Update.XCHG:
            return value
        case Update.NAND:
            return emit.binary(llvm.XOrOp, emit.binary(llvm.AndOp, old, value), -1)
        case Update.UINC_WRAP:
            return emit.select(emit.compare("ult", old, value), emit.binary(llvm.AddOp, old, 1), 0)
        case Update.UDEC_WRAP:
            # Zero wraps round, and so is out of range too.
            less = emit.binary(llvm.SubOp, old, 1)
            return emit.select(emit.compare("ult", less, value), less, value)
        case Update.USUB_COND | Update.USUB_SAT:
            fits, rest = emit.compare("uge", old, value), emit.binary(llvm.SubOp, old, value)
            return emit.select(fits, rest, old if update is Update.USUB_COND else 0)
        case Update.FMAXIMUM | Update.FMINIMUM:
            return _extreme(emit, old, value, is_maximum=update is Update.FMAXIMUM)
        case _ if update in _INTRINSICS:
            return emit.intrinsic(_INTRINSICS[update], old, value)
        case _:
            return emit.binary(_BINARY[update], old, value)
