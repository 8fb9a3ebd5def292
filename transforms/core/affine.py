"""`affine` loops, conditions and accesses. Division rounds down, and `mod` is never negative."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate, pairwise

from xdsl.dialects import affine, llvm
from xdsl.dialects.builtin import AffineMapAttr, DenseIntElementsAttr, IndexType, i1
from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from ...diagnostics import Error
from ...dialects.core import affine as ours
from ...dialects.core import dma
from ...dialects.ext import Intrinsic, build
from ...ir import create
from . import memory
from .arithmetic import ceiling_divide, floor_divide, modulo
from .casts import retyped
from .combining import combine, combining_of, neutral
from .control import choice, loop_nest
from .extents import Extent, add, mixed, multiply
from .lowering import Lowering, LowerOp, Values
from .transfers import copy_at_once
from .types import lower_type


def _power_of_two(divisor: SSAValue) -> int | None:
    """Its exponent, if it is a constant of that kind."""
    number = build.integer_value(divisor) or 0
    return number.bit_length() - 1 if number > 0 and number.bit_count() == 1 else None


def _floor_divide(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    shift = _power_of_two(b)
    return floor_divide(emit, a, b) if shift is None else emit.binary(llvm.AShrOp, a, shift)


def _modulo(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    shift = _power_of_two(b)
    return modulo(emit, a, b) if shift is None else emit.binary(llvm.AndOp, a, (1 << shift) - 1)


_OPERATORS: dict[AffineBinaryOpKind, Callable[[build.Emitter, SSAValue, SSAValue], SSAValue]] = {
    AffineBinaryOpKind.Add: lambda emit, a, b: emit(build.binary(llvm.AddOp, a, b, build.NSW)),
    AffineBinaryOpKind.Mul: lambda emit, a, b: emit(build.binary(llvm.MulOp, a, b, build.NSW)),
    AffineBinaryOpKind.Mod: _modulo,
    AffineBinaryOpKind.FloorDiv: _floor_divide,
    AffineBinaryOpKind.CeilDiv: ceiling_divide,
}
_CONSTRAINTS = {"ge": "sge", "le": "sle", "eq": "eq"}


def evaluate(
    lowering: Lowering, root: AffineExpr, operands: Values, dimensions: int = 0
) -> SSAValue:
    """`operands` are the lowered dimensions, then the symbols."""
    stack: list[SSAValue] = []
    for node in root.post_order():
        if isinstance(node, AffineBinaryOpExpr):
            rhs, lhs = stack.pop(), stack.pop()
            stack.append(_OPERATORS[node.kind](lowering.emit, lhs, rhs))
        elif isinstance(node, AffineConstantExpr):
            stack.append(lowering.index(node.value))
        else:
            assert isinstance(node, AffineDimExpr | AffineSymExpr)
            position = node.position + (dimensions if isinstance(node, AffineSymExpr) else 0)
            if position >= len(operands):
                raise Error(f"there is no operand for '{node}'")
            stack.append(operands[position])
    return stack[0]


def _apply(lowering: Lowering, map_: AffineMapAttr, operands: Values) -> list[SSAValue]:
    values = lowering.all(operands)
    return [evaluate(lowering, each, values, map_.data.num_dims) for each in map_.data.results]


def _extreme(lowering: Lowering, intrinsic: Intrinsic, values: Values) -> SSAValue:
    if not values:
        raise Error("this map needs a result")
    return reduce(partial(lowering.emit.intrinsic, intrinsic), values)


class LowerAffineApply(LowerOp):
    """The map's results, as arithmetic."""

    roots = (affine.ApplyOp,)

    def lower(self, op: affine.ApplyOp, lowering: Lowering) -> Values:
        return _apply(lowering, op.map, op.mapOperands)


