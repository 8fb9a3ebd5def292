"""What AMDGPU's integer instructions compute, by their names without an encoding's suffix.

Operands are unsigned, and a result is cut to its register by the interpreter.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

WORD = (1 << 32) - 1


def signed(value: int, bits: int = 32) -> int:
    return (value & (1 << bits) - 1 ^ 1 << bits - 1) - (1 << bits - 1)


def _field(value: int, offset: int, width: int) -> int:
    return value >> offset & (1 << width) - 1


def _signed_field(value: int, offset: int, width: int) -> int:
    return signed(signed(value) >> offset, width) if width else 0


class Flag(Enum):
    """What a scalar instruction leaves in `SCC`."""

    UNCHANGED = auto()
    NONZERO = auto()
    CARRY = auto()
    """The unsigned result does not fit."""
    OVERFLOW = auto()
    """The signed result does not fit."""


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., int]
    widths: tuple[int, ...] = (32, 32)
    """The bits of each operand."""
    flag: Flag = Flag.UNCHANGED
    takes_carry: bool = False
    """`SCC`, or a lane's bit of a mask, follows the operands."""


BITWISE: dict[str, Callable[[int, int], int]] = {
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "ANDN2": lambda a, b: a & ~b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}

RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "EQ": operator.eq,
    "NE": operator.ne,
    "LG": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def _scalars_of(bits: int) -> dict[str, Operation]:
    one, two, shift, most = (bits,), (bits, bits), (bits, 32), bits - 1
    return {
        f"S_NOT_B{bits}": Operation(lambda a: ~a, one, Flag.NONZERO),
        f"S_BCNT1_I32_B{bits}": Operation(int.bit_count, one, Flag.NONZERO),
        f"S_CSELECT_B{bits}": Operation(lambda a, b, scc: a if scc else b, two, takes_carry=True),
        f"S_LSHL_B{bits}": Operation(lambda a, n: a << (n & most), shift, Flag.NONZERO),
        f"S_LSHR_B{bits}": Operation(lambda a, n: a >> (n & most), shift, Flag.NONZERO),
        f"S_ASHR_I{bits}": Operation(
            lambda a, n: signed(a, bits) >> (n & most), shift, Flag.NONZERO
        ),
    }


SCALAR = {
    **_scalars_of(32),
    **_scalars_of(64),
    "S_MOVK_I32": Operation(lambda a: signed(a, 16), (32,)),
    "S_ADD_U32": Operation(operator.add, flag=Flag.CARRY),
    "S_SUB_U32": Operation(operator.sub, flag=Flag.CARRY),
    "S_ADDC_U32": Operation(lambda a, b, c: a + b + c, flag=Flag.CARRY, takes_carry=True),
    "S_SUBB_U32": Operation(lambda a, b, c: a - b - c, flag=Flag.CARRY, takes_carry=True),
    "S_ADD_I32": Operation(lambda a, b: signed(a) + signed(b), flag=Flag.OVERFLOW),
    "S_SUB_I32": Operation(lambda a, b: signed(a) - signed(b), flag=Flag.OVERFLOW),
    "S_MUL_I32": Operation(operator.mul),
    "S_MUL_HI_U32": Operation(lambda a, b: a * b >> 32),
    "S_MUL_HI_I32": Operation(lambda a, b: signed(a) * signed(b) >> 32),
    "S_BFE_U32": Operation(lambda a, b: _field(a, b & 31, b >> 16 & 127), flag=Flag.NONZERO),
    "S_SEXT_I32_I8": Operation(lambda a: signed(a, 8), (32,)),
    "S_SEXT_I32_I16": Operation(lambda a: signed(a, 16), (32,)),
}

SCALAR_CHOICES: dict[str, Callable[[int, int], bool]] = {
    "S_MIN_U32": operator.lt,
    "S_MAX_U32": operator.gt,
    "S_MIN_I32": lambda a, b: signed(a) < signed(b),
    "S_MAX_I32": lambda a, b: signed(a) > signed(b),
}
"""Whether the first operand is the result, which is also what `SCC` says."""

_ONE, _THREE = (32,), (32, 32, 32)

