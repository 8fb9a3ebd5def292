"""Builds the memrefs that hold tensors, and keeps account of those that must be freed."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    FunctionType,
    MemRefLayoutAttr,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
)
from xdsl.ir import Attribute, SSAValue

from ...analysis.tensors.slices import Slice
from ...diagnostics import Error
from ...dialects.core import memref as wider
from ..core.geometry import geometry_of
from .building import INDEX, Builder, Values, ranked_shape, static_part

Known = int | None
"""A size, a stride or an offset, if it is static."""


def buffer_type(type_: Attribute, layout: Attribute | None = None) -> Attribute:
    """A tensor is in a row-major memref. Any other type stays."""
    if isinstance(type_, FunctionType):
        inputs, outputs = ([*map(buffer_type, each)] for each in (type_.inputs, type_.outputs))
        return FunctionType.from_lists(inputs, outputs)
    if isinstance(type_, UnrankedTensorType):
        return UnrankedMemRefType.from_type(type_.element_type)
    if not isinstance(type_, TensorType):
        return type_
    if not isinstance(type_.encoding, NoneAttr):
        raise Error(f"the encoding of {type_} is not supported")
    layout = layout if isinstance(layout, MemRefLayoutAttr) else NoneAttr()
    return MemRefType(type_.element_type, type_.shape, layout)


def ranked(value: SSAValue) -> MemRefType:
    ranked_shape(value.type)
    assert isinstance(value.type, MemRefType)
    return value.type


def is_dense(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType) and isinstance(value.type.layout, NoneAttr)


def times(a: Known, b: Known) -> Known:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def known(numbers: Sequence[int]) -> list[Known]:
    return [None if each == DYNAMIC_INDEX else each for each in numbers]


def view_type(
    source: MemRefType, shape: Sequence[int], strides: Sequence[Known], offset: Known
) -> MemRefType:
    layout = StridedLayoutAttr(strides, offset)
    return MemRefType(source.element_type, shape, layout, source.memory_space)


def _plainest(type_: MemRefType) -> MemRefType:
    """Without a layout that says no more than the default."""
    geometry = geometry_of(type_)
    if geometry.is_row_major and geometry.offset == 0:
        return MemRefType(type_.element_type, type_.shape, memory_space=type_.memory_space)
    return type_


def _promises_no_more(wanted: MemRefType, given: MemRefType) -> bool:
    """Whether a cast is right whatever the memref turns out to be at run time."""
    if wanted.memory_space != given.memory_space:
        return False
    if isinstance(wanted.layout, NoneAttr) or wanted.layout == given.layout:
        return wanted.layout == given.layout
    ours, theirs = geometry_of(given), geometry_of(wanted)
    pairs = zip((ours.offset, *ours.strides), (theirs.offset, *theirs.strides), strict=True)
    return all(promised in (None, actual) for actual, promised in pairs)


@dataclass
class Buffers:
    build: Builder
    owned: list[SSAValue]
    """Each buffer that is allocated joins this list."""

    def allocate(self, type_: Attribute, dynamic_sizes: Values) -> SSAValue:
        if ranked_shape(type_).count(DYNAMIC_INDEX) != len(dynamic_sizes):
            raise Error(f"a buffer of {type_} needs an operand for each dynamic size")
        self.owned.append(self.build(memref.AllocOp(dynamic_sizes, [], type_)))
        return self.owned[-1]

    def allocate_like(self, model: SSAValue) -> SSAValue:
        if isinstance(model.type, UnrankedMemRefType):
            return self._allocate_unranked(model, model.type)
        type_ = MemRefType(ranked(model).element_type, ranked(model).shape)
        return self.allocate(type_, self.build.left_open(type_, self.build.sizes(model)))

    def _allocate_unranked(self, model: SSAValue, type_: UnrankedMemRefType) -> SSAValue:
        build = self.build
        rank = self.rank(model)
        shape = build(memref.AllocOp([rank], [], MemRefType(INDEX, [DYNAMIC_INDEX])))

        def note_size(inner: Builder, axis: Values, count: Values) -> Values:
            size = inner.make(memref.DimOp, INDEX, model, *axis)
            inner.insert(memref.StoreOp.get(size, shape, axis))
            return [inner.compute(arith.MuliOp, count[0], size)]

        count = build.loops([(0, rank, 1)], [build.value(1)], note_size)
        flat = self.allocate(MemRefType(type_.element_type, [DYNAMIC_INDEX]), count)
        result = build.make(wider.ReshapeOp, type_, flat, shape)
        self.free(shape)
        return result

    def rank(self, buffer: SSAValue) -> SSAValue:
        if isinstance(buffer.type, MemRefType):
            return self.build.value(buffer.type.get_num_dims())
        return self.build.make(wider.RankOp, INDEX, buffer)

    def free(self, buffer: SSAValue) -> None:
        self.build.insert(memref.DeallocOp.get(buffer))

    def copy(self, source: SSAValue, dest: SSAValue) -> None:
        if source is dest:
            return
        if isinstance(source.type, MemRefType) and isinstance(dest.type, MemRefType):
            self.build.insert(memref.CopyOp(self.reshaped(source, dest.type.get_shape()), dest))
        else:
            self.build.insert(wider.CopyOp.create(operands=[source, dest]))

    def clone(self, source: SSAValue) -> SSAValue:
        """A row-major copy."""
        if isinstance(source.type, UnrankedMemRefType) and isinstance(source.owner, memref.CastOp):
            return self.cast(self.clone(source.owner.source), source.type)
        self.copy(source, clone := self.allocate_like(source))
        return clone

    def cast(self, source: SSAValue, type_: Attribute) -> SSAValue:
        return source if source.type == type_ else self.build.make(memref.CastOp, type_, source)

    def reshaped(self, source: SSAValue, shape: Sequence[int]) -> SSAValue:
        """The same memref, of which other sizes are static."""
        old = ranked(source)
        new = MemRefType(old.element_type, shape, old.layout, old.memory_space)
        return source if new == old else self.cast(source, _plainest(new))

    def must_copy(self, source: SSAValue, type_: Attribute) -> bool:
        return isinstance(type_, MemRefType) and not _promises_no_more(type_, ranked(source))

    def as_type(self, source: SSAValue, type_: Attribute) -> SSAValue:
        """The same memref if it has the layout, or else a copy."""
        if self.must_copy(source, type_):
            source = self.clone(source)
            if self.must_copy(source, type_):
                raise Error(f"a tensor cannot be given the layout of {type_}")
        return self.cast(source, type_)

    def subview(self, source: SSAValue, part: Slice, shape: Sequence[int]) -> SSAValue:
        """`shape` may lack dimensions of size 1."""
        whole = geometry_of(ranked(source))
        if {*map(len, part)} != {len(whole.strides)}:
            raise Error("a slice needs an offset, a size and a stride for each dimension")
        offsets, steps = known(static_part(part.offsets)), known(static_part(part.strides))
        terms = [whole.offset, *map(times, offsets, whole.strides)]
        offset = None if None in terms else sum(each or 0 for each in terms)
        strides: list[Known] = []
        for size, step, stride in zip(static_part(part.sizes), steps, whole.strides, strict=True):
            if len(strides) < len(shape) and size == shape[len(strides)]:
                strides.append(times(step, stride))
            elif size != 1:
                raise Error("the sizes of this slice are not those of its type")
        if len(strides) != len(shape):
            raise Error("the sizes of this slice are not those of its type")
        type_ = _plainest(view_type(ranked(source), shape, strides, offset))
        return self.build.sliced(memref.SubviewOp, [source], part, type_)
