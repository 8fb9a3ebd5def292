"""Inline assembly, frame addresses and aggregates of long doubles, against GCC."""

from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.c import read_c
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.jit import jit
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from lowerdeck.runtime.toolchain import toolchain
from support import need, run, shared
from support.native import each_target, output_of, tools_for

INPUTS = Path(__file__).with_name("Inputs")
SAMPLES = [
    *("aarch64_long_double.c", "alias.c", "constructor.cpp", "cpuid.c", "flt_rounds.c"),
    *("frame_address.c", "hello.rs", "p2align.c", "return_address.c", "sse2_guarded.c", "try.cpp"),
]


def by_gcc(target, source, *flags):
    tools = tools_for(target)
    compiler = "cc" if tools.is_host else f"{tools.triple}-gcc"
    return run(compiler, "-O2", "-S", "-o", "-", source, *flags).stdout


@each_target
def test_every_kind_of_operand(target, tmp_path):
    need("clang-22")
    source = INPUTS / "assembly.c"
    expected = output_of(target, tmp_path, {"gcc.s": by_gcc(target, source)}, "-lm")
    for optimize in (True, False):
        ours = Build(target, optimize, check=True).compile_file(source)
        assert output_of(target, tmp_path, {"ours.s": ours}, "-lm") == expected


@each_target
def test_long_doubles_pass_to_and_from_gcc(target, tmp_path):
    need("clang-22")
    source = INPUTS / "long_doubles.c"
    mine, other = ["-DSIDE=OURS", "-DOTHER=THEIRS"], ["-DSIDE=THEIRS", "-DOTHER=OURS"]
    files = {
        "main.c": "void ours_show(), theirs_show(); int main() { ours_show(); theirs_show(); }",
        "theirs.s": by_gcc(target, source, *other),
    }
    expected = output_of(target, tmp_path, files | {"a.s": by_gcc(target, source, *mine)}, "-lm")
    ours = Build(target, check=True, c_flags=mine).compile_file(source)
    assert output_of(target, tmp_path, files | {"a.s": ours}, "-lm") == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_build_and_run(name, tmp_path):
    source, program = shared(f"c/refused_{name}"), tmp_path / "program"
    need("rustc" if name.endswith(".rs") else "clang-22")
    if name.startswith("aarch64"):
        assert "\nf:" in Build("aarch64").compile_file(source)
    else:
        tools = tools_for("x86_64")
        Build("x86_64", link_flags=["-lm"]).executable([source], program)
        printed = {"flt_rounds.c": "2\n", "hello.rs": "hi 1\n", "try.cpp": "caught 1\n"}
        assert run(*tools.launcher(), program).stdout == printed.get(name, "")


@pytest.mark.parametrize(
    "statement, cause",
    [
        ('asm("fld1" : "=t"(d))', "constraint '={st}' is not supported"),
        ('long double e; asm("fld1" : "=t"(e))', "not supported on a value of 16 bytes"),
        ('asm("mov %1, %0" : "=r"(x) : "i"(x))', "not a constant that fits"),
        ('asm("mov %h0, %%al" : "+S"(x))', "modifier 'h'"),
        ('asm("nop" : "=Q"(x), "=Q"(y) : : "rax", "rbx", "rcx")', "more registers than there are"),
        ('asm volatile("nop" : : "r"(__builtin_frame_address(0)) : "rbp")', "the frame pointer"),
    ],
)
def test_what_cannot_be_met_is_refused(statement, cause, tmp_path):
    need("clang-22")
    source = tmp_path / "bad.c"
    source.write_text(f"long f(long x, long y, double d) {{ {statement}; return x + y + d; }}")
    with pytest.raises(Error, match=cause):
        Build("x86_64").compile_file(source)


def test_jit_hands_assembly_to_the_assembler(tmp_path):
    need("clang-22", "cc")
    (source := tmp_path / "same.c").write_text(
        'long same(long x) { asm("nop" : "+r"(x)); return x; }'
    )
    assert jit(read_c(new_context(), source, toolchain())).same(41) == 41


def test_llvm_ir_keeps_assembly_and_hardening(tmp_path):
    need("clang-22", "llc-22")
    source = tmp_path / "kept.c"
    source.write_text(r"""asm("outside: .byte 1");
        long f(long *p, long x) { long y; char c[9];
          asm("# %0 %1 %2 \"%3" : "=r"(y), "+r"(x), "+m"(*p) : "r"(c));
          return x + y + (long)__builtin_frame_address(0); }""")
    flags = ["-fstack-protector-strong", "-fcf-protection", "-fno-omit-frame-pointer"]
    text = emit(new_context(), read_c(new_context(), source, tools_for("x86_64"), flags), "ll")
    again = LLFrontend().read(new_context(), text.encode(), "again.ll")
    theirs = run("llc-22", stdin=text).stdout
    for assembly in (theirs, Build("x86_64").compile_module(again, "ssa-mem2reg,ext-legalize")):
        for part in ("outside:", "__stack_chk_fail", "endbr64", ".note.gnu.property", "# %"):
            assert part in assembly
