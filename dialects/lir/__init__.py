"""x86-64 machine instructions, in three-address form until registers are allocated."""

from xdsl.ir import Dialect

from .address import SCALES, Memory, fits_32
from .conditions import COMPOUND, MIRRORED, NEGATED
from .instructions import (
    FENCE,
    JCC,
    JUMP_TABLE,
    MOVABS,
    OPS,
    POP,
    PUSH,
    SETCC,
    TLS_BASE,
    XCHG,
    ZERO,
    ZERO_XMM,
)
from .opcode import Flags, X86Instr, X86Opcode
from .registers import GENERAL, GPR, INTERIOR, REFERENCE, SSE, TARGET, VECTOR, VIEWS, XMM

LIR = Dialect("lir", [*OPS.values()])
