"""`lowerdeck reduce`."""

import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.reduction.program import Checker
from lowerdeck.plugins.reduction.search import Search
from lowerdeck.plugins.reduction.trials import Test as ShellTest
from support import BIN, ENVIRONMENT, need, run, shared
from support.mir import llc
from support.reducible import format_for, ll_for, mir_for, mlir_after

CORE = """\
func.func private @helper(%a: i32) -> i32 { func.return %a : i32 }
func.func @f(%cells: memref<8xi32>, %n: index, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %cell = memref.load %cells[%i] : memref<8xi32>
    %same = arith.ori %cell, %cell : i32
    %q = arith.divsi %s, %same : i32
    %r = func.call @helper(%q) : (i32) -> i32
    scf.yield %r : i32
  }
  func.return %sum : i32
}
"""
CLANG_CPP = ("clang-22", "-xc++", "-O1", "-S", "-emit-llvm", "-", "-o", "-")
SMALL = """\
func.func @f(%a: i32, %b: i32) -> i32 {
  %same = arith.ori %a, %a : i32
  %sum = arith.addi %same, %b : i32
  func.return %sum : i32
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])


def reduced(name, text, test, *flags):
    Path(name).write_text(text)
    assert dispatch(["reduce", name, "--test", test, *flags]) == 0
    assert Path(name).read_text() == text
    return Path(name.replace(".", ".reduced.")).read_text()


def machine_instructions(mir):
    return re.findall(r"^    (?!successors|liveins)\S.*", mir.partition("\nbody:")[2], re.M)


def test_mir():
    result = reduced("in.mir", mir_for("riscv64", "machine-sink"), "grep -q DIVW", "-j1")
    assert len(machine_instructions(result)) <= 3 and len(result.splitlines()) < 22
    assert "DIVW" in llc(result, "-x=mir", "-run-pass=none", "-verify-machineinstrs")


def test_mir_as_people_write_it():
    """It has no IR, no successors and a margin, and only its RUN line names the CPU's features."""
    need("llc-22")
    text = """\
# RUN: llc -mtriple=riscv64 -mattr='+d' %s
---
 name: f
 tracksRegLiveness: true
 body: |
   bb.0:
     liveins: $x10
     %first:gpr = COPY $x10 ; The argument.
     BEQ %first, $x0, %bb.2
   bb.1:
     %0:fpr64 = FMV_D_X %first
   bb.2:
     PseudoRET
"""
    result = reduced("in.mir", text, "grep -q FMV_D_X")
    assert len(machine_instructions(result)) <= 2 and "bb.1" not in result
    llc(result, "-x=mir", "-mtriple=riscv64", "-mattr=+d", "-run-pass=none")


def test_ll():
    result = reduced("in.ll", ll_for("x86_64"), "grep -q 'sdiv i32 %' $1", "-j1")
    assert re.findall(r"^  (?:%\S+ = )?(\w+)", result, re.M) == ["sdiv", "ret"]
    assert "!" not in result and "@table" not in result
    run("llvm-as-22", "-disable-output", stdin=result)


def test_an_op_is_lifted_out_of_its_loop():
    result = reduced("in.mlir", CORE, "grep -q divsi {}", "-j1")
    assert re.findall(r"\b(?:arith|scf|memref|func)\.\w+", result) == [
        *("func.func", "arith.divsi", "func.return")
    ]
    assert result == reduced("in.mlir", CORE, "grep -q divsi {}", "-j3")


def test_a_dialect_of_the_users():
    Path("own.py").write_text(
        "from xdsl.dialects.builtin import f32\n"
        "from xdsl.ir import Dialect\n"
        "from xdsl.irdl import *\n"
        "@irdl_op_definition\n"
        "class Step(IRDLOperation):\n"
        "    name = 'own.step'\n"
        "    inputs = var_operand_def(f32)\n"
        "    output = result_def(f32)\n"
        "Own = Dialect('own', [Step])\n"
    )
    steps = "".join(f'%v{n + 1} = "own.step"(%v{n}) {{n = {n}}} : (f32) -> f32\n' for n in range(9))
    text = f'"builtin.module"() ({{\n%v0 = "own.step"() : () -> f32\n{steps}}}) : () -> ()\n'
    result = reduced("in.mlir", text, "grep -q 'n = 5'", "--load", "own.py")
    assert result.startswith('"builtin.module"') and result.count("own.step") == 1


def test_a_fault_that_printing_would_hide_is_reduced_by_lines():
    result = reduced("in.mlir", SMALL + "// odd\n// other\n", "grep -q odd")
    assert "// odd" in result and "other" not in result


THROWING = """
struct Guard { int n; ~Guard(); };
Guard make(int);
int f(int n) {
  Guard outer = make(n);
  try { for (int i = 0; i < n; i++) outer.n += make(i).n + make(-i).n; } catch (int e) { return e; }
  return outer.n;
}
"""
FORMS = {
    "exceptions": ("ll", lambda: run(*CLANG_CPP, stdin=THROWING).stdout),
    "x86-64, SSA": ("mir", lambda: mir_for("x86_64", "machine-sink", "-g")),
    "x86-64, two-address": ("mir", lambda: mir_for("x86_64", "machine-scheduler")),
    "AArch64, allocated": ("mir", lambda: mir_for("aarch64", "prologepilog")),
    "AMDGPU": ("mir", lambda: mir_for("amdgcn", "machine-sink")),
    "LLVM IR": ("ll", lambda: ll_for("x86_64", "-g")),
    "llvm": ("mlir", lambda: mlir_after("")),
    "machine ops": ("mlir", lambda: mlir_after("convert-llvm-to-rv")),
}


