"""The integer instructions. A *word* instruction works on 32 bits and sign-extends its result.

See the unprivileged ISA manual: https://riscv.org/specifications/
"""

from ..mach import Effect, Flow
from .opcode import row

_R = "gpr = gpr, gpr"
_I = "gpr = gpr, simm12"
_UNARY = "gpr = gpr"
_SHIFT = "gpr = gpr, uimm6"
_SHIFT_W = "gpr = gpr, uimm5"
_LOAD = "gpr = base, simm12"
_STORE = "gpr, base, simm12"
_MOVE = "gpr = gpr, gpr, imm, gpr, gpr"

# RV64I
LUI = row("lui", "gpr = uimm20", "Loads bits 31..12, sign-extended.")
AUIPC = row("auipc", "gpr = uimm20", "Adds bits 31..12 to its own address.", effect=Effect.UNKNOWN)
ADDI = row("addi", "gpr = base, simm12", "Adds an immediate.")
SLTI = row("slti", _I, "1 if less than the immediate, signed.")
SLTIU = row("sltiu", _I, "1 if less than the immediate, unsigned.")
XORI = row("xori", _I, "Exclusive or with an immediate.")
ORI = row("ori", _I, "Or with an immediate.")
ANDI = row("andi", _I, "And with an immediate.")
SLLI = row("slli", _SHIFT, "Shifts left.")
SRLI = row("srli", _SHIFT, "Shifts right, filling with zeros.")
SRAI = row("srai", _SHIFT, "Shifts right, filling with the sign.")
ADD = row("add", _R, "Adds.")
SUB = row("sub", _R, "Subtracts.")
SLT = row("slt", _R, "1 if less, signed.")
SLTU = row("sltu", _R, "1 if less, unsigned.")
XOR = row("xor", _R, "Exclusive or.")
OR = row("or", _R, "Or.")
AND = row("and", _R, "And.")
SLL = row("sll", _R, "Shifts left by the low 6 bits of a register.")
SRL = row("srl", _R, "Shifts right by a register, filling with zeros.")
SRA = row("sra", _R, "Shifts right by a register, filling with the sign.")
ADDIW = row("addiw", "gpr = base, simm12", "`addi` on words. With 0 it is `sext.w`.")
SLLIW = row("slliw", _SHIFT_W, "`slli` on words.")
SRLIW = row("srliw", _SHIFT_W, "`srli` on words.")
SRAIW = row("sraiw", _SHIFT_W, "`srai` on words.")
ADDW = row("addw", _R, "`add` on words.")
SUBW = row("subw", _R, "`sub` on words.")
SLLW = row("sllw", _R, "`sll` on words.")
SRLW = row("srlw", _R, "`srl` on words.")
SRAW = row("sraw", _R, "`sra` on words.")
LB = row("lb", _LOAD, "Loads a byte, sign-extended.", effect=Effect.READ)
LH = row("lh", _LOAD, "Loads a halfword, sign-extended.", effect=Effect.READ)
LW = row("lw", _LOAD, "Loads a word, sign-extended.", effect=Effect.READ)
LD = row("ld", _LOAD, "Loads a doubleword.", effect=Effect.READ)
LBU = row("lbu", _LOAD, "Loads a byte, zero-extended.", effect=Effect.READ)
LHU = row("lhu", _LOAD, "Loads a halfword, zero-extended.", effect=Effect.READ)
LWU = row("lwu", _LOAD, "Loads a word, zero-extended.", effect=Effect.READ)
SB = row("sb", _STORE, "Stores a byte.", effect=Effect.WRITE)
SH = row("sh", _STORE, "Stores a halfword.", effect=Effect.WRITE)
SW = row("sw", _STORE, "Stores a word.", effect=Effect.WRITE)
SD = row("sd", _STORE, "Stores a doubleword.", effect=Effect.WRITE)
BEQ = row("beq", "gpr, gpr", "Branches if equal.", flow=Flow.BRANCH)
BNE = row("bne", "gpr, gpr", "Branches if not equal.", flow=Flow.BRANCH)
BLT = row("blt", "gpr, gpr", "Branches if less, signed.", flow=Flow.BRANCH)
BGE = row("bge", "gpr, gpr", "Branches if not less, signed.", flow=Flow.BRANCH)
BLTU = row("bltu", "gpr, gpr", "Branches if less, unsigned.", flow=Flow.BRANCH)
BGEU = row("bgeu", "gpr, gpr", "Branches if not less, unsigned.", flow=Flow.BRANCH)
JAL = row("jal", "gpr = symbol", "Calls a symbol, linking to a register.", flow=Flow.CALL)
JALR = row("jalr", _I, "Calls an address, linking to a register.", flow=Flow.CALL)
FENCE = row(
    "fence", "uimm4, uimm4", "Orders earlier accesses before later ones.", effect=Effect.UNKNOWN
)
FENCE_TSO = row("fence.tso", "", "Orders all but stores before loads.", effect=Effect.UNKNOWN)
ECALL = row("ecall", "", "Calls the execution environment.", effect=Effect.UNKNOWN)
EBREAK = row("ebreak", "", "Stops in the debugger.", effect=Effect.UNKNOWN)
UNIMP = row("unimp", "", "Traps.", effect=Effect.UNKNOWN)

