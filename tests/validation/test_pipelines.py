"""`--validate`, on our own passes and on planted faults."""

import re
import sys
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import ROOT, need, run, shared

PROGRAM = """
int scale = 3;
int weigh(int a[], int n, int k) {
  int i = 0, sum = 0;
  while (i < n) { sum = sum + a[i] * (k - 1); i = i + 1; }
  return sum;
}
int main() {
  int a[8];
  int n = getarray(a);
  putint(weigh(a, n, getint()) - scale);
  return 0;
}
"""
SWAP = """
from lowerdeck.rewriting import Pattern, PatternPass, apply_once
from xdsl.dialects import llvm


class SwapOperands(Pattern):
    roots = (llvm.SubOp,)

    def rewrite(self, op, rewriter):
        if op.parent_op().sym_name.data == "weigh":
            rewriter.replace(op, llvm.SubOp(op.rhs, op.lhs))


class Swap(PatternPass):
    name = "swap"
    patterns = (SwapOperands,)

    def apply(self, ctx, op):
        apply_once([SwapOperands()], [*op.walk()])
"""
GAP = "long gap(long start, long end) { return end - start - 1; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.sy").write_text(PROGRAM)
    Path("swap.py").write_text(SWAP)
    peepholes = (ROOT / "examples/peepholes.py").read_text()
    Path("right.py").write_text(peepholes)
    Path("wrong.py").write_text(peepholes.replace("y), -1)", "y), 1)"))


def test_each_of_our_passes_is_proved(capfd):
    passes = "ssa-licm,ssa-inline"
    assert dispatch(["opt", "a.sy", "-p", passes, "--validate", "-o", "a.mlir"]) == 0
    said = capfd.readouterr().err
    assert re.findall(r"^(\S+): \d proved, 0 unknown", said, re.M) == passes.split(",")
    assert Path("a.mlir").exists()


def test_the_first_wrong_pass_is_named(capfd):
    passes = "ssa-licm,swap,ssa-simplify"
    assert (
        dispatch(["opt", "a.sy", "--load=swap.py", "-p", passes, "--validate", "-o", "a.ir"]) == 1
    )
    said = capfd.readouterr().err
    assert "pass 2, swap, is wrong\nweigh: refuted\n  path: " in said
    assert "the result was" in said
    assert not Path("a.ir").exists()


def test_unswitching_does_not_branch_on_poison_earlier(capfd):
    body = "putint(i); if (k > 3) putch(1); else putch(2); i = i + 1;"
    Path("b.sy").write_text(f"int main() {{ int i = 0, k = getint(); while (i < 9) {{ {body} }} }}")
    assert dispatch(["opt", "b.sy", "-p", "ssa-licm,ssa-unswitch", "--validate"]) == 0
    assert "ext.freeze" in capfd.readouterr().out


@pytest.mark.parametrize(
    "body", ["%r = call i128 @wide(i128 %w, i64 7)", "%r = udiv i128 %w, 123456789123456789123"]
)
def test_lowering_may_split_arguments_and_call_the_runtime(body):
    Path("a.ll").write_text(f"""
declare i128 @wide(i128, i64)
define i64 @f(i64 %x) {{
  %w = sext i64 %x to i128
  {body}
  %n = trunc i128 %r to i64
  ret i64 %n
}}""")
    assert dispatch(["validate", "a.ll", "-p", "ext-legalize"]) == 3


def test_a_pipeline_is_opened_and_selection_is_not_checked(capfd):
    Path("b.sy").write_text("int main() { int x = getint(); return x * 4 + 0; }")
    passes = "lowerdeck-optimize,lowerdeck-codegen{target=riscv64}"
    assert dispatch(["validate", "b.sy", "-p", passes, "--each-pass"]) == 3
    said = capfd.readouterr().out
    assert "ssa-simplify: 1 proved" in said
    assert ": not checked: it goes from one level to another" in said


def test_what_a_pass_knows_of_the_whole_program_refutes_nothing(capfd):
    assert dispatch(["validate", "a.sy", "-p", "ssa-globals,ssa-loads,ssa-simplify"]) == 3
    assert "main: unknown: a run differs, but the rest of the module" in capfd.readouterr().out


@pytest.mark.parametrize("command", ["llc", "compare"])
def test_a_pass_inside_llc_is_judged(command, capfd):
    need("llc-22", "clang-22")
    Path("gap.c").write_text(GAP)
    run("clang-22", "--target=riscv64-linux-gnu", "-O2", "-S", "-emit-llvm", "gap.c")

    def status(name):
        inserted = f"--load={name}.py", f"--insert-after=machine-sink={name}"
        return dispatch([command, *inserted, "--validate", "gap.ll"])

    assert status("right") == 0
    assert "right: 1 proved, 0 unknown" in capfd.readouterr().err
    assert status("wrong") == 1
    assert "wrong, is wrong\ngap: refuted" in capfd.readouterr().err


def test_without_z3_it_says_what_to_install():
    script = "import sys; sys.modules['z3'] = None; from lowerdeck.cli.command import main; main()"
    ended = run(sys.executable, "-c", script, "opt", "a.sy", "--validate", check=False)
    assert ended.returncode == 1
    assert "proofs need z3; install" in ended.stderr


def test_the_optimiser_is_never_refuted(sweep):
    longer = ["55_sort_test1", "74_kmp", "76_n_queens", "96_matrix_add"] if sweep else []
    for name in ["25_while_if", *longer]:
        source = str(shared(f"sysy/functional/{name}.sy"))
        passes = "lowerdeck-optimize{target=x86_64}"
        assert dispatch(["opt", source, "-p", passes, "--validate", "-o", "a.mlir"]) == 0
