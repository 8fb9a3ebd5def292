"""The bytes of xDSL's number attributes, without a detour through Python's floats.

A large splat that initialises a global may hold its element once, as `frontends.mlir` leaves it.
"""

import struct
from math import prod

from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerType,
    ModuleOp,
    f32,
)

_FALSE_OR_TRUE = (b"\x00", b"\x01", b"\xff")


def unpack_bits(packed: bytes, count: int) -> bytes:
    """MLIR keeps eight `i1` in a byte, lowest first; xDSL keeps one."""
    return bytes(0xFF if packed[at // 8] >> at % 8 & 1 else 0 for at in range(count))


def contents(dense: DenseIntOrFPElementsAttr) -> tuple[bytes, int]:
    """The elements as they lie in memory: some bytes, and how often they are repeated."""
    element, data, count = dense.get_element_type(), dense.data.data, prod(dense.get_shape())
    size, repeats = element.compile_time_size, 1
    if data and data.count(data[:size]) * size == len(data) and len(dense) in (1, count):
        data, repeats = data[:size], count
    if not isinstance(element, IntegerType) or element.bitwidth == 8 * size:
        return data, repeats
    if element.bitwidth == 1 and len(data) == 1 and count <= 8 and data not in _FALSE_OR_TRUE:
        # xDSL's parser took a byte of packed bits for a splat.
        data, repeats = unpack_bits(data, count), 1
    mask = ((1 << element.bitwidth) - 1).to_bytes(size, "little") * (len(data) // size)
    return bytes(byte & kept for byte, kept in zip(data, mask, strict=True)), repeats


def expand_splats(module: ModuleOp) -> None:
    """Write out every element of the globals' splats, as code that is not ours expects."""
    for op in module.ops:
        for name, value in op.properties.items():
            if isinstance(value, DenseIntOrFPElementsAttr) and len(value) == 1:
                data = BytesAttr(value.data.data * prod(value.get_shape()))
                op.properties[name] = DenseIntOrFPElementsAttr(value.type, data)


def signalling_bits(number: FloatAttr) -> int | None:
    """The bits of an `f32` signalling NaN, which any conversion would quiet. Otherwise None."""
    (double,) = struct.unpack("<Q", struct.pack("<d", value := number.value.data))
    if number.type != f32 or value == value or double >> 51 & 1:
        return None
    return (double >> 63 << 31) | (0xFF << 23) | (double >> 29 & 0x7FFFFF)
