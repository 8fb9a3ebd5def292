"""The instructions of F and D. A `rounding` field is the mode, as the ISA encodes it."""

from ..mach import Effect, Instr
from .opcode import row


def _pair(mnemonic: str, signature: str, summary: str) -> tuple[type[Instr], type[Instr]]:
    """The single and double forms of an instruction that may raise; `*` and `fpr` tell which."""
    single, double = (
        row(mnemonic.replace("*", letter), signature.replace("fpr", kind), summary, raises=True)
        for letter, kind in (("s", "fpr32"), ("d", "fpr64"))
    )
    return single, double


_ARITHMETIC = "fpr = fpr, fpr, rounding"
_FUSED = "fpr = fpr, fpr, fpr, rounding"
_COMPARE = "gpr = fpr, fpr"
_TO_INTEGER = "gpr = fpr, rounding"
_FROM_INTEGER = "fpr = gpr, rounding"

FADD_S, FADD_D = _pair("fadd.*", _ARITHMETIC, "Adds.")
FSUB_S, FSUB_D = _pair("fsub.*", _ARITHMETIC, "Subtracts.")
FMUL_S, FMUL_D = _pair("fmul.*", _ARITHMETIC, "Multiplies.")
FDIV_S, FDIV_D = _pair("fdiv.*", _ARITHMETIC, "Divides.")
FSQRT_S, FSQRT_D = _pair("fsqrt.*", "fpr = fpr, rounding", "The square root.")
FMIN_S, FMIN_D = _pair("fmin.*", "fpr = fpr, fpr", "The lesser, or the one that is a number.")
FMAX_S, FMAX_D = _pair("fmax.*", "fpr = fpr, fpr", "The greater, or the one that is a number.")
FMADD_S, FMADD_D = _pair("fmadd.*", _FUSED, "ab + c, rounded once.")
FMSUB_S, FMSUB_D = _pair("fmsub.*", _FUSED, "ab - c, rounded once.")
FNMSUB_S, FNMSUB_D = _pair("fnmsub.*", _FUSED, "-ab + c, rounded once.")
FNMADD_S, FNMADD_D = _pair("fnmadd.*", _FUSED, "-ab - c, rounded once.")
FEQ_S, FEQ_D = _pair("feq.*", _COMPARE, "1 if equal.")
FLT_S, FLT_D = _pair("flt.*", _COMPARE, "1 if less.")
FLE_S, FLE_D = _pair("fle.*", _COMPARE, "1 if less or equal.")
FCVT_W_S, FCVT_W_D = _pair("fcvt.w.*", _TO_INTEGER, "To a signed word.")
FCVT_WU_S, FCVT_WU_D = _pair("fcvt.wu.*", _TO_INTEGER, "To an unsigned word, sign-extended.")
FCVT_L_S, FCVT_L_D = _pair("fcvt.l.*", _TO_INTEGER, "To a signed doubleword.")
FCVT_LU_S, FCVT_LU_D = _pair("fcvt.lu.*", _TO_INTEGER, "To an unsigned doubleword.")
FCVT_S_L, FCVT_D_L = _pair("fcvt.*.l", _FROM_INTEGER, "From a signed doubleword.")
FCVT_S_LU, FCVT_D_LU = _pair("fcvt.*.lu", _FROM_INTEGER, "From an unsigned doubleword.")

FCVT_S_W = row("fcvt.s.w", "fpr32 = gpr, rounding", "From a signed word.", raises=True)
FCVT_S_WU = row("fcvt.s.wu", "fpr32 = gpr, rounding", "From an unsigned word.", raises=True)
FCVT_D_W = row("fcvt.d.w", "fpr64 = gpr, rounding", "From a signed word, exactly.")
FCVT_D_WU = row("fcvt.d.wu", "fpr64 = gpr, rounding", "From an unsigned word, exactly.")
FCVT_S_D = row("fcvt.s.d", "fpr32 = fpr64, rounding", "Narrows a double.", raises=True)
FCVT_D_S = row("fcvt.d.s", "fpr64 = fpr32, rounding", "Widens a single.", raises=True)
FCVTMOD_W_D = row(
    "fcvtmod.w.d", "gpr = fpr64, rounding", "To a word, modulo 2³² (Zfa).", raises=True
)

FLW = row("flw", "fpr32 = base, simm12", "Loads a single.", effect=Effect.READ)
FSW = row("fsw", "fpr32, base, simm12", "Stores a single.", effect=Effect.WRITE)
FSGNJ_S = row("fsgnj.s", "fpr32 = fpr32, fpr32", "The first with the second's sign.")
FSGNJN_S = row(
    "fsgnjn.s", "fpr32 = fpr32, fpr32", "The first with the opposite of the second's sign."
)
FSGNJX_S = row("fsgnjx.s", "fpr32 = fpr32, fpr32", "The first with the product of the signs.")
FCLASS_S = row("fclass.s", "gpr = fpr32", "A 10-bit mask that classifies a single.")
FMV_X_W = row("fmv.x.w", "gpr = fpr32", "The bits of a single, sign-extended.")
FMV_W_X = row("fmv.w.x", "fpr32 = gpr", "The single with these bits.")

FLD = row("fld", "fpr64 = base, simm12", "Loads a double.", effect=Effect.READ)
FSD = row("fsd", "fpr64, base, simm12", "Stores a double.", effect=Effect.WRITE)
FSGNJ_D = row("fsgnj.d", "fpr64 = fpr64, fpr64", "The first with the second's sign.")
FSGNJN_D = row(
    "fsgnjn.d", "fpr64 = fpr64, fpr64", "The first with the opposite of the second's sign."
)
FSGNJX_D = row("fsgnjx.d", "fpr64 = fpr64, fpr64", "The first with the product of the signs.")
FCLASS_D = row("fclass.d", "gpr = fpr64", "A 10-bit mask that classifies a double.")
FMV_X_D = row("fmv.x.d", "gpr = fpr64", "The bits of a double.")
FMV_D_X = row("fmv.d.x", "fpr64 = gpr", "The double with these bits.")
