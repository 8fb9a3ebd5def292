"""Cutting up the ops that reach memory. None touches a byte that the whole would not have."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, i1, i8, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build, layout
from ....dialects.ext.lanes import (
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    total_bits,
    vector_type,
)
from ....dialects.ext.masked import MASKED_LOADS, MASKED_STORES, MaskedAccess, Scattered
from ....ir import create, users_of
from .arranging import regrouped
from .lane_map import Lane, from_integer, parts_in
from .splitter import WIDEST_ALIGNMENT, SplitVectors, VectorSplitter, stack_bytes, tiles
from .unit import Form, VectorUnit, mask_lane

LOADS = (llvm.LoadOp, ext.VolatileLoadOp)
STORES = (llvm.StoreOp, ext.VolatileStoreOp)
ADVANCING = (ext.ExpandLoadOp, ext.CompressStoreOp)
_WIDENING = (llvm.ZExtOp, llvm.SExtOp, llvm.FPExtOp, llvm.SIToFPOp)


@dataclass(eq=False, repr=False)
class Place:
    """Memory from an address on."""

    address: SSAValue
    alignment: int = WIDEST_ALIGNMENT
    is_volatile: bool = False

    @staticmethod
    def of(access: Operation, type_: Attribute) -> "Place":
        """What a load or a store of this type reaches."""
        stated = access.properties.get("alignment")
        alignment = stated.value.data if isinstance(stated, IntegerAttr) else 0
        is_volatile = isinstance(access, ext.VolatileLoadOp | ext.VolatileStoreOp)
        return Place(access.operands[-1], alignment or layout.alignment_of(type_), is_volatile)

    def moved(self, emit: build.Emitter, offset: int) -> "Place":
        address = emit.offset(self.address, offset)
        return Place(address, gcd(self.alignment, offset), self.is_volatile)

    def indexed(self, emit: build.Emitter, index: SSAValue, stride: int) -> "Place":
        address = emit(build.gep(self.address, llvm.LLVMArrayType(stride, i8), [index]))
        return Place(address, gcd(self.alignment, stride), self.is_volatile)

    def _stated(self, type_: Attribute) -> int | None:
        return self.alignment if self.alignment < layout.alignment_of(type_) else None

    def load(self, emit: build.Emitter, type_: Attribute) -> SSAValue:
        if self.is_volatile:
            return emit(ext.VolatileLoadOp(self.address, type_))
        return emit(build.load(self.address, type_, self._stated(type_)))

    def store(self, emit: build.Emitter, value: SSAValue) -> None:
        if self.is_volatile:
            emit.insert(ext.VolatileStoreOp(value, self.address))
        else:
            emit.insert(build.store(value, self.address, self._stated(value.type)))


def is_packed(type_: Attribute) -> bool:
    """Whether its lanes lie closer together than the elements of an array would."""
    return lane_bits(type_) != 8 * layout.size_of(lane_type(type_))


def clamped(emit: build.Emitter, index: SSAValue, length: int) -> SSAValue:
    """An index past the end may give any value, but must not reach other memory."""
    index = emit.resize(index, i64)
    if length & (length - 1):
        return emit.intrinsic(ext.Intrinsic.UMIN, index, emit.constant(length - 1, i64))
    return emit.binary(llvm.AndOp, index, length - 1)


def most_lanes_to_load(op: Operation, unit: VectorUnit) -> int:
    """Beyond 128 bits, taking a register apart costs more than loading its parts. So what is only
    widened is loaded in pieces that each fill a register afterwards."""
    (result,) = op.results
    users, length = users_of(result), lane_count(result.type)
    if type(op) is not llvm.LoadOp or not users or not all(isinstance(e, _WIDENING) for e in users):
        return length
    wide = min((lane_type(each.results[0].type) for each in users), key=lane_bits)
    count = max(unit.counts(wide), default=0)
    is_useful = count * lane_bits(wide) > 128 and count in unit.counts(lane_type(result.type))
    return min(count, length) if is_useful else length


def _read_array(
    splitter: VectorSplitter,
    emit: build.Emitter,
    place: Place,
    type_: Attribute,
    most: int | None = None,
) -> list[Lane]:
    element, lanes = lane_type(type_), list[Lane]()
    counts = [each for each in splitter.unit.counts(element) if most is None or each <= most]
    for start, count in tiles(lane_count(type_), counts, may_pad=False):
        here = place.moved(emit, start * layout.size_of(element))
        piece = here.load(emit, element if count == 1 else vector_type(element, count))
        lanes += parts_in(piece) if count > 1 else [piece]
    return lanes


def _write_array(splitter: VectorSplitter, op: Operation, place: Place, vector: SSAValue) -> None:
    emit, element, lanes = splitter.before(op), lane_type(vector.type), splitter.lanes(vector)
    for start, count in tiles(len(lanes), splitter.unit.counts(element), may_pad=False):
        if count == 1:
            piece = splitter.scalar(lanes[start], element, op)
        else:
            piece = splitter.register(vector, start, vector_type(element, count))
        place.moved(emit, start * layout.size_of(element)).store(emit, piece)


def _bytes_of(type_: Attribute) -> Attribute:
    return vector_type(i8, (total_bits(type_) + 7) // 8)


class SplitVectorLoad(SplitVectors):
    """Loads each piece. Packed lanes are picked out of bytes."""

    roots = LOADS

    def split(self, op: Operation, splitter: VectorSplitter) -> Sequence[Lane]:
        (type_,), emit = op.result_types, splitter.before(op)
        if not is_packed(type_):
            most = most_lanes_to_load(op, splitter.unit)
            return _read_array(splitter, emit, Place.of(op, type_), type_, most)
        loaded = _read_array(splitter, emit, Place.of(op, type_), _bytes_of(type_))
        return regrouped(splitter, op, loaded, i8, type_)


class SplitVectorStore(SplitVectors):
    """Stores each piece. Packed lanes are gathered into bytes."""

    roots = STORES

    def split(self, op: Operation, splitter: VectorSplitter) -> Sequence[Lane]:
        (vector, _), emit = op.operands, splitter.before(op)
        place, type_ = Place.of(op, vector.type), vector.type
        if is_packed(type_):
            lanes = regrouped(
                splitter, op, splitter.lanes(vector), lane_type(type_), _bytes_of(type_)
            )
            for offset, lane in enumerate(lanes):
                place.moved(emit, offset).store(emit, splitter.scalar(lane, i8, op))
        else:
            _write_array(splitter, op, place, vector)
        return []


class AccessLaneInMemory(SplitVectors):
    """A lane whose index is not known is reached in a copy of the vector on the stack."""

    roots = (ext.ExtractElementOp, llvm.InsertElementOp)

    def split(
        self, op: ext.ExtractElementOp | llvm.InsertElementOp, splitter: VectorSplitter
    ) -> Sequence[Lane]:
        vector, emit, is_read = op.vector, splitter.before(op), type(op) is ext.ExtractElementOp
        element, length = lane_type(vector.type), lane_count(vector.type)
        stride = layout.size_of(element)
        # Reads in one block share a copy, and writes of one type share a slot.
        key = (vector, op.parent) if is_read else vector.type
        is_new = key not in splitter.slots
        if is_new:
            splitter.slots[key] = stack_bytes(splitter.at_entry(), stride * length)
        copy = Place(splitter.slots[key])
        if is_new or not is_read:
            _write_array(splitter, op, copy, vector)
        lane = copy.indexed(emit, clamped(emit, op.index, length), stride)
        if isinstance(op, ext.ExtractElementOp):
            return [lane.load(emit, element)]
        lane.store(emit, op.value)
        return _read_array(splitter, emit, copy, vector.type)


class SplitMaskedAccess(SplitVectors):
    """Uses the unit's masked accesses, or else goes lane by lane.

    That needs no branch: a lane that is left out is sent to a spare slot.
    """

    roots = (*MASKED_LOADS, *MASKED_STORES)

    def split(self, op: MaskedAccess, splitter: VectorSplitter) -> Sequence[Lane]:
        emit, element = splitter.before(op), lane_type(op.data.type)
        flags, data = splitter.lanes(op.mask), splitter.lanes(op.data)
        pointer, lanes = op.ptr, list[Lane]()
        for start, count in tiles(len(data), self._counts(op), may_pad=False):
            if count > 1:
                lanes += self._on_registers(op, start, count)
            elif flags[start] in (0, None):
                lanes.append(data[start])
            else:
                flag = emit.resize(splitter.scalar(flags[start], lane_type(op.mask.type), op), i1)
                address = pointer if isinstance(op, ADVANCING) else self._address(op, start)
                lanes.append(self._on_scalar(op, address, flag, data[start]))
                if isinstance(op, ADVANCING):
                    step = emit.resize(flag, i64)
                    pointer = emit(build.gep(pointer, element, [step], inbounds=False))
        return lanes

    def _counts(self, op: MaskedAccess) -> list[int]:
        unit, element = self.splitter.unit, lane_type(op.data.type)
        if isinstance(op, ADVANCING) or lane_type(op.mask.type) not in (i1, mask_lane(element)):
            return []

        def form(count: int) -> Form:
            indices = None
            if isinstance(op, Scattered):
                indices = vector_type(lane_type(op.indices.type), count)
            return Form(op.name.removeprefix("ext."), vector_type(element, count), indices)

        return [count for count in unit.counts(element) if unit.has(form(count))]

    def _on_registers(self, op: MaskedAccess, start: int, count: int) -> list[Lane]:
        splitter, element = self.splitter, lane_type(op.data.type)

        def piece(at: int, operand: SSAValue) -> SSAValue:
            if not is_vector(operand.type):
                return operand if isinstance(op, Scattered) else self._address(op, start)
            is_mask = at == len(op.operands) - 2
            lane = mask_lane(element) if is_mask else lane_type(operand.type)
            return splitter.register(operand, start, vector_type(lane, count))

        operands = [piece(*each) for each in enumerate(op.operands)]
        results = [vector_type(element, count)] if op.is_load else []
        access = splitter.before(op).insert(create(type(op), operands, results, op.properties))
        return parts_in(access.results[0]) if op.is_load else []

    def _address(self, op: MaskedAccess, lane: int) -> SSAValue:
        splitter, emit = self.splitter, self.splitter.before(op)
        if not isinstance(op, Scattered):
            offset = lane * layout.size_of(lane_type(op.data.type))
            return emit.offset(op.ptr, offset, inbounds=False)
        index = splitter.scalar(splitter.lanes(op.indices)[lane], lane_type(op.indices.type), op)
        offset = emit.resize(index, i64, signed=True)
        if op.scale.value.data != 1:
            offset = emit.binary(llvm.MulOp, offset, op.scale.value.data)
        if type(op.ptr.owner) is llvm.ZeroOp:
            return from_integer(emit, offset, build.PTR)
        return emit(build.gep(op.ptr, i8, [offset], inbounds=False))

    def _on_scalar(self, op: MaskedAccess, address: SSAValue, flag: SSAValue, data: Lane) -> Lane:
        splitter, emit, element = self.splitter, self.splitter.before(op), lane_type(op.data.type)
        is_certain = bool(build.integer_value(flag))
        if not is_certain:
            if element not in splitter.slots:
                splitter.slots[element] = stack_bytes(splitter.at_entry(), layout.size_of(element))
            address = emit.select(flag, address, splitter.slots[element])
        place = Place(address, op.stated_alignment or layout.alignment_of(element))
        if not op.is_load:
            place.store(emit, splitter.scalar(data, element, op))
            return None
        loaded = place.load(emit, element)
        if is_certain or data is None:
            return loaded
        return emit.select(flag, loaded, splitter.scalar(data, element, op))


PATTERNS = (SplitVectorLoad, SplitVectorStore, AccessLaneInMemory, SplitMaskedAccess)
