"""What an atomic instruction leaves in memory, from what was there and its data."""

from __future__ import annotations

from operator import add, and_, or_, sub, xor

from .arithmetic import max_number, min_number
from .formats import BF16, F16, Float
from .operation import Operation, op


def _packed_sum(format_: Float) -> Operation:
    def compute(old: int, data: int) -> int:
        a0, a1, b0, b1 = format_.decode([old & 0xFFFF, old >> 16, data & 0xFFFF, data >> 16])
        low, high = format_.encode([a0 + b0, a1 + b1])
        return high << 16 | low

    return op("u32 = u32 u32", compute)


def _of_each_width(bits: int) -> dict[str, Operation]:
    u, i, f = f"u{bits}", f"i{bits}", f"f{bits}"
    two, three = f"{u} = {u} {u}", f"{u} = {u} {u} {u}"
    return {
        f"ADD_U{bits}": op(two, add),
        f"SUB_U{bits}": op(two, sub),
        f"RSUB_U{bits}": op(two, lambda old, data: data - old),
        f"INC_U{bits}": op(two, lambda old, most: 0 if old >= most else old + 1),
        f"DEC_U{bits}": op(two, lambda old, most: most if old == 0 or old > most else old - 1),
        f"COND_SUB_U{bits}": op(two, lambda old, data: old - data if old >= data else old),
        f"SUB_CLAMP_U{bits}": op(two, lambda old, data: max(old - data, 0)),
        f"MIN_U{bits}": op(two, min),
        f"MAX_U{bits}": op(two, max),
        f"MIN_I{bits}": op(f"{i} = {i} {i}", min),
        f"MAX_I{bits}": op(f"{i} = {i} {i}", max),
        f"AND_B{bits}": op(two, and_),
        f"OR_B{bits}": op(two, or_),
        f"XOR_B{bits}": op(two, xor),
        f"MSKOR_B{bits}": op(three, lambda old, mask, data: old & ~mask | data),
        f"WRXCHG_B{bits}": op(two, lambda old, data: data),
        f"CMPST_B{bits}": op(three, lambda old, expected, new: new if old == expected else old),
        f"CMPSTORE_B{bits}": op(three, lambda old, new, expected: new if old == expected else old),
        f"ADD_F{bits}": op(f"{f} = {f} {f}", add),
        f"MIN_F{bits}": op(f"{f} = {f} {f}", min_number),
        f"MAX_F{bits}": op(f"{f} = {f} {f}", max_number),
    }


ATOMICS = {
    **_of_each_width(32),
    **_of_each_width(64),
    "PK_ADD_F16": _packed_sum(F16),
    "PK_ADD_BF16": _packed_sum(BF16),
}
"""By the name that follows `DS_`."""

_WITHOUT_WIDTH = {
    **{name: f"{name}_U" for name in ("ADD", "SUB", "INC", "DEC")},
    **{name: f"{name}_B" for name in ("AND", "OR", "XOR")},
    "CSUB": "SUB_CLAMP_U",
    "SMIN": "MIN_I",
    "SMAX": "MAX_I",
    "UMIN": "MIN_U",
    "UMAX": "MAX_U",
    "FMIN": "MIN_F",
    "FMAX": "MAX_F",
    "SWAP": "WRXCHG_B",
    "CMPSWAP": "CMPSTORE_B",
}

MEMORY_NAMES = {
    "CSUB_U32": "SUB_CLAMP_U32",
    **{name: f"{row}32" for name, row in _WITHOUT_WIDTH.items()},
    **{f"{name}_X2": f"{row}64" for name, row in _WITHOUT_WIDTH.items()},
}
"""The rows of `ATOMICS` that have another name after `GLOBAL_ATOMIC_`, and its like."""
