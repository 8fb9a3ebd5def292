"""An unranked `memref`: its rank, and the address of a descriptor in some function's frame."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import SSAValue

from ...dialects.ext import build, layout
from .buffers import ALIGNED, ALLOCATED, FIRST_SIZE, load_word, word_address
from .extents import Extent, add, as_value, multiply
from .lowering import Lowering
from .types import UNRANKED


@dataclass(frozen=True)
class Unranked:
    rank: SSAValue
    descriptor: SSAValue

    @staticmethod
    def of(emit: build.Emitter, struct: SSAValue) -> Unranked:
        return Unranked(emit(build.extract(struct, [0])), emit(build.extract(struct, [1])))

    @staticmethod
    def on_stack(emit: build.Emitter, rank: SSAValue) -> Unranked:
        """With a descriptor that is still to be filled."""
        return Unranked(rank, emit(build.alloca(i64, as_value(emit, _word_count(emit, rank)))))

    def struct(self, emit: build.Emitter) -> SSAValue:
        with_rank = emit(build.insert(emit(build.undef(UNRANKED)), self.rank, [0]))
        return emit(build.insert(with_rank, self.descriptor, [1]))

    def size_address(self, emit: build.Emitter, dimension: Extent) -> SSAValue:
        return word_address(emit, self.descriptor, add(emit, dimension, FIRST_SIZE))

    def stride_address(self, emit: build.Emitter, dimension: Extent) -> SSAValue:
        return self.size_address(emit, add(emit, dimension, self.rank))


def pointers_of(lowering: Lowering, array: SSAValue) -> tuple[SSAValue, SSAValue]:
    """The allocated and the aligned one, of a `memref` that may be ranked or not."""
    emit = lowering.emit
    if isinstance(array.type, MemRefType):
        buffer = lowering.buffer(array)
        return buffer.allocated, buffer.aligned(emit)
    descriptor = Unranked.of(emit, lowering[array]).descriptor
    return load_word(emit, descriptor, ALLOCATED), load_word(emit, descriptor, ALIGNED)


def _word_count(emit: build.Emitter, rank: SSAValue) -> Extent:
    return add(emit, multiply(emit, rank, 2), FIRST_SIZE)


def _byte_count(emit: build.Emitter, rank: SSAValue) -> SSAValue:
    return as_value(emit, multiply(emit, _word_count(emit, rank), layout.POINTER_SIZE))


def moved_to_heap(lowering: Lowering, struct: SSAValue) -> SSAValue:
    """A result outlives the frame, so as in MLIR its descriptor is a copy that the caller frees."""
    emit = lowering.emit
    old = Unranked.of(emit, struct)
    size = _byte_count(emit, old.rank)
    (copy,) = lowering.call("malloc", [size], build.PTR)
    lowering.call("memcpy", [copy, old.descriptor, size], build.PTR)
    return Unranked(old.rank, copy).struct(emit)


def moved_to_stack(lowering: Lowering, struct: SSAValue) -> SSAValue:
    """What a caller does with such a result."""
    emit = lowering.emit
    old = Unranked.of(emit, struct)
    new = Unranked.on_stack(emit, old.rank)
    lowering.call(
        "memcpy", [new.descriptor, old.descriptor, _byte_count(emit, old.rank)], build.PTR
    )
    lowering.call("free", [old.descriptor])
    return new.struct(emit)
