"""What LLVM IR means survives the reader, the optimiser, the back ends and the `ll` target."""

from pathlib import Path

import pytest
from lowerdeck.dialects.ext import abi
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from support import c, need, run
from support.native import each_target

INPUTS = Path(__file__).parent / "Inputs"
MEANING = ["0", "0", "0", "50406050403", "4d", "ababababababab", "7"]


def read(text):
    return LLFrontend().read(new_context(), text.encode(), "test.ll")


def by_clang(module, folder):
    need("clang-22")
    (folder / "written.ll").write_text(emit(new_context(), module, "ll"))
    run("clang-22", "-w", "-O2", folder / "written.ll", "-o", folder / "written")
    return run(folder / "written").stdout


@each_target
@pytest.mark.parametrize("optimize", [False, True])
def test_meaning(target, optimize, tmp_path):
    assert c.by_us([INPUTS / "meaning.ll"], tmp_path, target, optimize).split() == MEANING


def test_freeze_is_printed_and_written():
    module = read((INPUTS / "meaning.ll").read_text())
    again = parse_mlir(new_context(), str(module).encode(), "printed.mlir")
    assert "= freeze i32 %" in emit(new_context(), again, "ll")


@each_target
@pytest.mark.in_turn("target")
def test_subscripts_promise_nothing(target, tmp_path):
    printed = c.by_us([INPUTS / "subscripts.c"], tmp_path, target, optimize=True)
    assert printed.split() == ["1", "21", "23017"]


def test_a_register_ties_operands(tmp_path):
    (source := tmp_path / "tie.c").write_text(
        """int printf(const char *, ...);
        int main(int n, char **v) {
          int a, b;
          __asm__("" : "=a"(a), "=b"(b) : "b"(n + 1), "a"(n + 2));
          printf("%d %d", a, b);
        }"""
    )
    assert c.by_us([source], tmp_path, "x86_64", optimize=True) == "3 2"


# By type: a constant as LLVM writes it, and its bits.
FLOATS = {
    ("float", "i32"): {
        "0x7FF4000020000000": "7fa00001",
        "0xFFF0000020000000": "ff800001",
        "0x7FF8002460000000": "7fc00123",
        "-0.0": "80000000",
        "0.0": "0",
        "0x36A0000000000000": "1",
        "0x419D6F3460000000": "4ceb79a3",
    },
    ("double", "i64"): {
        "0x7FF0000000000001": "7ff0000000000001",
        "0xFFF8000000000123": "fff8000000000123",
        "-0.0": "8000000000000000",
        "0.0": "0",
        "0xFFF0000000000000": "fff0000000000000",
    },
}


def float_program():
    """Shows the bits of each constant: as an argument, from a global, and from a constant array."""
    top = ['@format = constant [5 x i8] c"%lx \\00"', "declare i32 @printf(ptr, ...)"]
    main, expected = [], []
    for (type_, integer), constants in FLOATS.items():
        widen = "zext" if integer == "i32" else "bitcast"
        top.append(f"""define internal void @{type_}({type_} %x) noinline {{
          %bits = bitcast {type_} %x to {integer}
          %wide = {widen} {integer} %bits to i64
          call i32 (ptr, ...) @printf(ptr @format, i64 %wide)
          ret void
        }}""")
        for constant, bits in constants.items():
            n, value = len(expected), f"{type_} {constant}"
            top.append(f"@g{n} = internal global {value}")
            top.append(f"@a{n} = constant [1 x {type_}] [{value}]")
            main += [f"%{name}{n} = load {type_}, ptr @{name}{n}" for name in "ga"]
            main += [f"call void @{type_}({type_} {x})" for x in (constant, f"%g{n}", f"%a{n}")]
            expected += [bits] * 3
    return "\n".join([*top, "define i32 @main() {", *main, "ret i32 0 }"]), expected


@each_target
def test_constants_keep_their_bits(target, tmp_path):
    text, expected = float_program()
    (tmp_path / "floats.ll").write_text(text)
    (tmp_path / "floats.mlir").write_text(str(read(text)))
    for name, optimize in (("floats.ll", False), ("floats.mlir", True)):
        assert c.by_us([tmp_path / name], tmp_path, target, optimize).split() == expected


def test_written_constants_keep_their_bits(tmp_path):
    text, expected = float_program()
    run_passes(new_context(), module := read(text), "lowerdeck-optimize")
    assert by_clang(module, tmp_path).split() == expected


@pytest.mark.parametrize("callee, is_marked", [("g", True), ("f", False)])
def test_only_loops_are_promised_to_end(callee, is_marked):
    module = read(f"""
    declare void @g(i1)
    define void @f(i1 %again) {{
      br label %loop
    loop:
      br i1 %again, label %loop, label %done, !dbg !2, !llvm.loop !0
    done:
      call void @{callee}(i1 %again)
      ret void
    }}
    !0 = distinct !{{!0, !2, !1}}
    !1 = !{{!"llvm.loop.mustprogress"}}
    !2 = !DILocation(line: 1)""")
    assert any(abi.MUST_PROGRESS in op.attributes for op in module.ops) == is_marked


def test_a_call_that_returns_twice_stays_one():
    module = read("define void @f(ptr %p) { call void %p() returns_twice\n ret void }")
    again = read(emit(new_context(), module, "ll"))
    assert abi.CALLS_SETJMP in again.ops.first.attributes


def test_a_subscript_may_move_by_more_than_its_type_holds(tmp_path):
    assert c.by_us([INPUTS / "long_strides.c"], tmp_path, None, optimize=True) == "21 21 21\n"


@pytest.mark.parametrize("buffer", ["local", "global + 2"])
def test_fortified_calls_check_their_bounds(buffer, tmp_path):
    need("clang-22")
    (tmp_path / "copy.c").write_text(f"""
        #include <stdio.h>
        #include <string.h>
        char global[6];
        int main(int count, char **words) {{ char local[4]; puts(strcpy({buffer}, words[1])); }}""")
    run("lowerdeck", "build", "--check", "-D_FORTIFY_SOURCE=2", "copy.c", cwd=tmp_path)
    assert run(tmp_path / "a.out", "abc").stdout == "abc\n"
    assert "buffer overflow detected" in run(tmp_path / "a.out", "abcd", check=False).stderr
