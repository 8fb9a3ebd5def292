"""AMDGPU's names in MIR."""

import re
from collections.abc import Sequence

from .. import mach
from ..mach.mir import Spelling
from .described import described_class
from .instructions import INSTRUCTIONS
from .registers import BANK_SIZES
from .subtarget import Subtarget
from .wwm import RESERVED

_WORD = "|".join(
    f"{bank}(?:{'|'.join(map(str, range(size)))})" for bank, size in BANK_SIZES.items()
)
_WAVE32_CONDITION = ("$vcc_lo", "$vcc")
"""llc wants the opcode's own implicit register, and narrows it again in a wave of 32."""


def _operand_class(function: mach.FuncOp, classes: Sequence[str]) -> str:
    """A lane mask is as wide as the wave, and some GPUs need their tuples aligned."""
    if (gpu := Subtarget.if_known(function)) is None:
        return classes[0]
    if classes[0].startswith("sreg_64") and gpu.wave_size == 32:
        return classes[-1]
    aligned = (each for each in classes if each.startswith("vreg") and each.endswith("_align2"))
    fallback = classes[-1] if classes[-1].endswith("_align2") else classes[0]
    return next(aligned, fallback) if gpu.generation.aligns_tuples else classes[0]


SPELLING = Spelling(
    registers=re.compile(
        rf"(?:(?:{_WORD})(?:_|$))+(?:lo16|hi16|vi|gfx9plus)?"
        r"|(?:vcc|exec|flat_scr|xnack_mask|tba|tma|src|sgpr_null|m0|scc|mode|pc|lds_direct)\w*"
        r"|(?:sp|fp|private_rsrc)_reg|asynccnt|tensorcnt"
    ),
    instructions=INSTRUCTIONS,
    described=described_class,
    operand_class=_operand_class,
    jump="S_BRANCH",
    shared={mach.RETURN: ("SI_RETURN", "SI_RETURN")},
    register_lists={"wwmReservedRegs": RESERVED},
    misprinted=dict.fromkeys(("V_", "S_CBRANCH_VCC", "SI_KILL", "SI_DEMOTE"), _WAVE32_CONDITION),
)
