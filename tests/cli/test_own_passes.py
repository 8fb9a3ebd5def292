"""`--load`, `--insert-after` and `--insert-before`."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.loading import forget_loaded, load_file
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import run_passes
from lowerdeck.plugins.workers import Workers
from support import need, run

PROGRAM = """\
func.func @other() { func.return }
func.func @main(%a: i32, %b: i32) -> i32 {
  %sum = arith.addi %a, %b : i32
  func.return %sum : i32
}
"""
MINE = """\
import sys
from dataclasses import dataclass
from lowerdeck.rewriting import Pattern
from lowerdeck.rewriting.rules import *
from lowerdeck.transforms.ssa.function_pass import FunctionPass
from lowerdeck.transforms.ssa.simplify import SimplifyPass
from xdsl.dialects.arith import Arith
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition
from xdsl.passes import ModulePass

WRONG = [rule("sum-is-difference", x + y, x - y)]

@irdl_op_definition
class Nothing(IRDLOperation):
    name = "own.nothing"

Own = Dialect("own", [Nothing])

@dataclass(frozen=True)
class Say(FunctionPass):
    name = "say"
    word: str = "seen"
    def run(self, function):
        print(self.word, function.sym_name.data, file=sys.stderr)

def divide(number):
    return number // 0

class Crash(ModulePass):
    name = "crash"
    def apply(self, ctx, module):
        for function in module.ops:
            for op in function.regions[0].walk():
                if op.results:
                    divide(1)

class Break(FunctionPass):
    name = "break"
    def run(self, function):
        function.regions[0].first_block.last_op.detach()
