"""The legal values that stand for a value of any type, and how a call passes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import Float32Type, Float64Type, IntegerType
from xdsl.ir import Attribute

from ....diagnostics import Error
from ....dialects.ext import abi, build, layout
from ....dialects.ext.lanes import FloatLane, is_plain_vector, is_vector
from ..vectors.carriers import carrier_of, is_unusual
from .limbs import LEGAL_WIDTHS, limb_widths

LARGEST_IN_WORDS = 16
"""No CPU of ours returns a larger struct in integer registers."""

MAX_PARTS = 4096
_LEGAL = frozenset({Float32Type, Float64Type, llvm.LLVMPointerType, llvm.LLVMVoidType})
AGGREGATES = (llvm.LLVMArrayType, llvm.LLVMStructType)


def is_legal(type_: Attribute) -> bool:
    if type(type_) is IntegerType:
        return type_.width.data in LEGAL_WIDTHS
    return type(type_) in _LEGAL or (is_plain_vector(type_) and not is_unusual(type_))


@dataclass(frozen=True)
class Part:
    type: Attribute
    offset: int
    """Where it lies when the whole is in memory."""
    bits: int | None = None
    """For a limb that is not full, how many of its bits belong to the value."""


@lru_cache(maxsize=1024)
def parts_of(type_: Attribute) -> tuple[Part, ...]:
    if is_legal(type_):
        return (Part(type_, 0),)
    if is_plain_vector(type_):
        return parts_of(carrier_of(type_))
    if type(type_) is IntegerType:
        widths = limb_widths(type_.width.data)
        left = [type_.width.data - 64 * at for at in range(len(widths))]
        parts = [
            Part(build.integer_type(width), 8 * at, left[at] if left[at] < width else None)
            for at, width in enumerate(widths)
        ]
    elif isinstance(type_, AGGREGATES):
        parts = []
        for index in range(min(layout.member_count(type_), MAX_PARTS + 1)):
            start, _ = layout.offset_at(type_, [0, index])
            member = parts_of(layout.member_type(type_, index))
            parts += [replace(part, offset=start + part.offset) for part in member]
            if len(parts) > MAX_PARTS:
                break
    else:
        raise Error(f"values of the type {type_} are not supported")
    if len(parts) > MAX_PARTS:
        raise Error(f"a value of more than {MAX_PARTS} scalars is not supported")
    return tuple(parts)


def member_range(type_: Attribute, position: Sequence[int]) -> slice:
    """Which of an aggregate's parts are those of one member."""
    start = 0
    for index in position:
        if not 0 <= index < layout.member_count(type_):
            raise Error(f"{type_} has no member {index}")
        start += sum(len(parts_of(layout.member_type(type_, at))) for at in range(index))
        type_ = layout.member_type(type_, index)
    return slice(start, start + len(parts_of(type_)))


@dataclass(frozen=True)
class Signature:
    """A function's type and attributes once its values are in parts."""

    inputs: list[Attribute]
    passings: list[abi.Passing]
    output: Attribute
    """Void, a scalar, or a flat struct that comes back in registers."""
    in_memory: bool
    """Whether the result goes through a new first parameter."""

    @staticmethod
    def of(
        inputs: Sequence[Attribute],
        passings: Sequence[abi.Passing],
        output: Attribute,
        triple: str,
        is_c_result: bool = False,
        is_long_double: bool = False,
    ) -> "Signature":
        types = [part.type for type_ in inputs for part in parts_of(type_)]
        passed = [new for pair in zip(inputs, passings, strict=True) for new in _passings(*pair)]
        results = [part.type for part in parts_of(output)]
        if len(results) <= 1:
            return Signature(types, passed, results[0] if results else build.VOID, False)
        is_flat = len(results) == 2 or (triple.startswith("aarch64") and are_alike_floats(results))
        if any(map(is_vector, results)):
            is_flat, is_c_result = _are_vectors_in_registers(results, triple), False
        if is_flat or is_long_double or (is_c_result and _may_take_registers(output)):
            return Signature(types, passed, llvm.LLVMStructType.from_type_list(results), False)
        pointer = abi.Passing(sret=layout.size_of(output), alignment=layout.alignment_of(output))
        return Signature([build.PTR, *types], [pointer, *passed], build.VOID, True)


def are_alike_floats(types: Sequence[Attribute]) -> bool:
    """AArch64 returns up to four floats of one type in registers."""
    is_float = isinstance(types[0], FloatLane)
    return is_float and len(types) <= 4 and len(set(types)) == 1


def _are_vectors_in_registers(results: Sequence[Attribute], triple: str) -> bool:
    """For the fields of a result, of which some are vectors. Only the triple can say."""
    sizes = {layout.size_of(each) for each in results if is_vector(each)}
    if triple.startswith("aarch64"):
        return len(results) <= 4 and sizes <= {8, 16}
    return triple.startswith("x86_64") and len(results) == 2 and sizes <= {8, 16}


def _may_take_registers(output: Attribute) -> bool:
    types, offsets = zip(*((part.type, part.offset) for part in parts_of(output)), strict=True)
    if layout.size_of(output) > LARGEST_IN_WORDS:
        return are_alike_floats(types)
    if layout.struct_layout(llvm.LLVMStructType.from_type_list(types)).offsets != offsets:
        raise Error(f"returning {output} as C does is not supported")
    return True


def _passings(type_: Attribute, passing: abi.Passing) -> list[abi.Passing]:
    count = len(parts_of(type_))
    if count == 1:
        return [passing]
    if isinstance(type_, llvm.LLVMStructType) or not count:
        return [abi.PLAIN] * count
    is_paired = max(layout.alignment_of(type_), passing.alignment) >= 16
    first = abi.Passing(None, None, None, 16 if is_paired else 1, count, passing.is_long_double)
    return [first] + [abi.PLAIN] * (count - 1)
