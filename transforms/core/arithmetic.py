"""`arith` on scalars and on vectors."""

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.core.arith import classes
from ...dialects.ext import Intrinsic, IntrinsicOp, build
from ...dialects.ext.fast_math import flags_on, permit
from ...dialects.interfaces.values import number_in
from .literals import literal
from .lowering import Lowering, LowerOp, Values
from .types import lower_type

_BINARY: dict[type[Operation], type[Operation]] = {
    arith.AddiOp: llvm.AddOp,
    arith.SubiOp: llvm.SubOp,
    arith.MuliOp: llvm.MulOp,
    arith.DivSIOp: llvm.SDivOp,
    arith.DivUIOp: llvm.UDivOp,
    arith.RemSIOp: llvm.SRemOp,
    arith.RemUIOp: llvm.URemOp,
    arith.AndIOp: llvm.AndOp,
    arith.OrIOp: llvm.OrOp,
    arith.XOrIOp: llvm.XOrOp,
    arith.ShLIOp: llvm.ShlOp,
    arith.ShRUIOp: llvm.LShrOp,
    arith.ShRSIOp: llvm.AShrOp,
    arith.AddfOp: llvm.FAddOp,
    arith.SubfOp: llvm.FSubOp,
    arith.MulfOp: llvm.FMulOp,
    arith.DivfOp: llvm.FDivOp,
}
_BINARY |= dict.fromkeys(classes("remf"), llvm.FRemOp)
_UNARY: dict[str, type[Operation]] = {
    "negf": llvm.FNegOp,
    "fptosi": ext.FPToSIOp,
    "fptoui": ext.FPToUIOp,
    "sitofp": llvm.SIToFPOp,
    "uitofp": ext.UIToFPOp,
    "extf": llvm.FPExtOp,
    "truncf": llvm.FPTruncOp,
    "bitcast": llvm.BitcastOp,
}
_INTRINSICS: dict[type[Operation], Intrinsic] = {
    arith.MinSIOp: Intrinsic.SMIN,
    arith.MaxSIOp: Intrinsic.SMAX,
    arith.MinUIOp: Intrinsic.UMIN,
    arith.MaxUIOp: Intrinsic.UMAX,
    arith.MinnumfOp: Intrinsic.MINNUM,
    arith.MaxnumfOp: Intrinsic.MAXNUM,
    arith.MinimumfOp: Intrinsic.MINIMUM,
    arith.MaximumfOp: Intrinsic.MAXIMUM,
}


def _with_flags_of(op: Operation, new: Operation) -> Operation:
    permit(new.results[0], flags_on(op))
    return new


class LowerConstant(LowerOp):
    """A scalar becomes `llvm.mlir.constant`, and a vector `ext.constant`."""

    roots = (arith.ConstantOp,)

    def lower(self, op: arith.ConstantOp, lowering: Lowering) -> Values:
        if isinstance(op.result.type, MemRefType):
            raise Error(f"a constant of the type {op.result.type} is not supported")
        return [literal(lowering.emit, op.value, lower_type(op.result.type))]


class LowerBinary(LowerOp):
    """Arithmetic that is one `llvm` op, with its overflow or fast-math flags."""

    roots = tuple(_BINARY)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        promised = op.properties.get("overflowFlags")
        flags = promised.data if isinstance(promised, arith.IntegerOverflowAttr) else ()
        overflow = (build.NSW if "nsw" in flags else 0) | (build.NUW if "nuw" in flags else 0)
        lhs, rhs = lowering.all(op.operands)
        new = build.binary(_BINARY[type(op)], lhs, rhs, overflow)
        return [lowering.emit(_with_flags_of(op, new))]


class LowerUnary(LowerOp):
    """A negation or a conversion that is one op."""

    roots = classes(*_UNARY)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (source,) = op.operands
        value, type_ = lowering[source], lower_type(op.results[0].type)
        if value.type == type_ and not isinstance(op, arith.NegfOp):
            return [value]
        new = build.unary(_UNARY[op.name.removeprefix("arith.")], value, type_)
        return [lowering.emit(_with_flags_of(op, new))]


class LowerResize(LowerOp):
    """A change of width. It may be none, as `index` has 64 bits."""

    roots = classes("trunci", "extsi", "extui", "index_cast", "index_castui")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (source,) = op.operands
        value, type_ = lowering[source], lower_type(op.results[0].type)
        return [lowering.emit.resize(value, type_, signed=not op.name.endswith("ui"))]


