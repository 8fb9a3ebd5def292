"""Which lane a lane reads, in the instructions that have a fixed pattern."""

from __future__ import annotations

from ..values import lacking
from .integers import reversed_bits


def dpp_source(control: int, lane: int) -> int | None:
    """None where the pattern gives the lane no source. A row is 16 lanes."""
    row, place, amount = lane & ~15, lane & 15, control & 15
    if control < 0x100:  # quad_perm
        return _in_quad(control, lane)
    match control & ~15, control:
        case 0x100, _:  # row_shl
            return lane + amount if place + amount < 16 else None
        case 0x110, _:  # row_shr
            return lane - amount if place >= amount else None
        case 0x120, _:  # row_ror
            return row | place - amount & 15
        case _, 0x130:  # wave_shl
            return lane + 1 if lane < 63 else None
        case _, 0x134:  # wave_rol
            return (lane + 1) % 64
        case _, 0x138:  # wave_shr
            return lane - 1 if lane else None
        case _, 0x13C:  # wave_ror
            return (lane - 1) % 64
        case _, 0x140:  # row_mirror
            return lane ^ 15
        case _, 0x141:  # row_half_mirror
            return lane ^ 7
        case _, 0x142:  # row_bcast:15
            return row - 1 if row else None
        case _, 0x143:  # row_bcast:31
            return 31 if lane > 31 else None
        case 0x150, _:  # row_share, or row_newbcast
            return row | amount
        case 0x160, _:  # row_xmask
            return lane ^ amount
        case _:
            raise lacking(f"the DPP control {control:#x}")


def _in_quad(selectors: int, lane: int) -> int:
    return lane & ~3 | selectors >> 2 * (lane & 3) & 3


def dpp8_source(selectors: int, lane: int) -> int:
    return lane & ~7 | selectors >> 3 * (lane & 7) & 7


def swizzle_source(pattern: int, lane: int) -> int:
    """Of `DS_SWIZZLE_B32`, which stays within 32 lanes."""
    half, place = lane & 32, lane & 31
    low, middle, high = (pattern >> at & 31 for at in (0, 5, 10))
    if pattern >= 0xE000:  # FFT
        return half | reversed_bits(place, 5) >> low.bit_count() | place & low
    if pattern >= 0xC000:  # Rotation
        moved = place - middle if high & 1 else place + middle
        return half | place & low | moved & ~low & 31
    if pattern >= 0x8000:
        return _in_quad(pattern, lane)
    return half | (place & low | middle) ^ high


def permlane16_source(selector: int, lane: int, crosses_rows: bool) -> int:
    row = lane & ~15
    return (row ^ 16 if crosses_rows else row) | selector & 15
