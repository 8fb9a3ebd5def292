"""Textbook changes to machine code, right and wrong, each with the verdict that it deserves."""

import re

import pytest
from lowerdeck.checkers.validation import Outcome
from support import shared
from support.mir import read_mir
from support.validation import function_text, judged, verdicts

CALL = "PseudoCALL @g, csr_ilp32d_lp64d, implicit-def $x1"
PASSING = f"$x10 = ADDI %stack.0, 0; {CALL}, implicit $x10"
VOLATILE = " :: (volatile store (s32))"
RELEASE = " :: (store release (s32))"
CHOICE = "{}, %bb.2; bb.1:; return {}; bb.2:; return {}"
FLOATS = "%3:fpr64 = FMV_D_X %0; %4:fpr64 = FMV_D_X %1"
FLOAT = FLOATS + "; %5:fpr64 = nofpexcept {}, 7, implicit $frm; %6:gpr = FMV_X_D %5; return %6"
ADDRESS = "%3:gpr = LUI target-flags(riscv-hi) @a{}; "
LOW = "target-flags(riscv-lo) @a"


def loop(before="", body="", after="return %0", step="ADDI %11, 1", start="COPY $x0"):
    """`%11` counts to `%2`."""
    lines = (
        *(before, f"%10:gpr = {start}", "bb.1:", "%11:gpr = PHI %10, %bb.0, %12, %bb.1", body),
        *(f"%12:gpr = {step}", "BNE %12, %2, %bb.1", "bb.2:", after),
    )
    return "; ".join(filter(None, lines))


def swapped(first, second, rest="return %0"):
    return f"{first}; {second}; {rest}", f"{second}; {first}; {rest}"


def edited(before, old, new):
    assert old in before
    return before, before.replace(old, new)


SUMMING = (
    "$x13 = COPY $x0; bb.1:; $x14 = LD $x10, 0; $x13 = ADD $x13, $x14; $x10 = ADDI $x10, 8; "
    "BNE $x10, $x11, %bb.1; bb.2:; return $x13"
)
INDEXED = loop(body="%3:gpr = SLLI %11, 3; %4:gpr = ADD %0, %3; SD %1, %4, 0")
STRIDED = loop(body="%4:gpr = PHI %0, %bb.0, %5, %bb.1; SD %1, %4, 0; %5:gpr = ADDI %4, 8")
KEPT = f"%3:gpr = ADDI %0, 1; {CALL}; return %3"
SPILLED = f"$x5 = ADDI $x10, 1; SD $x5, %stack.2, 0; {CALL}; $x5 = LD %stack.2, 0; return $x5"
TWO_ENTRIES = (
    "BEQ $x10, $x0, %bb.2; bb.1:; $x12 = ADDI $x12, 1; bb.2:; $x11 = ADDI $x11, -1; "
    "BNE $x11, $x0, %bb.1; bb.3:; $x12 = ADD $x12, $x10; return $x12"
)
FROM_ZERO = (
    "BNE $x10, $x0, %bb.3; bb.1:; $x12 = ADDI $x12, 1; bb.2:; $x12 = {}; BEQ $x11, $x12, %bb.1"
)
SIDE_ENTRY = (
    FROM_ZERO + "; PseudoBR %bb.4; bb.3:; $x12 = ADDI $x12, 2; PseudoBR %bb.2; bb.4:; return $x12"
)

