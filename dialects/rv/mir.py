"""RISC-V's names in MIR."""

import re

from .. import mach
from ..mach.mir import Spelling
from .opcode import INSTRUCTIONS

_NUMBER = r"([12]?\d|3[01])"

SPELLING = Spelling(
    registers=re.compile(
        rf"x{_NUMBER}(_[hw]|_pair|_x{_NUMBER})?|f{_NUMBER}_[hfdq]|v{_NUMBER}(m[248])?(_v\w+)?"
        r"|frm|fflags|fcsr|vl|vlenb|vtype|vxrm|vxsat|ssp|sf_\w+|t\d+|dummy_reg_pair_with_x0"
    ),
    instructions=INSTRUCTIONS,
    jump="PseudoBR",
    shared={
        mach.CALL: ("PseudoCALL", "PseudoCALLIndirect"),
        mach.TAIL_CALL: ("PseudoTAIL", "PseudoTAILIndirect"),
        mach.RETURN: ("PseudoRET", "PseudoRET"),
    },
)
