"""The validator proves our pass, refutes wrong ones, and never proves what QEMU would refute."""

import re

import pytest
from lowerdeck.checkers.validation import Outcome, validate
from support import shared
from support.mir import RV_FLAGS, SEXTW, llc, read_mir, riscv_ir
from support.random_mir import random_function


def outcomes(before, after):
    return {verdict.function: verdict for verdict in validate(before, after)}


def function(*lines):
    body = "".join(f"  {line}\n" for line in lines)
    return f"---\nname: f\nbody: |\n  bb.0:\n  %0:gpr = COPY $x10\n{body}...\n"


def returning(value):
    return f"$x10 = COPY {value}", "PseudoRET implicit $x10"


def verdict(before, after):
    return outcomes(read_mir(before), read_mir(after))["f"]


def test_our_pass_is_proved_on_libraries(sweep):
    for source in shared("riscv/libs").glob("*.c" if sweep else "stb_image_write.c"):
        mir = llc(riscv_ir(source), *RV_FLAGS, f"-stop-before={SEXTW}")
        found = [
            v.outcome
            for v in validate(
                read_mir(mir, "", "riscv64"), read_mir(mir, "sextw-removal", "riscv64")
            )
        ]
        assert Outcome.REFUTED not in found
        assert found.count(Outcome.PROVED) > 9 * found.count(Outcome.UNKNOWN), source


def test_our_pass_is_never_refuted_on_random_functions(sweep):
    mir = "".join(map(random_function, range(300 if sweep else 12)))
    found = [
        v.outcome
        for v in validate(read_mir(mir, "", "riscv64"), read_mir(mir, "sextw-removal", "riscv64"))
    ]
    assert Outcome.REFUTED not in found
    assert found.count(Outcome.PROVED) > 4 * found.count(Outcome.UNKNOWN)


def test_a_bit_set_above_the_word_is_refuted():
    lines = ("%1:gpr = LW %0, 0", "%2:gpr = BSETI %1, 40", "%3:gpr = ADDIW %2, 0")
    found = verdict(function(*lines, *returning("%3")), function(*lines[:2], *returning("%2")))
    assert found.outcome is Outcome.REFUTED
    assert found.counterexample.before ^ found.counterexample.after == 1 << 40


def test_a_narrowed_long_shift_is_refuted():
    before = function("%1:gpr = SLLI %0, 33", "%2:gpr = ADDIW %1, 0", *returning("%2"))
    after = function("%1:gpr = SLLIW %0, 1", *returning("%1"))
    assert verdict(before, after).outcome is Outcome.REFUTED


def test_llvms_narrowing_of_a_volatile_load_is_refuted():
    ir = shared("riscv/cases/loads.ll").read_text()
    before, after = (llc(ir, "-mattr=+a", f"-stop-{side}={SEXTW}") for side in ("before", "after"))
    for found in validate(read_mir(before), read_mir(after)):
        assert found.outcome is Outcome.REFUTED
        assert (found.counterexample.before, found.counterexample.after) == (64, 32)


LOOP = (
    "%1:gpr = LW %0, 0",
    "bb.1:",
    "%2:gpr = PHI %1, %bb.0, %4, %bb.1",
    "%3:gpr = ADDIW %2, 0",
    "SD %3, %0, 8",
    "%4:gpr = {} %2, 1",
    "BNE %4, $x0, %bb.1",
    "bb.2:",
    "PseudoRET",
)


@pytest.mark.parametrize(("step", "outcome"), [("SRAI", Outcome.PROVED), ("SLLI", Outcome.REFUTED)])
def test_a_loop_needs_its_invariant(step, outcome):
    before = function(*LOOP).format(step)
    found = verdict(before, before.replace("ADDIW %2, 0", "COPY %2"))
    assert found.outcome is outcome
    assert outcome is Outcome.PROVED or found.counterexample.path[:3] == ["bb.0", "bb.1", "bb.1"]


def test_a_fault_beyond_the_search_is_unknown():
    """The counter needs 2**31 trips to leave the word."""
    before = function("%1:gpr = ADDI $x0, 1", *LOOP[1:]).format("ADDI")
    assert verdict(before, before.replace("ADDIW %2, 0", "COPY %2")).outcome is Outcome.UNKNOWN