RIGHT = {
    "disjoint stores": swapped("SW %1, %0, 0", "SW %0, %0, 4"),
    "overwritten value": edited("SD %1, %0, 0; SD %0, %0, 0; return %0", "SD %1", "SD $x0"),
    "split store": (
        "SD %1, %0, 0; return %0",
        "%3:gpr = SRLI %1, 32; SW %3, %0, 4; SW %1, %0, 0; return %0",
    ),
    "narrowed load": (
        "%3:gpr = LD %0, 0; %4:gpr = SRLI %3, 32; return %4",
        "%4:gpr = LWU %0, 4; return %4",
    ),
    "merged loads": (
        "%3:gpr = LWU %0, 0; %4:gpr = LW %0, 4; %5:gpr = SLLI %4, 32; "
        "%6:gpr = OR %3, %5; return %6",
        "%6:gpr = LD %0, 0; return %6",
    ),
    "store to the frame": edited("SD %1, %stack.1, 0; return %0", "SD %1", "SD %2"),
    "private slot": edited(
        f"SD %1, %stack.0, 0; {CALL}; %3:gpr = LD %stack.0, 0; return %3",
        "LD %stack.0, 0",
        "COPY %1",
    ),
    "argument beside a slot": swapped(
        "SD %1, %0, 0", "SD %2, %stack.0, 0", f"{PASSING}; return %0"
    ),
    "two symbols": swapped(
        "%3:gpr = PseudoLLA @a; SD %1, %3, 0", "%4:gpr = PseudoLLA @b; SD %2, %4, 0"
    ),
    "offset in a relocation": (
        ADDRESS.format("") + f"%4:gpr = ADDI %3, {LOW}; %5:gpr = LW %4, 8; return %5",
        ADDRESS.format(" + 8") + f"%5:gpr = LW %3, {LOW} + 8; return %5",
    ),
    "aligned slot": edited(
        "%3:gpr = ADDI %stack.0, 0; %4:gpr = ORI %3, 4; return %4", "ORI", "ADDI"
    ),
    "store past a volatile one": swapped(f"SW %1, %0, 0{VOLATILE}", "SW %1, %0, 4"),
    "inverted branch": (
        CHOICE.format("BLT %0, %1", "%0", "%1"),
        CHOICE.format("BGE %0, %1", "%1", "%0"),
    ),
    "branch at a tie": (
        CHOICE.format("BLT %0, %1", "%0", "%1"),
        CHOICE.format("BGE %1, %0", "%0", "%1"),
    ),
    "select to branch": (
        "%3:gpr = MAXU %0, %1; return %3",
        CHOICE.format("BLTU %0, %1", "%0", "%1"),
    ),
    "threaded jump": (
        "BEQ %0, $x0, %bb.2; bb.1:; SD %1, %2, 0; bb.2:; BEQ %0, $x0, %bb.4; bb.3:; "
        "return %1; bb.4:; return %2",
        "BEQ %0, $x0, %bb.4; bb.1:; SD %1, %2, 0; return %1; bb.4:; return %2",
    ),
    "hoisted product": (
        loop(body="%3:gpr = MUL %1, %1; SD %3, %0, 0"),
        loop("%3:gpr = MUL %1, %1", "SD %3, %0, 0"),
    ),
    "hoisted load": (
        loop(body="%3:gpr = LD %0, 8; SD %3, %0, 0"),
        loop("%3:gpr = LD %0, 8", "SD %3, %0, 0"),
    ),
    "sunk out of a loop": (
        loop(body="%3:gpr = MUL %11, %1", after="return %3"),
        loop(after="%3:gpr = MUL %11, %1; return %3"),
    ),
    "strength reduction": (INDEXED, STRIDED),
    "renamed registers": edited(SUMMING, "$x13", "$x29"),
    "loop with two entries": edited(TWO_ENTRIES, "ADD $x12, $x10", "ADD $x10, $x12"),
    "spill": (KEPT, SPILLED),
    "saved register": (KEPT, f"$x9 = ADDI $x10, 1; {CALL}; return $x9"),
    "thread pointer": edited(
        f"%3:gpr = COPY $x4; {CALL}; %4:gpr = COPY $x4; return %4", "return %4", "return %3"
    ),
    "commuted floats": (FLOAT.format("FMUL_D %3, %4"), FLOAT.format("FMUL_D %4, %3")),
    "moved vector instruction": swapped(
        "%3:vr = PseudoVMV_V_X_M1 undef $noreg, %1, 2, 6, 0",
        "SD %1, %0, 0",
        "PseudoVSE64_V_M1 %3, %2, 2, 6 :: (store unknown-size); return %0",
    ),
    "undefined value": ("%3:gpr = IMPLICIT_DEF; return %3", "return %1"),
    "undefined phi input": edited(
        "%3:gpr = IMPLICIT_DEF; BEQ %0, %1, %bb.2; bb.1:; bb.2:; "
        "%4:gpr = PHI %3, %bb.0, %2, %bb.1; return %4",
        "return %4",
        "return %2",
    ),
}
WRONG = {
    "overlapping stores": swapped("SW %1, %0, 0", "SW %0, %0, 2"),
    "stores that may alias": swapped("SW %2, %0, 0", "SW $x0, %1, 0"),
    "lost store": ("SD %1, %0, 0; return %0", "return %0"),
    "store past a call": swapped("SD %1, %0, 0", CALL),
    "load past a call": swapped("%3:gpr = LD %0, 0", CALL, "return %3"),
    "escaped slot": edited(
        f"SD %1, %stack.0, 0; {PASSING}; %3:gpr = LD %stack.0, 0; return %3",
        "LD %stack.0, 0",
        "COPY %1",
    ),
    "lost call": (f"{CALL}; return %0", "return %0"),
    "volatile order": swapped(f"SW %1, %0, 0{VOLATILE}", f"SW %1, %0, 4{VOLATILE}"),
    "lost volatile": (
        f"SW %1, %0, 0{VOLATILE}; SW %1, %0, 0; return %0",
        "SW %1, %0, 0; return %0",
    ),
    "store past a release": swapped("SW %1, %0, 4", f"SW %1, %0, 0{RELEASE}"),
    "argument": edited(f"$x10 = COPY %0; {CALL}, implicit $x10; return %2", "COPY %0", "COPY %1"),
    "through the frame": ("SD %1, %stack.0, 0; %3:gpr = LD %stack.0, 0; return %3", "return %0"),
    "half of a relocation": edited(
        ADDRESS.format("") + f"%4:gpr = ADDI %3, {LOW}; return %4", f"{LOW};", f"{LOW} + 8;"
    ),
    "inverted condition": edited(CHOICE.format("BLT %0, %1", "%0", "%1"), "BLT", "BGE"),
    "bound off by one": edited(
        "%3:gpr = ADDI $x0, 1234; BLT %2, %3, %bb.2; bb.1:; SW %2, %0, 0; bb.2:; return %0",
        "1234",
        "1235",
    ),
    "one input in 2**64": (
        "%3:gpr = XORI %0, 1234; %4:gpr = SLTIU %3, 1; return %4",
        "%4:gpr = COPY $x0; return %4",
    ),
    "speculated load": (
        "BEQ %0, $x0, %bb.2; bb.1:; %3:gpr = LD %0, 0; return %3; bb.2:; return %1",
        "%3:gpr = LD %0, 0; BEQ %0, $x0, %bb.2; bb.1:; return %3; bb.2:; return %1",
    ),
    "load hoisted past its store": (
        loop(body="%3:gpr = LD %0, 0; %4:gpr = ADDI %3, 1; SD %4, %0, 0"),
        loop("%3:gpr = LD %0, 0", "%4:gpr = ADDI %3, 1; SD %4, %0, 0"),
    ),
    "last turn's value": (loop(after="return %11"), loop(after="return %12")),
    "wrong stride": (INDEXED, STRIDED.replace("%4, 8", "%4, 16")),
    "endless loop": (loop(), loop(step="COPY %11")),
    "branch before a side entry": (
        SIDE_ENTRY.format("ADD $x12, $x10"),
        SIDE_ENTRY.format("COPY $x12"),
    ),
    "shared register": edited(SUMMING, "$x14", "$x13"),
    "register that a call overwrites": (KEPT, f"$x5 = ADDI $x10, 1; {CALL}; return $x5"),
    "allocated thread pointer": (KEPT, f"$x4 = ADDI $x10, 1; {CALL}; return $x4"),
    "narrow spill": (KEPT, SPILLED.replace("SD", "SW").replace("LD", "LW")),
    "floats that do not commute": (FLOAT.format("FSUB_D %3, %4"), FLOAT.format("FSUB_D %4, %3")),
    "undefined operand": edited("%3:gpr = ADDI %0, 1; return %3", "%0", "undef %0"),
    "undefined phi input": edited("bb.1:; %3:gpr = PHI %0, %bb.0; return %3", "PHI ", "PHI undef "),
}
UNDECIDED = {
    "other unknown opcode": (
        *edited("%3:gpr = ODD %0; return %3", "ODD", "EVEN"),
        "ODD may have become EVEN",
    ),
    "unknown operand": (
        *edited("%3:gpr = ODD %0; return %3", "%0", "%1"),
        "0 runs agreed, since runs do not model ODD",
    ),
    "unknown function": (
        *edited(f"{FLOATS}; %5:gpr = FCLASS_D %3; return %5", "FCLASS_D %3", "FCLASS_D %4"),
        "the value put in x10 may differ at the return",
    ),
    "new flag": (
        *edited("%3:gpr = ADDI %0, 1; return %3", "ADDI", "nsw ADDI"),
        "gained the flag `nsw`",
    ),
    "used flag": (
        "%3:gpr = disjoint OR %0, %1; return %3",
        "%3:gpr = ADD %0, %1; return %3",
        "runs agreed",
    ),
    "wider load": (
        "%3:gpr = LW %0, 0; return %3",
        "%4:gpr = LD %0, 0; %3:gpr = ADDIW %4, 0; return %3",
        "a load may touch",
    ),
    "store of what is there": (
        "%3:gpr = LD %0, 0; return %3",
        "%3:gpr = LD %0, 0; SD %3, %0, 0; return %3",
        "a store may touch",
    ),
    "deleted loop": (loop(step="ADDI %11, 2"), "return %0", "only one version has a loop"),
    "forwarded past an atomic": (
        *edited(
            "SD $x0, %0, 0; %3:gpr = AMOSWAP_D %1, %0; %4:gpr = LD %0, 0; return %4",
            "LD %0, 0",
            "COPY $x0",
        ),
        "may differ",
    ),
    "two undefined values": (
        "%3:gpr = COPY $x0; return %3",
        "%3:gpr = SUB undef %0, undef %1; return %3",
        "an undefined operand",
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_change_is_proved(name):
    found = judged(*RIGHT[name])
    assert found.outcome is Outcome.PROVED, found


@pytest.mark.parametrize("name", WRONG)
def test_a_visible_difference_is_refuted(name):
    found = judged(*WRONG[name])
    assert found.outcome is Outcome.REFUTED, found


@pytest.mark.parametrize("name", UNDECIDED)
def test_no_verdict_is_given_without_grounds(name):
    before, after, reason = UNDECIDED[name]
    found = judged(before, after)
    assert found.outcome is Outcome.UNKNOWN, found
    assert reason in found.reason


def test_the_shared_pairs():
    text = shared("validation/pairs.txt").read_text()
    pairs = re.findall(r"^## (\S+): (\w+)\n(.*?)\n->\n(.*?)\n*(?=^##|\Z)", text, re.M | re.S)
    assert len(pairs) == 8
    for name, outcome, *bodies in pairs:
        assert judged(*(each.replace("\n", "; ") for each in bodies)).outcome.value == outcome, name


TYPES = """
define void @f(ptr %p, ptr %q) { ret void }
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"""
INT_LOAD = "%3:gpr = LW %0, 0 :: (load (s32) from %ir.p, !tbaa !3)"
INT_STORE = "SW %2, %1, 0 :: (store (s32) into %ir.q, !tbaa !3)"
FLOAT_STORE = INT_STORE.replace("!3", "!4")
GUARDED = "BEQ %1, $x0, %bb.2; bb.1:; {}; return %3; bb.2:; return %1"
SAFE_LOAD = "%3:gpr = LD %0, 0 :: (dereferenceable load (s64))"
INVARIANT_LOAD = "%3:gpr = LD %0, 0 :: (dereferenceable invariant load (s64))"


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (*swapped(INT_LOAD, FLOAT_STORE, "return %3"), "proved"),
        (*swapped(INT_LOAD, INT_STORE, "return %3"), "refuted"),
        (f"{INT_LOAD}; {INT_STORE}; return %3", f"{FLOAT_STORE}; {INT_LOAD}; return %3", "refuted"),
        (
            loop(body=f"{INT_LOAD}; {FLOAT_STORE}", after="return %3"),
            loop(INT_LOAD, FLOAT_STORE, "return %3"),
            "proved",
        ),
        (
            GUARDED.format(SAFE_LOAD),
            f"{SAFE_LOAD}; " + GUARDED.format("%4:gpr = COPY %3"),
            "proved",
        ),
        (*swapped(INVARIANT_LOAD, CALL, "return %3"), "proved"),
        (f"{SAFE_LOAD}; {CALL}; return %3", f"{CALL}; {INVARIANT_LOAD}; return %3", "refuted"),
        (f"{INVARIANT_LOAD}; return %3", f"{INVARIANT_LOAD}; return %1", "refuted"),
    ],
)
def test_only_the_first_versions_memory_operands_are_believed(before, after, outcome):
    found = judged(before, after, ir=TYPES)
    assert found.outcome.value == outcome, found


