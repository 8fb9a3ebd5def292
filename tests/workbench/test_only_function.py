"""`--only-function`."""

import re
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import need, run
from support.mir import llc
from support.reducible import ll_for, mir_for, mlir_after


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def extracted(name, text, *flags):
    Path(name).write_text(text)
    assert dispatch(["opt", name, "-o", "out", *flags]) == 0
    return Path("out").read_text()


def instructions(assembly, function):
    code = assembly.partition(f"\n{function}:")[2].partition(".Lfunc_end")[0]
    return [re.sub(r"\.L\w+", "", line) for line in re.findall(r"^\t[a-z].*", code, re.M)]


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_mir_compiles_as_it_did_among_the_others(target):
    whole = mir_for(target, "machine-sink", "-g")
    part = extracted("in.mir", whole, "--only-function", "walk", "-t", "mir")
    assert re.findall(r"^name: +(\w+)", part, re.M) == ["walk"]
    assert "@table =" in part and "@calls =" not in part and "@unrelated" not in part
    flags = ("-x=mir", "-start-after=machine-sink", "-verify-machineinstrs")
    assert instructions(llc(part, *flags), "walk") == instructions(llc(whole, *flags), "walk") != []


def test_llc_takes_text_and_bitcode():
    need("llvm-as-22")
    Path("in.ll").write_text(ll_for("riscv64"))
    run("llvm-as-22", "in.ll", "-o", "in.bc")
    for name in ("in.ll", "in.bc"):
        assert dispatch(["llc", name, "--only-function", "step", "-o", "out.s"]) == 0
        assert re.findall(r"^(\w+):", Path("out.s").read_text(), re.M) == ["step", "calls"]


@pytest.mark.parametrize("name", ["in.ll", "in.mlir"])
def test_the_optimiser_assumes_nothing_of_what_is_gone(name):
    """Seen alone, `get` has no caller and `state` no store."""
    text = """
    @state = internal global i32 0
    define internal i32 @get() {
      %value = load i32, ptr @state
      ret i32 %value
    }
    define i32 @set(i32 %x) {
      store i32 %x, ptr @state
      %again = call i32 @get()
      ret i32 %again
    }"""
    text = extracted("whole.ll", text) if name == "in.mlir" else text
    result = extracted(name, text, "--only-function=get", "-p", "lowerdeck-optimize", "-t", "ll")
    assert "load i32, ptr @state" in result and "@set" not in result


def test_the_rest_is_not_read_and_errors_keep_their_lines(capfd):
    text = """\
$odd = comdat any
@other = alias void (), ptr @odd
define linkonce_odr void @odd() comdat personality ptr null {
  ret void
}
define void @"a b"() {
  call void @other()
  ret void
}
define void @wrong() {
  nonsense
}
"""
    assert "declare void @other()" in extracted("in.ll", text, "--only-function=a b", "-t", "ll")
    assert dispatch(["opt", "in.ll", "--only-function=wrong"]) == 1
    assert "in.ll:11:3: error" in capfd.readouterr().err


def test_core_dialects_keep_declarations_and_globals():
    text = """
    memref.global @used : memref<i32> = dense<1>
    memref.global @unused : memref<i32> = dense<2>
    func.func @leaf() { func.return }
    func.func @middle() { func.call @leaf() : () -> () func.return }
    func.func private @top() {
      %g = memref.get_global @used : memref<i32>
      func.call @middle() : () -> ()
      func.return
    }"""
    result = extracted("in.mlir", text, "--only-function=top")
    assert "func.func private @middle() -> ()\n" in result and "func.func @top() {" in result
    assert "used" in result and "unused" not in result and "leaf" not in result
    assert "@leaf" in extracted("in.mlir", text, "--only-function=top", "--only-function=middle")


def test_machine_code_keeps_the_globals_that_it_names():
    result = extracted("in.mlir", mlir_after("convert-llvm-to-rv"), "--only-function=step")
    assert result.count("mach.func") == 1 and "table" not in result
    assert re.search(r"llvm.mlir.global.*calls", result)


def test_build_writes_one_function(capfd):
    Path("in.ll").write_text(ll_for("riscv64"))
    assert dispatch(["build", "in.ll", "--target=riscv64", "-S", "--only-function=unrelated"]) == 0
    assert re.findall(r"^(\w+):", capfd.readouterr().out, re.M) == ["unrelated"]


def test_an_unknown_name_or_working_in_place_is_refused(capfd):
    Path("in.ll").write_text(ll_for("riscv64"))
    assert dispatch(["opt", "in.ll", "--only-function=wlak"]) == 1
    assert "did you mean 'walk'?" in capfd.readouterr().err
    assert dispatch(["opt", "in.ll", "--only-function=walk", "-t", "ll", "-o", "in.ll"]) == 1
    assert Path("in.ll").read_text() == ll_for("riscv64")
