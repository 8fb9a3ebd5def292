"""`linalg` on `memref`s: a nest of loops that loads each operand, runs the body and stores."""

from collections.abc import Sequence

from xdsl.dialects import llvm, math
from xdsl.dialects.builtin import AnyFloat, MemRefType
from xdsl.dialects.linalg import Linalg
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects.linalg_bodies import body_of
from . import memory
from .affine import evaluate
from .control import loop_nest
from .lowering import Lowering, Values, lowers

_FUNCTIONS = {math.ExpOp: llvm.FExpOp, math.LogOp: llvm.FLogOp, math.SqrtOp: llvm.FSqrtOp}
"""The bodies of `linalg.exp`, `linalg.log` and `linalg.sqrt`."""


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
        outer, lowering.counters = lowering.counters, counters
        results = lowering.inline(block, elements)
        lowering.counters = outer
        for result, output, at in zip(results, outputs, subscripts[inputs:], strict=True):
            memory.store(lowering, result, output, at)
        return ()

    zero, one = lowering.index(0), lowering.index(1)
    ranges = [(zero, lowering.index(count), one) for count in _trip_counts(op, maps)]
    return loop_nest(lowering, ranges, (), iteration)


@lowers(*(op for op in Linalg.operations if issubclass(op, LinalgStructuredOperation)))
def _structured(lowering: Lowering, op: LinalgStructuredOperation) -> Values:
    return _loops(lowering, op, [each.data for each in op.get_indexing_maps()], len(op.inputs))


def _without(dimensions: Sequence[int], rank: int) -> AffineMap:
    kept = (AffineExpr.dimension(at) for at in range(rank) if at not in dimensions)
    return AffineMap(rank, 0, tuple(kept))


@lowers(linalg.BroadcastOp)
def _broadcast(lowering: Lowering, op: linalg.BroadcastOp) -> Values:
    rank = len(_shape(op.init))
    maps = _without(op.dimensions.get_values(), rank), AffineMap.identity(rank)
    return _loops(lowering, op, maps, inputs=1)


@lowers(linalg.ReduceOp)
def _reduce(lowering: Lowering, op: linalg.ReduceOp) -> Values:
    rank = len(_shape(op.input))
    maps = AffineMap.identity(rank), _without(op.dimensions.get_values(), rank)
    return _loops(lowering, op, maps, inputs=1)


@lowers(linalg.IndexOp)
def _index(lowering: Lowering, op: linalg.IndexOp) -> Values:
    if not 0 <= (loop := op.dim.value.data) < len(lowering.counters):
        raise Error(f"there is no loop {loop} around this 'linalg.index'")
    return [lowering.counters[loop]]


@lowers(*_FUNCTIONS)
def _function(lowering: Lowering, op: math.ExpOp | math.LogOp | math.SqrtOp) -> Values:
    value = lowering[op.operand]
    if not isinstance(value.type, AnyFloat):
        raise Error(f"'{op.name}' cannot compute with the type {value.type}")
    return [lowering.emit(_FUNCTIONS[type(op)](value))]