def test_a_jump_table_is_followed_entry_by_entry():
    body = (
        "%3:gpr = ANDI %0, 4; %4:gpr = PseudoLLA %jump-table.0; %5:gpr = ADD %4, %3; "
        "%6:gpr = LW %5, 0; %7:gprjalr = ADD %4, %6; PseudoBRIND %7, 0; "
        "bb.1:; return %1; bb.2:; return %2"
    )

    def version(blocks, body):
        table = f"jumpTable: {{kind: label-difference32, entries: [{{id: 0, blocks: {blocks}}}]}}"
        text = function_text(body, head=table)
        return read_mir(text.replace("bb.0:\n", "bb.0:\n    successors: %bb.1, %bb.2\n"))

    before, crossed = version(["%bb.1", "%bb.2"], body), ["%bb.2", "%bb.1"]
    other = body.replace("bb.1:; return %1; bb.2:; return %2", "bb.1:; return %2; bb.2:; return %1")
    assert verdicts(before, version(crossed, other))["f"].outcome is Outcome.PROVED
    assert verdicts(before, version(crossed, body))["f"].outcome is Outcome.REFUTED


X86_TEST = (
    "CMP64rr %0, %1, implicit-def $eflags; JCC_1 %bb.2, {}, implicit $eflags; bb.1:; "
    "return {}; bb.2:; return {}"
)
A64_TEST = (
    "$xzr = SUBSXrr %0, %1, implicit-def $nzcv; Bcc {}, %bb.2, implicit $nzcv; "
    "bb.1:; return {}; bb.2:; return {}"
)
X86_LOAD, X86_ADD = "$rdi, 1, $noreg, 8, $noreg", "implicit-def $eflags; RET 0, $rsi"
ROTATE = "%3:gr64 = ROL64ri %0, 3, implicit-def $eflags"


