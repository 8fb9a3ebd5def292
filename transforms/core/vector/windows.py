"""Moving a block of a `memref` to or from a vector, a row at a time.

Where every lane is wanted and in bounds, the rows are plain loads and stores. Otherwise they are
masked ones, and several rows are a loop, so that the rare case adds little code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Intrinsic, build, layout
from ....dialects.ext.lanes import lane_count, vector_type
from ..control import loop_nest
from ..extents import Extent, as_value, dot
from ..lowering import Lowering, Values
from ..rearranging import joined, row_major, split
from .maskable import both, first_lanes, is_all_set
from .staging import Staged, addressable, with_lane_type


@dataclass(frozen=True)
class Axis:
    size: int
    stride: Extent
    room: SSAValue | None = None
    """How many steps stay within the `memref`, unless all are known to."""


@dataclass(frozen=True)
class Window:
    """The elements of a `memref` that a vector's lanes stand for."""

    lowering: Lowering
    start: SSAValue
    element: Attribute
    outer: Sequence[Axis]
    row: Axis
    alignment: int

    @staticmethod
    def of(
        lowering: Lowering,
        start: SSAValue,
        element: Attribute,
        axes: Sequence[Axis],
        alignment: int | None = None,
    ) -> "Window":
        *outer, row = [each for each in axes if each.size > 1 or each.room] or [Axis(1, 1)]
        if row.size == 1:
            row = replace(row, stride=1)
        natural = layout.alignment_of(element)
        return Window(lowering, start, element, outer, row, min(alignment or natural, natural))

    def read(self, mask: SSAValue | None = None, others: SSAValue | None = None) -> SSAValue:
        """The lanes that are masked off or out of bounds are those of `others`."""
        emit = self.lowering.emit

        def read_all() -> Values:
            return [joined(emit, [self._read_row(at) for at in self.row_addresses()])]

        def read_some() -> Values:
            assert others is not None
            filling = self._stored(others)
            if not self.outer:
                return [self._read_row(self.start, self._in_bounds(mask), filling)]
            staged = Staged(self.lowering, filling)

            def read_row(address: SSAValue, first: Extent, chosen: SSAValue | None) -> None:
                kept = chosen and staged.read(first, self.row.size)
                staged.write(first, self._read_row(address, chosen, kept))

            self._for_each_row(mask, read_row)
            return [staged.whole()]

        (lanes,) = self._all_or_some(mask, read_all, read_some)
        return with_lane_type(emit, lanes, self.element)

    def write(self, vector: SSAValue, mask: SSAValue | None = None) -> None:
        lanes = self._stored(vector)

        def write_all() -> Values:
            rows = split(self.lowering.emit, lanes, self.row.size)
            for address, row in zip(self.row_addresses(), rows, strict=True):
                self._write_row(address, None, row)
            return ()

        def write_some() -> Values:
            if not self.outer:
                self._write_row(self.start, self._in_bounds(mask), lanes)
                return ()
            staged = Staged(self.lowering, lanes)

            def write_row(address: SSAValue, first: Extent, chosen: SSAValue | None) -> None:
                self._write_row(address, chosen, staged.read(first, self.row.size))

            self._for_each_row(mask, write_row)
            return ()

        self._all_or_some(mask, write_all, write_some)

    def row_addresses(self) -> list[SSAValue]:
        return [self._address(at) for at in product(*(range(each.size) for each in self.outer))]

    def _all_or_some(
        self, mask: SSAValue | None, if_all: Callable[[], Values], if_some: Callable[[], Values]
    ) -> Values:
        lowering, emit = self.lowering, self.lowering.emit
        if mask is not None and 0 in (build.constant_bits(mask) or ()):
            return if_some()
        is_all = mask and is_all_set(emit, mask)
        for axis in (*self.outer, self.row):
            if axis.room is not None:
                is_all = both(emit, is_all, emit.compare("sge", axis.room, axis.size))
        if is_all is None:
            return if_all()
        fast, slow = Block(), Block()
        emit.insert(build.cond_br(is_all, fast, slow))
        lowering.enter(fast)
        results = if_all()
        lowering.jump(join := lowering.new_block(results), results)
        lowering.enter(slow)
        lowering.jump(join, if_some())
        return lowering.enter(join)

    def _for_each_row(
        self, mask: SSAValue | None, visit: Callable[[SSAValue, Extent, SSAValue | None], None]
    ) -> None:
        """Visit each row that is in bounds with its address, its first lane and its mask."""
        lowering, emit = self.lowering, self.lowering.emit
        staged, in_bounds = mask and Staged(lowering, mask), self._in_bounds(None)
        strides = row_major([each.size for each in (*self.outer, self.row)])[:-1]

        def body(at: Values, _: Values) -> Values:
            first, chosen = dot(emit, at, strides), in_bounds
            if staged is not None:
                chosen = both(emit, chosen, staged.read(first, self.row.size))
            visit(self._address(at), first, chosen)
            return ()

        def count(axis: Axis) -> SSAValue:
            size = lowering.index(axis.size)
            return size if axis.room is None else emit.intrinsic(Intrinsic.SMIN, size, axis.room)

        zero, one = lowering.index(0), lowering.index(1)
        loop_nest(lowering, [(zero, count(each), one) for each in self.outer], (), body)

    def _in_bounds(self, mask: SSAValue | None) -> SSAValue | None:
        """A row's mask, without the lanes that are past the end."""
        if self.row.room is None:
            return mask
        emit = self.lowering.emit
        return both(emit, mask, first_lanes(emit, self.row.room, self.row.size))

    def _address(self, row: Sequence[Extent]) -> SSAValue:
        emit = self.lowering.emit
        if (offset := dot(emit, row, [each.stride for each in self.outer])) == 0:
            return self.start
        return emit(build.gep(self.start, self.element, [as_value(emit, offset)], inbounds=False))

    def _stored(self, vector: SSAValue) -> SSAValue:
        return with_lane_type(self.lowering.emit, vector, addressable(self.element))

    def _read_row(
        self, address: SSAValue, mask: SSAValue | None = None, others: SSAValue | None = None
    ) -> SSAValue:
        emit, type_ = self.lowering.emit, vector_type(addressable(self.element), self.row.size)
        if mask is None and self.row.stride == 1:
            return emit(build.load(address, type_, self.alignment))
        others = others or emit(build.undef(type_))
        return emit(self._masked(ext.MaskedLoadOp, ext.GatherOp, address, mask, others))

    def _write_row(self, address: SSAValue, mask: SSAValue | None, row: SSAValue) -> None:
        if mask is None and self.row.stride == 1:
            access = build.store(row, address, self.alignment)
        else:
            access = self._masked(ext.MaskedStoreOp, ext.ScatterOp, address, mask, row)
        self.lowering.emit.insert(access)

    def _masked(
        self,
        adjacent: type[ext.MaskedLoadOp | ext.MaskedStoreOp],
        scattered: type[ext.GatherOp | ext.ScatterOp],
        address: SSAValue,
        mask: SSAValue | None,
        data: SSAValue,
    ) -> Operation:
        emit, size, stride = self.lowering.emit, self.row.size, self.row.stride
        mask = mask or emit.constant(1, vector_type(i1, size))
        if stride == 1:
            return adjacent(address, mask, data, self.alignment)
        steps = emit(build.vector_constant(range(size), vector_type(i64, size)))
        offsets, scale = strided(emit, steps, stride, self.element)
        return scattered(address, offsets, scale, mask, data, self.alignment)


def strided(
    emit: build.Emitter, steps: SSAValue, stride: Extent, element: Attribute
) -> tuple[SSAValue, int]:
    """The indices and the scale of a gather or a scatter that goes so many strides far."""
    size = layout.size_of(element)
    if isinstance(stride, int):
        return steps, stride * size
    steps = emit.resize(steps, i64, signed=True)
    return emit.binary(llvm.MulOp, steps, emit.splat(stride, lane_count(steps.type))), size