class LowerAffineExtreme(LowerOp):
    """The least or the greatest of the map's results."""

    roots = (affine.MinOp, ours.MaxOp)

    def lower(self, op: affine.MinOp | ours.MaxOp, lowering: Lowering) -> Values:
        pick = Intrinsic.SMIN if isinstance(op, affine.MinOp) else Intrinsic.SMAX
        return [_extreme(lowering, pick, _apply(lowering, op.map, op.arguments))]


def _inner_sizes(
    op: ours.LinearizeIndexOp | ours.DelinearizeIndexOp, lowering: Lowering
) -> list[Extent]:
    """One for each index but the first, whose size is at most a promise."""
    basis = mixed(op.static_basis, lowering.all(op.dynamic_basis))
    return basis[len(basis) + 1 - len(op.multi_index) :]


class LowerLinearize(LowerOp):
    """Multiplies and adds, from the first index to the last."""

    roots = (ours.LinearizeIndexOp,)

    def lower(self, op: ours.LinearizeIndexOp, lowering: Lowering) -> Values:
        emit, (place, *indices) = lowering.emit, lowering.all(op.multi_index)
        for index, size in zip(indices, _inner_sizes(op, lowering), strict=True):
            place = add(emit, multiply(emit, place, size), index)
        return [lowering.index(place)]


class LowerDelinearize(LowerOp):
    """Divides with a remainder, from the last index to the first."""

    roots = (ours.DelinearizeIndexOp,)

    def lower(self, op: ours.DelinearizeIndexOp, lowering: Lowering) -> Values:
        emit, rest, indices = lowering.emit, lowering[op.linear_index], list[SSAValue]()
        for size in map(lowering.index, reversed(_inner_sizes(op, lowering))):
            indices.append(_modulo(emit, rest, size))
            rest = _floor_divide(emit, rest, size)
        return [rest, *reversed(indices)]


class LowerAffineLoad(LowerOp):
    """A load at the map's results."""

    roots = (affine.LoadOp,)

    def lower(self, op: affine.LoadOp, lowering: Lowering) -> Values:
        return [memory.load(lowering, op.memref, _apply(lowering, op.map, op.indices))]


class LowerAffineStore(LowerOp):
    """A store at the map's results."""

    roots = (affine.StoreOp,)

    def lower(self, op: affine.StoreOp, lowering: Lowering) -> Values:
        indices = _apply(lowering, op.map, op.indices)
        return memory.store(lowering, lowering[op.value], op.memref, indices)


class LowerAffineVectorAccess(LowerOp):
    """Becomes `vector.load` or `vector.store` at the map's results."""

    roots = (affine.VectorLoadOp, affine.VectorStoreOp)

    def lower(self, op: affine.VectorLoadOp | affine.VectorStoreOp, lowering: Lowering) -> Values:
        from xdsl.dialects import vector  # Slow to import, and few affine programs have vectors.

        places = _apply(lowering, op.map, op.indices)
        indices = [retyped(lowering.emit, each, IndexType()) for each in places]
        kind = vector.LoadOp if op.results else vector.StoreOp
        operands = [*op.operands[: len(op.operands) - len(op.indices)], *indices]
        return lowering.emit.insert(create(kind, operands, op.result_types)).results


class DropAffinePrefetch(LowerOp):
    """It is only a hint."""

    roots = (ours.PrefetchOp,)

    def lower(self, op: ours.PrefetchOp, lowering: Lowering) -> Values:
        return ()


class LowerAffineDmaStart(LowerOp):
    """A copy, done at once, between the maps' results."""

    roots = (dma.AffineStartOp,)

    def lower(self, op: dma.AffineStartOp, lowering: Lowering) -> Values:
        return copy_at_once(op, lowering, lambda side: _apply(lowering, side.map, side.operands))


class DropAffineDmaWait(LowerOp):
    """The transfer is over already."""

    roots = (dma.AffineWaitOp,)

    def lower(self, op: dma.AffineWaitOp, lowering: Lowering) -> Values:
        return ()


