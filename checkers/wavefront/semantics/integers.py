"""Vector instructions on integers, and the functions that scalar ones share with them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from operator import add, and_, mul, or_, sub, xor

from ..values import ones
from .operation import Operation, op

RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "F": lambda a, b: False,
    "T": lambda a, b: True,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LG": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def same(value: int) -> int:
    return value


def signed(value: int, bits: int) -> int:
    """The low bits, as a signed number."""
    return (value & ones(bits)) - ((value >> bits - 1 & 1) << bits) if bits else 0


def reversed_bits(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


def trailing_zeros(value: int) -> int:
    """This and the next two give -1 if all the bits are alike."""
    return (value & -value).bit_length() - 1


def leading_zeros(value: int, bits: int) -> int:
    return bits - value.bit_length() if value else -1


def leading_signs(value: int, bits: int) -> int:
    return leading_zeros(~value if value < 0 else value, bits)


def _with_carry(bits: int, compute: Callable[..., int]) -> Callable[..., tuple[int, int]]:
    def sum_and_carry(*operands: int) -> tuple[int, int]:
        total = compute(*operands)
        return total, total >> bits & 1

    return sum_and_carry


def _multiply_add(a: int, b: int, c: int) -> int:
    return a * b + c


def _median(a: int, b: int, c: int) -> int:
    return sorted((a, b, c))[1]


def _permuted_bytes(high: int, low: int, selectors: int) -> int:
    source = high << 32 | low

    def byte(selector: int) -> int:
        if selector < 8:
            return source >> 8 * selector & 0xFF
        if selector < 12:  # The sign of one of the four halves.
            return 0xFF if source >> 16 * (selector - 8) + 15 & 1 else 0
        return 0 if selector == 12 else 0xFF

    return sum(byte(selectors >> at & 0xFF) << at for at in (0, 8, 16, 24))


def _by_truth_table(a: int, b: int, c: int, table: int) -> int:
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def parts_of(word: int, bits: int, is_signed: bool = False) -> list[int]:
    parts = [word >> at & ones(bits) for at in range(0, 32, bits)]
    return [signed(part, bits) for part in parts] if is_signed else parts


def _distance(a: int, b: int, bits: int) -> int:
    return sum(map(abs, map(sub, parts_of(a, bits), parts_of(b, bits))))


def _of_each_type(t: str) -> dict[str, Operation]:
    two, three, name = f"{t} = {t} {t}", f"{t} = {t} {t} {t}", t.upper()
    return {
        f"V_ADD_{name}": op(two, add),
        f"V_SUB_{name}": op(two, sub),
        f"V_ADD_NC_{name}": op(two, add),
        f"V_SUB_NC_{name}": op(two, sub),
        f"V_SUBREV_{name}": op(two, lambda a, b: b - a),
        f"V_MUL_{name}": op(two, mul),
        f"V_MUL_LO_{name}": op(two, mul),
        f"V_MAD_{name}": op(three, _multiply_add),
        f"V_MIN_{name}": op(two, min),
        f"V_MAX_{name}": op(two, max),
        f"V_MIN3_{name}": op(three, min),
        f"V_MAX3_{name}": op(three, max),
        f"V_MED3_{name}": op(three, _median),
        f"V_MINMAX_{name}": op(three, lambda a, b, c: max(min(a, b), c)),
        f"V_MAXMIN_{name}": op(three, lambda a, b, c: min(max(a, b), c)),
        **{f"V_CMP_{test}_{name}": op(f"bit = {t} {t}", f) for test, f in RELATIONS.items()},
    }


def _of_each_width(bits: int) -> dict[str, Operation]:
    u, i, count = f"u{bits}", f"i{bits}", f"u{bits.bit_length() - 1}"
    return {
        **_of_each_type(u),
        **_of_each_type(i),
        f"V_MOV_B{bits}": op(f"{u} = {u}", same),
        f"AV_MOV_B{bits}": op(f"{u} = {u}", same),
        f"V_NOT_B{bits}": op(f"{u} = {u}", operator.invert),
        f"V_AND_B{bits}": op(f"{u} = {u} {u}", and_),
        f"V_OR_B{bits}": op(f"{u} = {u} {u}", or_),
        f"V_XOR_B{bits}": op(f"{u} = {u} {u}", xor),
        f"V_BITOP3_B{bits}": op(f"{u} = {u} {u} {u} u8", _by_truth_table),
        f"V_CNDMASK_B{bits}": op(f"{u} = {u} {u} bit", lambda a, b, is_set: b if is_set else a),
        f"V_LSHLREV_B{bits}": op(f"{u} = {count} {u}", lambda n, a: a << n),
        f"V_LSHRREV_B{bits}": op(f"{u} = {count} {u}", lambda n, a: a >> n),
        f"V_ASHRREV_I{bits}": op(f"{i} = {count} {i}", lambda n, a: a >> n),
    }


INTEGER = {
    **_of_each_width(16),
    **_of_each_width(32),
    **_of_each_width(64),
    "V_ACCVGPR_MOV_B32": op("u32 = u32", same),
    "V_ACCVGPR_READ_B32": op("u32 = u32", same),
    "V_ACCVGPR_WRITE_B32": op("u32 = u32", same),
    "V_SET_INACTIVE_B32": op("u32 = u32 u32 bit", lambda a, b, was_active: a if was_active else b),
    "V_CVT_I32_I16": op("i32 = i16", same),
    "V_CVT_U32_U16": op("u32 = u16", same),
    "V_PACK_B32_F16": op("u32 = u16 u16", lambda low, high: high << 16 | low),
    # Sums
    "V_ADD_CO_U32": op("u32 bit = u32 u32", _with_carry(32, add)),
    "V_SUB_CO_U32": op("u32 bit = u32 u32", _with_carry(32, sub)),
    "V_SUBREV_CO_U32": op("u32 bit = u32 u32", _with_carry(32, lambda a, b: b - a)),
    "V_ADDC_U32": op("u32 bit = u32 u32 bit", _with_carry(32, lambda a, b, c: a + b + c)),
    "V_SUBB_U32": op("u32 bit = u32 u32 bit", _with_carry(32, lambda a, b, c: a - b - c)),
    "V_SUBBREV_U32": op("u32 bit = u32 u32 bit", _with_carry(32, lambda a, b, c: b - a - c)),
    "V_ADD3_U32": op("u32 = u32 u32 u32", lambda a, b, c: a + b + c),
    "V_XAD_U32": op("u32 = u32 u32 u32", lambda a, b, c: (a ^ b) + c),
    "V_LSHL_ADD_U32": op("u32 = u32 u5 u32", lambda a, n, c: (a << n) + c),
    "V_LSHL_ADD_U64": op("u64 = u64 u3 u64", lambda a, n, c: (a << n) + c),
    "V_ADD_LSHL_U32": op("u32 = u32 u32 u5", lambda a, b, n: (a + b) << n),
    "V_SAD_U8": op("u32 = u32 u32 u32", lambda a, b, c: _distance(a, b, 8) + c),
    "V_SAD_U16": op("u32 = u32 u32 u32", lambda a, b, c: _distance(a, b, 16) + c),
    "V_SAD_U32": op("u32 = u32 u32 u32", lambda a, b, c: abs(a - b) + c),
    # Products
    "V_MUL_HI_U32": op("u32 = u32 u32", lambda a, b: a * b >> 32),
    "V_MUL_HI_I32": op("i32 = i32 i32", lambda a, b: a * b >> 32),
    "V_MUL_U32_U24": op("u32 = u24 u24", mul),
    "V_MUL_I32_I24": op("i32 = i24 i24", mul),
    "V_MUL_HI_U32_U24": op("u32 = u24 u24", lambda a, b: a * b >> 32),
    "V_MUL_HI_I32_I24": op("i32 = i24 i24", lambda a, b: a * b >> 32),
    "V_MAD_U32_U24": op("u32 = u24 u24 u32", _multiply_add),
    "V_MAD_I32_I24": op("i32 = i24 i24 i32", _multiply_add),
    "V_MAD_U32_U16": op("u32 = u16 u16 u32", _multiply_add),
    "V_MAD_I32_I16": op("i32 = i16 i16 i32", _multiply_add),
    "V_MAD_U64_U32": op("u64 bit = u32 u32 u64", _with_carry(64, _multiply_add)),
    "V_MAD_I64_I32": op("i64 bit = i32 i32 i64", _with_carry(64, _multiply_add)),
    "V_MAD_NC_U64_U32": op("u64 = u32 u32 u64", _multiply_add),
    "V_MAD_NC_I64_I32": op("i64 = i32 i32 i64", _multiply_add),
    # Bits
    "V_XNOR_B32": op("u32 = u32 u32", lambda a, b: ~(a ^ b)),
    "V_BITOP2_B32": op("u32 = u32 u32 u8", lambda a, b, table: _by_truth_table(a, b, 0, table)),
    "V_OR3_B32": op("u32 = u32 u32 u32", lambda a, b, c: a | b | c),
    "V_XOR3_B32": op("u32 = u32 u32 u32", lambda a, b, c: a ^ b ^ c),
    "V_AND_OR_B32": op("u32 = u32 u32 u32", lambda a, b, c: a & b | c),
    "V_LSHL_OR_B32": op("u32 = u32 u5 u32", lambda a, n, c: a << n | c),
    "V_BFE_U32": op("u32 = u32 u5 u5", lambda a, at, width: a >> at & ones(width)),
    "V_BFE_I32": op("i32 = i32 u5 u5", lambda a, at, width: signed(a >> at, width)),
    "V_BFI_B32": op("u32 = u32 u32 u32", lambda mask, a, b: mask & a | ~mask & b),
    "V_BFM_B32": op("u32 = u5 u5", lambda width, at: ones(width) << at),
    "V_BFREV_B32": op("u32 = u32", lambda a: reversed_bits(a, 32)),
    "V_ALIGNBIT_B32": op("u32 = u32 u32 u5", lambda high, low, n: (high << 32 | low) >> n),
    "V_ALIGNBYTE_B32": op("u32 = u32 u32 u2", lambda high, low, n: (high << 32 | low) >> 8 * n),
    "V_PERM_B32": op("u32 = u32 u32 u32", _permuted_bytes),
    "V_BCNT_U32_B32": op("u32 = u32 u32", lambda a, b: a.bit_count() + b),
    "V_FFBL_B32": op("i32 = u32", trailing_zeros),
    "V_FFBH_U32": op("i32 = u32", lambda a: leading_zeros(a, 32)),
    "V_FFBH_I32": op("i32 = i32", lambda a: leading_signs(a, 32)),
}
"""LLVM's table decides which of the names that are formed here exist."""