class LowerToIntrinsic(LowerOp):
    """A minimum or a maximum that is one `ext.intrinsic`."""

    roots = tuple(_INTRINSICS)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        new = IntrinsicOp(_INTRINSICS[type(op)], *lowering.all(op.operands))
        return [lowering.emit(_with_flags_of(op, new))]


class LowerComparison(LowerOp):
    """The two dialects number their predicates alike."""

    roots = classes("cmpi", "cmpf")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        flags = llvm.ICmpPredicateFlag if op.name == "arith.cmpi" else llvm.FCmpPredicateFlag
        predicate = flags.from_int(int(number_in(op.properties["predicate"]) or 0)).value
        if predicate in ("_true", "_false"):
            return [lowering.emit.constant(predicate == "_true", lower_type(op.results[0].type))]
        new = build.compare(predicate, *lowering.all(op.operands))
        return [lowering.emit(_with_flags_of(op, new))]


class LowerSelect(LowerOp):
    """Becomes `llvm.select`, or for a vector of conditions `ext.blend`."""

    roots = classes("select")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [lowering.emit.select(*lowering.all(op.operands))]


def _truncation(
    emit: build.Emitter, a: SSAValue, b: SSAValue, went: str
) -> tuple[SSAValue, SSAValue]:
    """`a % b`, and whether `a / b` was rounded up ("slt") or down ("sge") on its way to zero."""
    remainder = emit.binary(llvm.SRemOp, a, b)
    signs = emit.compare(went, emit.binary(llvm.XOrOp, remainder, b), 0)
    return remainder, emit.binary(llvm.AndOp, emit.compare("ne", remainder, 0), signs)


def floor_divide(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    excess = emit.resize(_truncation(emit, a, b, "slt")[1], a.type)
    return emit.binary(llvm.SubOp, emit.binary(llvm.SDivOp, a, b), excess)


def ceiling_divide(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    lack = emit.resize(_truncation(emit, a, b, "sge")[1], a.type)
    return emit.binary(llvm.AddOp, emit.binary(llvm.SDivOp, a, b), lack)


def unsigned_ceiling_divide(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    lack = emit.resize(emit.compare("ne", emit.binary(llvm.URemOp, a, b), 0), a.type)
    return emit.binary(llvm.AddOp, emit.binary(llvm.UDivOp, a, b), lack)


def modulo(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    """With the sign of `b`."""
    remainder, went_up = _truncation(emit, a, b, "slt")
    return emit.select(went_up, emit.binary(llvm.AddOp, remainder, b), remainder)


class LowerRoundedDivision(LowerOp):
    """A signed division, corrected to round down or up."""

    roots = (arith.FloorDivSIOp, arith.CeilDivSIOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        divide = floor_divide if isinstance(op, arith.FloorDivSIOp) else ceiling_divide
        return [divide(lowering.emit, *lowering.all(op.operands))]


class LowerUnsignedCeiling(LowerOp):
    """An unsigned division, plus one if something is left over."""

    roots = (arith.CeilDivUIOp,)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [unsigned_ceiling_divide(lowering.emit, *lowering.all(op.operands))]


class LowerAddWithCarry(LowerOp):
    """There is a carry if the sum is below an operand."""

    roots = (arith.AddUIExtendedOp,)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        emit, (a, b) = lowering.emit, lowering.all(op.operands)
        return [total := emit.binary(llvm.AddOp, a, b), emit.compare("ult", total, a)]


class LowerFullProduct(LowerOp):
    """The low half and the high half, each by itself."""

    roots = (arith.MulSIExtendedOp, arith.MulUIExtendedOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        emit, (a, b) = lowering.emit, lowering.all(op.operands)
        high = Intrinsic.SMULH if isinstance(op, arith.MulSIExtendedOp) else Intrinsic.UMULH
        return [emit.binary(llvm.MulOp, a, b), emit.intrinsic(high, a, b)]


PATTERNS = (
    LowerConstant,
    LowerBinary,
    LowerUnary,
    LowerResize,
    LowerToIntrinsic,
    LowerComparison,
    LowerSelect,
    LowerRoundedDivision,
    LowerUnsignedCeiling,
    LowerAddWithCarry,
    LowerFullProduct,
)
