"""A ranked `memref` as plain scalars, and the ways to and from MLIR's descriptor.

A descriptor is a row of words: the allocated pointer, the aligned pointer, the offset, the sizes
and the strides. Within a function we hold the address of the first element in place of the aligned
pointer, so that no access adds the offset, and no value at all for what the type says.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects.ext import build, layout
from .elements import storage_type
from .extents import Extent, as_value, filled, multiply, negate
from .geometry import Geometry, geometry_of
from .types import lower_type

ALLOCATED, ALIGNED, OFFSET, FIRST_SIZE = range(4)
"""The places of a descriptor's words."""


@dataclass(frozen=True)
class Buffer:
    """Where its type states a number, the type holds, whatever a field says."""

    type: MemRefType[Attribute]
    allocated: SSAValue
    """What `free` takes."""
    start: SSAValue
    """The address of the element whose indices are all 0."""
    offset: Extent
    sizes: Sequence[Extent]
    strides: Sequence[Extent]

    @property
    def element(self) -> Attribute:
        """The type that an element has in memory."""
        return storage_type(self.type.element_type)

    @property
    def geometry(self) -> Geometry:
        return geometry_of(self.type)

    def aligned(self, emit: build.Emitter) -> SSAValue:
        """The address from which the offset counts."""
        return advance(emit, self.start, self.element, negate(emit, self.offset))

    def address(self, emit: build.Emitter, indices: Sequence[Extent]) -> SSAValue:
        if len(indices) != len(self.sizes):
            raise Error(f"{self.type} needs {len(self.sizes)} indices, not {len(indices)}")
        address, (first, row) = self.start, _dense_tail(self.type)
        for index, stride in zip(indices[:first], self.strides, strict=False):
            address = advance(emit, address, self.element, multiply(emit, index, stride))
        if all(index == 0 for index in indices[first:]):
            return address
        subscripts = [_subscript(emit, index) for index in indices[first:]]
        if (count := self.geometry.sizes[first]) is None:
            return emit(build.gep(address, row, subscripts))
        return emit(build.gep(address, layout.array_type([count], row), [0, *subscripts]))

    def parts(self, emit: build.Emitter) -> list[SSAValue]:
        """The two pointers, and each number that the type leaves open."""
        pairs = zip(self.geometry.numbers, (self.offset, *self.sizes, *self.strides), strict=True)
        numbers = (as_value(emit, extent) for known, extent in pairs if known is None)
        return [self.allocated, self.start, *numbers]

    @staticmethod
    def of_parts(type_: MemRefType[Attribute], parts: Sequence[SSAValue]) -> Buffer:
        allocated, start, *dynamic = parts
        offset, *numbers = filled(geometry_of(type_).numbers, dynamic)
        rank = len(numbers) // 2
        return Buffer(type_, allocated, start, offset, numbers[:rank], numbers[rank:])

    def words(self, emit: build.Emitter) -> list[SSAValue]:
        """Those of its descriptor."""
        numbers = (as_value(emit, each) for each in (self.offset, *self.sizes, *self.strides))
        return [self.allocated, self.aligned(emit), *numbers]

    @staticmethod
    def of_words(
        emit: build.Emitter, type_: MemRefType[Attribute], word: Callable[[int], SSAValue]
    ) -> Buffer:
        """`word` gives a descriptor's word by its place. Only those that matter are asked for."""
        geometry = geometry_of(type_)
        allocated, aligned = word(ALLOCATED), word(ALIGNED)
        dynamic = [word(at) for at, known in enumerate(geometry.numbers, OFFSET) if known is None]
        offset = dynamic[0] if geometry.offset is None else geometry.offset
        start = advance(emit, aligned, storage_type(type_.element_type), offset)
        return Buffer.of_parts(type_, [allocated, start, *dynamic])

    @staticmethod
    def at(emit: build.Emitter, type_: MemRefType[Attribute], start: SSAValue) -> Buffer:
        """From a bare pointer. An offset that the type leaves open is taken to be 0."""
        geometry = geometry_of(type_)
        if not geometry.is_static:
            raise Error(f"a pointer does not give the sizes and strides of {type_}")
        base = advance(emit, start, storage_type(type_.element_type), -(geometry.offset or 0))
        offset = [emit.constant(0, i64)] if geometry.offset is None else []
        return Buffer.of_parts(type_, [base, start, *offset])

    def descriptor(self, emit: build.Emitter) -> SSAValue:
        """As one struct."""
        struct = emit(build.undef(lower_type(self.type)))
        for at, word in enumerate(self.words(emit)):
            struct = emit(build.insert(struct, word, _position(at, len(self.sizes))))
        return struct

    @staticmethod
    def of_descriptor(
        emit: build.Emitter, type_: MemRefType[Attribute], struct: SSAValue
    ) -> Buffer:
        rank = type_.get_num_dims()
        return Buffer.of_words(
            emit, type_, lambda at: emit(build.extract(struct, _position(at, rank)))
        )

    def write(self, emit: build.Emitter, address: SSAValue) -> None:
        """Store its descriptor."""
        for at, word in enumerate(self.words(emit)):
            emit.insert(build.store(word, word_address(emit, address, at)))

    @staticmethod
    def read(emit: build.Emitter, type_: MemRefType[Attribute], address: SSAValue) -> Buffer:
        return Buffer.of_words(emit, type_, lambda at: load_word(emit, address, at))


def part_types(type_: MemRefType[Attribute]) -> list[Attribute]:
    return [build.PTR, build.PTR, *[i64] * geometry_of(type_).numbers.count(None)]


def word_types(type_: MemRefType[Attribute]) -> list[Attribute]:
    return [build.PTR, build.PTR, *[i64] * len(geometry_of(type_).numbers)]


def word_address(emit: build.Emitter, descriptor: SSAValue, place: Extent) -> SSAValue:
    return advance(emit, descriptor, i64, place)


def load_word(emit: build.Emitter, descriptor: SSAValue, place: Extent) -> SSAValue:
    type_ = build.PTR if place in (ALLOCATED, ALIGNED) else i64
    return emit(build.load(word_address(emit, descriptor, place), type_))


def advance(emit: build.Emitter, address: SSAValue, element: Attribute, count: Extent) -> SSAValue:
    """The address that lies `count` elements further on."""
    return address if count == 0 else emit(build.gep(address, element, [_subscript(emit, count)]))


def _subscript(emit: build.Emitter, index: Extent) -> Extent:
    return index if isinstance(index, int) and build.fits_gep(index) else as_value(emit, index)


def _position(place: int, rank: int) -> list[int]:
    if place < FIRST_SIZE:
        return [place]
    array, dimension = divmod(place - FIRST_SIZE, rank)
    return [FIRST_SIZE + array, dimension]


@lru_cache(maxsize=1024)
def _dense_tail(type_: MemRefType[Attribute]) -> tuple[int, Attribute]:
    """The dimension from which on the type is a C array, and that array's rows. The optimiser
    learns more from such subscripts than from sums of products."""
    geometry, row = geometry_of(type_), storage_type(type_.element_type)
    first, stride = len(geometry.sizes), 1
    if not first or geometry.strides[-1] != 1:
        return first, row
    first -= 1
    while first and (size := geometry.sizes[first]) is not None:
        if geometry.strides[first - 1] != (stride := stride * size):
            break
        first, row = first - 1, layout.array_type([size], row)
    return first, row
