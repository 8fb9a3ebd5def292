"""`affine` loops, conditions and accesses. Division rounds down, and `mod` is never negative."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate, pairwise

from xdsl.dialects import affine, llvm
from xdsl.dialects.builtin import AffineMapAttr, DenseIntElementsAttr, i1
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
from ...dialects.ext import Intrinsic, build
from . import memory
from .arithmetic import ceiling_divide, floor_divide, modulo
from .control import choice, loop_nest
from .lowering import Lowering, LowerOp, Values

_OPERATORS: dict[AffineBinaryOpKind, Callable[[build.Emitter, SSAValue, SSAValue], SSAValue]] = {
    AffineBinaryOpKind.Add: lambda emit, a, b: emit(build.binary(llvm.AddOp, a, b, build.NSW)),
    AffineBinaryOpKind.Mul: lambda emit, a, b: emit(build.binary(llvm.MulOp, a, b, build.NSW)),
    AffineBinaryOpKind.Mod: modulo,
    AffineBinaryOpKind.FloorDiv: floor_divide,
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


class LowerAffineMin(LowerOp):
    """The least of the map's results."""

    roots = (affine.MinOp,)

    def lower(self, op: affine.MinOp, lowering: Lowering) -> Values:
        return [_extreme(lowering, Intrinsic.SMIN, _apply(lowering, op.map, op.arguments))]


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

    roots = (affine.ParallelOp,)

    def lower(self, op: affine.ParallelOp, lowering: Lowering) -> Values:
        if op.results:
            raise Error("'affine.parallel' with reductions is not supported")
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
        ranges = list(zip(lower, upper, steps, strict=True))
        return loop_nest(lowering, ranges, (), lambda at, _: lowering.inline(op.body.block, at))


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
    LowerAffineMin,
    LowerAffineLoad,
    LowerAffineStore,
    LowerAffineFor,
    LowerAffineParallel,
    LowerAffineIf,
)
