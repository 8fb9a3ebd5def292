"""A loop's loads and stores as those of vectors. None touches memory beyond the scalar ones'."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import lane_count, vector_type
from ....dialects.ext.masked import Scattered
from .accesses import LARGEST_GROUP, Access, Path
from .body import Obstacle, lane_for
from .invariants import Invariants
from .plan import Plan


class Lanes(Protocol):
    """The iterations that are being widened."""

    plan: Plan
    emit: build.Emitter
    outside: Invariants
    order: range

    def address(self, path: Path, offset: int) -> SSAValue: ...

    def induction(self, argument: SSAValue, bits: int) -> SSAValue: ...


def picked(emit: build.Emitter, vector: SSAValue, picks: Sequence[int]) -> SSAValue:
    is_unchanged = list(picks) == list(range(lane_count(vector.type)))
    return vector if is_unchanged else emit.shuffle(vector, vector, picks)


def _joined(emit: build.Emitter, first: SSAValue, second: SSAValue) -> SSAValue:
    """One after the other. The second is not the longer."""
    long, short = lane_count(first.type), lane_count(second.type)
    padded = picked(emit, second, [*range(short), *[-1] * (long - short)])
    return emit.shuffle(first, padded, range(long + short))


class Move:
    """The accesses of one group, which has a path. `mask` chooses lanes, or is None for all."""

    def __init__(self, lanes: Lanes, group: list[Access], mask: SSAValue | None) -> None:
        self.lanes, self.group, self.mask, self.emit = lanes, group, mask, lanes.emit
        self.first = first = group[0]
        assert first.path is not None
        self.path = first.path
        self.count = len(lanes.order)
        self.lane = lane_for(first.value.type)
        self.lowest = first.offset + min(0, (self.count - 1) * self.path.stride)
        if abs(self.path.stride) < first.size:
            raise Obstacle("the elements of an array overlap each other")
        if mask is not None and self.path.base.type != build.PTR:
            raise Obstacle("only some iterations reach an array")

    def _places(self, access: Access) -> list[int]:
        """Where each lane is in memory, in elements from the lowest of the group."""
        offsets = (access.offset + each * self.path.stride for each in self.lanes.order)
        return [(each - self.lowest) // access.size for each in offsets]

    def _at(self, place: int) -> SSAValue:
        return self.lanes.address(self.path, self.lowest + place * self.first.size)

    def _read(self, place: int, count: int) -> SSAValue:
        type_ = vector_type(self.lane, count)
        return self.emit(build.load(self._at(place), type_, self.first.alignment))

    def _each_lane(self, access: Access) -> list[SSAValue]:
        offsets = (access.offset + each * self.path.stride for each in self.lanes.order)
        return [self.lanes.address(self.path, each) for each in offsets]

    def _scattered(self, kind: type[Scattered], data: SSAValue) -> Operation:
        assert self.mask is not None
        offsets = [each * self.path.stride for each in self.lanes.order]
        indices = self.emit(build.vector_constant(offsets, vector_type(i32, self.count)))
        address = self.lanes.address(self.path, self.first.offset)
        return kind(address, indices, 1, self.mask, data, self.first.alignment)

    def load(self) -> list[SSAValue]:
        """A vector for each access."""
        emit, first, type_ = self.emit, self.first, vector_type(self.lane, self.count)
        factor, odd_bytes = divmod(abs(self.path.stride), first.size)
        places = [self._places(each) for each in self.group]
        if self.mask is not None:
            zeros = emit.constant(0, type_)
            if factor > 1 or odd_bytes:
                return [emit(self._scattered(ext.GatherOp, zeros))]
            mask = picked(emit, self.mask, places[0])
            whole = emit(ext.MaskedLoadOp(self._at(0), mask, zeros, first.alignment))
        elif factor > LARGEST_GROUP or odd_bytes or factor > self.count + 1:
            return [self._load_each_lane(each) for each in self.group]
        elif (span := max(places[-1]) + 1) == factor * self.count:
            whole = self._read(0, span)
        else:
            # The last record may lack its last fields, so the last register starts sooner.
            head = (factor - 1) * self.count
            whole = _joined(emit, self._read(0, head), self._read(span - self.count, self.count))
            overlap = factor * self.count - span
            places = [[at if at < head else at + overlap for at in each] for each in places]
        return [picked(emit, whole, each) for each in places]

    def _load_each_lane(self, access: Access) -> SSAValue:
        emit = self.emit
        vector = emit(build.undef(vector_type(self.lane, self.count)))
        for lane, address in enumerate(self._each_lane(access)):
            scalar = emit(build.load(address, self.lane, access.alignment))
            vector = emit.insert_lane(vector, scalar, lane)
        return vector

    def store(self, vectors: list[SSAValue]) -> None:
        emit, first, mask = self.emit, self.first, self.mask
        if abs(self.path.stride) != len(self.group) * first.size:
            self._store_each_lane(vectors[0])
            return
        places = [place for each in self.group for place in self._places(each)]
        picks = sorted(range(len(places)), key=places.__getitem__)
        whole = vectors[0]
        for vector in vectors[1:]:
            whole = _joined(emit, whole, vector)
        whole, address = picked(emit, whole, picks), self._at(0)
        if mask is not None:
            mask = picked(emit, mask, picks)
            is_ours = first.is_always_touched and self.lanes.plan.setting.may_rewrite(first.base)
            if not first.is_always_written and not is_ours:
                emit.insert(ext.MaskedStoreOp(address, mask, whole, first.alignment))
                return
            whole = emit.select(mask, whole, self._read(0, self.count))
        emit.insert(build.store(whole, address, first.alignment))

    def _store_each_lane(self, vector: SSAValue) -> None:
        if self.mask is not None:
            self.emit.insert(self._scattered(ext.ScatterOp, vector))
            return
        for lane, address in enumerate(self._each_lane(self.first)):
            scalar = self.emit.extract_lane(vector, lane)
            self.emit.insert(build.store(scalar, address, self.first.alignment))
