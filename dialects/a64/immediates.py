"""Which constants fit which instructions, and how any other is built."""

import struct
from functools import cache


def is_arithmetic(value: int) -> bool:
    """Twelve bits, or twelve bits shifted left by twelve."""
    return 0 <= value < 1 << 12 or (0 <= value < 1 << 24 and not value & 0xFFF)


@cache
def is_bitmask(value: int, bits: int) -> bool:
    """A rotated run of ones, repeated: what `and`, `orr` and `eor` can hold."""
    value &= (1 << bits) - 1
    while bits > 2 and value >> bits // 2 == value & (1 << bits // 2) - 1:
        bits //= 2
        value >>= bits
    rotated = value >> 1 | (value & 1) << bits - 1
    return (value ^ rotated).bit_count() == 2


def is_small_float(value: float) -> bool:
    """What `fmov` can hold: four bits of fraction, and an exponent from -3 to 4."""
    (bits,) = struct.unpack("<Q", struct.pack("<d", value))
    return not bits & (1 << 48) - 1 and -3 <= (bits >> 52 & 0x7FF) - 1023 <= 4


def is_offset(offset: int, size: int) -> bool:
    """Whether an access of `size` bytes can add this to its base."""
    return -256 <= offset < 256 or (offset % size == 0 and 0 <= offset < size << 12)


def is_pair_offset(offset: int, size: int) -> bool:
    return offset % size == 0 and -64 <= offset // size < 64


@cache
def move_steps(value: int, bits: int) -> tuple[int, tuple[tuple[int, int], ...]]:
    """A constant that one `mov` can make, then the halfwords, with their shifts, that `movk` must
    change to turn it into `value`."""
    value &= (1 << bits) - 1
    if is_bitmask(value, bits):
        return value, ()
    halves = [(value >> shift & 0xFFFF, shift) for shift in range(0, bits, 16)]
    filler = max((0, 0xFFFF), key=lambda fill: sum(half == fill for half, _ in halves))
    patches = tuple(pair for pair in halves if pair[0] != filler)[1:]
    for half, shift in halves if patches[1:] else ():
        # A repeating pattern that is wrong in one halfword.
        for other, _ in halves:
            if is_bitmask(pattern := value ^ (half ^ other) << shift, bits):
                return pattern, ((half, shift),)
    for half, shift in patches:
        value ^= (half ^ filler) << shift
    return value, patches


def repeated(value: int, bits: int) -> int:
    """64 bits that have `value` in each lane."""
    return sum(value % (1 << bits) << place for place in range(0, 64, bits))


def shifted_byte(value: int, bits: int) -> tuple[int, int] | None:
    """The only byte of `value` that is not zero, and its place."""
    value %= 1 << bits
    place = max(value.bit_length() - 1, 0) // 8 * 8
    return None if value % (1 << place) else (value >> place, place)


@cache
def lane_move(value: int, bits: int) -> str | None:
    """One instruction that puts `value` in each lane of the register `{0}`, if there is one."""
    pattern = repeated(value, bits)
    data = pattern.to_bytes(8, "little")
    if set(data) <= {0, 0xFF}:
        return f"movi {{0}}.2d, #{pattern:#x}"
    if len(set(data)) == 1:
        return f"movi {{0}}.16b, #{data[0]}"
    for size, view in ((16, "8h"), (32, "4s")):
        for mnemonic, lane in (("movi", pattern), ("mvni", ~pattern)):
            if repeated(pattern, size) != pattern:
                continue
            if (found := shifted_byte(lane, size)) is not None:
                return f"{mnemonic} {{0}}.{view}, #{found[0]}, lsl #{found[1]}"
            for ones in (8, 16) if size == 32 else ():
                byte, below = divmod(lane % (1 << size), 1 << ones)
                if byte < 256 and below == (1 << ones) - 1:
                    return f"{mnemonic} {{0}}.4s, #{byte}, msl #{ones}"
    if repeated(pattern, 32) == pattern and is_small_float(single := struct.unpack("<2f", data)[0]):
        return f"fmov {{0}}.4s, #{single!r}"
    (double,) = struct.unpack("<d", data)
    return f"fmov {{0}}.2d, #{double!r}" if is_small_float(double) else None
