"""C++, Rust and C's cleanups, against their own compilers."""

from pathlib import Path

import pytest
from lowerdeck.frontends.c import read_c
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime.toolchain import toolchain
from support import c, need, run
from support.native import TARGETS, each_target, output_of, tools_for
from support.random_exceptions import random_program

INPUTS = Path(__file__).parent / "Inputs"
CATCHING = INPUTS / "catching.cpp"
OLD_CXX = ("-std=c++14", "-w", "-ffp-contract=off")
"""It still has `throw(int)`, which makes a filter."""


def need_cxx(target):
    tools = tools_for(target)
    need("clang-22", "g++" if tools.is_host else f"{tools.triple}-g++")


def by_gxx(source, folder, *flags):
    need("g++")
    run("g++", "-w", *flags, source, "-o", folder / "reference")
    return run(folder / "reference").stdout


def in_sweep(*values):
    return pytest.param(*values, marks=pytest.mark.sweep_only)


@pytest.fixture(scope="module")
def caught(tmp_path_factory):
    return by_gxx(CATCHING, tmp_path_factory.mktemp("catching"), *OLD_CXX)


@each_target
@pytest.mark.parametrize("optimize", [in_sweep(False), True], ids=["O0", "O2"])
def test_catching(target, optimize, caught, sweep, tmp_path):
    need_cxx(target)
    assert c.by_us([CATCHING], tmp_path, target, optimize, OLD_CXX, check=sweep) == caught


def test_each_stage_is_read_back(caught, tmp_path):
    need_cxx(None)
    build, module = Build(optimize=False), read_c(new_context(), CATCHING, toolchain(), OLD_CXX)
    for passes in ("ssa-mem2reg,ext-legalize", "lowerdeck-codegen{optimize=false check=true}"):
        run_passes(new_context(), module, passes)
        module = parse_mlir(new_context(), str(module).encode(), "stage.mlir")
    assembly = emit(new_context(), module, f"{build.codegen.dialect}-asm")
    assert output_of(None, tmp_path, {"a.s": assembly}, "-lstdc++") == caught


def test_what_is_written_as_llvm_ir(tmp_path):
    need_cxx(None)
    (source := tmp_path / "a.cpp").write_text(random_program(1, functions=2))
    module = read_c(new_context(), source, toolchain())
    run_passes(new_context(), module, "lowerdeck-optimize")
    (written := tmp_path / "a.ll").write_text(emit(new_context(), module, "ll"))
    run("clang-22", "-w", written, "-lstdc++", "-o", tmp_path / "again")
    expected = by_gxx(source, tmp_path)
    assert run(tmp_path / "again").stdout == expected
    assert c.by_us([written], tmp_path, None, False, check=False) == expected


@pytest.mark.parametrize("seed", [0, *map(in_sweep, range(1, 60))])
def test_random_programs(seed, sweep, tmp_path):
    need_cxx(target := TARGETS[seed % len(TARGETS)])
    (source := tmp_path / "a.cpp").write_text(random_program(seed, 6 if sweep else 3))
    assert c.by_us([source], tmp_path, target, True, check=sweep) == by_gxx(source, tmp_path)


@pytest.mark.sweep_only
@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
def test_the_cxx_library(target, optimize, tmp_path):
    need_cxx(target)
    source = INPUTS / "library.cpp"
    assert c.by_us([source], tmp_path, target, optimize) == by_gxx(source, tmp_path)


@pytest.mark.parametrize("optimize", [False, in_sweep(True)], ids=["O0", "O2"])
def test_rust(optimize, sweep, tmp_path):
    need("rustc")
    run("rustc", "--edition=2021", INPUTS / "panics.rs", "-o", tmp_path / "reference")
    printed = c.by_us([INPUTS / "panics.rs"], tmp_path, None, optimize, (), check=sweep)
    assert printed == run(tmp_path / "reference").stdout


MIDDLE_C = r"""
int printf(const char *, ...);
static void say(int *number) { printf("cleaned %d, ", *number); }
void through_c(void (*f)(void)) {
  int number __attribute__((cleanup(say))) = 1;
  number++;
  f();
  number++;
}"""
MIDDLE_CXX = r"""
struct Error { int code; };
extern "C" void through_c(void (*)());
void through_cxx(void (*f)()) {
  try { through_c(f); } catch (Error error) { throw Error{error.code + 1}; }
}"""
OUTER = r"""
extern "C" int printf(const char *, ...);
struct Error { int code; };
void through_cxx(void (*)());
int main() {
  try { through_cxx([] { throw Error{4}; }); } catch (Error error) { printf("%d", error.code); }
}"""


@each_target
def test_a_shared_library_between_other_frames(target, tmp_path):
    need_cxx(target)
    for name, text in {"a.c": MIDDLE_C, "b.cc": MIDDLE_CXX}.items():
        (tmp_path / name).write_text(text)
    flags = ["-fexceptions", "-fno-asynchronous-unwind-tables", "-ffunction-sections"]
    build = Build(target, c_flags=flags, link_flags=["-shared", "-Wl,--gc-sections,-z,text"])
    build.executable([tmp_path / "a.c", tmp_path / "b.cc"], library := tmp_path / "libmiddle.so")
    printed = output_of(target, tmp_path, {"main.cpp": OUTER}, "-pie", str(library), "-lstdc++")
    assert printed == "cleaned 2, 5"
