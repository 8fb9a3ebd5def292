"""What the lowerings that heed a mask share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from ....diagnostics import Error
from ....dialects import ext
from ....dialects.core.vector.checks import shape_of
from ....dialects.ext import Intrinsic, build
from ....dialects.ext.lanes import lane_count, number_of, vector_type
from ..lowering import Lowering, LowerOp, Values

_DEEPEST_MASK = 6
"""How many ops `is_all_set` looks back through."""


class LowerMaskable(LowerOp):
    """For an op that may also stand in a `vector.mask`."""

    @abstractmethod
    def lower_masked(self, op: Any, lowering: Lowering, mask: SSAValue | None, /) -> Values:
        """`mask` is the operand of the `vector.mask`, and is not lowered yet."""

    def lower(self, op: Any, lowering: Lowering) -> Values:
        return self.lower_masked(op, lowering, None)

    def mask_of_result(self, op: Any, lowering: Lowering, mask: SSAValue, /) -> SSAValue:
        """Which lanes of the result do not come from the `vector.mask`'s passthru value."""
        raise Error(f"a masked '{op.name}' cannot have a passthru value")


def common_mask(
    lowering: Lowering, shape: Sequence[int], *masks: SSAValue | None
) -> SSAValue | None:
    """The lanes that are set in all these masks of this shape, lowered; None without a mask."""
    common = None
    for mask in filter(None, masks):
        if (shape_of(mask) or (1,)) != (tuple(shape) or (1,)):
            raise Error(f"the mask must have the shape {list(shape)}, and is a {mask.type}")
        common = both(lowering.emit, common, lowering[mask])
    return common


def both(emit: build.Emitter, first: SSAValue | None, second: SSAValue) -> SSAValue:
    return second if first is None else emit.binary(llvm.AndOp, first, second)


def first_lanes(emit: build.Emitter, limit: SSAValue, count: int) -> SSAValue:
    """A mask of `count` lanes, of which those below `limit`, any signed `i64`, are set."""
    limit = emit.intrinsic(Intrinsic.SMIN, limit, emit.constant(count, limit.type))
    limit = emit.intrinsic(Intrinsic.SMAX, limit, emit.constant(0, limit.type))
    steps = emit(build.vector_constant(range(count), vector_type(i32, count)))
    return emit.compare("slt", steps, emit.splat(emit.resize(limit, i32), count))


def is_all_set(emit: build.Emitter, mask: SSAValue, depth: int = _DEEPEST_MASK) -> SSAValue:
    """For a mask that `vector.create_mask` made, the test is one of its sizes and needs no lane."""
    match mask.owner if depth else None:
        case llvm.AndOp(lhs=lhs, rhs=rhs):
            return both(emit, is_all_set(emit, lhs, depth - 1), is_all_set(emit, rhs, depth - 1))
        case llvm.ShuffleVectorOp(v1=source, mask=picks):
            if set(picks.get_values()) == set(range(lane_count(source.type))):
                return is_all_set(emit, source, depth - 1)
        case ext.CompareOp(lhs=steps, rhs=limits) as test if test.predicate.data == "slt":
            if isinstance(splat := limits.owner, ext.SplatOp) and (
                bits := build.constant_bits(steps)
            ):
                last = max(number_of(each, splat.scalar.type) for each in bits)
                return emit.compare("sgt", splat.scalar, last)
        case _:
            pass
    return emit(ext.ReduceOp(ext.Reduction.AND, mask))
