"""Lays Python's values out as a kernel's arguments."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from ...diagnostics import Error
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Parameter
from .embedded_ir import LDS_SPACE
from .functions import aligned
from .memory import Region
from .program import Program
from .semantics.formats import Float, Format
from .values import WORD, ones

_LDS_ALIGNMENT = 16


def bytes_of(value: Any, what: str) -> memoryview:
    """The memory of an array, or of anything else that has the buffer protocol."""
    try:
        view = memoryview(value)
    except (TypeError, ValueError):
        raise Error(f"{what} must be an array of numbers, not {type(value).__name__}") from None
    if view.format == "O" or ":O" in view.format or "{O" in view.format or ">" in view.format:
        raise Error(f"{what} must hold little-endian numbers")
    if not view.c_contiguous:
        raise Error(f"{what} must be contiguous, in C's order")
    return view.cast("B") if view.nbytes else memoryview(bytearray())


def _encoded(value: Any, format_: Format, what: str) -> int:
    if not isinstance(value, Real):
        raise Error(f"{what} must be a number, not {type(value).__name__}")
    if isinstance(format_, Float):
        try:
            return format_.encode([float(value)])[0]
        except OverflowError:
            raise Error(f"{what} is too large for a float") from None
    if not isinstance(value, Integral):
        raise Error(f"{what} must be an integer, not {value}")
    if not -(1 << format_.bits - 1) <= int(value) <= ones(format_.bits):
        raise Error(f"{what} does not fit {format_.bits} bits")
    return int(value) & ones(format_.bits)


def _guessed(value: Any) -> Parameter:
    """For MIR whose IR declares no parameters."""
    type_: types.Type = types.Pointer(1)
    if isinstance(value, Real):
        size = getattr(value, "itemsize", 4)
        name = {2: "half", 4: "float"}.get(size, "double")
        type_ = types.Integer(8 * size) if isinstance(value, Integral) else types.Primitive(name)
    return Parameter(type_, {}, None)


class Arguments:
    """The explicit arguments of a launch."""

    def __init__(self, program: Program, values: Sequence[Any], lds_size: int) -> None:
        self._program = program
        self._buffers: list[tuple[Any, Region]] = []
        self.data = bytearray()
        self.lds_size = lds_size
        """With what the arguments that point into LDS ask for."""
        name = program.kernel.name
        declared = program.ir.parameters(name)
        parameters = [
            each for each in declared if '"amdgpu-hidden-argument"' not in each.attributes
        ]
        if parameters and len(parameters) != len(values):
            raise Error(f"{name} takes {len(parameters)} arguments, not {len(values)}")
        for position, value in enumerate(values):
            if type(value).__name__ in ("bool", "bool_"):  # NumPy's is no number.
                value = int(value)
            parameter = parameters[position] if parameters else _guessed(value)
            self._append(parameter, value, f"argument {position} of {name}")

    def _append(self, parameter: Parameter, value: Any, what: str) -> None:
        ir, type_ = self._program.ir, parameter.type
        by_reference = parameter.attributes.get("byref")
        if isinstance(by_reference, types.Type):
            type_ = by_reference
        size, alignment, _ = ir.layout(type_)
        if by_reference and isinstance(stated := parameter.attributes.get("align"), int):
            alignment = stated
        if isinstance(type_, types.Pointer):
            data = self._pointer(type_, value, what).to_bytes(size, "little")
        elif format_ := ir.format_of(type_):
            data = _encoded(value, format_, what).to_bytes(size, "little")
        elif len(data := bytes_of(value, what)) != size:
            raise Error(f"{what} has {size} bytes, not {len(data)}")
        self.data += bytes(-len(self.data) % alignment) + data

    def _pointer(self, type_: types.Pointer, value: Any, what: str) -> int:
        if type_.address_space == LDS_SPACE:
            if not isinstance(value, Integral) or int(value) < 0:
                raise Error(f"{what} points into LDS, so it must be a number of bytes")
            address = aligned(self.lds_size, _LDS_ALIGNMENT)
            self.lds_size = address + int(value)
            return address & WORD
        if value is None or (type(value) is int and value == 0):
            return 0
        name = f"buffer {len(self._buffers)}"
        if isinstance(value, list | tuple | range):
            if not all(isinstance(word, Integral) for word in value):
                raise Error(f"{what} is a list, so it must hold 32-bit integers")
            words = struct.pack(f"<{len(value)}I", *(int(word) & WORD for word in value))
            region = Region(name, bytearray(words))
        elif isinstance(value, Real):
            raise Error(f"{what} is a pointer, so it must be a buffer and not a number")
        else:
            view = bytes_of(value, what)
            region = Region(name, view, is_writable=not view.readonly)
        self._buffers.append((value, region))
        return self._program.memory.add(region)

    def buffers(self) -> list[Any]:
        """The arrays themselves, and new lists for lists."""
        return [
            list(struct.unpack(f"<{len(value)}I", region.data))
            if isinstance(region.data, bytearray)
            else value
            for value, region in self._buffers
        ]
