"""Scalar instructions. An operand that an instruction does not name is its destination's value."""

from __future__ import annotations

import operator
from collections.abc import Callable
from operator import add, mul, sub

from ..values import WORD, ones
from .floats import FLOAT
from .formats import F16
from .integers import (
    RELATIONS,
    leading_signs,
    leading_zeros,
    reversed_bits,
    same,
    signed,
    trailing_zeros,
)
from .operation import Operation, op

LOGIC: dict[str, Callable[[int, int], int]] = {
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "ANDN1": lambda a, b: ~a & b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN1": lambda a, b: ~a | b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}


def _setting_scc(
    signature: str, compute: Callable[..., int], test: Callable[[int], bool]
) -> Operation:
    def with_scc(*operands: int) -> tuple[int, bool]:
        result = compute(*operands)
        return result, test(result)

    return op(signature.replace("=", "bit ="), with_scc)


def _nonzero(signature: str, compute: Callable[..., int]) -> Operation:
    """`SCC` says that the result is not zero."""
    kept = ones(int(signature.split()[0][1:]))
    return _setting_scc(signature, compute, lambda result: result & kept != 0)


def _carrying(signature: str, compute: Callable[..., int]) -> Operation:
    """`SCC` says that the unsigned result does not fit."""
    return _setting_scc(signature, compute, lambda result: result != result & WORD)


def _overflowing(signature: str, compute: Callable[..., int]) -> Operation:
    """`SCC` says that the signed result does not fit."""
    return _setting_scc(signature, compute, lambda result: result != signed(result, 32))


def _of_each_width(bits: int) -> dict[str, Operation]:
    u, i, count = f"u{bits}", f"i{bits}", f"u{bits.bit_length() - 1}"

    def unsigned_field(a: int, field: int) -> int:
        return a >> field % bits & ones(field >> 16)

    def signed_field(a: int, field: int) -> int:
        return signed(a >> field % bits, field >> 16)

    return {
        **{f"S_{name}_B{bits}": _nonzero(f"{u} = {u} {u}", f) for name, f in LOGIC.items()},
        f"S_MOV_B{bits}": op(f"{u} = {u}", same),
        f"S_CMOV_B{bits}": op(f"{u} = {u} bit {u}", lambda a, scc, old: a if scc else old),
        f"S_CSELECT_B{bits}": op(f"{u} = {u} {u} bit", lambda a, b, scc: a if scc else b),
        f"S_NOT_B{bits}": _nonzero(f"{u} = {u}", lambda a: ~a),
        f"S_LSHL_B{bits}": _nonzero(f"{u} = {u} {count}", operator.lshift),
        f"S_LSHR_B{bits}": _nonzero(f"{u} = {u} {count}", operator.rshift),
        f"S_ASHR_I{bits}": _nonzero(f"{i} = {i} {count}", operator.rshift),
        f"S_BFE_U{bits}": _nonzero(f"{u} = {u} u23", unsigned_field),
        f"S_BFE_I{bits}": _nonzero(f"{i} = {i} u23", signed_field),
        f"S_BFM_B{bits}": op(f"{u} = {count} {count}", lambda width, at: ones(width) << at),
        f"S_BREV_B{bits}": op(f"{u} = {u}", lambda a: reversed_bits(a, bits)),
        f"S_BCNT0_I32_B{bits}": _nonzero(f"u32 = {u}", lambda a: bits - a.bit_count()),
        f"S_BCNT1_I32_B{bits}": _nonzero(f"u32 = {u}", int.bit_count),
        f"S_FF0_I32_B{bits}": op(f"i32 = {u}", lambda a: trailing_zeros(a ^ ones(bits))),
        f"S_FF1_I32_B{bits}": op(f"i32 = {u}", trailing_zeros),
        f"S_FLBIT_I32_B{bits}": op(f"i32 = {u}", lambda a: leading_zeros(a, bits)),
        f"S_BITSET0_B{bits}": op(f"{u} = {count} {u}", lambda n, old: old & ~(1 << n)),
        f"S_BITSET1_B{bits}": op(f"{u} = {count} {u}", lambda n, old: old | 1 << n),
        f"S_BITCMP0_B{bits}": op(f"bit = {u} {count}", lambda a, n: ~a >> n, is_logic=True),
        f"S_BITCMP1_B{bits}": op(f"bit = {u} {count}", lambda a, n: a >> n, is_logic=True),
    }


def _comparisons(test: str, holds: Callable[[int, int], bool]) -> dict[str, Operation]:
    return {
        f"S_CMP_{test}_U32": op("bit = u32 u32", holds),
        f"S_CMP_{test}_I32": op("bit = i32 i32", holds),
        f"S_CMP_{test}_U64": op("bit = u64 u64", holds),
        f"S_CMPK_{test}_U32": op("bit = u32 u16", holds),
        f"S_CMPK_{test}_I32": op("bit = i32 i16", holds),
    }


SCALAR = {
    # From gfx1150 on, some of the vector instructions on floats have a scalar form.
    **{f"S{name[1:]}": row for name, row in FLOAT.items()},
    "S_CVT_HI_F32_F16": op("f32 = u32", lambda a: F16.decode([a >> 16])[0]),
    **_of_each_width(32),
    **_of_each_width(64),
    **{name: row for each in RELATIONS.items() for name, row in _comparisons(*each).items()},
    "S_MOVK_I32": op("i32 = i16", same),
    "S_CMOVK_I32": op("i32 = i16 bit i32", lambda a, scc, old: a if scc else old),
    "S_SEXT_I32_I8": op("i32 = i8", same),
    "S_SEXT_I32_I16": op("i32 = i16", same),
    "S_ADD_U32": _carrying("u32 = u32 u32", add),
    "S_SUB_U32": _carrying("u32 = u32 u32", sub),
    "S_ADDC_U32": _carrying("u32 = u32 u32 bit", lambda a, b, scc: a + b + scc),
    "S_SUBB_U32": _carrying("u32 = u32 u32 bit", lambda a, b, scc: a - b - scc),
    "S_LSHL1_ADD_U32": _carrying("u32 = u32 u32", lambda a, b: (a << 1) + b),
    "S_LSHL2_ADD_U32": _carrying("u32 = u32 u32", lambda a, b: (a << 2) + b),
    "S_LSHL3_ADD_U32": _carrying("u32 = u32 u32", lambda a, b: (a << 3) + b),
    "S_LSHL4_ADD_U32": _carrying("u32 = u32 u32", lambda a, b: (a << 4) + b),
    "S_ADD_I32": _overflowing("i32 = i32 i32", add),
    "S_SUB_I32": _overflowing("i32 = i32 i32", sub),
    "S_ADDK_I32": _overflowing("i32 = i32 i16", add),
    "S_ADD_U64": op("u64 = u64 u64", add),
    "S_SUB_U64": op("u64 = u64 u64", sub),
    "S_ABS_I32": _nonzero("i32 = i32", lambda a: max(a, -a)),
    "S_ABSDIFF_I32": _nonzero("i32 = i32 i32", lambda a, b: abs(signed(a - b, 32))),
    "S_MUL_I32": op("i32 = i32 i32", mul),
    "S_MULK_I32": op("i32 = i32 i16", mul),
    "S_MUL_U64": op("u64 = u64 u64", mul),
    "S_MUL_U64_U32": op("u64 = u64 u64", mul),  # LLVM knows that these two have narrow operands.
    "S_MUL_I64_I32": op("u64 = u64 u64", mul),
    "S_MUL_HI_U32": op("u32 = u32 u32", lambda a, b: a * b >> 32),
    "S_MUL_HI_I32": op("i32 = i32 i32", lambda a, b: a * b >> 32),
    "S_MIN_U32": op("u32 bit = u32 u32", lambda a, b: (min(a, b), a < b)),
    "S_MIN_I32": op("i32 bit = i32 i32", lambda a, b: (min(a, b), a < b)),
    "S_MAX_U32": op("u32 bit = u32 u32", lambda a, b: (max(a, b), a >= b)),
    "S_MAX_I32": op("i32 bit = i32 i32", lambda a, b: (max(a, b), a >= b)),
    "S_FLBIT_I32": op("i32 = i32", lambda a: leading_signs(a, 32)),
    "S_FLBIT_I32_I64": op("i32 = i64", lambda a: leading_signs(a, 64)),
    "S_PACK_LL_B32_B16": op("u32 = u16 u16", lambda a, b: b << 16 | a),
    "S_PACK_LH_B32_B16": op("u32 = u16 u32", lambda a, b: b >> 16 << 16 | a),
    "S_PACK_HL_B32_B16": op("u32 = u32 u16", lambda a, b: b << 16 | a >> 16),
    "S_PACK_HH_B32_B16": op("u32 = u32 u32", lambda a, b: b >> 16 << 16 | a >> 16),
}
"""LLVM's table decides which of the names that are formed here exist."""
