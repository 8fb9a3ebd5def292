"""`index`, whose values have 64 bits."""

from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...dialects.core import index
from ...dialects.core.elementwise import ElementwiseOp
from ...dialects.ext import Intrinsic, build
from .arithmetic import ceiling_divide, floor_divide, unsigned_ceiling_divide
from .lowering import Lowering, LowerOp, Values
from .types import lower_type, number

_MEANINGS: dict[str, type[Operation] | Intrinsic | Callable[..., SSAValue]] = {
    "add": llvm.AddOp,
    "sub": llvm.SubOp,
    "mul": llvm.MulOp,
    "divs": llvm.SDivOp,
    "divu": llvm.UDivOp,
    "rems": llvm.SRemOp,
    "remu": llvm.URemOp,
    "shl": llvm.ShlOp,
    "shrs": llvm.AShrOp,
    "shru": llvm.LShrOp,
    "and": llvm.AndOp,
    "or": llvm.OrOp,
    "xor": llvm.XOrOp,
    "maxs": Intrinsic.SMAX,
    "maxu": Intrinsic.UMAX,
    "mins": Intrinsic.SMIN,
    "minu": Intrinsic.UMIN,
    "ceildivs": ceiling_divide,
    "ceildivu": unsigned_ceiling_divide,
    "floordivs": floor_divide,
}


class LowerIndexArithmetic(LowerOp):
    """As the op of `arith` that does the same."""

    roots = index.BINARY_OPS

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        meaning, (a, b) = _MEANINGS[op.name.removeprefix("index.")], lowering.all(op.operands)
        if isinstance(meaning, Intrinsic):
            return [lowering.emit.intrinsic(meaning, a, b)]
        if isinstance(meaning, type):
            return [lowering.emit(build.binary(meaning, a, b))]
        return [meaning(lowering.emit, a, b)]


class LowerIndexCast(LowerOp):
    """A change of width."""

    roots = index.CASTS

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        (value,), type_ = lowering.all(op.operands), lower_type(op.results[0].type)
        return [lowering.emit.resize(value, type_, signed=op.name == "index.casts")]


class LowerIndexComparison(LowerOp):
    """Becomes `llvm.icmp`."""

    roots = (index.CmpOp,)

    def lower(self, op: ElementwiseOp, lowering: Lowering) -> Values:
        return [lowering.emit.compare(str(op.predicate_name), *lowering.all(op.operands))]


class LowerIndexConstant(LowerOp):
    """Becomes `llvm.mlir.constant`. The size of an `index` is in bits."""

    roots = (index.ConstantOp, index.BoolConstantOp, index.SizeOfOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        if isinstance(op, index.ConstantOp | index.BoolConstantOp):
            return [number(lowering.emit, op.value, lower_type(op.result.type))]
        return [lowering.index(64)]


PATTERNS = (LowerIndexArithmetic, LowerIndexCast, LowerIndexComparison, LowerIndexConstant)
