"""The bounds and the addresses of a tree, as `i64` arithmetic and pointers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.ir import Attribute, SSAValue

from ...analysis.nests.tree import Access, Body, Nest, accesses_in, coefficient, loops_in
from ...analysis.polynomial import Polynomial
from ...dialects.ext import Intrinsic, build
from ..core.buffers import Buffer
from ..core.casts import lowered
from ..core.extents import Extent, add, as_value, dot, multiply, product
from .overlap import buffer_of


class Place(NamedTuple):
    """A counter's value. Those of a tile's copies often differ only by the constant."""

    base: Extent
    offset: int = 0


def advance(emit: build.Emitter, address: SSAValue, element: Attribute, count: Extent) -> SSAValue:
    """An address on the way to an element's may lie outside the array."""
    if count == 0:
        return address
    index = count if isinstance(count, int) and build.fits_gep(count) else as_value(emit, count)
    return emit(build.gep(address, element, [index], inbounds=False))


def extreme(emit: build.Emitter, pick: Intrinsic, extents: Iterable[Extent]) -> Extent:
    """The least or the greatest."""
    found, *others = extents
    for each in others:
        if isinstance(found, int) and isinstance(each, int):
            found = min(found, each) if pick is Intrinsic.SMIN else max(found, each)
        else:
            found = emit.intrinsic(pick, as_value(emit, found), as_value(emit, each))
    return found


class Symbols:
    """The arrays and the symbols of a nest, each lowered once, ahead of it."""

    def __init__(self, emit: build.Emitter, nest: Nest) -> None:
        self._buffers: dict[SSAValue, Buffer] = {}
        for each in accesses_in([nest.root]):
            self.buffer(emit, each.array)
        self.extents: dict[SSAValue, Extent] = {
            symbol: product(emit, [self.buffer(emit, array).sizes[axis] for array, axis in sizes])
            for symbol, sizes in nest.sizes.items()
        }
        counters = {loop.counter for loop in loops_in([nest.root])}
        indices = [index for each in accesses_in([nest.root]) for index in each.subscripts]
        indices += [index for each in loops_in([nest.root]) for index in (*each.lower, *each.upper)]
        for value in (value for index in indices for value in index.variables()):
            if value not in counters and value not in self.extents:
                self.extents[value] = lowered(emit, value)

    def buffer(self, emit: build.Emitter, array: SSAValue) -> Buffer:
        if array not in self._buffers:
            self._buffers[array] = buffer_of(emit, array)
        return self._buffers[array]

    def assume_contiguous(self, arrays: Iterable[SSAValue]) -> None:
        for array in arrays:
            buffer = self._buffers[array]
            self._buffers[array] = replace(buffer, strides=[*buffer.strides[:-1], 1])

    def evaluate(
        self, emit: build.Emitter, index: Polynomial, counters: Mapping[SSAValue, Extent] = {}
    ) -> Extent:
        total: Extent = 0
        for value in index.variables():
            extent = counters[value] if value in counters else self.extents[value]
            total = add(emit, total, multiply(emit, extent, coefficient(index, value)))
        return add(emit, total, index.constant_term)


@dataclass(frozen=True)
class Path:
    """An access is at `start`, plus each counter times its step, plus `offset`, in elements."""

    start: SSAValue
    element: Attribute
    steps: dict[SSAValue, Extent]
    offset: int


def paths_of(emit: build.Emitter, symbols: Symbols, body: Body) -> dict[Access, Path]:
    """What differs from one access to the next only by a constant is computed once."""
    paths, shared = dict[Access, Path](), dict[Hashable, Path]()
    for access in accesses_in(body):
        buffer, offset, subscripts = symbols.buffer(emit, access.array), 0, list[Polynomial]()
        for index, stride in zip(access.subscripts, buffer.strides, strict=True):
            constant = index.constant_term if isinstance(stride, int) else 0
            offset += constant * stride if isinstance(stride, int) else 0
            subscripts.append(index - constant)
        if (key := (access.array, *subscripts)) not in shared:
            shared[key] = _path(emit, symbols, buffer, subscripts)
        paths[access] = replace(shared[key], offset=offset)
    return paths


def _path(
    emit: build.Emitter, symbols: Symbols, buffer: Buffer, subscripts: Sequence[Polynomial]
) -> Path:
    variables = dict.fromkeys(value for index in subscripts for value in index.variables())
    counters = [each for each in variables if each not in symbols.extents]
    steps = {
        counter: dot(emit, [coefficient(index, counter) for index in subscripts], buffer.strides)
        for counter in counters
    }
    first = [symbols.evaluate(emit, index, dict.fromkeys(counters, 0)) for index in subscripts]
    start = advance(emit, buffer.start, buffer.element, dot(emit, first, buffer.strides))
    return Path(start, buffer.element, steps, 0)


@dataclass
class Addresses:
    """Computes addresses at one place, and remembers their parts."""

    emit: build.Emitter
    _known: dict[Hashable, SSAValue] = field(default_factory=dict)
    _sums: dict[Hashable, Extent] = field(default_factory=dict)

    def inside(self, emit: build.Emitter) -> Addresses:
        return Addresses(emit, dict(self._known), dict(self._sums))

    def of(
        self, path: Path, outer: Mapping[SSAValue, Place], inner: Mapping[SSAValue, Place]
    ) -> SSAValue:
        """Each of the `outer` counters moves a pointer, so that what a loop does not change can
        leave it. The `inner` ones add up to one index, which the copies of a tile share."""
        address, offset = path.start, path.offset
        for counter, place in outer.items():
            if isinstance(step := path.steps.get(counter, 0), int):
                offset, place = offset + place.offset * step, Place(place.base)
            address = self._advanced(address, path.element, self._sum(0, place, step))
        index: Extent = 0
        for counter, place in inner.items():
            index = self._sum(index, place, path.steps.get(counter, 0))
        return self._advanced(self._advanced(address, path.element, index), path.element, offset)

    def _sum(self, total: Extent, place: Place, step: Extent) -> Extent:
        if step == 0:
            return total
        if (key := (total, place, step)) not in self._sums:
            moved = multiply(self.emit, add(self.emit, *place), step)
            self._sums[key] = add(self.emit, total, moved)
        return self._sums[key]

    def _advanced(self, address: SSAValue, element: Attribute, count: Extent) -> SSAValue:
        if (key := (address, element, count)) not in self._known:
            self._known[key] = advance(self.emit, address, element, count)
        return self._known[key]
