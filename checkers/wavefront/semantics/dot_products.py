"""Instructions that add the products of their operands' parts to a third operand."""

from __future__ import annotations

from operator import mul

from .integers import parts_of
from .operation import Operation, op


def _of_halves(total: str, half: str) -> Operation:
    """Each of the instruction's first two operands is two of the row's."""
    signature = f"{total} = {half} {half} {half} {half} {total}"
    return op(signature, lambda a0, a1, b0, b1, c: a0 * b0 + a1 * b1 + c)


def dot_product(bits: int, a_is_signed: bool, b_is_signed: bool, total: str = "i32") -> Operation:
    def compute(a: int, b: int, c: int) -> int:
        return sum(map(mul, parts_of(a, bits, a_is_signed), parts_of(b, bits, b_is_signed)), c)

    return op(f"{total} = u32 u32 {total}", compute)


DOT_PRODUCTS = {
    "V_DOT4_I32_I8": dot_product(8, True, True),
    "V_DOT4C_I32_I8": dot_product(8, True, True),
    "V_DOT4_U32_U8": dot_product(8, False, False, "u32"),
    "V_DOT8_I32_I4": dot_product(4, True, True),
    "V_DOT8C_I32_I4": dot_product(4, True, True),
    "V_DOT8_U32_U4": dot_product(4, False, False, "u32"),
}

DOT_PRODUCTS_OF_HALVES = {
    f"V_{name}_{total}_{half}".upper(): _of_halves(total, half)
    for name in ("DOT2", "DOT2C")
    for total, half in (
        ("i32", "i16"),
        ("u32", "u16"),
        ("f32", "f16"),
        ("f32", "bf16"),
        ("f16", "f16"),
        ("bf16", "bf16"),
    )
}
