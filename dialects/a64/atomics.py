"""Ordered and atomic accesses of ARMv8.0, by their width in bits.

A loop of exclusive accesses is one op: a spill inside it could make it fail for ever.
"""

from ..mach import Effect, Instr
from .opcode import row

_SIZES = {8: "b", 16: "h", 32: "", 64: ""}


def _rows(name: str, signature: str, summary: str, template: str) -> dict[int, type[Instr]]:
    """`R` is the register's view, `S` the suffix for the width, and `x` the address."""
    base_position = signature.replace(" =", ",").split(", ").index("x")
    rows: dict[int, type[Instr]] = {}
    for bits, suffix in _SIZES.items():
        view = "x" if bits == 64 else "w"
        rows[bits] = row(
            f"{name}_{suffix or view}",
            signature.replace("R", view),
            summary,
            template=template.replace("R", view).replace("S", suffix),
            bits=max(bits, 32),
            effect=Effect.UNKNOWN,
            base_position=base_position,
        )
    return rows


LDAR = _rows("ldar", "R = x", "Loads, ahead of all later accesses.", "ldarS {0}, [{1}]")
STLR = _rows("stlr", "R, x", "Stores, after all earlier accesses.", "stlrS {0}, [{1}]")
DMB = row("dmb", "", "Orders all accesses.", template="dmb ish", effect=Effect.UNKNOWN)
DMB_LOADS = row(
    "dmb_loads",
    "",
    "Orders earlier loads before all later accesses.",
    template="dmb ishld",
    effect=Effect.UNKNOWN,
)
SWAP = _rows(
    "atomic_swap",
    "R = x, R",
    "Swaps with memory. Its result is written early, and it overwrites `x16`.",
    "ldaxrS {0}, [{1}]; stlxrS w16, {2}, [{1}]; cbnz w16, .-8",
)
FETCH = {
    name: _rows(
        f"atomic_{name}",
        "R, w = x, R",
        f"`{name}` into memory; gives what it held, and a scratch value. Both are written early, "
        "and it overwrites `x16`.",
        "ldaxrS {0}, [{2}]; " + name + " R16, {0}, {3}; stlxrS {1}, R16, [{2}]; cbnz {1}, .-12",
    )
    for name in ("add", "sub", "and", "orr", "eor")
}
COMPARE_EXCHANGE = _rows(
    "compare_exchange",
    "R = x, R, R",
    "Stores its last operand if memory holds the one before, zero-extended; gives what it held. "
    "Its result is written early, and it overwrites `x16`.",
    "ldaxrS {0}, [{1}]; eor R16, {0}, {2}; cbnz R16, .+12; stlxrS w16, {3}, [{1}]; cbnz w16, .-16",
)
