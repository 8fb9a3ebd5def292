"""Vectors in the frame, where a loop can index them."""

from xdsl.ir import Attribute, SSAValue

from ....dialects.ext import build, layout
from ....dialects.ext.lanes import has_integer_lanes, lane_count, lane_type, vector_type
from ..buffers import advance
from ..extents import Extent
from ..lowering import Lowering
from ..memory import frame_slot


def addressable(lane: Attribute) -> Attribute:
    """The type that fills the bytes which `lane` takes in an array. A vector of `i1` or of `i24`
    is packed closer than that."""
    return build.integer_type(8 * layout.size_of(lane)) if has_integer_lanes(lane) else lane


def with_lane_type(emit: build.Emitter, value: SSAValue, lane: Attribute) -> SSAValue:
    """To `addressable` lanes, or back."""
    return value if lane_type(value.type) == lane else emit.resize(value, lane)


class Staged:
    """A copy of a vector."""

    def __init__(self, lowering: Lowering, vector: SSAValue) -> None:
        self._emit = lowering.emit
        self._lane = lane_type(vector.type)
        self._stored = addressable(self._lane)
        self._alignment = layout.alignment_of(self._stored)
        self._count = lane_count(vector.type)
        self._slot = frame_slot(lowering, layout.array_type([self._count], self._stored))
        self.write(0, vector)

    def write(self, first: Extent, part: SSAValue) -> None:
        stored = with_lane_type(self._emit, part, self._stored)
        self._emit.insert(build.store(stored, self._address(first), self._alignment))

    def read(self, first: Extent, count: int) -> SSAValue:
        return self._load(first, vector_type(self._stored, count))

    def whole(self) -> SSAValue:
        return self.read(0, self._count)

    def lane(self, number: Extent) -> SSAValue:
        return self._load(number, self._stored)

    def _load(self, first: Extent, type_: Attribute) -> SSAValue:
        stored = self._emit(build.load(self._address(first), type_, self._alignment))
        return with_lane_type(self._emit, stored, self._lane)

    def _address(self, lane: Extent) -> SSAValue:
        return advance(self._emit, self._slot, self._stored, lane)
