"""Python's values for MLIR's: the elements of arrays, and what is passed by value."""

import ctypes
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BFloat16Type,
    ComplexType,
    Float16Type,
    Float32Type,
    Float64Type,
    IndexType,
    IntegerType,
    Signedness,
    VectorType,
)
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...dialects.ext import lanes, layout
from ...transforms.core.elements import storage_type
from ...transforms.core.types import lower_type

_FLOAT_CODES: dict[type, str] = {Float16Type: "e", Float32Type: "f", Float64Type: "d"}
_SIGNED_CODES, _UNSIGNED_CODES = "bhilqn", "cBHILQN"
_WORD = struct.Struct("Q")


@dataclass(frozen=True)
class Element:
    letters: str
    """Those that a buffer's format may start with."""
    size: int
    alignment: int
    dtype: str
    """NumPy's name for it in a result."""


def element_of(type_: Attribute) -> Element:
    match type_:
        case IndexType():
            return Element(_SIGNED_CODES + _UNSIGNED_CODES, 8, 8, "<i8")
        case IntegerType() if type_.bitwidth == 1:
            return Element("?", 1, 1, "|b1")
        case IntegerType() if type_.bitwidth in (8, 16, 32, 64):
            size, sign = type_.bitwidth // 8, type_.signedness.data
            signed = "" if sign is Signedness.UNSIGNED else _SIGNED_CODES
            unsigned = "" if sign is Signedness.SIGNED else _UNSIGNED_CODES
            return Element(signed + unsigned, size, size, f"<{'i' if signed else 'u'}{size}")
        case Float16Type() | Float32Type() | Float64Type():
            size = type_.bitwidth // 8
            return Element(_FLOAT_CODES[type(type_)], size, size, f"<f{size}")
        case BFloat16Type():  # No buffer has a format for it, so its bits stand in.
            return Element("H", 2, 2, "<u2")
        case ComplexType(element_type=Float32Type() | Float64Type() as part):
            size = part.bitwidth // 4
            return Element("Z", size, size // 2, f"<c{size}")
        case _:
            raise Error(f"no Python buffer has elements of {type_}")


@dataclass(frozen=True)
class Scalar:
    """Both functions take a frame and an offset in it."""

    write: Callable[[bytearray, int, Any], object]
    read: Callable[[bytearray, int], Any]


def scalar_of(type_: Attribute) -> Scalar:
    match type_:
        case IndexType():
            return _integer(IntegerType(64))
        case IntegerType():
            return _truth() if type_.bitwidth == 1 else _integer(type_)
        case Float16Type() | Float32Type() | Float64Type():
            packing = struct.Struct(f"<{_FLOAT_CODES[type(type_)]}")
            return Scalar(packing.pack_into, lambda frame, at: packing.unpack_from(frame, at)[0])
        case BFloat16Type():
            return _brain_float(type_)
        case ComplexType(element_type=part) if not isinstance(part, IntegerType):
            return _complex(part)
        case llvm.LLVMPointerType():
            return Scalar(_write_pointer, lambda frame, at: _WORD.unpack_from(frame, at)[0])
        case llvm.LLVMStructType() | llvm.LLVMArrayType():
            return _record(type_)
        case VectorType():
            return _vector(type_)
        case _:
            raise Error(f"no Python value stands for {type_}")


def _truth() -> Scalar:
    def write(frame: bytearray, at: int, value: Any) -> None:
        if value not in (False, True):
            raise ValueError if isinstance(value, int) else TypeError
        frame[at] = bool(value)

    return Scalar(write, lambda frame, at: bool(frame[at] & 1))


def _integer(type_: IntegerType) -> Scalar:
    """A signless one takes both ranges, and comes back signed."""
    size, (least, stop) = layout.size_of(lower_type(type_)), type_.value_range()
    mask = (1 << type_.bitwidth) - 1
    sign = 0 if type_.signedness.data is Signedness.UNSIGNED else 1 << type_.bitwidth - 1

    def write(frame: bytearray, at: int, value: Any) -> None:
        if not least <= (number := operator.index(value)) < stop:
            raise ValueError
        frame[at : at + size] = (number & mask).to_bytes(size, "little")

    def read(frame: bytearray, at: int) -> int:
        return ((int.from_bytes(frame[at : at + size], "little") & mask) ^ sign) - sign

    return Scalar(write, read)


def _brain_float(type_: BFloat16Type) -> Scalar:
    def write(frame: bytearray, at: int, value: Any) -> None:
        (number,) = struct.unpack("d", struct.pack("d", value))  # `float` would take a string.
        frame[at : at + 2] = type_.pack([number])

    return Scalar(write, lambda frame, at: type_.unpack(bytes(frame[at : at + 2]), 1)[0])


def _complex(part_type: Attribute) -> Scalar:
    part, size = scalar_of(part_type), lanes.lane_bits(part_type) // 8

    def write(frame: bytearray, at: int, value: Any) -> None:
        if isinstance(value, str):
            raise TypeError
        number = complex(value)
        part.write(frame, at, number.real)
        part.write(frame, at + size, number.imag)

    return Scalar(
        write, lambda frame, at: complex(part.read(frame, at), part.read(frame, at + size))
    )


def _write_pointer(frame: bytearray, at: int, value: Any) -> None:
    """An address, None, or the start of a buffer. The code may write there, for all we know."""
    if value is None or isinstance(value, int):
        address = value
    elif isinstance(value, (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer)):
        address = ctypes.cast(value, ctypes.c_void_p).value
    else:
        address = ctypes.addressof((ctypes.c_char * 0).from_buffer(value))
    _WORD.pack_into(frame, at, address or 0)


def _record(type_: Attribute) -> Scalar:
    """A tuple."""
    fields = [
        (scalar_of(layout.member_type(type_, at)), layout.offset_at(type_, [0, at])[0])
        for at in range(layout.member_count(type_))
    ]

    def write(frame: bytearray, at: int, value: Any) -> None:
        for (field, offset), each in zip(fields, value, strict=True):
            field.write(frame, at + offset, each)

    return Scalar(write, lambda frame, at: tuple(f.read(frame, at + by) for f, by in fields))


def _vector(type_: VectorType[Attribute]) -> Scalar:
    """A NumPy array, which is copied. In the frame each row is padded, and one of `i1` is bits."""
    import numpy

    element, shape = element_of(type_.element_type), type_.get_shape()
    is_mask, width = element.letters == "?", shape[-1] if shape else 1
    count, size = type_.element_count() // width, layout.size_of(storage_type(type_))
    used = -(-width // 8) if is_mask else width * element.size

    def rows(frame: bytearray, at: int) -> Any:
        return numpy.frombuffer(frame, "u1", size, at).reshape(count, -1)[:, :used]

    def write(frame: bytearray, at: int, value: Any) -> None:
        array = numpy.asarray(value).astype(element.dtype, order="C", casting="same_kind")
        if array.shape != shape:
            raise ValueError
        array = array.reshape(count, width)
        rows(frame, at)[:] = numpy.packbits(array, 1, "little") if is_mask else array.view("u1")

    def read(frame: bytearray, at: int) -> Any:
        data = rows(frame, at).copy()
        if is_mask:
            data = numpy.unpackbits(data, 1, width, "little")
        return data.view(element.dtype).reshape(shape)

    return Scalar(write, read)
