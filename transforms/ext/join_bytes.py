"""One access in place of those that take a number apart, or put it together, byte by byte.

Portable C reads and writes its file formats and its ciphers' words in this way. Each of our CPUs
has the lowest byte first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...analysis.addresses import address_of
from ...analysis.contents import ops_among
from ...dialects.ext import Intrinsic, build
from ...dialects.interfaces import effects_of, integer_of
from ...ir import operands_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from .byte_sources import Byte, alignment_of, byte_count, bytes_of, is_plain, moved_bytes
from .emitter import PatternEmitter

_SIZES = (8, 4, 2)
_FURTHEST = 64
"""How many ops may lie between the accesses that are joined."""
_LARGEST_CONSTANT = 4
"""In bytes. A larger one that is not zero costs more to make than a store saves."""


def _earlier(op: Operation) -> Iterator[Operation]:
    for _ in range(_FURTHEST):
        if op.prev_op is None:
            return
        op = op.prev_op
        yield op


def _is_swapped(order: Sequence[int]) -> bool | None:
    """Whether consecutive numbers fall or rise. None if neither, or if it does not pay."""
    rising = [*range(min(order), min(order) + len(order))]
    if list(order) == rising:
        return False
    return True if len(order) > 2 and list(order) == rising[::-1] else None


class JoinLoads(Pattern):
    """`p[0] | p[1] << 8` is one load, and the other order a load and a `bswap`. So are the bytes
    of one number, put together backwards."""

    roots = (llvm.OrOp, llvm.AddOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if byte_count(op.results[0]) not in _SIZES or not any(map(_is_shifted, operands_of(op))):
            return
        found = moved_bytes(op, 1) or []
        low = [each for each in found if each is not None]
        if len(low) not in _SIZES or found[: len(low)] != low:
            return
        emit, operands = PatternEmitter.ahead_of(op), operands_of(op)
        sources = dict.fromkeys(each.source for each in low)
        joined = self._from_memory(op, low) if len(sources) > 1 else self._reversed(op, low)
        if joined is not None:
            rewriter.replace(op, (), [emit.resize(joined, op.results[0].type)])
            rewriter.erase_if_dead(operands)

    def _reversed(self, op: Operation, low: list[Byte]) -> SSAValue | None:
        source = low[0].source
        if byte_count(source) == len(low) and _is_swapped([each.position for each in low]):
            return PatternEmitter.ahead_of(op).intrinsic(Intrinsic.BSWAP, source)
        return None

    def _from_memory(self, op: Operation, low: list[Byte]) -> SSAValue | None:
        loads = {each.source: each.source.owner for each in low}
        if not all(is_plain(x, llvm.LoadOp) and value.has_one_use() for value, x in loads.items()):
            return None
        pointers = {value: operands_of(load)[0] for value, load in loads.items()}  # pyright: ignore[reportArgumentType]
        places = {value: address_of(pointer) for value, pointer in pointers.items()}
        if len({each.variable_part for each in places.values()}) > 1:
            return None
        offsets = [places[each.source].constant + each.position for each in low]
        first = low[offsets.index(min(offsets))]
        is_swapped, last = _is_swapped(offsets), _last_of({*loads.values()}, op)
        if is_swapped is None or last is None or first.position:
            return None
        alignment = alignment_of(loads[first.source], byte_count(first.source))  # pyright: ignore[reportArgumentType]
        emit, kind = PatternEmitter.ahead_of(last), build.integer_type(8 * len(low))
        joined = emit(build.load(pointers[first.source], kind, alignment))
        return emit.intrinsic(Intrinsic.BSWAP, joined) if is_swapped else joined


def _is_shifted(value: SSAValue) -> bool:
    """A quick test, which all but the sums of bytes fail."""
    op = value.owner
    if type(op) is llvm.ShlOp or type(op) is llvm.LShrOp:
        return integer_of(operands_of(op)[1]) in range(8, 64, 8)
    return type(op) is llvm.OrOp or type(op) is llvm.AndOp


def _last_of(loads: set[object], user: Operation) -> Operation | None:
    """If all are close before `user`, and read the same memory."""
    last = None
    for op in _earlier(user):
        if op in loads:
            last = last or op
            loads.remove(op)
            if not loads:
                return last
        elif last is not None and not effects_of(op).removable:
            break
    return None


class _Stored(NamedTuple):
    op: Operation
    value: SSAValue
    pointer: SSAValue
    offset: int


class JoinStores(Pattern):
    """Neighbouring stores of constants, or of the bytes of one number, are one store."""

    roots = (llvm.StoreOp,)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not is_plain(op, llvm.StoreOp) or not _may_be_joined(operands_of(op)[0]):
            return
        stores = _stores_up_to(op)
        for size in _SIZES if len(stores) > 1 else ():
            own = stores[0]
            for start in sorted(
                each.offset for each in stores if 0 <= own.offset - each.offset < size
            ):
                run = _run_of(stores, start, size)
                if own in run and (value := self._value(run, size, op)) is not None:
                    alignment = alignment_of(run[0].op, byte_count(run[0].value))
                    rewriter.insert_before(build.store(value, run[0].pointer, alignment), op)
                    for each in run:
                        rewriter.erase(each.op)
                    rewriter.erase_if_dead([x for each in run for x in (each.value, each.pointer)])
                    return

    def _value(self, run: list[_Stored], size: int, op: Operation) -> SSAValue | None:
        emit, kind = PatternEmitter.ahead_of(op), build.integer_type(8 * size)
        numbers = [integer_of(each.value) for each in run]
        if None not in numbers:
            whole = sum(
                (number or 0) % (1 << 8 * byte_count(each.value))
                << 8 * (each.offset - run[0].offset)
                for number, each in zip(numbers, run, strict=True)
            )
            is_cheap = size <= _LARGEST_CONSTANT or not whole
            return emit.constant(whole, kind) if is_cheap and not run[0].offset % size else None
        parts = [byte for each in run for byte in bytes_of(each.value, 1)]
        known = [each for each in parts if each is not None]
        if len(known) != size or len({each.source for each in known}) > 1:
            return None
        positions = [each.position for each in known]
        if (is_swapped := _is_swapped(positions)) is None:
            return None
        value = known[0].source
        if min(positions):
            value = emit.binary(llvm.LShrOp, value, 8 * min(positions))
        value = emit.resize(value, kind)
        return emit.intrinsic(Intrinsic.BSWAP, value) if is_swapped else value


def _may_be_joined(value: SSAValue) -> bool:
    return byte_count(value) in (1, 2, 4) and type(value.owner) in (llvm.ConstantOp, llvm.TruncOp)


def _stores_up_to(last: Operation) -> list[_Stored]:
    """`last`, and the stores before it that could move down to it, the nearest first."""
    found: list[_Stored] = []
    taken: set[int] = set()
    variable_part = None
    for op in (last, *_earlier(last)):
        if is_plain(op, llvm.StoreOp) and byte_count(operands_of(op)[0]):
            value, pointer = operands_of(op)
            address = address_of(pointer)
            written = range(address.constant, address.constant + byte_count(value))
            if (found and address.variable_part != variable_part) or not taken.isdisjoint(written):
                break
            variable_part = address.variable_part
            taken.update(written)
            found.append(_Stored(op, value, pointer, address.constant))
        elif (effects := effects_of(op)).reads or not effects.removable:
            break
    return found


def _run_of(stores: list[_Stored], start: int, size: int) -> list[_Stored]:
    """Those that write just these bytes, if there are several."""
    inside = (
        each for each in stores if start <= each.offset <= start + size - byte_count(each.value)
    )
    run = sorted(inside, key=lambda each: each.offset)
    return run if len(run) > 1 and sum(byte_count(each.value) for each in run) == size else []


class JoinBytesPass(FunctionPass):
    """Make one load or store of those that move a number byte by byte, or that store constants
    side by side, and one `bswap` of the shifts and masks that reverse a number's bytes.

    The new accesses may be unaligned, so `-O2` leaves it out on RV64, where that can be slow.
    """

    name = "ext-join-bytes"
    patterns = (JoinLoads, JoinStores)

    def run(self, function: Operation) -> None:
        roots = ops_among(function, (*JoinLoads.roots, *JoinStores.roots))
        # From the last, so that the widest is found first.
        apply_once([JoinLoads(), JoinStores()], reversed(roots))
