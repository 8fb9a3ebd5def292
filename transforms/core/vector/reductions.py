"""Reductions and scans. Floats are joined in the order in which MLIR's own lowerings join them."""

from math import prod

from xdsl.dialects import vector
from xdsl.ir import SSAValue

from ....dialects.core.vector import computing
from ....dialects.core.vector.checks import shape_of
from ....dialects.ext.lanes import is_vector, lane_count
from ..lowering import Lowering, LowerOp, Values
from ..rearranging import joined, split, spread, transposed
from .combining import Combiner, where
from .maskable import LowerMaskable, common_mask


class LowerVectorReduction(LowerMaskable):
    """Becomes `ext.reduce`, with a neutral value in the lanes that are masked off."""

    roots = (vector.ReductionOp,)

    def lower_masked(
        self, op: vector.ReductionOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        source, start = lowering[op.vector], op.acc and lowering[op.acc]
        mask = common_mask(lowering, shape_of(op.vector), mask)
        combine = Combiner.of(lowering.emit, op.kind, source.type)
        return [combine.reduce(source, start, mask, unordered="reassoc" in op.fastmath.data)]


class LowerMultiReduction(LowerMaskable):
    """Joins slices of the result's shape, one after the other."""

    roots = (computing.MultiReductionOp,)

    def lower_masked(
        self, op: computing.MultiReductionOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, source, result = lowering.emit, lowering[op.source], lowering[op.acc]
        shape, reduced = shape_of(op.source), op.reduction_dims.get_values()
        combine, mask = Combiner.of(emit, op.kind, source.type), common_mask(lowering, shape, mask)
        if not is_vector(result.type):
            return [combine.reduce(source, result, mask)]
        order = sorted(range(len(shape)), key=lambda dimension: dimension not in reduced)
        length = lane_count(result.type)
        slices = split(emit, transposed(emit, source, shape, order), length)
        masks = mask and split(emit, transposed(emit, mask, shape, order), length)
        for at, part in enumerate(slices):
            result = where(emit, masks[at] if masks else None, combine(part, result), result)
        return [result]


class LowerScan(LowerOp):
    """Joins the slices across the scanned dimension, and keeps each step."""

    roots = (computing.ScanOp,)

    def lower(self, op: computing.ScanOp, lowering: Lowering) -> Values:
        emit, source, shape = lowering.emit, lowering[op.source], shape_of(op.source)
        combine, along = Combiner.of(emit, op.kind, source.type), op.reduction_dim.value.data
        order = [along, *(each for each in range(len(shape)) if each != along)]
        slices = split(emit, transposed(emit, source, shape, order), prod(shape) // shape[along])
        if not op.inclusive.value.data:
            slices = [lowering[op.initial_value], *slices[:-1]]
        steps = slices[:1]
        for part in slices[1:]:
            steps.append(combine(steps[-1], part))
        return [spread(emit, joined(emit, steps), order, shape), steps[-1]]


PATTERNS = (LowerVectorReduction, LowerMultiReduction, LowerScan)
