"""Multiplying and accumulating: `vector.fma`, `vector.outerproduct` and `vector.contract`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from xdsl.dialects import llvm, vector
from xdsl.ir import Attribute, SSAValue

from ....diagnostics import Error
from ....dialects.core.vector import computing
from ....dialects.core.vector.checks import Shape, shape_of
from ....dialects.ext import Intrinsic, Reduction, build
from ....dialects.ext.lanes import (
    has_float_lanes,
    is_vector,
    lane_bits,
    lane_type,
    with_lanes,
)
from ..control import loop_nest
from ..extents import Extent, dot
from ..lowering import Lowering, LowerOp, Values
from ..rearranging import pick, row_major, spread, transposed
from .combining import Combiner, multiply, where
from .maskable import LowerMaskable, common_mask
from .staging import Staged

_MOST_UNROLLED_PRODUCTS = 512
"""A larger contraction is a loop, so that its code grows with its operands and not faster."""


class LowerVectorFMA(LowerOp):
    """Becomes the intrinsic, which rounds once."""

    roots = (vector.FMAOp,)

    def lower(self, op: vector.FMAOp, lowering: Lowering) -> Values:
        return [lowering.emit.intrinsic(Intrinsic.FMA, *lowering.all(op.operands))]


class LowerOuterProduct(LowerMaskable):
    """Repeats both factors to the result's shape. A sum of floats is fused, as in MLIR."""

    roots = (computing.OuterProductOp,)

    def lower_masked(
        self, op: computing.OuterProductOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, shape = lowering.emit, shape_of(op.result)
        lhs, rhs = spread(emit, lowering[op.lhs], [0], shape), lowering[op.rhs]
        if is_vector(rhs.type):
            rhs = spread(emit, rhs, range(1, len(shape)), shape)
        else:
            rhs = emit.splat(rhs, prod(shape))
        if op.acc is None:
            return [multiply(emit, lhs, rhs)]
        combine, acc = Combiner.of(emit, op.kind, lhs.type), lowering[op.acc]
        if combine.reduction is Reduction.FADD:
            result = emit.intrinsic(Intrinsic.FMA, lhs, rhs, acc)
        else:
            result = combine(multiply(emit, lhs, rhs), acc)
        return [where(emit, common_mask(lowering, shape, mask), result, acc)]


def _promoted(emit: build.Emitter, factor: SSAValue, lane: Attribute) -> SSAValue:
    if (own := lane_type(factor.type)) == lane:
        return factor
    if has_float_lanes(own) != has_float_lanes(lane) or lane_bits(own) >= lane_bits(lane):
        raise Error(f"a contraction of {own} into {lane} is not supported")
    if has_float_lanes(lane):
        return emit(build.unary(llvm.FPExtOp, factor, with_lanes(factor.type, lane)))
    return emit.resize(factor, lane, signed=True)


@dataclass(frozen=True)
class _Iteration:
    """The loops of a contraction, by their numbers."""

    lowering: Lowering
    counts: Shape
    parallel: Sequence[int]
    """In the order of the result's dimensions."""
    reducing: Sequence[int]

    @property
    def is_unrolled(self) -> bool:
        return prod(self.counts) <= _MOST_UNROLLED_PRODUCTS

    def _sizes(self, loops: Sequence[int]) -> list[int]:
        return [self.counts[loop] for loop in loops]

    def slicer(
        self, operand: SSAValue, loops: Sequence[int]
    ) -> Callable[[Sequence[Extent]], SSAValue]:
        """For a step of the reducing loops, it gives what each lane of the result takes from an
        operand along whose dimensions `loops` run."""
        emit = self.lowering.emit
        outer = [loop for loop in self.reducing if loop in loops]
        inner = [loop for loop in loops if loop in self.parallel]
        order = [loops.index(loop) for loop in (*outer, *inner)]
        slices, length = (
            transposed(emit, operand, self._sizes(loops), order),
            prod(self._sizes(inner)),
        )
        strides = dict(zip(outer, row_major([*self._sizes(outer), length]), strict=False))
        staged = None if self.is_unrolled else Staged(self.lowering, slices)

        def slice_at(step: Sequence[Extent]) -> SSAValue:
            first = dot(emit, step, [strides.get(loop, 0) for loop in self.reducing])
            if staged is not None:
                part = staged.read(first, length)
            else:
                assert isinstance(first, int)
                part = pick(emit, slices, range(first, first + length))
            dimensions = [self.parallel.index(loop) for loop in inner]
            return spread(emit, part, dimensions, self._sizes(self.parallel))

        return slice_at

    def fold(
        self, start: SSAValue, advance: Callable[[Sequence[Extent], SSAValue], SSAValue]
    ) -> SSAValue:
        """Go through the steps of the reducing loops."""
        lowering, sizes = self.lowering, self._sizes(self.reducing)
        if self.is_unrolled:
            for step in product(*map(range, sizes)):
                start = advance(step, start)
            return start
        ranges = [(lowering.index(0), lowering.index(size), lowering.index(1)) for size in sizes]
        return loop_nest(lowering, ranges, [start], lambda step, held: [advance(step, held[0])])[0]


class LowerVectorContract(LowerMaskable):
    """For each step of the reducing loops, one product of the result's shape."""

    roots = (computing.ContractOp,)

    def lower_masked(
        self, op: computing.ContractOp, lowering: Lowering, mask: SSAValue | None
    ) -> Values:
        emit, acc, counts = lowering.emit, lowering[op.acc], op.trip_counts()
        lhs, rhs = (
            _promoted(emit, lowering[each], lane_type(acc.type)) for each in (op.lhs, op.rhs)
        )
        lhs_loops, rhs_loops, parallel = op.loops_of_operands()
        combine, mask = Combiner.of(emit, op.kind, acc.type), common_mask(lowering, counts, mask)
        if not is_vector(acc.type):
            lhs, rhs = spread(emit, lhs, lhs_loops, counts), spread(emit, rhs, rhs_loops, counts)
            return [combine.reduce(multiply(emit, lhs, rhs), acc, mask)]
        reducing = [loop for loop in range(len(counts)) if loop not in parallel]
        iteration = _Iteration(lowering, counts, parallel, reducing)
        lhs_at, rhs_at = iteration.slicer(lhs, lhs_loops), iteration.slicer(rhs, rhs_loops)
        mask_at = mask and iteration.slicer(mask, range(len(counts)))

        def advance(step: Sequence[Extent], total: SSAValue) -> SSAValue:
            following = combine(total, multiply(emit, lhs_at(step), rhs_at(step)))
            return where(emit, mask_at and mask_at(step), following, total)

        # MLIR sums the products of matrices from zero, and adds the accumulator last.
        is_of_matrices = len(reducing) == 1 and set(lhs_loops) != set(rhs_loops)
        if combine.reduction is Reduction.FADD and is_of_matrices and mask is None:
            return [combine(iteration.fold(emit.constant(0.0, acc.type), advance), acc)]
        return [iteration.fold(acc, advance)]


PATTERNS = (LowerVectorFMA, LowerOuterProduct, LowerVectorContract)
