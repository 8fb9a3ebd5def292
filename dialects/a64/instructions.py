"""The instructions. A name in capitals is one op, or a table of ops by width in bits.

The condition flags are no operands: an op that sets them is never removed or moved, and those that
read them follow it in its block. See https://developer.arm.com/documentation/ddi0602
"""

from __future__ import annotations

from dataclasses import dataclass

from ..mach import Effect, Flow, Instr
from .opcode import row, sized

_SETS = {"effect": Effect.UNKNOWN}
_READS = {"effect": Effect.READ}

# Integer arithmetic
ADD = sized("add", "R = R, addend, ...", "Adds.")
SUB = sized("sub", "R = R, addend, ...", "Subtracts.")
AND = sized("and", "R = R, mask, ...", "And.")
ORR = sized("orr", "R = R, mask, ...", "Or.")
EOR = sized("eor", "R = R, mask, ...", "Exclusive or.")
BIC = sized("bic", "R = R, R, ...", "And with the second operand inverted.")
ORN = sized("orn", "R = R, R, ...", "Or with the second operand inverted.")
EON = sized("eon", "R = R, R, ...", "Exclusive or with the second operand inverted.")
LSL = sized("lsl", "R = R, amount", "Shifts left. An amount in a register wraps at the width.")
LSR = sized("lsr", "R = R, amount", "Shifts right, filling with zeros.")
ASR = sized("asr", "R = R, amount", "Shifts right, filling with the sign.")
ROR = sized("ror", "R = R, amount", "Rotates right.")
EXTR = sized("extr", "R = R, R, bit", "Shifts a pair of registers right, and keeps the low one.")
UBFX = sized("ubfx", "R = R, bit, count", "Extracts bits and zero-extends them.")
SBFX = sized("sbfx", "R = R, bit, count", "Extracts bits and sign-extends them.")
UBFIZ = sized("ubfiz", "R = R, bit, count", "Shifts the low bits left, with zeros around them.")
SBFIZ = sized("sbfiz", "R = R, bit, count", "Shifts the low bits left, and sign-extends them.")
BFI = sized(
    "bfi",
    "R = R, R, bit, count",
    "a, with the low bits of b in place of a field.",
    ties={1: 0},
    template="bfi {0}, {2}, {3}, {4}",
)
MUL = sized("mul", "R = R, R", "Multiplies.")
MADD = sized("madd", "R = R, R, R", "c + ab.")
MSUB = sized("msub", "R = R, R, R", "c - ab.")
MNEG = sized("mneg", "R = R, R", "-ab.")
SMADDL = row("smaddl", "x = w, w, x", "c + ab, of signed words.")
UMADDL = row("umaddl", "x = w, w, x", "c + ab, of unsigned words.")
SMSUBL = row("smsubl", "x = w, w, x", "c - ab, of signed words.")
UMSUBL = row("umsubl", "x = w, w, x", "c - ab, of unsigned words.")
SMULH = row("smulh", "x = x, x", "The high half of a signed product.")
UMULH = row("umulh", "x = x, x", "The high half of an unsigned product.")
SDIV = sized("sdiv", "R = R, R", "Divides, signed. By zero it gives 0.")
UDIV = sized("udiv", "R = R, R", "Divides, unsigned. By zero it gives 0.")
CLZ = sized("clz", "R = R", "Counts leading zeros.")
RBIT = sized("rbit", "R = R", "Reverses the bits.")
REV = sized("rev", "R = R", "Reverses the bytes.")

# Conditions
CMP = sized("cmp", "R, addend, ...", "Sets the flags for a - b.", **_SETS)
CMN = sized("cmn", "R, addend, ...", "Sets the flags for a + b.", **_SETS)
TST = sized("tst", "R, mask, ...", "Sets the flags for a & b.", **_SETS)
ADDS = sized("adds", "R = R, addend, ...", "Adds, and sets the flags as `cmn`.", **_SETS)
SUBS = sized("subs", "R = R, addend, ...", "Subtracts, and sets the flags as `cmp`.", **_SETS)
ANDS = sized("ands", "R = R, mask, ...", "And, which sets the flags as `tst`.", **_SETS)
CCMN = sized(
    "ccmn", "R, amount, imm, condition", "`cmn` if the condition holds, else these flags.", **_SETS
)
CCMP = sized(
    "ccmp", "R, amount, imm, condition", "`cmp` if the condition holds, else these flags.", **_SETS
)
CSET = row("cset", "w = condition", "1 if the condition holds, else 0.", bits=32, **_READS)
CSEL = sized("csel", "R = R, R, condition", "a if the condition holds, else b.", **_READS)
CSINC = sized("csinc", "R = R, R, condition", "a if the condition holds, else b + 1.", **_READS)
CSINV = sized("csinv", "R = R, R, condition", "a if the condition holds, else ~b.", **_READS)
CSNEG = sized("csneg", "R = R, R, condition", "a if the condition holds, else -b.", **_READS)

