"""The instructions of A: one op for each operation, width and ordering, as in LLVM."""

from ..mach import Effect, Instr
from .opcode import row

_UPDATE = "gpr = gpr, gpr"
_OPERATIONS = {
    "lr": ("gpr = gpr", "Loads and reserves."),
    "sc": (_UPDATE, "Stores if still reserved; gives 0 if it did."),
    "amoswap": (_UPDATE, "Swaps with memory."),
    "amoadd": (_UPDATE, "Adds to memory."),
    "amoxor": (_UPDATE, "Exclusive-ors into memory."),
    "amoand": (_UPDATE, "Ands into memory."),
    "amoor": (_UPDATE, "Ors into memory."),
    "amomin": (_UPDATE, "Keeps the lesser in memory, signed."),
    "amomax": (_UPDATE, "Keeps the greater in memory, signed."),
    "amominu": (_UPDATE, "Keeps the lesser in memory, unsigned."),
    "amomaxu": (_UPDATE, "Keeps the greater in memory, unsigned."),
}

ATOMICS: dict[str, type[Instr]] = {
    mnemonic: row(
        mnemonic,
        signature,
        summary,
        effect=Effect.UNKNOWN,
        base_position=1 if operation == "lr" else 2,
    )
    for operation, (signature, summary) in _OPERATIONS.items()
    for width in ("w", "d")
    for ordering in ("", ".aq", ".rl", ".aqrl")
    if (mnemonic := f"{operation}.{width}{ordering}")
}
"""By mnemonic, such as `amoadd.w.aqrl`. The address follows the stored value."""

COMPARE_EXCHANGE: dict[int, type[Instr]] = {
    bits: row(
        f"compare_exchange.{size}",
        "gpr = gpr, gpr, gpr",
        "`address, expected, desired`: a loop of `lr` and `sc`, which is one op so that nothing is "
        "spilled inside it. It gives what memory held, and overwrites `t6`.",
        effect=Effect.UNKNOWN,
        mir_name=None,
        base_position=1,
    )
    for bits, size in ((32, "w"), (64, "d"))
}

READS, WRITES = 2, 1
"""Bits of the operands of `fence`."""