# Zicsr, which F needs
CSRRW = row("csrrw", "gpr = uimm12, gpr", "Swaps a control register.", effect=Effect.UNKNOWN)
CSRRS = row("csrrs", "gpr = uimm12, gpr", "Sets bits of a control register.", effect=Effect.UNKNOWN)
CSRRC = row(
    "csrrc", "gpr = uimm12, gpr", "Clears bits of a control register.", effect=Effect.UNKNOWN
)
CSRRWI = row("csrrwi", "gpr = uimm12, uimm5", "`csrrw` with an immediate.", effect=Effect.UNKNOWN)
CSRRSI = row("csrrsi", "gpr = uimm12, uimm5", "`csrrs` with an immediate.", effect=Effect.UNKNOWN)
CSRRCI = row("csrrci", "gpr = uimm12, uimm5", "`csrrc` with an immediate.", effect=Effect.UNKNOWN)

# M
MUL = row("mul", _R, "Multiplies.")
MULH = row("mulh", _R, "The high half of a signed product.")
MULHSU = row("mulhsu", _R, "The high half of a signed by unsigned product.")
MULHU = row("mulhu", _R, "The high half of an unsigned product.")
DIV = row("div", _R, "Divides, signed. By zero it gives -1.")
DIVU = row("divu", _R, "Divides, unsigned. By zero it gives all ones.")
REM = row("rem", _R, "The signed remainder. By zero it gives the dividend.")
REMU = row("remu", _R, "The unsigned remainder. By zero it gives the dividend.")
MULW = row("mulw", _R, "`mul` on words.")
DIVW = row("divw", _R, "`div` on words.")
DIVUW = row("divuw", _R, "`divu` on words.")
REMW = row("remw", _R, "`rem` on words.")
REMUW = row("remuw", _R, "`remu` on words.")

# Zba
ADD_UW = row("add.uw", _R, "Adds a zero-extended word. With `x0` it is `zext.w`.")
SH1ADD = row("sh1add", _R, "2a + b.")
SH2ADD = row("sh2add", _R, "4a + b.")
SH3ADD = row("sh3add", _R, "8a + b.")
SH1ADD_UW = row("sh1add.uw", _R, "2a + b, where a is a zero-extended word.")
SH2ADD_UW = row("sh2add.uw", _R, "4a + b, where a is a zero-extended word.")
SH3ADD_UW = row("sh3add.uw", _R, "8a + b, where a is a zero-extended word.")
SLLI_UW = row("slli.uw", _SHIFT, "Shifts a zero-extended word left.")

