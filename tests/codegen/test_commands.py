"""`lowerdeck build` and `lowerdeck run`, as a user meets them."""

import shutil

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.building import compile_module
from support import need, run, sysy
from support.native import each_target, tools_for

ECHO = "int main() { putint(getint() * 2); return 5; }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my echo.sy").write_text(ECHO)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def failure(capsys, *arguments):
    assert dispatch(arguments) == 1
    return capsys.readouterr().err


@each_target
def test_run_passes_on_input_output_and_status(target, folder):
    tools_for(target)
    result = run("lowerdeck", "run", "my echo.sy", "--target", target, stdin="21", check=False)
    assert (result.stdout, result.returncode) == ("42", 5)


def test_the_contests_flags(folder):
    tools_for("riscv64")
    assert dispatch(["build", "-S", "-o", "t.s", "my echo.sy", "-O1", "--target=riscv64"]) == 0
    program = sysy.link((folder / "t.s").read_text(), folder, "riscv64")
    assert sysy.outcome(program, b"4", "riscv64") == "8\n5\n"


@each_target
def test_the_printed_pipeline_makes_the_same_assembly(target, folder, capsys):
    build = ["build", "my echo.sy", "--target", target]
    dispatch([*build, "-S", "--print-pipeline"])
    pipeline = capsys.readouterr().out.strip()
    printer = {"riscv64": "rv-asm", "aarch64": "a64-asm", "x86_64": "lir-asm"}[target]
    assert dispatch(["opt", "my echo.sy", "-p", pipeline, "-t", printer, "-o", "opt.s"]) == 0
    assert dispatch([*build, "-S", "-o", "build.s"]) == 0
    assert (folder / "opt.s").read_text() == (folder / "build.s").read_text()


@pytest.mark.parametrize(
    "more, is_whole", [([], True), (["-lm"], True), (["-lplugin"], False), (["other.o"], False)]
)
def test_the_printed_pipeline_knows_a_whole_program(more, is_whole, folder, capsys):
    dispatch(["build", "my echo.sy", *more, "--print-pipeline"])
    assert ("whole_program=true" in capsys.readouterr().out) == is_whole


@pytest.mark.parametrize("level, defined", [("-O0", "__NO_INLINE__"), ("-O2", "__OPTIMIZE__")])
def test_macros_tell_the_level(level, defined, folder, capsys):
    need("clang-22")
    macros = ("__NO_INLINE__", "__OPTIMIZE__")
    (folder / "m.c").write_text("".join(f"#ifdef {m}\nint has{m};\n#endif\n" for m in macros))
    assert dispatch(["build", level, "-S", "m.c", "-o", "m.s"]) == 0
    assert [m for m in macros if m in (folder / "m.s").read_text()] == [defined]


@each_target
def test_objects_and_shared_libraries(target, folder):
    tools = tools_for(target)
    need("clang-22")
    (folder / "count.c").write_text("int total = 40; int count(void) { return ++total; }")
    (folder / "main.c").write_text("int count(void); int main(void) { count(); return count(); }")
    build = ["build", "--target", target]
    assert dispatch([*build, "-shared", "-std=c99", "count.c", "-o", "libcount.so"]) == 0
    assert dispatch([*build, "-c", "main.c"]) == 0
    assert dispatch([*build, "-pie", "main.o", "libcount.so"]) == 0
    assert run(*tools.launcher(), folder / "a.out", check=False).returncode == 42


def test_the_python_call_leaves_its_module_alone():
    module = sysy.read(ECHO)
    before = str(module)
    assert "call getint" in compile_module(module, "riscv64")
    assert str(module) == before


@pytest.mark.parametrize(
    ("target", "own"), [("riscv64", "rv"), ("aarch64", "a64"), ("x86_64", "lir")]
)
def test_a_build_imports_only_its_own_target(target, own, folder):
    script = f"""
import sys
from lowerdeck.cli.command import dispatch
dispatch(["build", "-S", "-o", "t.s", "my echo.sy", "--target", "{target}"])
names = ("rv", "a64", "lir", "gcn", "hir")
print(*(name for name in names if f"lowerdeck.dialects.{{name}}" in sys.modules))
"""
    assert run("python", "-c", script).stdout.split() == [own]


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ("riscv64-linux-gnu-gcc", "it comes with the package gcc-riscv64-linux-gnu"),
        ("qemu-riscv64", "it comes with the package qemu-user"),
    ],
)
def test_a_missing_tool_is_named(missing, message, folder, capsys, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None if name.startswith(missing) else name)
    said = failure(capsys, "run", "my echo.sy", "--target", "riscv64")
    assert f"{missing} was not found; {message}" in said


UNSUPPORTED = {
    "llvm.inline_asm": 'llvm.func @f() {\n "llvm.inline_asm"() <{asm_string = "nop", '
    'constraints = "", has_side_effects}> : () -> ()\n llvm.return\n}',
    "f80": "llvm.func @f(%p: !llvm.ptr) {\n %x = llvm.load %p : !llvm.ptr -> f80\n"
    " llvm.store %x, %p : f80, !llvm.ptr\n llvm.return\n}",
    "vector<[4]xi32>": "llvm.func @f(%p: !llvm.ptr) {\n"
    " %x = llvm.load %p : !llvm.ptr -> vector<[4]xi32>\n llvm.return\n}",
}


@each_target
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_is_unsupported_is_named_and_the_output_stays(name, level, target, folder, capsys):
    (folder / "f.mlir").write_text(UNSUPPORTED[name])
    (folder / "f.s").write_text("before")
    said = failure(capsys, "build", "-S", "f.mlir", level, "--target", target, "-o", "f.s")
    assert said.startswith("f.mlir:2:")
    assert name in said.splitlines()[0]
    assert (folder / "f.s").read_text() == "before"


def test_mistakes_on_the_command_line(folder, capsys):
    assert "no back end for 'mips'" in failure(capsys, "build", "my echo.sy", "--target", "mips")
    assert "cannot read this file" in failure(capsys, "build", "absent.sy")
    assert "extension does not say" in failure(capsys, "build", "program.go")
    assert "would replace this input" in failure(capsys, "build", "my echo.sy", "-o", "my echo.sy")
    assert (folder / "my echo.sy").read_text() == ECHO
