"""What the interpreter reports, what it must let pass, and how it takes its arguments."""

import sys
from functools import cache

import numpy as np
import pytest
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.diagnostics import Error
from support import ROOT, amdgpu, run
from support.mir import llc, read_mir
from support.wavefront import KERNELS, hip_ir


@cache
def faulty_mir(stop=amdgpu.START):
    return llc(hip_ir(KERNELS / "faulty.hip", "gfx90a"), "-mcpu=gfx90a", stop)


@cache
def faulty_module():
    return read_mir(faulty_mir())


def launch(kernel, *arguments, threads=128, **options):
    module = faulty_module()
    return run_kernel(module, arguments or [np.zeros(128, "i4")], kernel, threads, **options)


WRITER = r"with no barrier between them DS_WRITE_B32\w* at test.mir:\d+:5 writes it in wave"
FAULTS = {
    "no_barrier": (
        "DS_READ_B32",
        rf"a race on byte \d+ of LDS: \w+ reads it in wave \d, and {WRITER}",
    ),
    "no_second_barrier": ("DS_READ_B32", rf"a race .* reads it in wave \d, and {WRITER}"),
    "two_writers": ("DS_WRITE_B32", rf"a race on byte 0 .* writes it in wave \d, and {WRITER} 0"),
    "two_lanes": ("DS_WRITE_B32", "has a race on byte 0 of LDS: lanes 0 and 1 write different"),
    "early_total": ("FLAT_LOAD", r"a race .* DS_ADD_U32\w* at \S+ atomically writes it"),
    "unwritten_lds": (
        "GLOBAL_STORE",
        r"stores an undefined word from lane \d+ \(in wave \d\); that comes from DS_READ_B32\w* at "
        r"test.mir:\d+:5, which read byte 400 of LDS, where nothing had stored a value",
    ),
    "unwritten_scratch": ("GLOBAL_STORE", r"undefined word .* of scratch, where nothing had"),
    "undefined_condition": ("S_CBRANCH", r"branches on an undefined .* read byte 400 of LDS"),
    "past_the_input": ("GLOBAL_STORE", "which read byte 512 of buffer 0, which has 512 bytes"),
    "staged_past_the_input": ("GLOBAL_STORE", r"from GLOBAL_LOAD\w+ at \S+ which read byte 512"),
    "past_the_output": ("GLOBAL_STORE", "stores at byte 512 of buffer 0, which has 512 bytes"),
    "past_dynamic_lds": ("DS_WRITE_B32", "stores at byte 0 of LDS, which has 0 bytes"),
    "trap": ("S_TRAP", "traps"),
    "clock": (
        "INLINEASM",
        "cannot run `s_memtime \\$0`: it is an opcode that the interpreter lacks",
    ),
    "missing_function": (
        "SI_PC_ADD_REL",
        "address of `elsewhere`, which this file does not define",
    ),
}


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_fault_is_reported_at_its_instruction(kernel):
    opcode, cause = FAULTS[kernel]
    with pytest.raises(Error, match=cause) as fault:
        launch(kernel)
    assert opcode in faulty_mir().splitlines()[fault.value.place.line - 1]


def test_lanes_of_one_wave_need_no_barrier():
    assert list(launch("no_barrier", threads=64)[0][:64]) == list(range(64))[::-1]


def test_writers_that_agree_do_not_race():
    assert set(launch("same_flag")[0]) == {1}


def test_an_undefined_word_that_goes_nowhere_is_no_fault():
    assert list(launch("unused_read")[0][98:102]) == [98, 99, -1, -1]