"""


@pytest.fixture
def lowerdeck(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)
    Path("my_passes.py").write_text(MINE)
    return lambda line: (dispatch(line.split()), *capfd.readouterr())


@pytest.mark.parametrize("name", ["WRONG", "my-passes"])
def test_a_rule_list_is_a_pass_until_the_command_ends(lowerdeck, name):
    _, out, err = lowerdeck(f"opt in.mlir -p {name},say{{word=hi}} --load my_passes.py --stats")
    assert "arith.subi %a, %b" in out
    assert "hi main" in err and "sum-is-difference" in err
    assert "unknown pass" in lowerdeck(f"opt in.mlir -p {name}")[2]


def test_dialects_lists_and_rules_know_the_file(lowerdeck):
    Path("own.mlir").write_text('"own.nothing"() : () -> ()')
    assert "own.nothing" in lowerdeck("opt own.mlir --load my_passes.py")[1]
    assert "say" in lowerdeck("opt --list-passes --load my_passes.py")[1].split()
    for flags in ("", "-p WRONG"):
        assert lowerdeck(f"rules --load my_passes.py {flags}")[1].startswith("sum-is-difference:")


def test_files_may_import_each_other_and_be_named_twice(lowerdeck):
    Path("more.py").write_text("from my_passes import *\nclass More(Say):\n    name = 'more'")
    for files in ("more.py my_passes.py", "my_passes.py more.py ./my_passes.py"):
        flags = " ".join(f"--load {file}" for file in files.split())
        assert lowerdeck(f"opt in.mlir -p more,say,WRONG {flags}")[0] == 0


def test_an_exception_shows_only_the_users_frames(lowerdeck):
    status, _, err = lowerdeck("opt in.mlir --load my_passes.py -p crash")
    assert status == 1
    assert "the pass 'crash' raised an exception in @main, at arith.addi (in.mlir:3" in err
    frames = [line.split()[-1] for line in err.splitlines() if line.startswith("  File")]
    assert frames == ["apply", "divide"] and "ZeroDivisionError" in err


def test_workers_know_the_passes_and_report_their_exceptions(lowerdeck):
    def work(passes):
        run_passes(new_context(), read_module(new_context(), "in.mlir"), passes)

    load_file("my_passes.py")
    try:
        with Workers(work, 2) as workers, pytest.raises(Error, match="in divide"):
            list(workers.map(["WRONG"] * 6 + ["crash"]))
    finally:
        forget_loaded()


PASS = "from xdsl.passes import ModulePass\nclass P(ModulePass):\n    def apply(*_): pass\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "bad.py: error: cannot read this file"),
        ("x = 1\ndef f(:", "bad.py:2:7: error: invalid syntax\ndef f(:"),
        ("import absent", 'File "bad.py", line 1, in <module>'),
        ("raise SystemExit(0)", "it exits when it is loaded"),
        (PASS, "the pass P needs a name"),
        (PASS + "    name = 'cse'", "xDSL has a pass 'cse' already"),
        (PASS + "    name = 'ssa-gvn'", "lowerdeck has a pass 'ssa-gvn' already"),
        (PASS + "    name = 'say'", "my_passes.py has a pass 'say' already"),
        ("from xdsl.ir import Dialect\nD = Dialect('rv')", "lowerdeck has a dialect 'rv' already"),
        ("from my_passes import *\nWRONG = WRONG[:]", "both have a list 'WRONG'"),
    ],
)
def test_a_bad_file_is_refused(lowerdeck, text, message):
    if text is not None:
        Path("bad.py").write_text(text)
    status, _, err = lowerdeck("opt in.mlir --load my_passes.py --load bad.py -p WRONG")
    assert status == 1 and message in err


def pipeline(lowerdeck, flags, command="build in.mlir"):
    """Without the one pass that gives way to inserted ones."""
    _, printed, _ = lowerdeck(f"{command} --load my_passes.py --print-pipeline {flags}")
    return [name for name in printed.strip().split(",") if name != "ssa-summarize"]


def test_passes_go_beside_each_run_or_beside_one(lowerdeck):
    plain = pipeline(lowerdeck, "")
    places = [index for index, name in enumerate(plain) if name == "ssa-simplify"]
    each = pipeline(lowerdeck, "--insert-after ssa-simplify=break")
    assert ",".join(each) == ",".join(plain).replace("ssa-simplify,", "ssa-simplify,break,")
    assert pipeline(lowerdeck, "--insert-before ssa-simplify:2=break").index("break") == places[1]
    last = pipeline(lowerdeck, "--insert-after ssa-simplify:last=break")
    assert last.index("break") == places[-1] + 1


@pytest.mark.parametrize(
    ("command", "anchor"),
    [
        ("build in.mlir", "lowerdeck-codegen"),
        ("build -cp . --main App", "hir-codegen"),
        ("java", "hir-codegen"),
    ],
)
def test_a_pipeline_is_an_anchor_too(lowerdeck, command, anchor):
    need("java")
    flags = f"--insert-after {anchor}=break,crash --insert-after={anchor}=WRONG"
    assert pipeline(lowerdeck, flags, command)[-3:] == ["break", "crash", "WRONG"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            "--insert-after ssa-inlin=say",
            "no pass 'ssa-inlin' runs here; did you mean 'ssa-inline'",
        ),
        ("-O0 --insert-before ssa-inline=say", "--insert-before: no pass 'ssa-inline' runs here"),
        ("--insert-after ssa-inline:2=say", "'ssa-inline' runs only once"),
        ("--insert-after ssa-inline:0=say", "names no run"),
        ("--insert-after ssa-inline=sai", "unknown pass 'sai'; did you mean 'say'"),
        ("--insert-after say", "not of the form PASS=MINE"),
        ("--insert-after ssa-inline=break", "invalid IR after break"),
    ],
)
def test_a_bad_insertion_is_refused(lowerdeck, flags, message):
    status, _, err = lowerdeck(f"build in.mlir -S --load my_passes.py {flags}")
    assert status == 1 and message in err


def test_an_inserted_pass_changes_the_program_and_bisect_finds_it(lowerdeck):
    need("cc")
    Path("sum.sy").write_text("int main() { return getint() + getint(); }")
    Path("input").write_text("7 2")
    flags = "--load my_passes.py --insert-after ssa-inline=WRONG"
    assert lowerdeck(f"build sum.sy {flags}")[0] == 0
    assert run("./a.out", stdin="7 2", check=False).returncode in (5, 251)
    assert "first wrong after WRONG" in lowerdeck(f"bisect sum.sy --input input {flags}")[1]


def test_the_jit_runs_an_inserted_pass(lowerdeck):
    need("javac", "cc")
    Path("App.java").write_text(
        """class App {
          static int sum(int a, int b) { return a + b; }
          public static void main(String[] words) {
            int last = 0;
            for (int i = 0; i < 30000; i++) last = sum(7, 2);
            System.exit(last);
          }
        }"""
    )
    run("javac", "App.java")
    flags = ["--load=my_passes.py", "--insert-before", "hir-codegen=WRONG", "-Xbatch"]
    assert run("lowerdeck", "java", *flags, "App", check=False).returncode in (5, 251)


def test_validate_judges_a_loaded_rule(lowerdeck):
    status, out, _ = lowerdeck("validate in.mlir --load my_passes.py -p WRONG")
    assert status == 1
    assert "main: refuted" in out


def test_wave_runs_a_loaded_pass(lowerdeck):
    Path("lanes.mir").write_text((Path(__file__).parents[2] / "examples/lanes.mir").read_text())
    status, _, said = lowerdeck("wave lanes.mir zeros:64 --load my_passes.py -p say")
    assert status == 0
    assert said.startswith("seen ")