@pytest.mark.parametrize(
    ("target", "before", "after", "outcome"),
    [
        ("x86_64", X86_TEST.format(4, "%0", "%1"), X86_TEST.format(5, "%1", "%0"), "proved"),
        ("x86_64", X86_TEST.format(4, "%0", "%1"), X86_TEST.format(7, "%1", "%0"), "unknown"),
        ("x86_64", *edited(X86_TEST.format(4, "%0", "%1"), "CMP", f"{ROTATE}; CMP"), "proved"),
        ("x86_64", *edited(X86_TEST.format(4, "%0", "%1"), "JCC", f"{ROTATE}; JCC"), "unknown"),
        (
            "x86_64",
            f"$rax = MOV64rm {X86_LOAD}; $rsi = ADD64rr $rsi, $rax, {X86_ADD}",
            f"$rsi = ADD64rm $rsi, {X86_LOAD}, {X86_ADD}",
            "proved",
        ),
        ("x86_64", "$rax = COPY $rdi; RET 0, $rax", "$eax = COPY $edi; RET 0, $rax", "refuted"),
        ("aarch64", A64_TEST.format(10, "%0", "%1"), A64_TEST.format(11, "%1", "%0"), "proved"),
        ("aarch64", *edited("%3:gpr64 = RBITXr %0; return %3", "RBITXr", "CLZXr"), "unknown"),
        (
            "aarch64",
            *edited(
                "STRXui %1, %0, 1; %3:gpr64 = LDURXi %0, 8; return %3", "LDURXi %0, 8", "COPY %1"
            ),
            "proved",
        ),
        (
            "aarch64",
            *edited(
                "STRXui %1, %0, 1; %3:gpr64 = LDURXi %0, 1; return %3", "LDURXi %0, 1", "COPY %1"
            ),
            "refuted",
        ),
    ],
)
def test_other_cpus(target, before, after, outcome):
    found = judged(before, after, target)
    assert found.outcome.value == outcome, found


def test_names_and_bookkeeping_are_no_change():
    before = function_text("%3:gpr = ADDI %0, 1; return %3")
    after = before.replace("%3", "%7").replace("body:", "registers: [{id: 9, class: gpr}]\nbody:")
    assert verdicts(read_mir(before), read_mir(after))["f"].outcome is Outcome.UNCHANGED