VECTOR = {
    **{f"V_{name}_B32": Operation(BITWISE[name]) for name in ("AND", "OR", "XOR", "XNOR")},
    "V_MOV_B32": Operation(lambda a: a, _ONE),
    "AV_MOV_B32": Operation(lambda a: a, _ONE),
    "V_MOV_B64": Operation(lambda a: a, (64,)),
    "V_NOT_B32": Operation(lambda a: ~a, _ONE),
    "V_ADD_U32": Operation(operator.add),
    "V_SUB_U32": Operation(operator.sub),
    "V_SUBREV_U32": Operation(lambda a, b: b - a),
    "V_ADD_U16": Operation(lambda a, b: a + b & 0xFFFF),
    "V_SUB_U16": Operation(lambda a, b: a - b & 0xFFFF),
    "V_MUL_LO_U32": Operation(operator.mul),
    "V_MUL_HI_U32": Operation(lambda a, b: a * b >> 32),
    "V_MUL_HI_I32": Operation(lambda a, b: signed(a) * signed(b) >> 32),
    "V_MUL_U32_U24": Operation(lambda a, b: _field(a, 0, 24) * _field(b, 0, 24)),
    "V_MUL_I32_I24": Operation(lambda a, b: signed(a, 24) * signed(b, 24)),
    "V_MAD_U32_U24": Operation(lambda a, b, c: _field(a, 0, 24) * _field(b, 0, 24) + c, _THREE),
    "V_MAD_I32_I24": Operation(lambda a, b, c: signed(a, 24) * signed(b, 24) + c, _THREE),
    "V_MIN_U32": Operation(min),
    "V_MAX_U32": Operation(max),
    "V_MIN_I32": Operation(lambda a, b: min(a, b, key=signed)),
    "V_MAX_I32": Operation(lambda a, b: max(a, b, key=signed)),
    "V_LSHLREV_B32": Operation(lambda n, a: a << (n & 31)),
    "V_LSHRREV_B32": Operation(lambda n, a: a >> (n & 31)),
    "V_ASHRREV_I32": Operation(lambda n, a: signed(a) >> (n & 31)),
    "V_LSHLREV_B64": Operation(lambda n, a: a << (n & 63), (32, 64)),
    "V_LSHRREV_B64": Operation(lambda n, a: a >> (n & 63), (32, 64)),
    "V_ASHRREV_I64": Operation(lambda n, a: signed(a, 64) >> (n & 63), (32, 64)),
    "V_BCNT_U32_B32": Operation(lambda a, b: a.bit_count() + b),
    "V_ADD3_U32": Operation(lambda a, b, c: a + b + c, _THREE),
    "V_XAD_U32": Operation(lambda a, b, c: (a ^ b) + c, _THREE),
    "V_OR3_B32": Operation(lambda a, b, c: a | b | c, _THREE),
    "V_XOR3_B32": Operation(lambda a, b, c: a ^ b ^ c, _THREE),
    "V_AND_OR_B32": Operation(lambda a, b, c: a & b | c, _THREE),
    "V_LSHL_OR_B32": Operation(lambda a, n, c: a << (n & 31) | c, _THREE),
    "V_LSHL_ADD_U32": Operation(lambda a, n, c: (a << (n & 31)) + c, _THREE),
    "V_LSHL_ADD_U64": Operation(lambda a, n, c: (a << (n & 7)) + c, (64, 32, 64)),
    "V_ADD_LSHL_U32": Operation(lambda a, b, n: a + b << (n & 31), _THREE),
    "V_BFE_U32": Operation(lambda a, at, n: _field(a, at & 31, n & 31), _THREE),
    "V_BFE_I32": Operation(lambda a, at, n: _signed_field(a, at & 31, n & 31), _THREE),
    "V_BFI_B32": Operation(lambda mask, a, b: mask & a | ~mask & b, _THREE),
    "V_ALIGNBIT_B32": Operation(lambda high, low, n: (high << 32 | low) >> (n & 31), _THREE),
    "V_ADD_CO_U32": Operation(operator.add, flag=Flag.CARRY),
    "V_SUB_CO_U32": Operation(operator.sub, flag=Flag.CARRY),
    "V_SUBREV_CO_U32": Operation(lambda a, b: b - a, flag=Flag.CARRY),
    "V_ADDC_U32": Operation(lambda a, b, c: a + b + c, flag=Flag.CARRY, takes_carry=True),
    "V_SUBB_U32": Operation(lambda a, b, c: a - b - c, flag=Flag.CARRY, takes_carry=True),
    "V_SUBBREV_U32": Operation(lambda a, b, c: b - a - c, flag=Flag.CARRY, takes_carry=True),
    "V_MAD_U64_U32": Operation(lambda a, b, c: a * b + c, (32, 32, 64), Flag.CARRY),
}
"""With `Flag.CARRY`, each lane's carry goes to a mask."""


def dpp_source(control: int, lane: int) -> int | None:
    """The lane that a DPP control makes `lane` read, or None where it has no source."""
    row, place, amount = lane & ~15, lane & 15, control & 15
    if control < 0x100:
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    match control & ~15, control:
        case 0x100, _:
            return lane + amount if place + amount < 16 else None
        case 0x110, _:
            return lane - amount if place >= amount else None
        case 0x120, _:
            return row | place - amount & 15
        case 0x150, _:
            return row | amount
        case 0x160, _:
            return lane ^ amount
        case _, 0x138:
            return lane - 1 if lane else None
        case _, 0x140:
            return lane ^ 15
        case _, 0x141:
            return lane ^ 7
        case _, 0x142:
            return row - 1 if row else None
        case _, 0x143:
            return 31 if lane > 31 else None
        case _:
            raise NotImplementedError(f"the DPP control {control:#x}")
