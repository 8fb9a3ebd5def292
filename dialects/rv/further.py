"""Instructions of other extensions that produce or consume an extended word."""

from ..mach import Instr
from .opcode import row

_COMPARE = "gpr = fpr, fpr"

HALF_AND_QUIET: dict[str, type[Instr]] = {
    mnemonic: row(mnemonic, signature, summary, raises=not mnemonic.startswith("fmv"))
    for mnemonic, signature, summary in (
        ("fcvt.w.h", "gpr = fpr, rounding", "A half to a signed word."),
        ("fcvt.wu.h", "gpr = fpr, rounding", "A half to an unsigned word, sign-extended."),
        ("fcvt.h.w", "fpr = gpr, rounding", "A signed word to a half."),
        ("fcvt.h.wu", "fpr = gpr, rounding", "An unsigned word to a half."),
        ("fmv.x.h", "gpr = fpr", "The bits of a half, sign-extended."),
        ("fmv.h.x", "fpr = gpr", "The half with these bits."),
        ("feq.h", _COMPARE, "1 if equal."),
        ("flt.h", _COMPARE, "1 if less."),
        ("fle.h", _COMPARE, "1 if less or equal."),
        *((f"fltq.{size}", _COMPARE, "`flt` that is quiet on a NaN.") for size in "hsd"),
        *((f"fleq.{size}", _COMPARE, "`fle` that is quiet on a NaN.") for size in "hsd"),
    )
}
"""Zfh and Zfa, by mnemonic."""

VMV_X_S = row(
    "vmv.x.s",
    "gpr = vr, imm",
    "A vector's first element, sign-extended. The immediate is log2 of its width.",
    mir_name="PseudoVMV_X_S",
)

MASK_SCANS: dict[str, type[Instr]] = {
    mnemonic: row(mnemonic, "gpr = vr, ...", summary, mir_name=f"Pseudo{name}")
    for operation, summary in (
        ("vfirst", "The index of a mask's first set bit, or -1."),
        ("vcpop", "Counts a mask's set bits."),
    )
    for ratio in (1, 2, 4, 8, 16, 32, 64)
    for masked in ("", ".mask")
    if (mnemonic := f"{operation}.m.b{ratio}{masked}")
    and (name := mnemonic.replace(".", "_").upper())
}
"""LLVM's pseudo-instructions for each ratio of element width to register group, by mnemonic."""
