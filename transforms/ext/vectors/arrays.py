"""Vectors of many lanes live on the stack, and their ops become loops over short vectors.

So code grows with the number of ops, and not with that of lanes. Each vector has an array, with an
element for each lane. An array is used again once its block is done with it.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build, layout
from ....dialects.ext.lanes import (
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    vector_type,
    with_lanes,
)
from ....ir import create, operands_of, ops_of, users_of
from ....rewriting import current_rewriter
from ...ssa.edit.edges import new_block, split_block
from ..emitter import PatternEmitter
from ..library import Library
from .memory import Place, is_packed
from .splitter import WIDEST_ALIGNMENT, stack_bytes
from .unit import vector_types

MOST_LANES = 128
GROUP = 8
"""The lanes of one iteration. Eight are whole bytes, however they are packed."""


def is_long(type_: Attribute) -> bool:
    return is_vector(type_) and lane_count(type_) > MOST_LANES


def stored_type(type_: Attribute) -> Attribute:
    """With lanes that fill the elements of an array."""
    if not is_packed(type_):
        return type_
    return with_lanes(type_, build.integer_type(8 * stride_of(type_)))


def stride_of(type_: Attribute) -> int:
    return layout.size_of(lane_type(type_))


def load_lanes(emit: build.Emitter, place: Place, type_: Attribute) -> SSAValue:
    loaded = place.load(emit, stored_type(type_))
    return emit.resize(loaded, type_) if is_packed(type_) else loaded


def store_lanes(emit: build.Emitter, place: Place, value: SSAValue) -> None:
    type_ = value.type
    place.store(emit, emit.resize(value, stored_type(type_)) if is_packed(type_) else value)


class Group(NamedTuple):
    """The lanes of one iteration, and where their code goes."""

    emit: build.Emitter
    number: SSAValue
    length: int

    def type(self, whole: Attribute) -> Attribute:
        return vector_type(lane_type(whole), self.length)

    def within(self, place: Place, bits: int) -> Place:
        """`bits` is the distance between lanes."""
        return place.indexed(self.emit, self.number, GROUP * bits // 8)

    def load(self, array: Place, whole: Attribute) -> SSAValue:
        return load_lanes(self.emit, self.within(array, 8 * stride_of(whole)), self.type(whole))

    def store(self, array: Place, piece: SSAValue) -> None:
        store_lanes(self.emit, self.within(array, 8 * stride_of(piece.type)), piece)


def loop_before(op: Operation, first: int, end: int) -> Iterator[tuple[build.Emitter, SSAValue]]:
    """Yields once, for the body of a loop ahead of `op`, with its counter."""
    before, rewriter = op.parent, current_rewriter()
    assert before is not None
    after = split_block(op)
    body = new_block(before, [i64])
    emit = PatternEmitter(before, location=op.location)
    emit.insert(build.br(body, [emit.constant(first, i64)]))
    emit = PatternEmitter(body, location=op.location)
    yield emit, body.args[0]
    following = emit.binary(llvm.AddOp, body.args[0], 1)
    emit.insert(build.cond_br(emit.compare("slt", following, end), body, after, [following]))
    rewriter.notify_op_modified(op)


def groups_before(op: Operation, type_: Attribute, first: int = 0) -> Iterator[Group]:
    """Yields for a loop over the whole groups, and again for any lanes that are left."""
    whole, left = divmod(lane_count(type_), GROUP)
    if whole > first:
        for emit, counter in loop_before(op, first, whole):
            yield Group(emit, counter, GROUP)
    if left:
        emit = PatternEmitter.ahead_of(op)
        yield Group(emit, emit.constant(whole, i64), left)


def copy_bytes(op: Operation, target: Place, source: Place, size: int) -> None:
    PatternEmitter.ahead_of(op).insert(ext.MemCpyOp(target.address, source.address, size))


class LongVectors:
    """The arrays of one function. `blocks` are its own, in reverse postorder."""

    def __init__(self, blocks: Sequence[Block], library: Library) -> None:
        self.library = library
        self.blocks = blocks
        ops = [
            op for block in blocks for op in ops_of(block) if any(map(is_long, vector_types(op)))
        ]
        self.pending = deque(ops)
        self.replaced: set[Operation] = set()
        self.arrays: dict[SSAValue, Place] = {}
        self.inboxes: dict[Block, dict[int, Place]] = {}
        """By position, where the edges to a block leave its arguments."""
        self._homes = {op: op.parent for op in ops}
        self._uses_left = Counter(each for op in ops for each in operands_of(op))
        self._reusable = {
            result
            for op in ops
            for result in op.results
            if all(user.parent is op.parent for user in users_of(result))
        }
        self._spare: dict[tuple[Block | None, int], list[Place]] = {}
        self._own: set[SSAValue] = set()

    def temporary(self, size: int) -> Place:
        first = self.blocks[0].first_op
        assert first is not None
        return Place(stack_bytes(PatternEmitter.ahead_of(first), size))

    def table(self, op: Operation, lanes: Sequence[int], stride: int) -> Place:
        data = b"".join(each.to_bytes(stride, "little") for each in lanes)
        name = self.library.string(data)
        self.library.symbols[name].properties["alignment"] = IntegerAttr(WIDEST_ALIGNMENT, i64)
        return Place(PatternEmitter.ahead_of(op)(build.address_of(name)))

    def new_array(self, op: Operation) -> Place:
        """For the result of `op`."""
        (result,) = op.results
        spare = self._spare.get((self._homes[op], array_size(result.type)))
        self.arrays[result] = spare.pop() if spare else self.temporary(array_size(result.type))
        self._own.add(result)
        return self.arrays[result]

    def copy_of(self, vector: SSAValue, op: Operation) -> Place:
        """An array for the result of `op` that holds `vector`: its own, if this is its last use."""
        if vector in self._own and vector in self._reusable and self._uses_left[vector] == 1:
            self._own.remove(vector)
            self._own.add(op.results[0])
            self.arrays[op.results[0]] = self.arrays[vector]
        else:
            self.fill(self.new_array(op), vector, op)
        return self.arrays[op.results[0]]

    def release_operands(self, op: Operation) -> None:
        for vector in operands_of(op):
            self._uses_left[vector] -= 1
            if not self._uses_left[vector] and vector in self._own and vector in self._reusable:
                key = (self._homes[op], array_size(vector.type))
                self._spare.setdefault(key, []).append(self.arrays[vector])

    def array(self, vector: SSAValue, op: Operation) -> Place:
        """Where `op` can read a vector of any length."""
        if vector in self.arrays:
            return self.arrays[vector]
        self.fill(array := self.temporary(array_size(vector.type)), vector, op)
        return array

    def fill(self, array: Place, vector: SSAValue, op: Operation) -> None:
        if vector in self.arrays:
            copy_bytes(op, array, self.arrays[vector], array_size(vector.type))
        elif not is_long(vector.type):
            store_lanes(PatternEmitter.ahead_of(op), array, vector)
        elif type(vector.owner) is not llvm.UndefOp:
            for group in groups_before(op, vector.type):
                group.store(array, self.piece(group, vector))

    def piece(self, group: Group, value: SSAValue) -> SSAValue:
        """A vector whose lanes are all alike has no array, and a scalar is its own piece."""
        if value in self.arrays:
            return group.load(self.arrays[value], value.type)
        if not is_vector(value.type):
            return value
        maker = value.owner
        assert isinstance(maker, Operation)
        types = (group.type(value.type),)
        return group.emit(create(type(maker), maker.operands, types, maker.properties))

    def read(self, op: Operation, place: Place, array: Place, type_: Attribute) -> None:
        """From a vector's own layout in memory."""
        for group in groups_before(op, type_):
            piece = group.within(place, lane_bits(type_)).load(group.emit, group.type(type_))
            group.store(array, piece)

    def write(self, op: Operation, place: Place, vector: SSAValue) -> None:
        if not is_long(vector.type):
            place.store(PatternEmitter.ahead_of(op), vector)
            return
        for group in groups_before(op, vector.type):
            piece = self.piece(group, vector)
            group.within(place, lane_bits(vector.type)).store(group.emit, piece)

    def receive(self, whole: SSAValue, op: Operation) -> None:
        """Give an array to a vector that exists in one piece by `op`."""
        packed = self.temporary(array_size(whole.type))
        packed.store(PatternEmitter.ahead_of(op), whole)
        self.arrays[whole] = self.temporary(array_size(whole.type))
        self.read(op, packed, self.arrays[whole], whole.type)


def array_size(type_: Attribute) -> int:
    return stride_of(type_) * lane_count(type_)