class LowerAffineFor(LowerOp):
    """A loop from the greatest lower bound to the least upper bound."""

    roots = (affine.ForOp,)

    def lower(self, op: affine.ForOp, lowering: Lowering) -> Values:
        lower = _apply(lowering, op.lowerBoundMap, op.lowerBoundOperands)
        upper = _apply(lowering, op.upperBoundMap, op.upperBoundOperands)
        bounds = (
            _extreme(lowering, Intrinsic.SMAX, lower),
            _extreme(lowering, Intrinsic.SMIN, upper),
        )
        return loop_nest(
            lowering,
            [(*bounds, lowering.index(op.step.value.data))],
            lowering.all(op.inits),
            lambda counters, carried: lowering.inline(op.body.block, [*counters, *carried]),
        )


class LowerAffineParallel(LowerOp):
    """A nest of loops, which run their iterations in order."""

    roots = (affine.ParallelOp, ours.ParallelOp)

    def lower(self, op: affine.ParallelOp | ours.ParallelOp, lowering: Lowering) -> Values:
        emit, types = lowering.emit, [lower_type(each) for each in op.result_types]
        if types and not isinstance(op, ours.ParallelOp):
            raise Error("xDSL's 'affine.parallel' does not say how its results are reduced")
        stated = op.reductions if isinstance(op, ours.ParallelOp) else ()
        kinds = [combining_of(*pair) for pair in zip(stated, types, strict=True)]
        split = op.lowerBoundsMap.data.num_dims + op.lowerBoundsMap.data.num_symbols

        def bounds(
            map_: AffineMapAttr, groups: DenseIntElementsAttr, operands: Values, pick: Intrinsic
        ) -> list[SSAValue]:
            values, ends = (
                _apply(lowering, map_, operands),
                accumulate(groups.get_values(), initial=0),
            )
            return [_extreme(lowering, pick, values[start:end]) for start, end in pairwise(ends)]

        lower = bounds(op.lowerBoundsMap, op.lowerBoundsGroups, op.operands[:split], Intrinsic.SMAX)
        upper = bounds(op.upperBoundsMap, op.upperBoundsGroups, op.operands[split:], Intrinsic.SMIN)
        steps = [lowering.index(step.value.data) for step in op.steps]
        if not len(lower) == len(upper) == len(steps) == len(op.body.block.args):
            raise Error("each loop must have a counter, two bounds and a step")

        def body(counters: Values, so_far: Values) -> Values:
            items = lowering.inline(op.body.block, counters)
            return [combine(emit, *each) for each in zip(kinds, so_far, items, strict=True)]

        initial = [neutral(emit, *pair) for pair in zip(kinds, types, strict=True)]
        return loop_nest(lowering, list(zip(lower, upper, steps, strict=True)), initial, body)


class LowerAffineIf(LowerOp):
    """A branch on all the set's constraints together."""

    roots = (affine.IfOp,)

    def lower(self, op: affine.IfOp, lowering: Lowering) -> Values:
        emit, condition = lowering.emit, op.condition.data
        holds, values = emit.constant(1, i1), lowering.all(op.args)
        for constraint in condition.constraints:
            sides = (constraint.lhs, constraint.rhs)
            lhs, rhs = (evaluate(lowering, side, values, condition.num_dims) for side in sides)
            test = emit.compare(_CONSTRAINTS[constraint.kind.name], lhs, rhs)
            holds = emit.binary(llvm.AndOp, holds, test)
        return choice(lowering, op, lambda to: build.cond_br(holds, to[0], to[1]))


PATTERNS = (
    LowerAffineApply,
    LowerAffineExtreme,
    LowerLinearize,
    LowerDelinearize,
    LowerAffineVectorAccess,
    DropAffinePrefetch,
    LowerAffineLoad,
    LowerAffineStore,
    LowerAffineDmaStart,
    DropAffineDmaWait,
    LowerAffineFor,
    LowerAffineParallel,
    LowerAffineIf,
)
