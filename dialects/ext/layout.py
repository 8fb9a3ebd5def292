"""Sizes, alignments and offsets of `llvm` types: the 64-bit little-endian layout of our CPUs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BFloat16Type,
    DenseArrayBase,
    Float16Type,
    Float32Type,
    Float64Type,
    IntegerType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...ir import operands_of
from .lanes import is_plain_vector, total_bits

POINTER_SIZE = 8
PACKED = "<packed>"
"""Starts the name of a struct that has no padding and no alignment. xDSL's type has no flag."""
_MAX_ALIGNMENT = 16
_FIXED_SIZES: dict[type, int] = {
    Float16Type: 2,
    BFloat16Type: 2,
    Float32Type: 4,
    Float64Type: 8,
    llvm.LLVMPointerType: POINTER_SIZE,
}

_MOST_REMEMBERED = 4096
_GEP_STEPS: dict[tuple[int, int], tuple[int, list[int], object]] = {}
"""A GEP's constant and scales, by the `id` of its two attributes, as hashing them is slow. Each
entry keeps those alive."""


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def array_shape(type_: Attribute) -> tuple[tuple[int, ...], Attribute]:
    """The dimensions of nested arrays, outermost first, and the element that is no array."""
    shape: list[int] = []
    while type(type_) is llvm.LLVMArrayType:
        shape.append(type_.size.data)
        type_ = type_.type
    return tuple(shape), type_


def array_type(shape: Sequence[int], element: Attribute) -> Attribute:
    for size in reversed(shape):
        element = llvm.LLVMArrayType(size, element)
    return element


def _integer_alignment(bits: int) -> int:
    return min(1 << ((bits - 1) // 8).bit_length(), _MAX_ALIGNMENT)


@lru_cache(maxsize=256)
def _integer_size(bits: int) -> int:
    return align_up((bits + 7) // 8, _integer_alignment(bits))


def size_of(type_: Attribute) -> int:
    """The distance in bytes between neighbours in an array of this type."""
    count = 1
    while type(type_) is llvm.LLVMArrayType:
        count *= type_.size.data
        type_ = type_.type
    if type(type_) is IntegerType:
        return count * _integer_size(type_.width.data)
    if type(type_) is llvm.LLVMStructType:
        return count * struct_layout(type_).size
    if is_plain_vector(type_):  # It is padded to a power of two, and aligned to that.
        return count << ((total_bits(type_) - 1) // 8).bit_length()
    if type(type_) not in _FIXED_SIZES:
        raise Error(f"the type {type_} is not supported in memory")
    return count * _FIXED_SIZES[type(type_)]


def alignment_of(type_: Attribute) -> int:
    while type(type_) is llvm.LLVMArrayType:
        type_ = type_.type
    if type(type_) is IntegerType:
        return _integer_alignment(type_.width.data)
    if type(type_) is llvm.LLVMStructType:
        return struct_layout(type_).alignment
    return size_of(type_)


class StructLayout(NamedTuple):
    offsets: tuple[int, ...]
    size: int
    alignment: int

    @staticmethod
    def of(fields: list[tuple[int, int]]) -> "StructLayout":
        """Lay out fields, each a size and an alignment, as C does."""
        offsets: list[int] = []
        end, widest = 0, 1
        for size, alignment in fields:
            offsets.append(align_up(end, alignment))
            end, widest = offsets[-1] + size, max(widest, alignment)
        return StructLayout(tuple(offsets), align_up(end, widest), widest)


@lru_cache(maxsize=1024)
def struct_layout(type_: llvm.LLVMStructType) -> StructLayout:
    packed = is_packed(type_)
    return StructLayout.of([(size_of(f), 1 if packed else alignment_of(f)) for f in type_.types])


def is_packed(type_: llvm.LLVMStructType) -> bool:
    return type_.struct_name.data.startswith(PACKED)


def gep_indices(op: Operation) -> list[int | SSAValue]:
    """The indices of an `llvm.getelementptr`, constant and not, in order."""
    values = islice(operands_of(op), 1, None)
    raw = _raw_indices(op.properties["rawConstantIndices"])
    return [next(values) if index == llvm.GEP_USE_SSA_VAL else index for index in raw]


@lru_cache(maxsize=4096)
def _raw_indices(attribute: DenseArrayBase[IntegerType]) -> tuple[int, ...]:
    return attribute.get_values()


def gep_offset(op: Operation) -> tuple[int, list[tuple[SSAValue, int]]]:
    """What an `llvm.getelementptr` adds to its base: bytes, and indices with their scales.

    An index narrower than 64 bits is sign-extended before it is scaled.
    """
    type_, raw_indices = op.properties["elem_type"], op.properties["rawConstantIndices"]
    if (known := _GEP_STEPS.get(key := (id(type_), id(raw_indices)))) is None:
        if len(_GEP_STEPS) > _MOST_REMEMBERED:
            _GEP_STEPS.clear()
        constant, terms = offset_at(type_, gep_indices(op))
        known = _GEP_STEPS[key] = constant, [scale for _, scale in terms], (type_, raw_indices)
    constant, scales, _ = known
    if not scales:
        return constant, []
    _, *indices = operands_of(op)
    return constant, list(zip(indices, scales, strict=False))


def member_count(type_: Attribute) -> int:
    """0 for a scalar."""
    if type(type_) is llvm.LLVMArrayType:
        return type_.size.data
    return len(type_.types) if type(type_) is llvm.LLVMStructType else 0


def member_type(aggregate: Attribute, index: int | SSAValue) -> Attribute:
    """The type of an array's elements, or of a struct's field."""
    if type(aggregate) is llvm.LLVMArrayType:
        return aggregate.type
    assert type(aggregate) is llvm.LLVMStructType and isinstance(index, int)
    return aggregate.types.data[index]


def offset_at(
    type_: Attribute, indices: Sequence[int | SSAValue]
) -> tuple[int, list[tuple[SSAValue, int]]]:
    """`gep_offset` for an op with this element type and these indices."""
    constant, terms = 0, list[tuple[SSAValue, int]]()
    for position, index in enumerate(indices):
        outer, type_ = type_, member_type(type_, index) if position else type_
        if not isinstance(index, int):
            terms.append((index, size_of(type_)))
        elif position and type(outer) is llvm.LLVMStructType:
            constant += struct_layout(outer).offsets[index]
        else:
            constant += index * size_of(type_)
    return constant, terms
