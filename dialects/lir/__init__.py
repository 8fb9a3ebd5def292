"""x86-64 machine instructions, in three-address form until registers are allocated."""

from xdsl.ir import Dialect

from .address import SCALES, Memory, fits_32
from .conditions import COMPOUND, NEGATED
from .instructions import (
    BARRIER,
    CALL_IF,
    FENCE,
    JCC,
    JUMP_TABLE,
    LEAVE_IF,
    MOVABS,
    OPS,
    POP,
    PUSH,
    SETCC,
    SHORT_LOOP,
    TLS_BASE,
    TRAP_IF,
    TRAP_IF_MEMORY,
    WIDTHS,
    WORDS,
    XCHG,
    ZERO,
    ZERO_XMM,
)
from .opcode import Flags, X86Instr, X86Opcode
from .registers import GENERAL, GPR, INTERIOR, REFERENCE, SSE, TARGET, VECTOR, VIEWS, XMM

LIR = Dialect("lir", [*OPS.values()])
