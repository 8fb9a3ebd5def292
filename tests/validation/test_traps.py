"""Wrong changes that a simpler model of the machine would prove, each beside a right one."""

import pytest
from lowerdeck.checkers.validation import Outcome
from lowerdeck.checkers.validation.smt import Solver, z3
from support.validation import judged

STRICT_CALL = "PseudoCALL @g, csr_ilp32d_lp64d, implicit-def $x1, implicit-def $frm"
USUAL_CALL = STRICT_CALL.removesuffix(", implicit-def $frm")
ROUNDED = "%3:fpr64 = nofpexcept FCVT_D_L %0, 7, implicit $frm"
AS_RESULT = "%4:gpr = FMV_X_D %3; return %4"
GOT = "%3:gpr = AUIPC target-flags(riscv-got-hi) @a, pre-instr-symbol <mcsymbol .L0>; {}; return %5"
LOW = "target-flags(riscv-pcrel-lo) <mcsymbol .L0>"
FROM_GOT = "%5:gpr = PseudoLGA @a; return %5"
FRAMED = "frameInfo: {stackSize: 16, isCalleeSavedInfoValid: true}"
EPILOGUE = "$x2 = ADDI $x2, -16; SD $x1, $x2, 8; " + USUAL_CALL + "; {}; PseudoRET"
RESTORED = EPILOGUE.format("$x1 = LD $x2, 8; $x2 = ADDI $x2, 16")
SQUARE = "{}; $f10_f = nofpexcept FMUL_S $f1_f, $f1_f, 0; PseudoRET implicit $f10_f"
UNLOCKED = "%3:gpr = PseudoLLA @a; SD %1, %3, 0; " + USUAL_CALL + "; {}return %0"
TAIL = "STRXui %1, %fixed-stack.0, 0; TCRETURNdi @g, -16, csr_aarch64_aapcs, implicit $sp"
BELOW = "fixedStack: [{id: 0, offset: -16, size: 8, alignment: 16}]"