def test_memory_is_real_in_a_counterexample():
    stored = ("SD %0, %0, 0", "%1:gpr = LD %0, 0")
    found = verdict(function(*stored, *returning("%1")), function(*stored, *returning("%0")))
    assert found.outcome is Outcome.UNKNOWN


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["%1:gpr = ODD %0"], ["%1:gpr = EVEN %0"]),
        (["%2:gpr = ADDIW %0, 0", "%1:gpr = ODD %2"], ["%1:gpr = ODD %0"]),
        (["%1:gpr = ADDI %0, 1"], ["%1:gpr = nsw ADDI %0, 1"]),
        (["%1:gpr = COPY %0"], ["%1:gpr = COPY %0", "%2:gpr = LD %0, 0"]),
        (["%1:gpr = LW %0, 0"], ["%2:gpr = LD %0, 0", "%1:gpr = ADDIW %2, 0"]),
        (["%1:gpr = COPY %0"], ["%1:gpr = COPY %0", "bb.1:"]),
        (["%1:gpr = COPY %0", "%1:gpr = COPY %1"], ["%1:gpr = COPY %0"]),
    ],
)
def test_what_is_not_modelled_is_unknown(before, after):
    versions = (function(*lines, *returning("%1")) for lines in (before, after))
    assert verdict(*versions).outcome is Outcome.UNKNOWN


CALL = "PseudoCALL &g, csr_ilp32_lp64, implicit-def $x1"
FRAME = "stack: [{id: 0, size: 8, alignment: 8}]\nbody:"


@pytest.mark.parametrize(
    ("prefix", "before", "after"),
    [
        # These changes are right, for reasons that the model lacks.
        (["%2:gpr = COPY $x4", CALL], "COPY $x4", "COPY %2"),
        (["%2:gpr = ADDI %stack.0, 0"], "ORI %2, 4", "ADDI %2, 4"),
        (["SD %0, %stack.0, 0", CALL], "LD %stack.0, 0", "COPY %0"),
        (["SD %0, %0, 0", "SD $x0, %stack.0, 0"], "LD %0, 0", "COPY %0"),
        (["SD $x0, %0, 0", "%2:gpr = AMOSWAP_D %0, %0"], "LD %0, 0", "COPY %0"),
        # These are wrong.
        ([], "ADDI %0, 1", "ADDI undef %0, 1"),
        (["%2:gpr = COPY $x11_w", "$x11 = COPY %0"], "COPY $x11_w", "COPY %2"),
    ],
)
def test_neither_verdict_is_given_without_grounds(prefix, before, after):
    versions = (function(*prefix, f"%1:gpr = {last}", *returning("%1")) for last in (before, after))
    assert verdict(*(text.replace("body:", FRAME) for text in versions)).outcome is Outcome.UNKNOWN


def test_an_undef_phi_input_is_not_its_register():
    before = function("bb.1:", "%1:gpr = PHI %0, %bb.0", *returning("%1"))
    assert verdict(before, before.replace("PHI %0", "PHI undef %0")).outcome is Outcome.UNKNOWN


def test_an_invented_promise_is_not_believed():
    before = read_mir(function("%1:gpr = ADDIW %0, 0", *returning("%1")))
    after = read_mir(function(*returning("%0")))
    next(op for op in after.walk() if op.name == "mach.copy").set_words("flags", ["sext32"])
    assert outcomes(before, after)["f"].outcome is Outcome.REFUTED


def test_what_crosses_a_call_is_proved_too():
    ir = shared("riscv/cases/no_signext.ll").read_text()
    mir = llc(ir, "-mattr=+zbb", f"-stop-before={SEXTW}")
    after = read_mir(mir, "sextw-removal", "riscv64")
    assert {v.outcome for v in validate(read_mir(mir), after)} == {Outcome.PROVED}
    unextended = re.sub(r"i32 signext %", "i32 %", mir)
    assert outcomes(read_mir(unextended), after)["mx"].outcome is Outcome.REFUTED


def changed(before, after):
    """The outcome for two bodies, given with `;` between their lines. `%1` is a second argument."""
    versions = (
        function("%1:gpr = COPY $x11", *body.split("; "), "PseudoRET implicit $x10")
        for body in (before, after)
    )
    return verdict(*(text.replace("body:", FRAME) for text in versions)).outcome


