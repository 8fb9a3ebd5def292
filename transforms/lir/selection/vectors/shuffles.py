"""Any shuffle, planned on bytes so that the type of its lanes does not matter.

A *pick* is the number of a byte, with 32 to each source, or -1 for any. Most instructions keep to
their own 128 bits; for those a pick has 16 to each source.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from .....dialects.ext.lanes import lane_bits, lane_count, lane_type
from ....codegen.selector import Selector
from ....ext.vectors.unit import VectorUnit, picks_of
from .broadcasts import broadcast_from_memory
from .code import LETTERS, Code, Forms, Shape

FORMS = Forms()
UNPACKS = {1: "bw", 2: "wd", 4: "dq", 8: "qdq"}
"""By the bytes of a lane."""
_CLEARED = 0x80


class _Single(NamedTuple):
    """One instruction, with the numbers of its sources."""

    mnemonic: str
    sources: tuple[int, ...]
    immediates: tuple[int, ...] = ()


def in_bytes(picks: Iterable[int], size: int) -> list[int]:
    return [-1 if pick < 0 else pick * size + at for pick in picks for at in range(size)]


def _agree(picks: Sequence[int], made: Iterable[int]) -> bool:
    return all(pick in (-1, each) for pick, each in zip(picks, made, strict=False))


def _grouped(picks: Sequence[int], size: int) -> list[int] | None:
    """The same picks for lanes of `size` bytes, if those stay whole."""
    runs = (picks[start : start + size] for start in range(0, len(picks), size))
    lanes = [max(run) // size for run in runs]
    return lanes if _agree(picks, in_bytes(lanes, size)) else None


def _two_bits_each(lanes: Sequence[int]) -> tuple[int]:
    return (sum(max(lane, 0) % 4 << 2 * at for at, lane in enumerate(lanes)),)


def _from_second(picks: Sequence[int], size: int, stride: int) -> int | None:
    """If every lane stays in its place, a bit for each that comes from the second source."""
    lanes = _grouped(picks, size)
    if lanes is None or not _agree([p % stride if p >= 0 else p for p in picks], range(stride)):
        return None
    return sum(1 << at for at, lane in enumerate(lanes) if lane * size >= stride)


@lru_cache(maxsize=4096)
def _single(picks: tuple[int, ...], is_sse2: bool) -> _Single | None:
    words, shorts = _grouped(picks, 4), _grouped(picks, 2)
    if max(picks) < 16:
        if words is not None:
            return _Single("pshufd", (0,), _two_bits_each(words))
        if shorts is not None and max(shorts[:4]) < 4 and _agree(shorts[4:], range(4, 8)):
            return _Single("pshuflw", (0,), _two_bits_each(shorts[:4]))
        for distance in range(1, 16):
            if _agree(picks, [*range(distance, 16), *[-1] * distance]):
                return _Single("psrldq", (0,), (distance,))
    orders = [(0, 1), (1, 0)] if max(picks) >= 16 else [(0, 0)]
    for order, (size, letters), (end, start) in product(
        orders, UNPACKS.items(), (("l", 0), ("h", 8))
    ):
        lanes = [(16 * each + at) // size for at in range(start, start + 8, size) for each in order]
        if _agree(picks, in_bytes(lanes, size)):
            return _Single(f"punpck{end}{letters}", order)
    for order in orders:
        sources = [order[at // 2] for at in range(4)]
        if words is not None and _agree([each // 4 for each in words], sources):
            return _Single("shufps", order, _two_bits_each(words))
    if is_sse2:
        return None
    if (marks := _from_second(picks, 2, 16)) is not None:
        return _Single("pblendw", (0, 1), (marks,))
    for (high, low), distance in product(orders, range(1, 16)):
        both = [16 * each + at for each in (low, high) for at in range(16)]
        if _agree(picks, both[distance:]):
            return _Single("palignr", (high, low), (distance,))
    return None


def _only(picks: Sequence[int], source: int, stride: int) -> list[int]:
    return [pick % stride if pick // stride == source else -1 for pick in picks]


def _merged(v: Code, sources: Sequence[SSAValue], picks: Sequence[int]) -> SSAValue:
    """Words from two sources: each is permuted by itself."""
    first, second = (_permuted(v, [each], _only(picks, at, 32)) for at, each in enumerate(sources))
    if v.has("sse4.1"):
        marks = sum(1 << at for at in range(v.size // 4) if max(picks[4 * at : 4 * at + 4]) >= 32)
        return v("blendps", first, second, marks)
    lanes = _grouped(picks, 4) or []
    return v.blend(v.constant(bytes(255 * (p >= 32) for p in in_bytes(lanes, 4))), second, first)


def _looked_up(v: Code, sources: Sequence[SSAValue], picks: Sequence[int]) -> SSAValue:
    """By a `pshufb` of each source, and of each with its halves exchanged."""
    tables: dict[tuple[int, bool], bytearray] = {}
    for at, pick in enumerate(picks):
        if pick >= 0:
            origin = (pick // 32, pick // 16 % 2 != at // 16)
            tables.setdefault(origin, bytearray([_CLEARED] * v.size))[at] = pick % 16
    parts = [
        v(
            "pshufb",
            v("permq", sources[n], 0x4E) if crosses else sources[n],
            v.constant(bytes(table)),
        )
        for (n, crosses), table in tables.items()
    ]
    return reduce(lambda a, b: v("orps", a, b), parts)


def _in_each_half(picks: Sequence[int]) -> tuple[int, ...] | None:
    """The picks on 128 bits that serve both halves, if any do."""
    if any(pick >= 0 and pick // 16 % 2 != at // 16 for at, pick in enumerate(picks)):
        return None
    local = [pick if pick < 0 else pick // 32 * 16 + pick % 16 for pick in picks]
    both = tuple(max(local[at::16]) for at in range(16))
    return both if _agree(local, both * 2) else None


def _across_halves(v: Code, sources: Sequence[SSAValue], picks: Sequence[int]) -> SSAValue | None:
    for size in UNPACKS if len(sources) == 1 else ():
        if _agree(picks, in_bytes([0] * (32 // size), size)):
            return v(f"pbroadcast{LETTERS[8 * size]}", sources[0])
    if (halves := _grouped(picks, 16)) is not None:
        low, high = (max(each, 0) for each in halves)
        if low % 2 == high % 2 == 0:
            return v("insertf128", sources[low // 2], sources[high // 2], 1)
        return v("perm2f128", sources[0], sources[-1], low | high << 4)
    if len(sources) == 1 and (longs := _grouped(picks, 8)) is not None:
        return v("permq", sources[0], *_two_bits_each(longs))
    if len(sources) == 1 and (words := _grouped(picks, 4)) is not None:
        numbers = b"".join(max(each, 0).to_bytes(4, "little") for each in words)
        return v("permd", v.constant(numbers), sources[0])
    return None


def _alternate_lanes(picks: Sequence[int]) -> tuple[int, int] | None:
    """The size of a lane and the first, if the picks are every other lane of two whole sources."""
    for size, first in product(UNPACKS, (0, 1)):
        own = in_bytes(range(first, len(picks) // size, 2), size)
        if max(picks) >= 32 and _agree(picks, [*own, *(32 + each for each in own)]):
            return size, first
    return None


def _deinterleaved(v: Code, sources: Sequence[SSAValue], size: int, first: int) -> SSAValue:
    """Each half is done where it is, and the quarters are then put in order."""
    if size > 2:
        lanes = [first, first + 2] if size == 4 else [2 * first, 2 * first + 1]
        result = v("shufps", *sources, *_two_bits_each(lanes * 2))
    else:
        wider, low = LETTERS[16 * size], (b"\xff" * size + bytes(size)) * (v.size // size // 2)
        kept = [
            v(f"psrl{wider}", each, 8 * size) if first else v("andps", each, v.constant(low))
            for each in sources
        ]
        result = v("packuswb" if size == 1 else "packusdw", *kept)
    return v("permq", result, 0xD8) if v.is_wide else result


def _permuted(v: Code, sources: Sequence[SSAValue], picks: Sequence[int]) -> SSAValue:
    """There is a pick for each byte of the register, and at least one of each source."""
    if len(sources) == 1 and _agree(picks, range(v.size)):
        return sources[0]
    if v.has("sse4.1") and (marks := _from_second(picks, 4, 32)) is not None:
        return v("blendps", *sources, marks)
    local = _in_each_half(picks)
    if local is not None and (single := _single(local, not v.has("sse4.1"))):
        return v(single.mnemonic, *(sources[each] for each in single.sources), *single.immediates)
    if v.is_wide and (result := _across_halves(v, sources, picks)):
        return result
    if v.has("sse4.1") and (alternate := _alternate_lanes(picks[: v.size])):
        return _deinterleaved(v, sources, *alternate)
    return (_merged if _grouped(picks, 4) else _looked_up)(v, sources, picks)


def _compacted(picks: Sequence[int], stride: int) -> tuple[list[int], list[int]]:
    """The runs of `stride` bytes that are picked from, and the picks with those as the sources."""
    used = sorted({pick // stride for pick in picks if pick >= 0})
    return used, [p if p < 0 else 32 * used.index(p // stride) + p % stride for p in picks]


def shuffled(
    selector: Selector, op: Operation, sources: Sequence[SSAValue], picks: Sequence[int]
) -> SSAValue:
    """The result may be in a register of either width."""
    picks = [*picks, *[-1] * (32 - len(picks))]
    halves, local = _compacted(picks[:16], 16)
    if max(picks[16:]) < 0 and len(halves) <= 2:
        v = Code(selector, op, 16)
        parts = [v.half(sources[each // 2], each % 2) for each in halves]
        return _permuted(v, parts, local) if parts else sources[0]
    used, picks = _compacted(picks, 32)
    return _permuted(Code(selector, op, 32), [sources[each] for each in used], picks)


def _byte_picks(type_: Attribute, picks: Sequence[int], is_one_source: bool = False) -> list[int]:
    size = lane_bits(type_) // 8
    length = size * lane_count(type_)
    step = 0 if is_one_source else 32
    return [p if p < length else step + p - length for p in in_bytes(picks, size)]


def cost(type_: Attribute, lanes: Sequence[int]) -> int:
    """About how many instructions `shuffled` makes."""
    picks = [*_byte_picks(type_, lanes), *[-1] * 32][:32]
    halves, local = _compacted(picks[:16], 16)
    if max(picks[16:]) < 0 and len(halves) <= 2:
        picks, extractions = local, sum(each % 2 for each in halves)
    else:
        picks, extractions = _compacted(picks, 32)[1], 0
    if _agree(picks, range(32)):
        return extractions
    words, local = _grouped(picks, 4), _in_each_half(picks)
    is_single = (local and _single(local, False)) or _from_second(picks, 4, 32) is not None
    if is_single or _grouped(picks, 16) or (words and max(picks) < 32):
        return extractions + 1
    if alternate := _alternate_lanes(picks):
        return extractions + (1 if alternate[0] > 2 else 3) + (len(picks) > 16)
    if words:
        return extractions + 3
    origins = {(p // 32, p // 16 % 2 != at // 16) for at, p in enumerate(picks) if p >= 0}
    return extractions + 2 * len(origins) - 1 + sum(crosses for _, crosses in origins)


def in_sse2(type_: Attribute, picks: Sequence[int]) -> bool:
    """Without `pshufb`, only some shuffles of narrow lanes are worth making."""
    _, local = _compacted([*_byte_picks(type_, picks), *[-1] * 16][:16], 16)
    both = _in_each_half(local)
    return _grouped(local, 4) is not None or (both is not None and bool(_single(both, True)))


def _every_pair(unit: VectorUnit) -> Iterable[Shape]:
    for source, result in product(unit.registers, repeat=2):
        if lane_type(source) == lane_type(result):
            yield source, None if result == source else result


@FORMS.on("shufflevector", _every_pair)
def _shuffle(v: Code, first: SSAValue, second: SSAValue) -> SSAValue:
    op = v.op
    assert isinstance(op, llvm.ShuffleVectorOp)
    lanes = {pick for pick in picks_of(op) if pick >= 0}
    if len(lanes) == 1:
        source, lane = divmod(lanes.pop(), lane_count(first.type))
        if (loaded := broadcast_from_memory(v, op.operands[source], lane)) is not None:
            return loaded
    picks = _byte_picks(first.type, picks_of(op), first is second and v.has("ssse3"))
    return shuffled(v.selector, op, [first, second], picks)
