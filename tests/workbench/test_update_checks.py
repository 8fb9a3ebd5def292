"""`lowerdeck update-checks`. Most commands here only copy a file, so that the tests are quick."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import ROOT, need, run
from support.mir import llc
from support.reducible import ll_for, mir_for, mlir_after

FUNCTIONS = """\
builtin.module {
  func.func @same(%a: i32) -> i32 {
    func.return %a : i32
  }
  func.func @differs(%a: i32) -> i32 {
    %0 = arith.addi %a, %a : i32
    func.return %0 : i32
  }
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    need("FileCheck-22")
    (tmp_path / "a folder").mkdir()
    monkeypatch.chdir(tmp_path / "a folder")
    Path("output").write_text(FUNCTIONS)


def update(name, text):
    Path(name).write_text(text, newline="")
    assert dispatch(["update-checks", name]) == 0
    return Path(name).read_bytes().decode()


def passes(checker, test, output):
    return run(checker, test, stdin=output, check=False).returncode == 0


def test_prefixes_variables_and_comments():
    text = """\
// RUN: cat %S/output | FileCheck-22 %s --check-prefixes=CHECK,ADD
// RUN: sed s/addi/muli/ %S/output \\
// RUN:   > %t.out
// RUN: FileCheck-22 %s -check-prefix CHECK --check-prefix=MUL --input-file %t.out

// Why this must stay.
// CHECK: stale
func.func @same() // CHECK-NEXT: stale too

func.func @differs()
"""
    expected = """\
// The checks are written by `lowerdeck update-checks`.
// RUN: cat %S/output | FileCheck-22 %s --check-prefixes=CHECK,ADD
// RUN: sed s/addi/muli/ %S/output \\
// RUN:   > %t.out
// RUN: FileCheck-22 %s -check-prefix CHECK --check-prefix=MUL --input-file %t.out

// Why this must stay.
// CHECK-LABEL: func.func @same(
// CHECK-SAME:  %[[A:.*]]: i32) -> i32 {
// CHECK-NEXT:    func.return %[[A]] : i32
// CHECK-NEXT:  }
func.func @same()

// ADD-LABEL: func.func @differs(
// ADD-SAME:  %[[A:.*]]: i32) -> i32 {
// ADD-NEXT:    %[[V0:.*]] = arith.addi %[[A]], %[[A]] : i32
// ADD-NEXT:    func.return %[[V0]] : i32
// ADD-NEXT:  }
// MUL-LABEL: func.func @differs(
// MUL-SAME:  %[[A:.*]]: i32) -> i32 {
// MUL-NEXT:    %[[V0:.*]] = arith.muli %[[A]], %[[A]] : i32
// MUL-NEXT:    func.return %[[V0]] : i32
// MUL-NEXT:  }
func.func @differs()
"""
    assert update("t.mlir", text) == expected
    assert update("t.mlir", expected) == expected
    from_windows = update("t.mlir", "\ufeff" + text.replace("\n", "\r\n"))
    assert from_windows == "\ufeff" + expected.replace("\n", "\r\n")


def test_the_checks_allow_other_names_but_no_other_code():
    update("t.mlir", "// RUN: cat %S/output | FileCheck-22 %s\n")
    assert passes("FileCheck-22", "t.mlir", FUNCTIONS.replace("%0", "%sum").replace("%a", "%x"))
    assert not passes("FileCheck-22", "t.mlir", FUNCTIONS.replace("return %0", "return %a"))
    assert not passes("FileCheck-22", "t.mlir", FUNCTIONS.replace("    %0", "    more\n    %0"))


@pytest.mark.parametrize(
    ("comment", "output", "needed"),
    [
        (";", lambda: ll_for("x86_64"), "sdiv"),
        ("#", lambda: mir_for("aarch64", "machine-sink"), "SDIVWr"),
        ("//", lambda: llc(ll_for("riscv64")), "divw"),
        ("--", lambda: mlir_after("convert-llvm-to-rv"), "rv.divw"),
        ("#", lambda: "a {{b}} [[c]] [[[d\n\n{{{ RUN: x CHECK: y // ----- \x01 é [\n", "[[c]]"),
    ],
    ids=["ll", "mir", "assembly", "mlir", "special"],
)
def test_both_filechecks_accept_the_checks(comment, output, needed):
    Path("output").write_text(text := output())
    written = update("t.test", f"{comment} RUN: cat %S/output | filecheck %s\n")
    assert all(line.startswith(comment) for line in written.splitlines())
    assert passes("FileCheck-22", "t.test", text)
    assert not passes("FileCheck-22", "t.test", text.replace(needed, "other"))


def test_split_inputs_and_diagnostics():
    part = "func.func @f(%a: i32) -> i32 {\n  func.return %a : TYPE\n}\n"
    parts = "\n// -----\n\n".join(part.replace("TYPE", kind) for kind in ("i32", "i64", "i32"))
    command = "lowerdeck opt %s --split-input-file --parsing-diagnostics | FileCheck-22 %s"
    first, second, third = update("t.mlir", f"// RUN: {command}\n\n{parts}").split("// -----")
    assert "func.return %[[A]] : i32" in first and "func.return %[[A]] : i32" in third
    assert "{{.*}}/t.mlir:{{[0-9]+}}:" in second


def test_checks_that_move_line_numbers_settle():
    written = update("t.test", "# RUN: grep -n '^last' %s | FileCheck-22 %s\nlast\n")
    assert written.splitlines()[2:] == ["last", "# CHECK:       3:last"]


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        (
            ["echo no >&2; false | FileCheck %s"],
            "t.test:1:1: error: this command exits with 1:\nno",
        ),
        (["true | FileCheck %s"], "prints nothing"),
        (["echo"], "no RUN line gives this file to FileCheck"),
        ([], "has no RUN line"),
        (["echo a | FileCheck %s", "echo b | FileCheck %s"], "a --check-prefix of its own"),
        (["date +%%N | FileCheck %s"], "differs from run to run"),
        (["echo a | FileCheck-22 %s --no-such-flag"], "does not accept the checks"),
    ],
)
def test_a_failure_loses_nothing_and_spares_the_other_tests(commands, message, capfd):
    text = "".join(f"# RUN: {command}\n" for command in commands) + "# CHECK: by hand\n"
    Path("t.test").write_text(text)
    Path("good.test").write_text("# RUN: echo fine | FileCheck-22 %s\n")
    assert dispatch(["update-checks", "t.test", "good.test"]) == 1
    assert message in capfd.readouterr().err
    assert Path("t.test").read_text() == text
    assert "CHECK:       fine" in Path("good.test").read_text()


def test_check_reports_a_stale_test_in_a_folder(capfd):
    written = update("t.mlir", "// RUN: cat %S/output | FileCheck-22 %s\n")
    assert dispatch(["update-checks", "--check", "."]) == 0
    Path("output").write_text(FUNCTIONS.replace("addi", "subi"))
    assert dispatch(["update-checks", "--check", "."]) == 1
    assert "+// CHECK-NEXT:    %[[V0:.*]] = arith.subi" in capfd.readouterr().out
    assert Path("t.mlir").read_text() == written


def test_our_own_written_checks_are_current(capfd):
    status = dispatch(["update-checks", "--check", str(ROOT / "tests" / "filecheck")])
    assert status == 0, capfd.readouterr()
