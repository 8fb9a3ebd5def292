"""Writing `scf` loops and branches around ops of any dialect."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from xdsl.dialects import llvm, scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...analysis.loops import AS_IS
from ...dialects.ext import build
from ...ir import links
from ...rewriting import current_rewriter
from ..core.extents import Extent, as_value
from ..ext.emitter import PatternEmitter

Values = Sequence[SSAValue]
Arm = Callable[[build.Emitter], Values | None]
"""Writes the ops of a branch, and gives its results."""


def _inside(emit: build.Emitter, types: Sequence[Attribute] = ()) -> build.Emitter:
    return PatternEmitter(Block(arg_types=types), location=emit.location)


def counted_loop(
    emit: build.Emitter,
    bounds: Sequence[Extent],
    initial: Values,
    body: Callable[[build.Emitter, SSAValue, Values], Values],
    *,
    as_is: bool,
) -> Values:
    """`bounds` are the start, the end and the step. `body` takes the counter and the rest."""
    start, end, step = (as_value(emit, each) for each in bounds)
    inner = _inside(emit, [each.type for each in (start, *initial)])
    counter, *carried = inner.block.args
    inner.insert(scf.YieldOp(*body(inner, counter, carried)))
    loop = scf.ForOp(start, end, step, initial, inner.block)
    if as_is:
        loop.attributes[AS_IS] = UnitAttr()
    return emit.insert(loop).results


def branch(emit: build.Emitter, condition: SSAValue, then: Arm, otherwise: Arm) -> Values:
    regions, results = list[Region](), ()
    for arm in (then, otherwise):
        inner = _inside(emit)
        inner.insert(scf.YieldOp(*(results := arm(inner) or ())))
        regions.append(Region(inner.block))
    types = [each.type for each in results]
    return emit.insert(scf.IfOp(condition, types, regions[0], regions[1])).results


def all_of(emit: build.Emitter, truths: Iterable[SSAValue]) -> SSAValue:
    return reduce(lambda a, b: emit.binary(llvm.AndOp, a, b), truths)


def keep_as_fallback(emit: build.Emitter, ops: Iterable[Operation], *, as_is: bool = True) -> None:
    """Move ops here. With `as_is`, no pass spends time or space on their loops."""
    for op in ops:
        links.unlink(op)
        current_rewriter().append(op, emit.block)
        for inner in op.walk() if as_is else ():
            if inner.regions:
                inner.attributes[AS_IS] = UnitAttr()
                current_rewriter().notify_op_modified(inner)