# Branches
B_COND = row("b_cond", "condition", "Branches on the flags.", flow=Flow.BRANCH, template="b.{0}")
CBZ = sized("cbz", "R", "Branches if zero.", flow=Flow.BRANCH)
CBNZ = sized("cbnz", "R", "Branches if not zero.", flow=Flow.BRANCH)
TBZ = sized("tbz", "R, bit", "Branches if a bit is clear.", flow=Flow.BRANCH)
TBNZ = sized("tbnz", "R, bit", "Branches if a bit is set.", flow=Flow.BRANCH)
JUMP_TABLE = row(
    "jump_table",
    "x, table",
    "Jumps to the successor that the table names at this position. It overwrites `x16`.",
    flow=Flow.SWITCH,
)

# Floats
FADD = sized("fadd", "F = F, F", "Adds.")
FSUB = sized("fsub", "F = F, F", "Subtracts.")
FMUL = sized("fmul", "F = F, F", "Multiplies.")
FNMUL = sized("fnmul", "F = F, F", "-ab.")
FDIV = sized("fdiv", "F = F, F", "Divides.")
FMINNM = sized("fminnm", "F = F, F", "The lesser, or the one that is a number.")
FMAXNM = sized("fmaxnm", "F = F, F", "The greater, or the one that is a number.")
FMADD = sized("fmadd", "F = F, F, F", "c + ab, rounded once.")
FMSUB = sized("fmsub", "F = F, F, F", "c - ab, rounded once.")
FNMADD = sized("fnmadd", "F = F, F, F", "-c - ab, rounded once.")
FNMSUB = sized("fnmsub", "F = F, F, F", "ab - c, rounded once.")
FABD = sized("fabd", "F = F, F", "The magnitude of the difference.")
FNEG = sized("fneg", "F = F", "Negates.")
FABS = sized("fabs", "F = F", "The magnitude.")
FSQRT = sized("fsqrt", "F = F", "The square root.")
FRINTM = sized("frintm", "F = F", "Rounds down.")
FRINTP = sized("frintp", "F = F", "Rounds up.")
FRINTZ = sized("frintz", "F = F", "Rounds toward zero.")
FRINTA = sized("frinta", "F = F", "Rounds to the nearest integer, a half away from zero.")
FRINTX = sized("frintx", "F = F", "Rounds by the current mode.")
FCMP = sized("fcmp", "F, F", "Compares.", **_SETS)
FCMP_ZERO = sized("fcmp_zero", "F", "Compares with zero.", template="fcmp {0}, #0.0", **_SETS)
FCCMP = sized(
    "fccmp", "F, F, imm, condition", "`fcmp` if the condition holds, else these flags.", **_SETS
)
FCSEL = sized("fcsel", "F = F, F, condition", "a if the condition holds, else b.", **_READS)
FCVT = {
    32: row("fcvt_s", "s = d", "Narrows a double."),
    64: row("fcvt_d", "d = s", "Widens a single."),
}
_GENERAL = ((32, "w"), (64, "x"))
FCVTZS = {n: sized(f"fcvtzs_{r}", f"{r} = F", "To a signed integer.") for n, r in _GENERAL}
FCVTZU = {n: sized(f"fcvtzu_{r}", f"{r} = F", "To an unsigned integer.") for n, r in _GENERAL}
SCVTF = {n: sized(f"scvtf_{r}", f"F = {r}", "From a signed integer.") for n, r in _GENERAL}
UCVTF = {n: sized(f"ucvtf_{r}", f"F = {r}", "From an unsigned integer.") for n, r in _GENERAL}
"""The four conversions go by the integer's width, then the float's."""

