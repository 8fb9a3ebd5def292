"""The other ways to say something about vectors, as the ops that the passes know."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType, ModuleOp, i1
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ....analysis.contents import ops_among
from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import Lanewise, build, dense, layout
from ....dialects.ext.lanes import is_plain_vector, is_vector, lane_bits, lane_count, lane_type
from ....dialects.ext.vectors import INTEGERS, LANES
from ....dialects.interfaces import Operator
from ....dialects.interfaces.stock.llvm import LLVM_VOCABULARY
from ....rewriting import Pattern, Rewriter, apply_once
from ..emitter import PatternEmitter

_WIDTHS = (1, 8, 16, 32, 64)
_COMPARISONS = (Lanewise.EQ, Lanewise.SGT, Lanewise.FOEQ, Lanewise.FOGT, Lanewise.FOGE)


class UpgradeFourLanes(Pattern):
    """An `ext.vector` becomes the ordinary op that does the same."""

    roots = (ext.VectorOp,)
    is_required = True

    def rewrite(self, op: ext.VectorOp, rewriter: Rewriter) -> None:
        rewriter.replace(op, self._upgraded(op, list(op.args)))

    def _upgraded(self, op: ext.VectorOp, args: list[SSAValue]) -> Operation:
        kind, type_ = op.lanewise, op.result.type
        match kind:
            case Lanewise.SPLAT:
                return build.splat(args[0], LANES)
            case Lanewise.IOTA:
                return build.vector_constant(range(LANES), type_)
            case Lanewise.LANE:
                return ext.ExtractElementOp(*args)
            case Lanewise.SELECT:
                return ext.BlendOp(*args)
            case _ if kind in _COMPARISONS:
                return ext.CompareOp(kind.removeprefix("f"), args[0], args[1], INTEGERS)
            case Lanewise.SHL | Lanewise.LSHR | Lanewise.ASHR:
                args[1] = PatternEmitter.ahead_of(op).constant(op.immediate, type_)
            case _:
                pass
        return LLVM_VOCABULARY.compute(Operator(kind), args, type_)


def four_lane_ops(module: ModuleOp) -> list[Operation]:
    functions = [each for each in module.ops if type(each) is llvm.FuncOp]
    return [op for function in functions for op in ops_among(function, (ext.VectorOp,))]


def upgrade_four_lanes(module: ModuleOp) -> None:
    apply_once([UpgradeFourLanes()], four_lane_ops(module))


class NameVectorOp(Pattern):
    """An `llvm` op on vectors for which `ext` has a more general one becomes that."""

    roots = (
        *(llvm.ConstantOp, llvm.ZeroOp, llvm.ICmpOp),
        *(llvm.VectorReduceFAddOp, llvm.VectorReduceFMulOp, llvm.MaskedStoreOp),
    )
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        match op:
            case llvm.MaskedStoreOp():
                size = layout.size_of(lane_type(op.value.type))
                alignment = min(op.alignment.value.data or size, size)
                rewriter.replace(op, ext.MaskedStoreOp(op.data, op.mask, op.value, alignment))
            case llvm.VectorReduceOperation():
                reduction = ext.Reduction(op.name.rpartition(".")[2])
                unordered = FastMathFlag.REASSOC in op.fastmathFlags.data
                rewriter.replace(op, ext.ReduceOp(reduction, op.vector, op.start_value, unordered))
            case _ if not is_plain_vector(op.results[0].type):
                pass
            case llvm.ICmpOp():
                rewriter.replace(op, build.compare(build.predicate_of(op), op.lhs, op.rhs))
            case llvm.ConstantOp():
                rewriter.replace(op, ext.VectorConstantOp(_bits_in(op), op.result.type))
            case _:
                rewriter.replace(op, build.constant(0, op.results[0].type))


def _bits_in(op: llvm.ConstantOp) -> list[int]:
    value, type_ = op.value, op.result.type
    if isinstance(value, DenseIntOrFPElementsAttr):
        data, repeats = dense.contents(value)
        size, mask = value.get_element_type().compile_time_size, (1 << lane_bits(type_)) - 1
        starts = range(0, len(data), size)
        if len(starts) * repeats == lane_count(type_):
            return [int.from_bytes(data[at : at + size], "little") & mask for at in starts]
    raise error_at(op, f"this constant does not have the lanes of a {type_}")


class WidenMaskCast(Pattern):
    """A mask becomes an integer of an odd width through one of an ordinary width."""

    roots = (llvm.BitcastOp,)
    is_required = True

    def rewrite(self, op: llvm.BitcastOp, rewriter: Rewriter) -> None:
        mask, type_ = op.arg, op.result.type
        if not is_vector(mask.type) or lane_type(mask.type) != i1 or type(type_) is not IntegerType:
            return
        length = lane_count(mask.type)
        if (width := min((n for n in _WIDTHS if n >= length), default=length)) != length:
            emit = PatternEmitter.ahead_of(op)
            picks = [min(at, length) for at in range(width)]
            padded = emit.shuffle(mask, emit.constant(0, mask.type), picks)
            bits = emit.bitcast(padded, build.integer_type(width))
            rewriter.replace(op, (), [emit.resize(bits, type_)])


PATTERNS = (UpgradeFourLanes, NameVectorOp, WidenMaskCast)