def test_inline_assembly_runs():
    assert list(launch("assembly")[0][:4]) == [3 * n + 1 + n // 2 for n in range(4)]


def read_only(array):
    array.flags.writeable = False
    return array


WORDS = np.zeros(128, "i4")
BAD_LAUNCHES = {
    "scale takes 3 arguments, not 1": ([WORDS], {}),
    "argument 0 of scale is a pointer": ([7, 1.5, 2], {}),
    "argument 0 of scale must be contiguous": ([WORDS[::2], 1.5, 2], {}),
    "argument 0 of scale must hold little-endian numbers": ([WORDS.astype(object), 1.5, 2], {}),
    "argument 0 of scale must be an array of numbers, not str": (["words", 1.5, 2], {}),
    "argument 0 of scale is a list, so it must hold 32-bit integers": ([[0.5], 1.5, 2], {}),
    "argument 1 of scale must be a number, not ndarray": ([WORDS, WORDS, 2], {}),
    "argument 2 of scale must be an integer, not 2.5": ([WORDS, 1.5, 2.5], {}),
    "argument 2 of scale does not fit 8 bits": ([WORDS, 1.5, 256], {}),
    "stores to buffer 0, which is read-only": ([read_only(WORDS.copy()), 1.5, 2], {}),
    "compiled for at most 256 threads, not 512": ([WORDS, 1.5, 2], {"threads": (32, 16)}),
    "the groups must be one to three": ([WORDS, 1.5, 2], {"groups": (1, 0)}),
    "at most 327680 bytes of LDS": ([WORDS, 1.5, 2], {"dynamic_lds": 1 << 40}),
    "has no variable `table`": ([WORDS, 1.5, 2], {"variables": {"table": WORDS}}),
    "still running after 3 steps": ([WORDS, 1.5, 2], {"most_steps": 3}),
}


@pytest.mark.parametrize("cause", BAD_LAUNCHES)
def test_a_bad_launch_is_refused(cause):
    arguments, options = BAD_LAUNCHES[cause]
    with pytest.raises(Error, match=cause):
        launch("scale", *arguments, **options)


def test_an_array_is_changed_in_place_and_a_list_is_not():
    array, words = np.ones(2, "f4"), [0x3F800000]
    assert launch("scale", array[1:], 2, np.True_, threads=1)[0].base is array
    assert list(array) == [1, 3]
    assert launch("scale", words, 2, 2, threads=1) == [[0x40800000]]
    assert words == [0x3F800000]


def test_variables_have_their_initial_values():
    [out] = launch("variables", np.zeros(4), threads=3)
    assert out[3] == ord("b") + 4 + float(np.float32(0.1))
    assert list(out[:3]) == [ord("a") + 0.5 + 10, ord("b") - 2.25 + 30, 10]


def test_ssa_form_is_refused():
    module = read_mir(faulty_mir("-stop-after=finalize-isel"))
    with pytest.raises(Error, match="no_barrier is in SSA form"):
        run_kernel(module, [WORDS], "no_barrier")


@pytest.mark.parametrize(
    "line",
    [
        "$vgpr1 = V_ADD_F32_e64 $vgpr0",
        "$vgpr1 = V_ADD_F64_e64 0, $vgpr0, 0, $vgpr0, 0, 0",
        "$sgpr1 = V_MOV_B32_e32 0",
        "$sgpr1 = S_MOV_B32 $vgpr0",
        "$vgpr1 = S_MOV_B32 0",
        "$sgpr1 = COPY $vgpr0",
        "$vgpr1 = COPY $vgpr2_vgpr3",
        "$vgpr1 = V_MOV_B32_e32 %stack.7",
        "$vgpr1 = DS_READ_B32_gfx9 $vgpr0, $vgpr0, 0",
    ],
)
def test_wrong_operands_are_an_error_at_their_place(line):
    text = (ROOT / "examples/lanes.mir").read_text().replace("$vgpr3 = COPY $vgpr0", line, 1)
    with pytest.raises(Error) as fault:
        run_kernel(read_mir(text), [[0] * 64])
    assert line in fault.value.place.text


def test_the_command_needs_no_numpy(tmp_path):
    (mir := tmp_path / "k.mir").write_text(faulty_mir())
    program = (
        "import sys; sys.modules['numpy'] = None; from lowerdeck.cli.command import main; main()"
    )
    launch = "--kernel", "scale", "--threads", "2,1", "--groups", "2", "zeros:5:f32", "1e3", "-2"
    printed = run(sys.executable, "-c", program, "wave", mir, *launch).stdout
    assert printed == "buffer 0: -2 -2 -2 -2 0\n"
