"""Arithmetic on sizes, strides and offsets, which makes no op for what is known already."""

from collections.abc import Iterable, Sequence
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerType, i64
from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects.ext import build

Extent = int | SSAValue
"""A number, or an `i64` that holds one."""


def as_value(emit: build.Emitter, extent: Extent) -> SSAValue:
    return emit.constant(extent, i64) if isinstance(extent, int) else extent


def add(emit: build.Emitter, a: Extent, b: Extent) -> Extent:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    if a == 0 or b == 0:
        return b if a == 0 else a
    return emit(build.binary(llvm.AddOp, as_value(emit, a), as_value(emit, b), build.NSW))


def multiply(emit: build.Emitter, a: Extent, b: Extent) -> Extent:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    if a == 0 or b == 0:
        return 0
    if a == 1 or b == 1:
        return b if a == 1 else a
    return emit(build.binary(llvm.MulOp, as_value(emit, a), as_value(emit, b), build.NSW))


def negate(emit: build.Emitter, extent: Extent) -> Extent:
    if isinstance(extent, int):
        return -extent
    return emit.binary(llvm.SubOp, emit.constant(0, i64), extent)


def product(emit: build.Emitter, factors: Iterable[Extent]) -> Extent:
    return reduce(partial(multiply, emit), factors, 1)


def dot(emit: build.Emitter, indices: Sequence[Extent], strides: Sequence[Extent]) -> Extent:
    terms = [multiply(emit, *pair) for pair in zip(indices, strides, strict=True)]
    return reduce(partial(add, emit), terms, 0)


def strides_for(emit: build.Emitter, sizes: Sequence[Extent], last: Extent = 1) -> list[Extent]:
    """Those of a row-major array of these sizes, whose last stride is given."""
    strides = [last] if sizes else []
    for size in reversed(sizes[1:]):
        strides.append(multiply(emit, strides[-1], size))
    return strides[::-1]


def filled(known: Sequence[int | None], values: Sequence[Extent]) -> list[Extent]:
    """`known`, with the next of `values` for each None."""
    if (count := known.count(None)) != len(values):
        raise Error(f"this needs {count} dynamic values, not {len(values)}")
    remaining = iter(values)
    return [next(remaining) if each is None else each for each in known]


def mixed(static: DenseArrayBase[IntegerType], values: Sequence[Extent]) -> list[Extent]:
    """What an op spells as `[%i, 4]`."""
    return filled([None if n == DYNAMIC_INDEX else n for n in static.get_values()], values)
