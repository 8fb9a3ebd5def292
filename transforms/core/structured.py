"""`linalg` on `memref`s: a nest of loops that loads each operand, runs the body and stores."""

from collections.abc import Sequence

from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.linalg import Linalg
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap
from xdsl.utils.hints import isa

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects.linalg_bodies import body_of
from ...ir import terminator_of
from . import memory
from .affine import evaluate
from .control import loop_nest
from .lowering import Lowering, LowerOp, Values


def _shape(operand: SSAValue) -> Sequence[int]:
    return operand.type.get_shape() if isa(operand.type, MemRefType) else ()


def _trip_counts(op: Operation, maps: Sequence[AffineMap]) -> list[int]:
    """Each loop runs along the dimensions that it alone subscripts."""
    counts: dict[int, int] = {}
    mismatch = Error(f"the operands of '{op.name}' do not match")
    if [len(each.results) for each in maps] != [len(_shape(each)) for each in op.operands]:
        raise mismatch
    for operand, map_ in zip(op.operands, maps, strict=True):
        for subscript, size in zip(map_.results, _shape(operand), strict=True):
            if isinstance(subscript, AffineDimExpr):
                if counts.setdefault(subscript.position, size) != size:
                    raise mismatch
    if maps and len(counts) != maps[0].num_dims:
        raise mismatch
    return [counts[loop] for loop in sorted(counts)]


def _indices_of(op: Operation) -> list[linalg.IndexOp]:
    """The `linalg.index` ops that mean the loops of `op`, and not those of an op inside it."""
    found: list[linalg.IndexOp] = []
    pending = [op]
    while pending:
        for inner in (each for region in pending.pop().regions for each in ops_in(region)):
            if isinstance(inner, linalg.IndexOp):
                found.append(inner)
            elif inner.regions and inner.dialect_name() != "linalg":
                pending.append(inner)
    return found


def _loops(lowering: Lowering, op: Operation, maps: Sequence[AffineMap], inputs: int) -> Values:
    body = body_of(op)
    block, outputs = body.block, op.operands[inputs:]
    yielded = block.last_op.operand_types if block.last_op else ()
    if len(block.args) != len(op.operands) or yielded != block.arg_types[inputs:]:
        raise Error(f"the body of '{op.name}' does not match its operands' element types")

    def iteration(counters: Values, _: Values) -> Values:
        subscripts = [[evaluate(lowering, each, counters) for each in m.results] for m in maps]
        elements = [
            memory.load(lowering, operand, at)
            if isinstance(operand.type, MemRefType)
            else lowering[operand]
            for operand, at in zip(op.operands, subscripts, strict=True)
        ]
        for index in _indices_of(op):
            if 0 <= (loop := index.dim.value.data) < len(counters):
                lowering.bind(index.results, [counters[loop]])
                lowering.rewriter.erase(index)
        results = lowering.inline(block, elements)
        lowering.rewriter.erase(terminator_of(block))  # The body may not be the op's own.
        for result, output, at in zip(results, outputs, subscripts[inputs:], strict=True):
            memory.store(lowering, result, output, at)
        return ()

    zero, one = lowering.index(0), lowering.index(1)
    ranges = [(zero, lowering.index(count), one) for count in _trip_counts(op, maps)]
    return loop_nest(lowering, ranges, (), iteration)


class LowerStructured(LowerOp):
    """Loops by the op's own indexing maps."""

    roots = tuple(op for op in Linalg.operations if issubclass(op, LinalgStructuredOperation))

    def lower(self, op: LinalgStructuredOperation, lowering: Lowering) -> Values:
        return _loops(lowering, op, [each.data for each in op.get_indexing_maps()], len(op.inputs))


def _without(dimensions: Sequence[int], rank: int) -> AffineMap:
    kept = (AffineExpr.dimension(at) for at in range(rank) if at not in dimensions)
    return AffineMap(rank, 0, tuple(kept))


class LowerBroadcast(LowerOp):
    """Loops over the output, whose added dimensions the input ignores."""

    roots = (linalg.BroadcastOp,)

    def lower(self, op: linalg.BroadcastOp, lowering: Lowering) -> Values:
        rank = len(_shape(op.init))
        maps = _without(op.dimensions.get_values(), rank), AffineMap.identity(rank)
        return _loops(lowering, op, maps, inputs=1)


class LowerReduce(LowerOp):
    """Loops over the input, whose reduced dimensions the output ignores."""

    roots = (linalg.ReduceOp,)

    def lower(self, op: linalg.ReduceOp, lowering: Lowering) -> Values:
        rank = len(_shape(op.input))
        maps = AffineMap.identity(rank), _without(op.dimensions.get_values(), rank)
        return _loops(lowering, op, maps, inputs=1)


class RefuseStrayIndex(LowerOp):
    """One that has a loop goes with the op around it."""

    roots = (linalg.IndexOp,)

    def lower(self, op: linalg.IndexOp, lowering: Lowering) -> Values:
        raise Error(f"there is no loop {op.dim.value.data} around this 'linalg.index'")


PATTERNS = (LowerStructured, LowerBroadcast, LowerReduce, RefuseStrayIndex)