@pytest.mark.parametrize("form", FORMS)
def test_removing_code_leaves_a_valid_program(form, sweep):
    """The search would pass over one that is not, but then get stuck far from the smallest."""
    need("clang-22")
    extension, make = FORMS[form]
    format_, choices = format_for(extension, text := make()), random.Random(form)
    kinds = ("blocks", "instructions", "ops", "edges")
    for reduction in [each for each in format_.reductions if each.name in kinds] * (
        5 if sweep else 1
    ):
        program = format_.parse(text)
        size, parts = program.size(), reduction.parts(program)
        reduction.remove(program, choices.sample(parts, len(parts) // 4))
        smaller = program.text()
        assert format_.parse(smaller).size() < size
        for checker in format_.checkers[:1] if form == "exceptions" else format_.checkers:
            checker.check(smaller)


def test_llc_is_asked_whether_mir_is_valid():
    text = mir_for("riscv64", "machine-sink")
    with pytest.raises(Error, match="llc does not accept"):
        format_for("mir", text).checkers[0].check(text.replace("    liveins: $x10\n", ""))


@pytest.mark.parametrize("is_slow", [False, True])
def test_no_step_is_taken_that_a_checker_refuses(is_slow):
    def wants_load(text):
        if "memref.load" not in text:
            raise Error("no load")

    format_ = format_for("mlir", CORE)
    format_ = type(format_)(**vars(format_) | {"checkers": [Checker(wants_load, is_slow)]})
    search = Search(CORE, format_, ShellTest("grep -q divsi", "in.mlir"), 1, lambda step: None)
    search.reduce()
    assert "memref.load" in search.text and "scf.for" not in search.text


def test_the_first_wrong_rewrite_is_named(capfd):
    Path("wrong.py").write_text(
        "from lowerdeck.rewriting.rules import *\n"
        "RULES = [rule('harmless', x | x, x), rule('sum-is-difference', x + y, x - y)]\n"
    )
    test = (
        "grep -q ori {} && grep -q addi {} && lowerdeck opt {} --load wrong.py -p RULES | grep subi"
    )
    reduced("in.mlir", SMALL, test, "--max-rewrites", "-j1")
    assert "first shows with rewrite 2 of 2: sum-is-difference in RULES" in capfd.readouterr().err


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_a_test_that_hangs_is_stopped_with_its_children():
    test = "grep -q addi {} && exit 7; timeout 100 sleep 100 & echo $! >> sleepers; wait"
    result = reduced("in.mlir", SMALL, test, "--timeout=0.4", "--status=7", "-j4")
    assert "addi" in result and "ori" not in result
    assert not any(map(is_running, Path("sleepers").read_text().split()))


def hear_interrupts():
    """A background job ignores SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_leaves_the_best_so_far():
    Path("in.mlir").write_text(CORE)
    test = "grep -q divsi {} || exit 1; grep -q scf.for {} && exit; echo $$ > waiting; sleep 100"
    command = [BIN / "lowerdeck", "reduce", "in.mlir", "--test", test, "--timeout=200", "-j1"]
    environment = {**os.environ, "TMPDIR": str(Path.cwd())}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, preexec_fn=hear_interrupts
    ) as child:
        while child.poll() is None and not (
            os.path.exists("waiting") and os.stat("waiting").st_size
        ):
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        assert "the best so far is in in.reduced.mlir" in child.communicate()[1]
    assert child.returncode == 130
    assert "memref.load" not in Path("in.reduced.mlir").read_text()
    assert sorted(os.listdir()) == ["in.mlir", "in.reduced.mlir", "waiting"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["in.mlir", "--test", "echo why; false"], "add --status 1); it printed:\nwhy"),
        (["in.mlir", "--test", "grep addi in.mlir"], "names in.mlir itself"),
        (["in.mlir", "--test", "true", "-o", "in.mlir"], "would replace this input"),
        (["in.mlir", "--test", "sleep 9 #", "--timeout=0.1"], "does not end in time"),
        (["in.mlir", "--test", "true", "-f", "sy"], "only .mir, .ll and .mlir"),
        (["in.mlir", "--test", "true", "-f", "ll"], "in.mlir:1:1: error"),
        (["in.mlir", "--test", "true", "-f", "mir"], "in.mlir:"),
    ],
)
def test_refusals(words, message, capfd):
    Path("in.mlir").write_text(SMALL)
    assert dispatch(["reduce", *words]) == 1
    assert message in capfd.readouterr().err
    assert os.listdir() == ["in.mlir"] and Path("in.mlir").read_text() == SMALL


@pytest.mark.sweep_only
def test_a_planted_fault_in_stb_image():
    benchmark = Path(__file__).parents[2] / "benchmarks" / "reduce.py"
    result = run("python", benchmark, shared("riscv/libs/stb_image.c"), timeout=1800)
    assert len(machine_instructions(result.stdout)) < 20
    assert "round-down in PLANTED" in result.stderr