# Zbb
ANDN = row("andn", _R, "And with the second operand inverted.")
ORN = row("orn", _R, "Or with the second operand inverted.")
XNOR = row("xnor", _R, "Inverted exclusive or.")
CLZ = row("clz", _UNARY, "Counts leading zeros.")
CTZ = row("ctz", _UNARY, "Counts trailing zeros.")
CPOP = row("cpop", _UNARY, "Counts ones.")
CLZW = row("clzw", _UNARY, "`clz` on a word.")
CTZW = row("ctzw", _UNARY, "`ctz` on a word.")
CPOPW = row("cpopw", _UNARY, "`cpop` on a word.")
MAX = row("max", _R, "The greater, signed.")
MAXU = row("maxu", _R, "The greater, unsigned.")
MIN = row("min", _R, "The lesser, signed.")
MINU = row("minu", _R, "The lesser, unsigned.")
SEXT_B = row("sext.b", _UNARY, "Sign-extends a byte.")
SEXT_H = row("sext.h", _UNARY, "Sign-extends a halfword.")
ZEXT_H = row("zext.h", _UNARY, "Zero-extends a halfword.", mir_name="ZEXT_H_RV64")
ROL = row("rol", _R, "Rotates left.")
ROR = row("ror", _R, "Rotates right.")
RORI = row("rori", _SHIFT, "Rotates right by an immediate.")
ROLW = row("rolw", _R, "`rol` on a word.")
RORW = row("rorw", _R, "`ror` on a word.")
RORIW = row("roriw", _SHIFT_W, "`rori` on a word.")
ORC_B = row("orc.b", _UNARY, "Sets all bits of each byte that is not zero.")
REV8 = row("rev8", _UNARY, "Reverses the bytes.", mir_name="REV8_RV64")

# Zbc
CLMUL = row("clmul", _R, "Bits 63..0 of the carry-less product.")
CLMULH = row("clmulh", _R, "Bits 127..64 of the carry-less product.")
CLMULR = row("clmulr", _R, "Bits 126..63 of the carry-less product.")

# Zbs
BCLR = row("bclr", _R, "Clears a bit.")
BSET = row("bset", _R, "Sets a bit.")
BINV = row("binv", _R, "Inverts a bit.")
BEXT = row("bext", _R, "Extracts a bit.")
BCLRI = row("bclri", _SHIFT, "Clears a fixed bit.")
BSETI = row("bseti", _SHIFT, "Sets a fixed bit.")
BINVI = row("binvi", _SHIFT, "Inverts a fixed bit.")
BEXTI = row("bexti", _SHIFT, "Extracts a fixed bit.")

# Zicond
CZERO_EQZ = row("czero.eqz", _R, "Zero if the second operand is zero, else the first.")
CZERO_NEZ = row("czero.nez", _R, "Zero if the second operand is not zero, else the first.")

# Zbkb and Zknh
PACK = row("pack", _R, "Joins two low words.")
PACKH = row("packh", _R, "Joins two low bytes.")
PACKW = row("packw", _R, "Joins two low halfwords into a sign-extended word.")
BREV8 = row("brev8", _UNARY, "Reverses the bits of each byte.")
SHA256SIG0 = row("sha256sig0", _UNARY, "SHA-256's σ0.")
SHA256SIG1 = row("sha256sig1", _UNARY, "SHA-256's σ1.")
SHA256SUM0 = row("sha256sum0", _UNARY, "SHA-256's Σ0.")
SHA256SUM1 = row("sha256sum1", _UNARY, "SHA-256's Σ1.")

# Pseudo-instructions
LI = row("li", "gpr = imm", "Loads any constant.", mir_name="PseudoMovImm")
LLA = row("lla", "gpr = symbol", "A symbol's address, relative to the code.", mir_name="PseudoLLA")
LGA = row("lga", "gpr = symbol", "A symbol's address, from the GOT.", mir_name="PseudoLGA")
LA_TLS_IE = row(
    "la.tls.ie", "gpr = symbol", "A thread-local symbol's offset from `tp`.", mir_name=None
)
JUMP_TABLE = row(
    "jump_table",
    "gpr, table",
    "Jumps to the successor that the table names, at 8 times its position. It overwrites `t6`.",
    flow=Flow.SWITCH,
    mir_name=None,
)
JR = row(
    "jr",
    "gpr, simm12",
    "Jumps to one of its successors by address.",
    flow=Flow.SWITCH,
    mir_name="PseudoBRIND",
)
CCMOV = row(
    "ccmov",
    _MOVE,
    "`lhs, rhs, condition, false, true`: a conditional move.",
    ties={4: 0},
    mir_name="PseudoCCMOVGPR",
)
CCMOV_NOX0 = row(
    "ccmov.nox0", _MOVE, "`ccmov` without `x0`.", ties={4: 0}, mir_name="PseudoCCMOVGPRNoX0"
)
CONDITIONS = (BEQ, BNE, BLT, BGE, BLTU, BGEU)
"""By the `condition` of a conditional move, the branch that is taken when it moves."""
