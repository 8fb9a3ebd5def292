"""`linalg` on `memref`s: a nest of loops that loads each operand, runs the body and stores."""

from xdsl.dialects.builtin import MemRefType
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects.core.linalg import OURS, STOCK, IndexOp
from ...dialects.linalg.generic import element_of, generic_of, is_structured
from ...ir import terminator_of
from . import memory
from .affine import evaluate
from .control import loop_nest
from .lowering import Lowering, LowerOp, Values


def _indices_of(op: Operation) -> list[linalg.IndexOp | IndexOp]:
    """The `linalg.index` ops that mean the loops of `op`, and not those of an op inside it."""
    found: list[linalg.IndexOp | IndexOp] = []
    pending = [op]
    while pending:
        for inner in (each for region in pending.pop().regions for each in ops_in(region)):
            if isinstance(inner, linalg.IndexOp | IndexOp):
                found.append(inner)
            elif inner.regions and inner.dialect_name() != "linalg":
                pending.append(inner)
    return found


class LowerStructured(LowerOp):
    """Loops by the op's own indexing maps."""

    roots = tuple(each for each in (*STOCK.values(), *OURS.values()) if is_structured(each))

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        generic = generic_of(op)
        sources, block, inputs = generic.loop_sources(), generic.body().block, len(generic.inputs)
        types = tuple(map(element_of, op.operands))
        yielded = block.last_op.operand_types if block.last_op else ()
        if block.arg_types != types or yielded != types[inputs:]:
            raise Error(f"the body of '{op.name}' does not match its operands' element types")
        if op.results or not all(isinstance(each.type, MemRefType) for each in generic.outputs):
            raise Error(f"the outputs of '{op.name}' must be memrefs here")

        def iteration(counters: Values, _: Values) -> Values:
            subscripts = [
                [evaluate(lowering, each, counters) for each in map_.results]
                for map_ in generic.maps
            ]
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
            for result, output, at in zip(
                results, generic.outputs, subscripts[inputs:], strict=True
            ):
                memory.store(lowering, result, output, at)
            return ()

        counts = [lowering.buffer(op.operands[each.operand]).sizes[each.axis] for each in sources]
        zero, one = lowering.index(0), lowering.index(1)
        return loop_nest(lowering, [(zero, lowering.index(n), one) for n in counts], (), iteration)


class RefuseStrayIndex(LowerOp):
    """One that has a loop goes with the op around it."""

    roots = (linalg.IndexOp, IndexOp)

    def lower(self, op: linalg.IndexOp | IndexOp, lowering: Lowering) -> Values:
        raise Error(f"there is no loop {op.dim.value.data} around this 'linalg.index'")


PATTERNS = (LowerStructured, RefuseStrayIndex)
