"""Making masks, and `vector.mask`."""

from itertools import product
from operator import lt

from xdsl.dialects import vector

from ....diagnostics import Error
from ....diagnostics.ir import placed_at
from ....dialects.core.vector import computing, shapes
from ....dialects.core.vector.checks import shape_of
from ....dialects.ext import build
from ....ir import terminator_of
from ..lowering import Lowering, LowerOp, Values
from ..rearranging import spread
from ..types import lower_type
from . import accesses, products, reductions, transfers
from .maskable import LowerMaskable, both, common_mask, first_lanes

_MASKABLE: dict[type, type[LowerMaskable]] = {
    root: pattern
    for family in (accesses, products, reductions, transfers)
    for pattern in family.PATTERNS
    if issubclass(pattern, LowerMaskable)
    for root in pattern.roots
}


class LowerConstantMask(LowerOp):
    """A constant."""

    roots = (shapes.ConstantMaskOp,)

    def lower(self, op: shapes.ConstantMaskOp, lowering: Lowering) -> Values:
        sizes, shape = op.mask_dim_sizes.get_values(), shape_of(op.result) or (1,)
        lanes = [all(map(lt, at, sizes)) for at in product(*map(range, shape))]
        return [lowering.emit(build.vector_constant(lanes, lower_type(op.result.type)))]


class LowerCreateMask(LowerOp):
    """A comparison along each dimension, repeated along the others."""

    roots = (vector.CreateMaskOp, shapes.CreateMaskOp)

    def lower(self, op: vector.CreateMaskOp | shapes.CreateMaskOp, lowering: Lowering) -> Values:
        emit, shape, mask = lowering.emit, shape_of(op.mask_vector) or (1,), None
        for dimension, limit in enumerate(lowering.all(op.mask_dim_sizes)):
            along = first_lanes(emit, limit, shape[dimension])
            mask = both(emit, mask, spread(emit, along, [dimension], shape))
        if mask is None:
            raise Error(f"{op.mask_vector.type} needs a size")
        return [mask]


class LowerMaskRegion(LowerOp):
    """Hands the mask to the lowering of the op inside."""

    roots = (computing.MaskOp,)

    def lower(self, op: computing.MaskOp, lowering: Lowering) -> Values:
        if (inner := op.masked_op) is None:
            results = lowering.all(terminator_of(op.body.block).operands)
            if op.passthru is None:
                return results
            kept = common_mask(lowering, shape_of(op.passthru), op.mask)
        else:
            with placed_at(inner):
                if type(inner) not in _MASKABLE:
                    raise Error(f"'{inner.name}' cannot be masked")
                pattern = _MASKABLE[type(inner)](self.unit)
                results = pattern.lower_masked(inner, lowering, op.mask)
                if op.passthru is None:
                    return results
                kept = pattern.mask_of_result(inner, lowering, op.mask)
        assert kept is not None
        return [lowering.emit.select(kept, results[0], lowering[op.passthru])]


PATTERNS = (LowerConstantMask, LowerCreateMask, LowerMaskRegion)
