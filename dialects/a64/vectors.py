"""The Advanced SIMD instructions, on four lanes of 32 bits or on all 128."""

from typing import Any

from ..mach import Instr
from .opcode import row

_BINARY, _BITWISE = "v4s = v4s, v4s", "v16b = v16b, v16b"


def _vector(mnemonic: str, signature: str, summary: str, **columns: Any) -> type[Instr]:
    return row(f"{mnemonic}_v", signature, summary, bits=32, **columns)


MOV_V = _vector("mov", "v16b = v16b", "Copies a float register.")
AND_V = _vector("and", _BITWISE, "And.")
ORR_V = _vector("orr", _BITWISE, "Or.")
EOR_V = _vector("eor", _BITWISE, "Exclusive or.")
BSL_V = _vector(
    "bsl",
    "v16b = v16b, v16b, v16b",
    "The bits of b where a has ones, and of c elsewhere.",
    ties={1: 0},
    template="bsl {0}, {2}, {3}",
)
ADD_V = _vector("add", _BINARY, "Adds.")
SUB_V = _vector("sub", _BINARY, "Subtracts.")
MUL_V = _vector("mul", _BINARY, "Multiplies.")
_ACCUMULATE = "v4s = v4s, v4s, v4s"
MLA_V = _vector("mla", _ACCUMULATE, "a + bc.", ties={1: 0}, template="mla {0}, {2}, {3}")
MLS_V = _vector("mls", _ACCUMULATE, "a - bc.", ties={1: 0}, template="mls {0}, {2}, {3}")
SMULL_V = _vector("smull", "v2d = v2s, v2s", "The whole products of the two low lanes.")
SMULL2_V = _vector("smull2", "v2d = v4s, v4s", "The whole products of the two high lanes.")
UZP2_V = _vector("uzp2", _BINARY, "The odd lanes of a, then those of b.")
SMIN_V = _vector("smin", _BINARY, "The lesser, signed.")
SMAX_V = _vector("smax", _BINARY, "The greater, signed.")
CMEQ_V = _vector("cmeq", _BINARY, "Ones where equal.")
CMGT_V = _vector("cmgt", _BINARY, "Ones where greater, signed.")
SHL_V = _vector("shl", "v4s = v4s, bit", "Shifts left.")
USHR_V = _vector("ushr", "v4s = v4s, count", "Shifts right, filling with zeros.")
SSHR_V = _vector("sshr", "v4s = v4s, count", "Shifts right, filling with the sign.")
_SHIFT_AND_ADD = "v4s = v4s, v4s, count"
USRA_V = _vector("usra", _SHIFT_AND_ADD, "a + `ushr`.", ties={1: 0}, template="usra {0}, {2}, {3}")
SSRA_V = _vector("ssra", _SHIFT_AND_ADD, "a + `sshr`.", ties={1: 0}, template="ssra {0}, {2}, {3}")
SCVTF_V = _vector("scvtf", "v4s = v4s", "From signed integers to floats.")
FADD_V = _vector("fadd", _BINARY, "Adds floats.")
FSUB_V = _vector("fsub", _BINARY, "Subtracts floats.")
FMUL_V = _vector("fmul", _BINARY, "Multiplies floats.")
FDIV_V = _vector("fdiv", _BINARY, "Divides floats.")
FCMEQ_V = _vector("fcmeq", _BINARY, "Ones where floats are equal.")
FCMGT_V = _vector("fcmgt", _BINARY, "Ones where floats are greater.")
FCMGE_V = _vector("fcmge", _BINARY, "Ones where floats are greater or equal.")
CNT_V = _vector("cnt", "v8b = v8b", "Counts the ones in each of the low eight bytes.")
ADDV_V = _vector("addv", "b = v8b", "The sum of the low eight bytes.")

CONSTANT_V = _vector("constant", "v4s = imm", "Loads a constant into each lane. It may use `x16`.")
DUP_W = row("dup_w", "v4s = w", "Copies a general register to each lane.")
DUP_S = row("dup_s", "v4s = vs", "Copies a float to each lane.", template="dup {0}, {1}[0]")
LANE_W = row("lane_w", "w = vs, lane", "A lane as an integer.", template="mov {0}, {1}[{2}]")
LANE_S = row("lane_s", "s = vs, lane", "A lane as a float.", template="mov {0}, {1}[{2}]")
INS_W = row(
    "ins_w",
    "vs = vs, lane, w",
    "Replaces a lane with an integer.",
    ties={1: 0},
    template="mov {0}[{2}], {3}",
)
INS_S = row(
    "ins_s",
    "vs = vs, lane, vs",
    "Replaces a lane with a float.",
    ties={1: 0},
    template="mov {0}[{2}], {3}[0]",
)
