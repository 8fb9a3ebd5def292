"""What `-g` keeps, what it must leave alone, and the places that diagnostics name."""

import re
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.diagnostics.ir import place_of
from lowerdeck.frontends import c
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import LANGUAGES, Build
from lowerdeck.plugins.context import all_plugins, register_dialects
from lowerdeck.plugins.debug_flags import DebugFlags
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.transforms.ext.set_debug_info import SetDebugInfo
from lowerdeck.transforms.pipeline import single_passes
from support import need, run, shared_cases
from support.native import each_target
from xdsl.dialects import llvm
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

NESTED = Path(__file__).parent / "Inputs" / "nested.c"
DEBUG_ONLY = re.compile(r"^(\t\.(loc|file) |\.Ldebug\.L).*\n", re.MULTILINE)


def without_lines(assembly):
    code, _, _ = assembly.partition("\t.section .debug_info")
    return DEBUG_ONLY.sub("", code) + assembly.splitlines(keepends=True)[-1]


def assert_same_code(source, target, optimize=True):
    need("clang-22")
    plain = Build(target, optimize).compile_file(source)
    with_lines = Build(target, optimize, c_flags=["-g"]).compile_file(source)
    assert "\t.loc " in with_lines and "\t.loc " not in plain
    assert without_lines(with_lines).splitlines() == plain.splitlines()


@each_target
def test_the_code_is_the_same(target):
    assert_same_code(NESTED, target)


def test_the_code_of_rust_is_the_same(tmp_path):
    need("rustc")
    (source := tmp_path / "x.rs").write_text("fn main() {}")
    assert_same_code(source, None)


def test_rows_do_not_lengthen_a_branch(tmp_path):
    """This one just reaches on RISC-V, and would not if directives counted as code."""
    stores = "*p = x;\n" * 700
    (source := tmp_path / "far.c").write_text(
        f"void f(volatile int *p, int x) {{ if (x) {{{stores}}} }}"
    )
    assert_same_code(source, "riscv64")


@pytest.mark.sweep_only
@each_target
@pytest.mark.parametrize("source", shared_cases("riscv/libs/*.c"))
def test_the_code_of_libraries_is_the_same(source, target):
    assert_same_code(source, target)


@each_target
@pytest.mark.in_turn("target")
def test_every_stage_can_be_read_back(target):
    need("clang-22")
    build, language, ctx = Build(target, c_flags=["-g"]), LANGUAGES[".c"], new_context()
    register_dialects(ctx, all_plugins())
    module, text = language.read(NESTED, build), ""
    for step in single_passes(build.passes(language.lowering)):
        run_passes(ctx, module, [step])
        if text != (text := emit(ctx, module, "mlir")):
            module = parse_mlir(ctx, text.encode(), "stage.mlir")
    assert emit(ctx, module, f"{build.codegen.dialect}-asm") == build.compile_file(NESTED)


def lines_of(assembly, start):
    """Those of the instructions that start so."""
    rows = re.split(r"\t\.loc \d+ ", assembly)[1:]
    return {int(row.split()[0]) for row in rows if f"\t{start}" in row}


def test_vector_code_keeps_the_lines_of_the_body(tmp_path):
    need("clang-22")
    (source := tmp_path / "x.c").write_text("""void f(float *restrict a, float *b, int n) {
      for (int i = 0; i < n; i++) {
        float t = b[i] * 3;
        a[i] = t - 1;
      }
    }""")
    assembly = Build("aarch64", c_flags=["-g"]).compile_file(source)
    assert ".4s" in assembly and lines_of(assembly, "fmul") == {3}
    assert lines_of(assembly, "str") == {4}


class _Subtract(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.MulOp, rewriter: PatternRewriter):
        rewriter.replace(op, llvm.SubOp(op.lhs, op.rhs))


class _Walked(ModulePass):
    name = "walked"

    def apply(self, ctx, op):
        PatternRewriteWalker(_Subtract()).rewrite_module(op)


def test_a_pass_with_xdsls_rewriter_keeps_its_lines(tmp_path):
    text = "int main() {\n  int a = getint();\n  a = a * a;\n  a = a * a;\n  return a;\n}"
    (source := tmp_path / "x.sy").write_text(text)
    build = Build("aarch64", optimize=False)
    module = LANGUAGES[".sy"].read(source, build)
    run_passes(new_context(), module, [SetDebugInfo(), _Walked()])
    assert lines_of(build.compile_module(module), "sub w") == {3, 4}


