"""Returned `memref`s as NumPy arrays, each of which keeps alive the memory that it lies in."""

import ctypes
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...runtime.python import frames
from .signatures import ArrayType, Signature, Slot

_free = ctypes.PyDLL(None).free
_free.argtypes, _free.restype = (ctypes.c_void_p,), None
_WORD = struct.Struct("q")
_UNRANKED = struct.Struct("2q")
_BLOCKS = frames.Call.blocks.offset


class Memory(NamedTuple):
    start: int
    end: int
    owner: object
    is_read_only: bool = False


class _Arrangement(NamedTuple):
    """All but the shape is in bytes. The elements lie between `low` and `high` from the first."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    low: int
    high: int


class _Window(ctypes.c_char * (1 << 60)):
    """An array's base: a buffer from some address on. A type for each length would be slow."""

    owner: object = None


class _Allocation(_Window):
    """Frees a block when the last array in it has gone."""

    start: int
    end: int
    is_garbage: bool
    """Whether nothing but this object can lead to it."""

    # At exit, the module's names may be gone.
    def __del__(self, free: Any = _free) -> None:
        if self.is_garbage:
            free(self.start)


def _bounds(start: int, shape: Sequence[int], strides: Sequence[int], size: int) -> tuple[int, int]:
    """Of the bytes of an array that is not empty, and whose elements have this size."""
    low, high = start, start + size
    for count, stride in zip(shape, strides, strict=True):
        if stride < 0:
            low += (count - 1) * stride
        else:
            high += (count - 1) * stride
    return low, high


@lru_cache(maxsize=256)
def _arrangement(numbers: tuple[int, ...], size: int) -> _Arrangement:
    """From a descriptor's sizes and strides. Calls mostly repeat them."""
    rank = len(numbers) // 2
    shape, strides = numbers[:rank], tuple(each * size for each in numbers[rank:])
    return _Arrangement(shape, strides, *_bounds(0, shape, strides, size))


class Results:
    """Reads those of a function that returns arrays."""

    def __init__(self, signature: Signature, variables: Sequence[Memory], code: object) -> None:
        import numpy

        self._new_array: Any = numpy.ndarray
        self._signature, self._variables, self._code = signature, variables, code
        kinds = (slot.kind for slot in signature.results)
        names = (kind.element.dtype for kind in kinds if isinstance(kind, ArrayType))
        self._dtypes = {name: numpy.dtype(name) for name in names}

    def read(self, frame: bytearray, arguments: Sequence[Any]) -> Any:
        """An argument that may come back is a `memoryview`, so that it cannot have moved."""
        blocks: list[_Allocation] = []
        (address,) = _WORD.unpack_from(frame, _BLOCKS)
        while address:
            record = frames.Block.from_address(address)
            block = _Allocation.from_address(start := record.start)
            block.start, block.end = start, start + record.size
            block.is_garbage = self._signature.is_closed
            blocks.append(block)
            taken, address = address, record.next
            _free(taken)
        values = [
            self._array(frame, slot, slot.kind, blocks, arguments)
            if isinstance(slot.kind, ArrayType)
            else slot.kind.read(frame, slot.offset)
            for slot in self._signature.results
        ]
        return values[0] if len(values) == 1 else tuple(values)

    def _array(
        self,
        frame: bytearray,
        slot: Slot,
        kind: ArrayType,
        blocks: list[_Allocation],
        arguments: Sequence[Any],
    ) -> Any:
        size, dtype = kind.element.size, self._dtypes[kind.element.dtype]
        words = _descriptor(frame, slot.offset, kind, blocks)
        start = words[1] + words[2] * size
        shape, strides, low, high = _arrangement(words[3:], size)
        if 0 in shape:
            _claim(blocks, start, start)
            return self._new_array(shape, dtype)
        low, high = start + low, start + high
        if (block := _claim(blocks, low, high)) is not None:
            return self._new_array(shape, dtype, block, start - block.start, strides)
        memory = self._lender(frame, slot, arguments, low, high)
        window = _Window.from_address(low)
        window.owner = memory.owner
        array = self._new_array(shape, dtype, window, start - low, strides)
        array.flags.writeable = not memory.is_read_only
        return array

    def _lender(
        self, frame: bytearray, result: Slot, arguments: Sequence[Any], low: int, high: int
    ) -> Memory:
        memories = list(self._variables)
        for position in self._signature.returned_arguments:
            if (given := arguments[position]).nbytes:
                (start,) = _WORD.unpack_from(frame, self._signature.arguments[position].offset)
                bounds = _bounds(start, given.shape, given.strides, given.itemsize)
                memories.append(Memory(*bounds, given, given.readonly))
        for each in memories:
            if each.start <= low and high <= each.end:
                return each
        if self._signature.is_closed:
            cause = "lies in memory that has been freed, or on the stack, or outside its array"
            raise ValueError(f"{self._signature.name}(): {result.name} {cause}")
        return Memory(low, high, self._code)


def _descriptor(
    frame: bytearray, at: int, kind: ArrayType, blocks: list[_Allocation]
) -> tuple[Any, ...]:
    """Its words: two pointers, the offset, the sizes and the strides."""
    if kind.geometry is None:
        rank, address = _UNRANKED.unpack_from(frame, at)
        _claim(blocks, address, address + _WORD.size)
        return tuple((ctypes.c_int64 * (3 + 2 * rank)).from_address(address))
    if kind.is_bare:
        (start,) = _WORD.unpack_from(frame, at)
        return start, start, 0, *kind.geometry.sizes, *kind.geometry.strides
    return struct.unpack_from(f"{2 + len(kind.geometry.numbers)}q", frame, at)


def _claim(blocks: Sequence[_Allocation], low: int, high: int) -> _Allocation | None:
    """As in MLIR, the caller frees what a function has allocated for its results."""
    for block in blocks:
        if block.start <= low and high <= block.end:
            block.is_garbage = True
            return block
    return None
