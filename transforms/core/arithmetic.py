"""`arith` on scalars."""

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, i1
from xdsl.ir import Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, build, layout
from .lowering import Lowering, LowerOp, Values
from .types import dense_vector, lower_type, number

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
_UNARY: dict[type[Operation], type[Operation]] = {
    arith.NegfOp: llvm.FNegOp,
    arith.FPToSIOp: ext.FPToSIOp,
    arith.FPToUIOp: ext.FPToUIOp,
    arith.SIToFPOp: llvm.SIToFPOp,
    arith.UIToFPOp: ext.UIToFPOp,
    arith.ExtFOp: llvm.FPExtOp,
    arith.TruncFOp: llvm.FPTruncOp,
    arith.BitcastOp: llvm.BitcastOp,
}
_INTRINSICS: dict[type[Operation], Intrinsic] = {
    arith.MinSIOp: Intrinsic.SMIN,
    arith.MaxSIOp: Intrinsic.SMAX,
    arith.MinUIOp: Intrinsic.UMIN,
    arith.MaxUIOp: Intrinsic.UMAX,
    arith.MinnumfOp: Intrinsic.MINNUM,
    arith.MaxnumfOp: Intrinsic.MAXNUM,
}


class LowerConstant(LowerOp):
    """A scalar becomes `llvm.mlir.constant`, and a vector `ext.constant`."""

    roots = (arith.ConstantOp,)

    def lower(self, op: arith.ConstantOp, lowering: Lowering) -> Values:
        if isinstance(op.value, DenseIntOrFPElementsAttr):
            return [dense_vector(lowering.emit, op.value)]
        if not isinstance(op.value, IntegerAttr | FloatAttr):
            raise Error(f"a constant of the type {op.result.type} is not supported")
        return [number(lowering.emit, op.value, lower_type(op.result.type))]


class LowerBinary(LowerOp):
    """Arithmetic that is one `llvm` op, with its overflow flags."""

    roots = tuple(_BINARY)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        promised = op.properties.get("overflowFlags")
        flags = promised.data if isinstance(promised, arith.IntegerOverflowAttr) else ()
        overflow = (build.NSW if "nsw" in flags else 0) | (build.NUW if "nuw" in flags else 0)
        lhs, rhs = lowering.all(op.operands)
        return [lowering.emit(build.binary(_BINARY[type(op)], lhs, rhs, overflow))]


class LowerUnary(LowerOp):
    """A negation or a conversion that is one op."""

    roots = tuple(_UNARY)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (source,) = op.operands
        value, type_ = lowering[source], lower_type(op.results[0].type)
        if value.type == type_ and not isinstance(op, arith.NegfOp):
            return [value]
        return [lowering.emit(build.unary(_UNARY[type(op)], value, type_))]


class LowerResize(LowerOp):
    """A change of width. It may be none, as `index` has 64 bits."""

    roots = (arith.TruncIOp, arith.ExtSIOp, arith.ExtUIOp, arith.IndexCastOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (source,) = op.operands
        value, type_ = lowering[source], lower_type(op.results[0].type)
        return [lowering.emit.resize(value, type_, signed=not isinstance(op, arith.ExtUIOp))]


class LowerToIntrinsic(LowerOp):
    """A minimum or a maximum that is one `ext.intrinsic`."""

    roots = tuple(_INTRINSICS)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [lowering.emit.intrinsic(_INTRINSICS[type(op)], *lowering.all(op.operands))]


class LowerComparison(LowerOp):
    """The two dialects number their predicates alike."""

    roots = (arith.CmpiOp, arith.CmpfOp)

    def lower(self, op: arith.CmpiOp | arith.CmpfOp, lowering: Lowering) -> Values:
        flags = llvm.ICmpPredicateFlag if isinstance(op, arith.CmpiOp) else llvm.FCmpPredicateFlag
        predicate = flags.from_int(op.predicate.value.data).value
        if predicate in ("_true", "_false"):
            return [lowering.emit.constant(predicate == "_true", i1)]
        return [lowering.emit.compare(predicate, lowering[op.lhs], lowering[op.rhs])]


class LowerSelect(LowerOp):
    """Becomes `llvm.select`."""

    roots = (arith.SelectOp,)

    def lower(self, op: arith.SelectOp, lowering: Lowering) -> Values:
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
        emit, (a, b) = lowering.emit, lowering.all(op.operands)
        lack = emit.resize(emit.compare("ne", emit.binary(llvm.URemOp, a, b), 0), a.type)
        return [emit.binary(llvm.AddOp, emit.binary(llvm.UDivOp, a, b), lack)]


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


class LowerFloatExtreme(LowerOp):
    """A NaN wins, and -0.0 is less than 0.0."""

    roots = (arith.MinimumfOp, arith.MaximumfOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        emit, (a, b) = lowering.emit, lowering.all(op.operands)
        is_minimum = isinstance(op, arith.MinimumfOp)
        word = build.integer_type(8 * layout.size_of(a.type))
        bits = [emit(build.unary(llvm.BitcastOp, each, word)) for each in (a, b)]
        merged = emit.binary(llvm.OrOp if is_minimum else llvm.AndOp, *bits)
        chosen = emit.select(emit.compare("olt" if is_minimum else "ogt", a, b), a, b)
        tie = emit(build.unary(llvm.BitcastOp, merged, a.type))
        chosen = emit.select(emit.compare("oeq", a, b), tie, chosen)
        return [emit.select(emit.compare("uno", a, b), emit.binary(llvm.FAddOp, a, b), chosen)]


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
    LowerFloatExtreme,
)