VOLATILE = " :: (volatile store (s32))"
TYPED = " :: (store (s32) into %ir.p)"
CHOICE = "{}; bb.1:; $x10 = COPY {}; PseudoRET implicit $x10; bb.2:; $x10 = COPY {}"
RIGHT = {
    "disjoint stores": ("SW %1, %0, 0; SW %0, %0, 4", "SW %0, %0, 4; SW %1, %0, 0"),
    "dead store": ("SD %1, %0, 0; SD %0, %0, 0", "SD %0, %0, 0"),
    "overwritten value": ("SD %1, %0, 0; SD %0, %0, 0", "SD $x0, %0, 0; SD %0, %0, 0"),
    "merged stores": ("SW $x0, %0, 0; SW $x0, %0, 4", "SD $x0, %0, 0"),
    "store to the frame": ("SD %1, %stack.0, 0", "SD %0, %stack.0, 0"),
    "no alias in the IR": (
        f"SW %1, %0, 0{TYPED}; SW $x0, %1, 0{TYPED}",
        f"SW $x0, %1, 0{TYPED}; SW %1, %0, 0{TYPED}",
    ),
    "swapped loads": (
        "%2:gpr = LD %0, 0; %3:gpr = LD %1, 0; $x10 = SUB %2, %3",
        "%3:gpr = LD %1, 0; %2:gpr = LD %0, 0; $x10 = SUB %2, %3",
    ),
    "inverted branch": (
        CHOICE.format("BLT %0, %1, %bb.2", "%0", "%1"),
        CHOICE.format("BGE %0, %1, %bb.2", "%1", "%0"),
    ),
    "branch without effect": (
        CHOICE.format("BLT %0, %1, %bb.2", "%0", "%1"),
        CHOICE.format("BGE %1, %0, %bb.2", "%0", "%1"),
    ),
    "unread register": ("$x12 = COPY %0", "$x12 = COPY %1"),
    "disjoint flag": ("$x10 = disjoint OR %0, %1", "$x10 = ADD %0, %1"),
    "nsw flag": ("%2:gpr = nsw ADDI %0, 1; $x10 = SLT %0, %2", "$x10 = ADDI $x0, 1"),
    "undefined value": ("%2:gpr = IMPLICIT_DEF; $x10 = ANDI %2, 1", "$x10 = ADDI $x0, 1"),
}
WRONG = {
    "overlapping stores": ("SW %1, %0, 0; SW %0, %0, 2", "SW %0, %0, 2; SW %1, %0, 0"),
    "stores that may alias": ("SW %1, %0, 0; SW $x0, %1, 0", "SW $x0, %1, 0; SW %1, %0, 0"),
    "lost store": ("SD %1, %0, 0", "%2:gpr = COPY %0"),
    "store past a call": (f"SD %1, %0, 0; {CALL}", f"{CALL}; SD %1, %0, 0"),
    "volatile order": (
        f"SW %1, %0, 0{VOLATILE}; SW %1, %0, 4{VOLATILE}",
        f"SW %1, %0, 4{VOLATILE}; SW %1, %0, 0{VOLATILE}",
    ),
    "lost volatile": (f"SW %1, %0, 0{VOLATILE}; SW %1, %0, 0", "SW %1, %0, 0"),
    "argument": tuple(f"$x10 = COPY {value}; {CALL}, implicit $x10" for value in ("%0", "%1")),
    "through the frame": ("SD %1, %stack.0, 0; $x10 = LD %stack.0, 0", "$x10 = COPY %0"),
    "inverted condition": tuple(
        CHOICE.format(f"{branch} %0, %1, %bb.2", "%0", "%1") for branch in ("BLT", "BGE")
    ),
    "bound off by one": tuple(
        f"%2:gpr = COPY $x12; %3:gpr = ADDI $x0, {bound}; BLT %2, %3, %bb.2; "
        f"bb.1:; SW %2, %0, 0{TYPED}; SW $x0, %1, 0{TYPED}; bb.2:"
        for bound in (1234, 1235)
    ),
    "one input in 2**64": ("%2:gpr = XORI %0, 1234; $x10 = SLTIU %2, 1", "$x10 = COPY $x0"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_change_is_never_refuted(name):
    assert changed(*RIGHT[name]) in (Outcome.PROVED, Outcome.UNKNOWN)


@pytest.mark.parametrize("name", WRONG)
def test_a_visible_difference_is_refuted(name):
    assert changed(*WRONG[name]) is Outcome.REFUTED


def test_names_and_bookkeeping_are_no_change():
    before = function("%1:gpr = ADDI %0, 1", *returning("%1"))
    after = before.replace("%1", "%7").replace("body:", "registers: [{id: 9, class: gpr}]\nbody:")
    assert verdict(before, after).outcome is Outcome.UNCHANGED


@pytest.mark.parametrize("name", ["machine-cse", "machine-sink"])
def test_llvms_own_passes_are_not_refuted(name):
    ir = riscv_ir(shared("riscv/libs/stb_sprintf.c"))
    before, after = (llc(ir, *RV_FLAGS, f"-stop-{side}={name}") for side in ("before", "after"))
    found = {v.outcome for v in validate(read_mir(before), read_mir(after))}
    assert Outcome.REFUTED not in found
    assert found != {Outcome.UNCHANGED}
