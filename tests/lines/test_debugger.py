"""Line tables, judged by gdb, addr2line and llvm-dwarfdump."""

import re
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.plugins.building import Build
from lowerdeck.runtime.toolchain import toolchain
from support import need, run
from support.debugger import frames_at_call, stops
from support.native import each_target, tools_for

INPUTS = Path(__file__).parent / "Inputs"
NESTED = INPUTS / "nested.c"
HOST = toolchain().cpu


def at(comment):
    """The place of the line that ends with this comment."""
    return next(
        f"{path.name}:{number}"
        for path in INPUTS.iterdir()
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if line.endswith(f"// {comment}")
    )


def backtrace(*functions):
    return [f"{name} {at(name)}" for name in functions]


@cache
def nested(target, optimize=True, flag="-g"):
    need("clang-22")
    return Build(target, optimize, c_flags=[flag]).compile_file(NESTED)


def linked(assembly, target, folder, *flags):
    (source := folder / "program.s").write_text(assembly)
    tools_for(target).link([source], program := folder / "program", flags)
    return program


def assert_valid(program):
    need("llvm-dwarfdump-22")
    assert "No errors" in run("llvm-dwarfdump-22", "--verify", program).stdout


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
@pytest.mark.in_turn("optimize")
def test_stops_and_backtraces(target, optimize, tmp_path):
    program = linked(nested(target, optimize), target, tmp_path)
    places = ["main", at("leaf"), at("hoisted"), at("announce"), at("never")]
    iteration = [
        backtrace("leaf", "inner", "middle", "main"),
        [f"middle {at('hoisted')}", *backtrace("main")],
    ]
    last = [*backtrace("announce"), f"main {at('only a call')}"]
    assert stops(program, target, places) == [backtrace("main"), *iteration * 3, last]
    assert_valid(program)


@each_target
def test_addr2line_agrees(target, tmp_path):
    program = linked(nested(target), target, tmp_path)
    assert frames_at_call(program, target, "leaf") == backtrace("inner", "middle", "main")


@each_target
def test_clangs_assembler_agrees(target, tmp_path):
    (source := tmp_path / "x.s").write_text(nested(target))
    tools = tools_for(target)
    run("clang-22", f"--target={tools.triple}", "-c", source, "-o", made := tmp_path / "x.o")
    assert_valid(made)


def test_a_line_that_is_only_an_inlined_call(tmp_path):
    ((*_, outermost),) = stops(linked(nested(HOST), HOST, tmp_path), HOST, [at("only a call")])
    assert outermost == f"main {at('only a call')}"


def test_a_wrong_call_line_is_noticed(tmp_path):
    line = at("middle").partition(":")[2]
    wrong = nested(HOST).replace(f".uleb128 {line}\n\t.uleb128 12", ".uleb128 3\n\t.uleb128 12")
    assert "middle nested.c:3" in stops(linked(wrong, HOST, tmp_path), HOST, ["leaf"], most=1)[0]


@pytest.mark.parametrize("version", [2, 3, 4])
def test_older_versions(version, tmp_path):
    program = linked(nested(HOST, flag=f"-gdwarf-{version}"), HOST, tmp_path)
    assert_valid(program)
    assert f"version = 0x000{version}" in run("llvm-dwarfdump-22", program).stdout
    assert stops(program, HOST, ["inner"], most=1) == [backtrace("inner", "middle", "main")]


def test_ir_that_llvm_has_inlined(tmp_path):
    need("clang-22")
    run("clang-22", "-O2", "-g", "-S", "-emit-llvm", NESTED, "-o", source := tmp_path / "x.ll")
    program = linked(Build().compile_file(source), HOST, tmp_path)
    expected = backtrace("leaf", "inner", "middle", "main")
    assert stops(program, HOST, [at("leaf")], most=1) == [expected]
    assert ".loc" not in Build(c_flags=["-g0"]).compile_file(source)


def test_cxx_names_and_discarded_copies(tmp_path):
    need("clang-22", "g++")
    shared = """volatile inline int sink;
    namespace shapes { template <int N> struct Box {
      __attribute__((noinline)) static void fill(int x) { sink = x + N; }
      static void twice(int x) { fill(x); fill(x); sink = 0; } }; }
    """
    (tmp_path / "box.h").write_text(shared)
    shared = '#include "box.h"\n'
    (tmp_path / "a.cpp").write_text(shared + "void other() { shapes::Box<1>::twice(2); }")
    (tmp_path / "b.cpp").write_text(shared + "int main() { shapes::Box<1>::twice(3); }")
    sources = [tmp_path / "a.cpp", tmp_path / "b.cpp"]
    Build(c_flags=["-g"]).executable(sources, program := tmp_path / "program")
    assert stops(program, HOST, ["shapes::Box<1>::fill"], most=1) == [
        ["shapes::Box<1>::fill box.h:3", "shapes::Box<1>::twice box.h:4", "main b.cpp:2"]
    ]


SYSY = """int twice(int x) {
  putint(x);
  return x * 2;
}
int main() {
  return twice(4) - 8;
}"""
MLIR = """func.func private @twice(%x: i32) -> i32 {
  %0 = func.call @putchar(%x) : (i32) -> i32
  return %0 : i32
}
func.func @main() -> i32 { %x = arith.constant 10 : i32
  %0 = func.call @twice(%x) : (i32) -> i32
  return %0 : i32
}
func.func private @putchar(i32) -> i32"""


@pytest.mark.parametrize(("name", "text"), [("x.sy", SYSY), ("x.mlir", MLIR)], ids=["sy", "mlir"])
def test_other_languages(name, text, tmp_path):
    (source := tmp_path / name).write_text(text)
    Build(c_flags=["-g"]).executable([source], program := tmp_path / "program")
    assert stops(program, HOST, [f"{name}:2"], most=1) == [[f"twice {name}:2", f"main {name}:6"]]


@each_target
def test_a_file_name_stays_data(target, tmp_path):
    need("llvm-dwarfdump-22")
    name = 'a"\n\t.error "run"; \\ é#.sy'
    (source := tmp_path / name).write_text("int main() { return 0; }")
    tools_for(target)
    Build(target, c_flags=["-g"], link_flags=["-c"]).executable([source], made := tmp_path / "x.o")
    assert made.read_bytes().count(name.encode()) >= 2
    assert_valid(made)


def test_cc(tmp_path):
    need("clang-22")
    flags = ["-O2", "-ggdb3", "-gdwarf-4", f"-fdebug-prefix-map={INPUTS}=/mapped"]
    run("lowerdeck", "cc", *flags, NESTED, "-o", program := tmp_path / "program", cwd=tmp_path)
    assert stops(program, HOST, [at("inner")], most=1) == [backtrace("inner", "middle", "main")]
    assert re.search(rb"/mapped/nested\.c", data := program.read_bytes())
    assert bytes(INPUTS) not in data
