"""x86-64 machine instructions, in three-address form until registers are allocated."""

from importlib import import_module
from typing import Any

from xdsl.ir import Dialect

from .address import SCALES, Memory, fits_32
from .conditions import COMPOUND, NEGATED
from .instructions import (
    BARRIER,
    CALL_IF,
    FENCE,
    JCC,
    JUMP_TABLE,
    JUMP_THROUGH,
    LEAVE_IF,
    MOVABS,
    POP,
    PUSH,
    SETCC,
    SETCC_INTO,
    SHORT_LOOP,
    TLS_BASE,
    TRAP_IF,
    TRAP_IF_MEMORY,
    VZEROUPPER,
    WIDTHS,
    WORDS,
    XCHG,
    ZERO,
    ZERO_XMM,
)
from .opcode import Flags, X86Instr, X86Opcode
from .registers import (
    GENERAL,
    GPR,
    INTERIOR,
    REFERENCE,
    SSE,
    TARGET,
    VECTOR,
    VIEWS,
    WIDE,
    WIDE_SSE,
    XMM,
)
from .rows import OPS, VEX_FORMS


def __getattr__(name: str) -> Any:
    """`LIR` has every row and a class for each, which only reading its text needs."""
    if name != "LIR":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module(".packed", __name__)
    return globals().setdefault(name, Dialect("lir", [*OPS.values()]))