def test_a_long_chain_of_inlined_calls(tmp_path):
    calls = [f"int f{n + 1}() {{ return f{n}(); }}" for n in range(300)]
    lines = ["int f0() { return getint(); }", *calls, "int main() { return f300(); }"]
    (source := tmp_path / "deep.sy").write_text("\n".join(lines))
    build = Build(c_flags=["-g"])
    module = LANGUAGES[".sy"].read(source, build)
    assert "\t.loc 1 " in build.compile_module(module)
    assert "callsite" in emit(new_context(), module, "mlir")


@pytest.mark.parametrize(
    ("flags", "is_on", "version"),
    [
        ("", None, None),
        ("-g1", True, None),
        ("-ggdb3 -g0", False, None),
        ("-g0 -gdwarf-4", True, 4),
        ("-gdwarf-3 -ggdb0 -g", True, 3),
        ("-gno-column-info", None, None),
    ],
)
def test_the_last_flag_holds(flags, is_on, version):
    found = DebugFlags.among(flags.split())
    assert (found.is_on, found.version) == (is_on, version)


@pytest.mark.parametrize("name", ["x.c", "x.sy"])
@pytest.mark.parametrize("flag", ["-fdebug-prefix-map", "-ffile-prefix-map"])
def test_prefix_maps(name, flag, tmp_path, monkeypatch):
    need("clang-22")
    monkeypatch.chdir(tmp_path)
    (source := tmp_path / name).write_text("int main() { return 0; }")
    assembly = Build(c_flags=["-g", f"{flag}={tmp_path}=/src"]).compile_file(source)
    assert '.file 0 "/src"' in assembly and str(tmp_path) not in assembly


REFUSED = {
    "instruction": ("int __seg_gs *p(void);\nint f(void) {\n  return 1 + *p();\n}", 3),
    "function": ("int a;\n__attribute__((ms_abi)) int f(void) {\n  return 1;\n}", 2),
    "declaration": ("__attribute__((ms_abi)) int g(void);\nint f(void) {\n  return g();\n}", 3),
    "variable": ("int a;\nint __seg_gs b = 1;\n", 2),
    "header": ('\n\n#include "x.h"\n', 1),
}


@pytest.mark.parametrize("flags", [[], ["-g"]], ids=["plain", "g"])
@pytest.mark.parametrize("kind", REFUSED)
def test_a_refusal_names_the_c_line(kind, flags, tmp_path, monkeypatch):
    need("clang-22")
    monkeypatch.chdir(tmp_path)
    text, line = REFUSED[kind]
    Path("x.c").write_text(text)
    Path("x.h").write_text("__attribute__((ms_abi)) void f(void) {}")
    with pytest.raises(Error) as caught:
        Build("x86_64", c_flags=flags).compile_file("x.c")
    place, file = caught.value.place, Path("x.h" if kind == "header" else "x.c")
    assert (Path(place.file), place.line) == (file, line)
    assert place.text == file.read_text().splitlines()[line - 1]


@pytest.mark.parametrize("flags", [[], ["-g"]], ids=["plain", "g"])
def test_a_pass_names_the_c_line_after_inlining(flags):
    need("clang-22")
    module = LANGUAGES[".c"].read(NESTED, Build(c_flags=flags))
    run_passes(new_context(), module, "ssa-mem2reg,ssa-inline")
    (place,) = {place_of(op) for op in module.walk() if op.name == "llvm.xor"}
    assert (Path(place.file).name, place.line, place.text) == ("nested.h", 5, "  return got ^ 5;")


def test_cc_names_the_line_of_standard_input():
    need("clang-22")
    command = ["lowerdeck", "cc", "--target=x86_64", "-xc", "-S", "-o", "-", "-"]
    done = run(*command, stdin=REFUSED["instruction"][0], check=False)
    assert done.stderr.startswith("<stdin>:3:")


def test_clang_runs_once_when_nothing_is_wrong(monkeypatch):
    need("clang-22")
    monkeypatch.setattr(c, "again", lambda command: pytest.fail("clang ran again"))
    assert "main:" in Build().compile_file(NESTED)


def test_metadata_that_makes_no_sense_counts_as_absent():
    text = b"""
define void @f(ptr %p) !dbg !2 {
  store volatile i32 1, ptr %p, !dbg !3
  store volatile i32 2, ptr %p, !dbg !5
  store volatile i32 3, ptr %p, !dbg !99
  ret void, !dbg !6
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(file: !1)
!1 = !DIFile(filename: "a.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 1)
!3 = !DILocation(line: 2, scope: !4, inlinedAt: !5)
!4 = !DILexicalBlock(scope: !4, file: !4)
!5 = !DILocation(line: 99999999999999, scope: !2, inlinedAt: !3)
!6 = !DILocation(line: 7, column: 1, scope: !2)
"""
    assert "\t.loc 1 7 1" in Build().compile_module(LLFrontend().read(new_context(), text, "x.ll"))