# Moves and constants
MOV = row("mov", "x = x", "Copies a general register, or the stack pointer.")
FMOV_TO = sized("fmov_to", "F = R", "The float with these bits.")
FMOV_FROM = sized("fmov_from", "R = F", "The bits of a float.")
CONSTANT = sized("constant", "R = imm", "Loads any integer, in up to four instructions.")
FCONSTANT = sized("fconstant", "F = imm", "Loads the float with these bits. It may use `x16`.")
FLITERAL = sized(
    "fliteral",
    "F = symbol",
    "Loads the float at a symbol whose contents never change. It overwrites `x16`.",
    template="adrp x16, {1}; ldr {0}, [x16, :lo12:{1}]",
)
ADD_LOW = row(
    "add_low",
    "x = x, symbol",
    "A symbol's address, from that of its page.",
    template="add {0}, {1}, :lo12:{2}",
)
ADRP = row("adrp", "x = symbol", "The page of a symbol. An `offset` field gives the rest.")
ADDRESS = row(
    "address",
    "x = symbol",
    "A symbol's address.",
    template="adrp {0}, {1}; add {0}, {0}, :lo12:{1}",
)
GOT_ADDRESS = row(
    "got_address",
    "x = symbol",
    "A symbol's address, from the GOT.",
    template="adrp {0}, :got:{1}; ldr {0}, [{0}, :got_lo12:{1}]",
)
TLS_ADDRESS = row(
    "tls_address",
    "x = symbol",
    "The address of this thread's copy of a symbol. It overwrites `x16`.",
    template="adrp {0}, :gottprel:{1}; ldr {0}, [{0}, :gottprel_lo12:{1}]; "
    "mrs x16, tpidr_el0; add {0}, {0}, x16",
)
FRAME_ADDRESS = row(
    "frame_address",
    "x = base, imm",
    "An address in the frame: `add`, or `sub` for a negative offset.",
)

BARRIER = row(
    "barrier", "", "No access moves across it. It is no instruction.", effect=Effect.UNKNOWN
)


@dataclass(frozen=True, eq=False)
class Access:
    """The forms of a load or a store. One that steps adds its last field to its base register:
    `pre` before the access, `post` after it."""

    is_load: bool
    size: int
    plain: type[Instr]
    pre: type[Instr]
    post: type[Instr]
    pair: Access | None = None
    """The forms that move two registers, to or from neighbouring addresses."""


def _access(mnemonic: str, view: str, size: int, pair: str | None = None, count: int = 1) -> Access:
    is_load = mnemonic.startswith("ld")
    columns = {"size": size, "effect": Effect.READ if is_load else Effect.WRITE}
    what = f"{'Loads' if is_load else 'Stores'} {count * size} bytes"
    values = ", ".join([view] * count)
    loaded, stored = (values, "") if is_load else ("", f"{values}, ")
    offset, step = ("offset, ...", "step") if count == 1 else ("pair_offset", "pair_offset")
    plain = f"{loaded} = base, {offset}" if is_load else f"{stored}base, {offset}"
    stepping = f"{loaded}, x = x, {step}" if is_load else f"x = {stored}x, {step}"
    base = count + 1
    stepped = {"ties": {base: count if is_load else 0}, "base_position": base, **columns}
    name = f"{mnemonic}_{view}"
    return Access(
        is_load,
        size,
        row(name, plain, f"{what}.", **columns),
        row(f"{name}_pre", stepping, f"{what} after a step of the base.", **stepped),
        row(f"{name}_post", stepping, f"{what}, then steps the base.", **stepped),
        None if pair is None else _access(pair, view, size, count=2),
    )


_WHOLE = {"w": 4, "x": 8, "s": 4, "d": 8, "q": 16}
LDR = {view: _access("ldr", view, size, "ldp") for view, size in _WHOLE.items()}
STR = {view: _access("str", view, size, "stp") for view, size in _WHOLE.items()}
LDR["h"], STR["h"] = _access("ldr", "h", 2), _access("str", "h", 2)
LDRB, LDRSB, STRB = _access("ldrb", "w", 1), _access("ldrsb", "x", 1), _access("strb", "w", 1)
LDRH, LDRSH, STRH = _access("ldrh", "w", 2), _access("ldrsh", "x", 2), _access("strh", "w", 2)
LDRSW = _access("ldrsw", "x", 4, "ldpsw")

_SINGLES = (*LDR.values(), *STR.values(), LDRB, LDRSB, STRB, LDRH, LDRSH, STRH, LDRSW)
ACCESSES = {
    kind: access
    for single in _SINGLES
    for access in filter(None, (single, single.pair))
    for kind in (access.plain, access.pre, access.post)
}
"""For each load and store, its other forms."""
