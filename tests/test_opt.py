"""`lowerdeck opt`: what it reads, and how it reports what it cannot."""

from dataclasses import dataclass

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.universe import UNIVERSE
from xdsl.dialects import func
from xdsl.passes import ModulePass

GOOD = """\
func.func @twice(%a: i32) -> i32 {
  %sum = arith.addi %a, %a : i32
  func.return %sum : i32
}
"""


@pytest.fixture
def opt(tmp_path, capfd, monkeypatch):
    """Runs the command on a file with this content; gives the status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(content, *flags, name="in put.mlir"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = dispatch(["opt", name, *flags])
        return status, *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    "content",
    [
        GOOD.replace("\n", "\r\n"),
        "\ufeff" + GOOD,
        f"// 加倍\n{GOOD}".encode("gbk"),
        GOOD.replace("  ", "\t").rstrip(),
    ],
    ids=["crlf", "bom", "gbk", "tabs"],
)
def test_ordinary_variants_read_alike(opt, content):
    assert opt(content) == opt(GOOD)
    assert "arith.addi %a, %a" in opt(content)[1]


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("arith.addi", "arith.nope", "2:21", "not registered"),
        ("%a, %a", "%a, %b", "2:3", "%b is used but never defined"),
        ("%a, %a", "%a %a", "2:24", "Expected"),
        ("return %sum : i32", "return", "3:3", "output types"),
        ("addi", "addf", "2:", "i32"),
    ],
)
def test_an_error_has_a_place_a_line_and_a_caret(opt, old, new, place, cause):
    text = GOOD.replace(old, new)
    status, _, said = opt(text)
    assert status == 1
    assert said.startswith(f"in put.mlir:{place}")
    assert cause in said
    *_, line, caret = said.splitlines()
    assert line == text.splitlines()[int(place[0]) - 1]
    assert caret.strip() == "^"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-p", "csee"], "unknown pass 'csee'; did you mean 'cse'?"),
        (["-p", "cse{"], "cannot read 'cse{'"),
        (["-p", "cse{depth=1}"], "bad options for the pass 'cse'"),
        (["-t", "elf"], "unknown target 'elf'"),
        (["-f", "fortran"], "unknown front end 'fortran'"),
        (["-o", "no/such/folder"], "cannot write here"),
    ],
)
def test_bad_flags_are_named(opt, flags, cause):
    status, _, said = opt(GOOD, *flags)
    assert status == 1
    assert cause in said


@pytest.mark.parametrize(
    "content",
    [b"", bytes(range(256)), "builtin.module {" * 5000 + "}" * 5000],
    ids=["empty", "binary", "deep"],
)
def test_junk_gets_a_diagnostic(opt, content):
    status, _, said = opt(content)
    assert status == 1
    assert said.startswith("in put.mlir:1:")


def test_the_front_end_can_be_named_for_any_extension(opt):
    assert "name a front end with -f" in opt(GOOD, name="input.txt")[2]
    assert opt(GOOD, "-f", "mlir", name="input.txt") == opt(GOOD)


def test_output_is_replaced_only_on_success(opt, tmp_path):
    output = tmp_path / "out.mlir"
    output.write_text("earlier")
    assert opt(f"{GOOD}// -----\njunk", "--split-input-file", "-o", "out.mlir")[0] == 1
    assert output.read_text() == "earlier"
    assert opt(GOOD, "-o", "out.mlir")[0] == 0
    assert output.read_text() == opt(GOOD)[1]


def test_parts_of_a_file_keep_its_line_numbers(opt):
    status, printed, _ = opt(f"{GOOD}// -----\n%", "--split-input-file", "--parsing-diagnostics")
    assert status == 0
    assert "@twice" in printed
    assert "// -----\nin put.mlir:6:1: error:" in printed


@dataclass(frozen=True)
class DropReturnValues(ModulePass):
    name = "drop-return-values"

    def apply(self, ctx, op):
        for inner in op.walk():
            if isinstance(inner, func.ReturnOp):
                inner.operands = ()


def test_verify_each_names_the_pass_at_fault(opt, monkeypatch):
    monkeypatch.setitem(UNIVERSE.all_passes, DropReturnValues.name, lambda: DropReturnValues)
    passes = ["-p", "cse,drop-return-values,cse"]
    assert "--verify-each finds" in opt(GOOD, *passes)[2]
    assert "invalid IR after drop-return-values" in opt(GOOD, *passes, "--verify-each")[2]
    assert opt(GOOD, *passes, "--disable-verify")[0] == 0