WRONG = {
    "rounding past a call that sets the mode": (
        f"{ROUNDED}; {STRICT_CALL}; {AS_RESULT}",
        f"{STRICT_CALL}; {ROUNDED}; {AS_RESULT}",
        {},
    ),
    "entry of the GOT for what it holds": (FROM_GOT, GOT.format(f"%5:gpr = ADDI %3, {LOW}"), {}),
    "load through the GOT folded": (
        "%3:gpr = PseudoLGA @a; %5:gpr = LW %3, 0; return %5",
        GOT.format(f"%5:gpr = LW %3, {LOW}"),
        {},
    ),
    "next entry of the GOT": (
        "%3:gpr = PseudoLGA @a; %5:gpr = ADDI %3, 8; return %5",
        GOT.format(f"%4:gpr = ADDI %3, 8; %5:gpr = LD %4, {LOW}"),
        {},
    ),
    "offset folded into the GOT": (
        "%3:gpr = PseudoLGA @a; %5:gpr = ADDI %3, 8; return %5",
        FROM_GOT.replace("@a", "@a + 8"),
        {},
    ),
    "offset folded into AArch64's GOT": (
        "%3:gpr64common = LOADgot target-flags(aarch64-got) @a; "
        "%4:gpr64common = ADDXri %3, 8, 0; return %4",
        "%4:gpr64common = LOADgot target-flags(aarch64-got) @a + 8; return %4",
        {"target": "aarch64"},
    ),
    "reload from a freed frame": (
        RESTORED,
        EPILOGUE.format("$x2 = ADDI $x2, 16; $x1 = LD $x2, -8"),
        {"head": FRAMED},
    ),
    "lost return address": (RESTORED, EPILOGUE.format("$x2 = ADDI $x2, 16"), {"head": FRAMED}),
    "float that is not boxed": (
        SQUARE.format("$f1_f = FMV_W_X $x10"),
        SQUARE.format("$f1_d = FMV_D_X $x10; bb.1:"),
        {},
    ),
    "store after an unlock": (
        UNLOCKED.format("%4:gpr = LD %3, 0; "),
        UNLOCKED.format("%4:gpr = LD %3, 0; SD %4, %3, 0; "),
        {},
    ),
    "branch on undefined values": (
        "return %0",
        "%3:gpr = IMPLICIT_DEF; %4:gpr = IMPLICIT_DEF; BEQ %3, %4, %bb.2; "
        "bb.1:; return %1; bb.2:; return %0",
        {},
    ),
    "argument of a tail call that grows the stack": (
        TAIL,
        TAIL.replace("%1", "%2"),
        {"target": "aarch64", "head": BELOW},
    ),
    "lost trap": (
        "BNE %0, $x0, %bb.2; bb.1:; successors:; UNIMP; bb.2:; return %1",
        "return %1",
        {},
    ),
}
RIGHT = {
    "rounding past a usual call": (
        f"{ROUNDED}; {USUAL_CALL}; {AS_RESULT}",
        f"{USUAL_CALL}; {ROUNDED}; {AS_RESULT}",
        {},
    ),
    "expanded load from the GOT": (FROM_GOT, GOT.format(f"%5:gpr = LD %3, {LOW}"), {}),
    "reload through another register": (
        RESTORED,
        EPILOGUE.format("$x5 = ADDI $x2, 16; $x1 = LD $x5, -8; $x2 = COPY $x5"),
        {"head": FRAMED},
    ),
    "register that held a double": (
        SQUARE.format("$f1_f = FMV_W_X $x10"),
        SQUARE.format("$f1_d = FMV_D_X $x10; bb.1:; $f1_f = FMV_W_X $x10"),
        {},
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_change_is_not_proved(name):
    before, after, options = WRONG[name]
    assert judged(before, after, **options).outcome in (Outcome.REFUTED, Outcome.UNKNOWN)


@pytest.mark.parametrize("name", RIGHT)
def test_its_right_neighbour_is_proved(name):
    before, after, options = RIGHT[name]
    found = judged(before, after, **options)
    assert found.outcome is Outcome.PROVED, found


def test_the_solver_is_stopped_by_its_own_use_of_the_processor():
    a, b = z3.BitVecs("a b", 256)
    solver = Solver(resources=0, seconds=0.1)  # To z3, 0 is no limit.
    solver.add(a * b == (2**127 - 1) * (2**107 - 1), *(z3.ULT(each, 2**128) for each in (a, b)))
    assert solver.check() == z3.unknown


TABLE = """
@t = constant {{ i16, [2 x i8], {} }} {{ i16 1, [2 x i8] c"ab", {} 7 }}
define void @f() {{ ret void }}
"""
FROM_TABLE = "%3:gpr = PseudoLLA @t; %4:gpr = LBU %3, {}; return %4"


def test_runs_read_a_constant_struct_unless_it_has_padding():
    pair = FROM_TABLE.format(3), FROM_TABLE.format(4)
    found = judged(*pair, ir=TABLE.format("i32", "i32")).counterexample
    assert (found.before, found.after) == (ord("b"), 7)
    assert judged(*pair, ir=TABLE.format("i64", "i64")).outcome is Outcome.UNKNOWN


def test_a_load_from_beside_a_global_is_refuted():
    pair = FROM_TABLE.format(0), FROM_TABLE.format(-1)
    assert judged(*pair, ir=TABLE.format("i32", "i32")).outcome is Outcome.REFUTED


def test_a_callee_sees_the_saved_variadic_arguments():
    body = f"SD %1, %fixed-stack.0, 0; $x10 = ADDI %fixed-stack.0, 0; {USUAL_CALL}, implicit $x10"
    pair = (f"{each}; return %0" for each in (body, body.replace("%1", "%2")))
    assert judged(*pair, head=BELOW).outcome is Outcome.REFUTED


def test_a_wrong_guess_does_not_take_a_right_one_with_it():
    """`%4` is extended in both versions, but `%6` only in the second."""
    before = (
        "%3:gpr = ADDIW %0, 0; bb.1:; %4:gpr = PHI %3, %bb.0, %7, %bb.3; %8:gpr = LD %1, 0; "
        "BEQ %8, $x0, %bb.3; bb.2:; %5:gpr = SUB %8, %2; bb.3:; "
        "%6:gpr = PHI %4, %bb.1, %5, %bb.2; %7:gpr = ADDIW %6, 0; SW %7, %1, 0; "
        "BLT %2, %7, %bb.1; bb.4:; return %7"
    )
    after = before.replace("SUB", "SUBW").replace("%7:gpr = ADDIW %6, 0; ", "").replace("%7", "%6")
    assert judged(before, after).outcome is Outcome.PROVED
