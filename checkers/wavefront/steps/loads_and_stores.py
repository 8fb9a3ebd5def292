"""Loads, stores and atomics, on every kind of memory."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..instruction import Instruction, Step, decodes, unknown_opcode
from ..memory import SHARED_BASE, Span
from ..operands import FIRST_LANE, M0, Narrowed, Operand
from ..races import Accessor, Kind, byte_set
from ..semantics.atomics import ATOMICS, MEMORY_NAMES
from ..values import (
    Column,
    Fault,
    UndefinedUse,
    all_defined,
    defined,
    is_defined,
    lacking,
    with_flags,
)
from ..wave import Lanes, State, Wave
from .addressing import Addresses, Addressing, addressing_of, in_lds

_SPACE = "(?:GLOBAL|FLAT|SCRATCH|BUFFER)"
_MODE = "(?:_VBUFFER)?(?:_(?:SADDR|SVS|ST|OFFSET|OFFEN|IDXEN|BOTHEN))?"
_SIZE = r"(?P<size>[US]?BYTE|[US]?SHORT|DWORD(?:X\d+)?|[BUI]\d+)"
_HALF = "(?:_D16(?P<high>_HI)?)?"
_TRANSFER = re.compile(
    rf"(?:{_SPACE}_(?:LOAD|STORE)|DS_(?:READ|WRITE)(?P<pair>2(?:ST64)?)?|S_(?:BUFFER_)?LOAD)"
    rf"_{_SIZE}{_HALF}{_MODE}(?:_SGPR)?(?:_IMM)?"
)
_TO_LDS = re.compile(rf"(?:GLOBAL_LOAD_LDS|BUFFER_LOAD)_(DWORD(?:X4)?)(?:_LDS)?{_MODE}")
_ATOMIC = re.compile(rf"(?:DS|{_SPACE}_ATOMIC)_(\w+?){_MODE}")


class _Piece(NamedTuple):
    """Up to 8 bytes of an access."""

    addressing: Addressing
    size: int
    data: Operand


class _Access:
    """Reaches memory on behalf of one instruction, and tells the race detector."""

    def __init__(self, instruction: Instruction, kind: Kind) -> None:
        if instruction.number("gds"):
            raise lacking("GDS")
        self.op = instruction.op
        self.kind = kind

    def _note(self, wave: Wave, addresses: Addresses, size: int, changed: Addresses = ()) -> None:
        lds = range(SHARED_BASE, SHARED_BASE + len(wave.group.lds.data))

        def bytes_of(some: Addresses) -> int:
            return byte_set((each - SHARED_BASE for each in some if each and each in lds), size)

        if touched := bytes_of(addresses):
            accessor = Accessor(wave.number, self.kind)
            wave.group.races.note(self.op, accessor, touched, bytes_of(changed))

    def load(self, wave: Wave, lanes: Lanes, addresses: Addresses, size: int) -> Column:
        values: list[int] = []
        for lane, address in zip(lanes, addresses, strict=True):
            if address is None:
                values.append(0)
            else:
                region, offset = wave.find(lane, address)
                values.append(region.load(offset, size))
        if not all_defined(values):
            first = next(n for n, value in enumerate(values) if not is_defined(value))
            wave.undefined_load = Span(*wave.find(lanes[first], addresses[first] or 0), size)
        self._note(wave, addresses, size)
        return values

    def store(
        self, wave: Wave, lanes: Lanes, addresses: Addresses, size: int, values: Column
    ) -> None:
        writers: dict[int, int] = {}
        changed: list[int] = []
        for lane, address, value in zip(lanes, addresses, values, strict=True):
            if address is None:
                continue
            region, offset = wave.find(lane, address)
            if not is_defined(value):
                if region.flags is None:
                    raise UndefinedUse(f"stores an undefined word from lane {lane}")
                wave.undefined_stores.append(Span(region, offset, size))
            if region is wave.group.lds and self.kind is Kind.WRITE:
                first = writers.setdefault(offset, lane)
                if region.load(offset, size) != value:
                    if first != lane:
                        rivals = f"lanes {first} and {lane} write different values"
                        raise Fault(f"has a race on byte {offset} of LDS: {rivals}")
                    changed.append(address)
            if self.kind is Kind.COMPARE_AND_SWAP and region.ends_in_word(offset, size):
                count = len(region.data) - offset
                region.store(offset, count, value & with_flags(8 * count))
            else:
                region.store(offset, size, value)
        self._note(wave, addresses, size, changed)


def _size_of(name: str) -> int:
    if name.startswith("DWORD"):
        return 4 * int(name.removeprefix("DWORD").removeprefix("X") or 1)
    if name.endswith(("BYTE", "SHORT")):
        return 1 if name.endswith("BYTE") else 2
    return int(name[1:]) // 8


def _data_names(instruction: Instruction) -> list[str]:
    names = ("vdst", "sdst", "vdata", "data0", "data1")
    return [name for name in names if name in instruction.fields]


def _pieces(instruction: Instruction, is_load: bool) -> list[_Piece]:
    form = _TRANSFER.fullmatch(instruction.name)
    assert form is not None
    size, names = _size_of(form["size"]), _data_names(instruction)
    data = instruction.register(names[0])
    if form["pair"]:
        stride = size * (64 if "ST64" in form["pair"] else 1)
        address = instruction.operand("addr", 32)
        halves = [instruction.operand(name, 8 * size) for name in names]
        if is_load:
            halves = [data.slice(0, 8 * size), data.slice(8 * size, 8 * size)]
        return [
            _Piece(in_lds(address, stride * instruction.number(f"offset{n}")), size, half)
            for n, half in enumerate(halves)
        ]
    if size < 4:
        if "_D16" in instruction.name and data.bits > 16:
            data = data.slice(16 if form["high"] else 0, 16)
        is_signed = form["size"] in ("SBYTE", "SSHORT", "I8", "I16")
        narrow = Narrowed(data, 8 * size, is_signed) if is_load else data.slice(0, 8 * size)
        return [_Piece(addressing_of(instruction, size), size, narrow)]
    # A buffer checks the range of each word.
    longest = 4 if "BUFFER" in instruction.name else 8
    pieces: list[_Piece] = []
    for start in range(0, size, longest):
        part = range(start, min(start + longest, size))
        bits = data.slice(8 * start, 8 * len(part))
        pieces.append(_Piece(addressing_of(instruction, size, part), len(part), bits))
    return pieces


def _is_atomic(instruction: Instruction) -> bool:
    return any(each.ordering for each in instruction.op.memory_operands)


@decodes(_TRANSFER.pattern)
def _transfer(instruction: Instruction) -> Step:
    is_load = "LOAD" in instruction.name or "READ" in instruction.name
    pieces = _pieces(instruction, is_load)
    return _load(instruction, pieces) if is_load else _store(instruction, pieces)


def _load(instruction: Instruction, pieces: Sequence[_Piece]) -> Step:
    is_atomic, is_scalar = _is_atomic(instruction), instruction.name.startswith("S_")
    access = _Access(instruction, Kind.ATOMIC_READ if is_atomic else Kind.READ)

    def step(wave: Wave) -> None:
        lanes = FIRST_LANE if is_scalar else wave.active
        columns = [
            access.load(wave, lanes, piece.addressing(wave, lanes), piece.size) for piece in pieces
        ]
        for piece, column in zip(pieces, columns, strict=True):
            piece.data.write(wave, lanes, column)
        if is_atomic:
            wave.state = State.YIELDING

    return step


def _store(instruction: Instruction, pieces: Sequence[_Piece]) -> Step:
    access = _Access(instruction, Kind.ATOMIC_WRITE if _is_atomic(instruction) else Kind.WRITE)

    def step(wave: Wave) -> None:
        lanes = wave.active
        for addressing, size, data in pieces:
            access.store(wave, lanes, addressing(wave, lanes), size, data.read(wave, lanes))

    return step


@decodes(_TO_LDS.pattern)
def _load_to_lds(instruction: Instruction) -> Step:
    """Each lane's words go to `M0`, plus the instruction's offset, plus a place of its own."""
    size = 16 if "X4" in instruction.name else 4
    sources = {at: addressing_of(instruction, size, range(at, at + 4)) for at in range(0, size, 4)}
    reading, writing = _Access(instruction, Kind.READ), _Access(instruction, Kind.WRITE)
    offset = SHARED_BASE + instruction.number("offset")

    def step(wave: Wave) -> None:
        lanes, start = wave.active, offset + defined(M0.get(wave), "has an undefined M0")
        for at, addressing in sources.items():
            words = reading.load(wave, lanes, addressing(wave, lanes), 4)
            writing.store(wave, lanes, [start + lane * size + at for lane in lanes], 4, words)

    return step


@decodes(rf"{_SPACE}_ATOMIC_[A-Z\d_]+")
@decodes({f"DS_{name}" for name in ATOMICS})
@decodes(r"DS_[A-Z\d_]+_RTN_[A-Z\d]+")
def _atomic(instruction: Instruction) -> Step:
    """The lanes take their turns in rising order."""
    form = _ATOMIC.fullmatch(instruction.name.replace("_RTN", ""))
    name = MEMORY_NAMES.get(form[1], form[1]) if form else ""
    if name not in ATOMICS:
        raise unknown_opcode()
    operation = ATOMICS[name]
    bits, count = operation.results[0].bits, len(operation.operands) - 1
    if instruction.name.startswith("DS_"):
        sources = [instruction.operand(f"data{n}", bits) for n in range(count)]
    else:
        data = instruction.register("vdata_in" if "vdata_in" in instruction.fields else "vdata")
        sources = [data.slice(n * bits, bits) for n in range(count)]
    target = instruction.operand(0, bits) if "_RTN" in instruction.name else None
    size = bits // 8
    addressing = addressing_of(instruction, size)
    access = _Access(instruction, Kind.COMPARE_AND_SWAP if "CMPST" in name else Kind.ATOMIC_WRITE)

    def step(wave: Wave) -> None:
        lanes, olds = wave.active, []
        columns = [each.read(wave, lanes) for each in sources]
        for lane, address, *operands in zip(lanes, addressing(wave, lanes), *columns, strict=True):
            old = access.load(wave, (lane,), [address], size)
            [new] = operation.evaluate([old, *([each] for each in operands)])
            access.store(wave, (lane,), [address], size, new)
            olds += old
        if target:
            target.write(wave, lanes, olds)

    return step
