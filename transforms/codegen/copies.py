"""Selection of block copies and clears."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import i8, i16, i32, i64
from xdsl.ir import Attribute, Block, SSAValue

from ...dialects import ext
from ...dialects.mach import Symbol
from .addresses import Address
from .conditions import Condition
from .selection import selects
from .selector import BYTES_16, Destination, Selector

_MOVE_TYPES: dict[int, Attribute] = {16: BYTES_16, 8: i64, 4: i32, 2: i16, 1: i8}
_LONGEST_UNROLLED = 16
_MOVES_IN_LOOP = 8


@selects(ext.MemCpyOp)
def select_copy(selector: Selector, op: ext.MemCpyOp) -> None:
    copy_bytes(
        selector, selector.address(op.destination), selector.address(op.source), op.byte_count
    )


@selects(ext.MemClearOp)
def select_clear(selector: Selector, op: ext.MemClearOp) -> None:
    copy_bytes(selector, selector.address(op.destination), None, op.byte_count)


def copy_bytes(selector: Selector, destination: Address, source: Address | None, size: int) -> None:
    """Copy from `source`, or without one clear, with the widest moves that the CPU has."""
    addresses = [destination] if source is None else [destination, source]
    if size > _LONGEST_UNROLLED * selector.widest_move:
        stride = _MOVES_IN_LOOP * selector.widest_move
        addresses = _copy_in_loop(selector, addresses, size - size % stride, stride)
        size %= stride
    elif size > selector.widest_move:
        addresses = [_simplified(selector, address) for address in addresses]
    _move(selector, addresses, size, _zero(selector, addresses, size))


def _simplified(selector: Selector, address: Address) -> Address:
    """An address to which small offsets can be added for free."""
    if address.indices or type(address.base) is Symbol or abs(address.offset) > 1024:
        return Address(selector.pointer(address))
    return address


def _zero(selector: Selector, addresses: Sequence[Address], size: int) -> SSAValue | int:
    is_wide_clear = len(addresses) == 1 and min(size, selector.widest_move) == 16
    return selector.integer(0, BYTES_16) if is_wide_clear else 0


def _copy_in_loop(
    selector: Selector, addresses: Sequence[Address], size: int, stride: int
) -> list[Address]:
    """Move `size` bytes, `stride` at a time, and give the addresses that follow them."""
    starts = [selector.pointer(address) for address in addresses]
    end, zero = selector.pointer(addresses[0] + size), _zero(selector, addresses, size)
    loop, done = Block(arg_types=[start.type for start in starts]), Block()
    selector.jump(Destination(loop, starts))
    selector.enter(loop)
    _move(selector, [Address(each) for each in loop.args], stride, zero)
    following = [selector.displaced(each, stride) for each in loop.args]
    again = Destination(loop, following, size // stride - 1)
    selector.branch(Condition("ne", following[0], end), again, Destination(done, weight=1))
    selector.enter(done)
    return [Address(each) for each in following]


def _move(
    selector: Selector, addresses: Sequence[Address], size: int, zero: SSAValue | int
) -> None:
    for offset, length in _pieces(size, selector.widest_move):
        kind = _MOVE_TYPES[length]
        if len(addresses) == 2:
            value = selector.load(kind, addresses[1] + offset)
        else:
            value = zero if length == 16 else 0
        selector.store(kind, value, addresses[0] + offset)


def _pieces(size: int, widest: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each move."""
    offset = 0
    while offset < size:
        length = min(widest, 1 << (size - offset).bit_length() - 1)
        yield offset, length
        offset += length
