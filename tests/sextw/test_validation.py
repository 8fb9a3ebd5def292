"""The validator proves our pass, and refutes wrong ones like it."""

import re

import pytest
from lowerdeck.checkers.validation import Outcome
from support import shared
from support.mir import RV_FLAGS, SEXTW, llc, read_mir, riscv_ir
from support.random_mir import random_function
from support.validation import function_text, judged, verdicts


def outcomes_of_our_pass(mir):
    versions = (read_mir(mir, passes, "riscv64") for passes in ("", "sextw-removal"))
    return [verdict.outcome for verdict in verdicts(*versions).values()]


def test_our_pass_is_proved_on_libraries(sweep):
    for source in shared("riscv/libs").glob("*.c" if sweep else "stb_image_write.c"):
        found = outcomes_of_our_pass(llc(riscv_ir(source), *RV_FLAGS, f"-stop-before={SEXTW}"))
        assert {*found} - {Outcome.UNCHANGED} == {Outcome.PROVED}, source


def test_our_pass_is_never_refuted_on_random_functions(sweep):
    found = outcomes_of_our_pass("".join(map(random_function, range(300 if sweep else 12))))
    assert Outcome.REFUTED not in found
    assert found.count(Outcome.PROVED) > 4 * found.count(Outcome.UNKNOWN)


def test_a_bit_set_above_the_word_is_refuted():
    start = "%3:gpr = LW %0, 0; %4:gpr = BSETI %3, 40"
    found = judged(f"{start}; %5:gpr = ADDIW %4, 0; return %5", f"{start}; return %4")
    assert found.outcome is Outcome.REFUTED
    assert found.counterexample.before ^ found.counterexample.after == 1 << 40


def test_a_narrowed_long_shift_is_refuted():
    before = "%3:gpr = SLLI %0, 33; %4:gpr = ADDIW %3, 0; return %4"
    assert judged(before, "%3:gpr = SLLIW %0, 1; return %3").outcome is Outcome.REFUTED


def test_llvms_narrowing_of_a_volatile_load_is_refuted():
    ir = shared("riscv/cases/loads.ll").read_text()
    before, after = (llc(ir, "-mattr=+a", f"-stop-{side}={SEXTW}") for side in ("before", "after"))
    for found in verdicts(read_mir(before), read_mir(after)).values():
        assert found.outcome is Outcome.REFUTED
        assert (found.counterexample.before, found.counterexample.after) == (64, 32)


LOOP = (
    "%3:gpr = {}; bb.1:; %4:gpr = PHI %3, %bb.0, %6, %bb.1; %5:gpr = ADDIW %4, 0; SD %5, %0, 8; "
    "%6:gpr = {} %4, 1; BNE %6, %1, %bb.1; bb.2:; PseudoRET"
)


def without_extension(before):
    return judged(before, before.replace("ADDIW %4, 0", "COPY %4"))


@pytest.mark.parametrize(("step", "outcome"), [("SRAI", Outcome.PROVED), ("SLLI", Outcome.REFUTED)])
def test_a_loop_needs_its_invariant(step, outcome):
    found = without_extension(LOOP.format("LW %0, 0", step))
    assert found.outcome is outcome
    assert outcome is Outcome.PROVED or found.counterexample.path[:3] == ["bb.0", "bb.1", "bb.1"]


def test_a_fault_beyond_the_search_is_unknown():
    """The counter needs 2**31 trips to leave the word."""
    found = without_extension(LOOP.format("ADDI $x0, 1", "ADDI"))
    assert found.outcome is Outcome.UNKNOWN
    assert re.fullmatch(r"memory may differ at the return, in bb.2; \d+ runs agreed", found.reason)


def test_an_invented_promise_is_not_believed():
    before = read_mir(function_text("%3:gpr = ADDIW %0, 0; return %3"))
    after = read_mir(function_text("return %0"))
    next(op for op in after.walk() if op.name == "mach.copy").set_words("flags", ["sext32"])
    assert verdicts(before, after)["f"].outcome is Outcome.REFUTED


def test_what_crosses_a_call_is_proved_too():
    ir = shared("riscv/cases/no_signext.ll").read_text()
    mir = llc(ir, "-mattr=+zbb", f"-stop-before={SEXTW}")
    after = read_mir(mir, "sextw-removal", "riscv64")
    assert {v.outcome for v in verdicts(read_mir(mir), after).values()} == {Outcome.PROVED}
    unextended = re.sub(r"i32 signext %", "i32 %", mir)
    assert verdicts(read_mir(unextended), after)["mx"].outcome is Outcome.REFUTED
