"""`ifunc`, `target` attributes and the builtins for a CPU's state, against GCC."""

import re
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.c import read_c
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import need, run
from support.native import each_target, output_of, tools_for

SOURCE = Path(__file__).with_name("Inputs") / "dispatch.c"


@pytest.fixture
def compiled(tmp_path):
    need("clang-22")

    def assembly(text, target="x86_64", **options):
        (source := tmp_path / "case.c").write_text(text)
        return Build(target, check=True, **options).compile_file(source)

    return assembly


def body_of(name, assembly):
    return assembly.partition(f"\n{name}:")[2].partition(".size")[0]


@each_target
def test_it_prints_what_gccs_build_prints(target, tmp_path):
    need("clang-22")
    tools = tools_for(target)
    theirs = run(tools.compiler(), "-w", "-S", "-o", "-", SOURCE).stdout
    expected = output_of(target, tmp_path, {"gcc.s": theirs})
    for optimize in (True, False):
        ours = Build(target, optimize, check=True).compile_file(SOURCE)
        assert output_of(target, tmp_path, {"ours.s": ours}) == expected


GUARDED = """
__attribute__((target("avx2"))) static void wide(int *p, int n) { while (n--) *p++ *= 3 << n; }
__attribute__((target("avx2"))) static int shifted(int x, int n) { return x << n; }
__attribute__((target("avx2"))) void add(int *p) { for (int i = 0; i < 512; i++) p[i] += i; }
int choose(int *p, int n) { if (*p) wide(p, n); return n ? shifted(*p, n) : 0; }
"""


def test_added_features_stay_in_their_function(compiled):
    assembly = compiled(GUARDED)
    assert "%ymm" in body_of("add", assembly) and "vzeroupper" in body_of("add", assembly)
    assert "wide" in body_of("choose", assembly) and "shifted" in body_of("choose", assembly)
    assert "shlx" not in assembly  # That is BMI2.
    assert "wide" not in compiled(GUARDED, march="x86-64-v3")


def test_a_feature_brings_those_that_it_implies(tmp_path):
    (source := tmp_path / "bare.ll").write_text("""target triple = "x86_64-unknown-linux-gnu"
        define float @f(float %x) "target-features"="+avx2" {
          %y = fmul float %x, %x
          ret float %y
        }""")
    assert "vmulss" in Build("x86_64").compile_file(source)


def test_a_wide_vector_cannot_pass_between_conventions(compiled):
    text = """typedef int V __attribute__((vector_size(32)));
        __attribute__((target("avx"), noinline)) static V next(V v) { return v + 1; }
        __attribute__((target("avx2"))) void f(V *p) { *p = next(*p); }"""
    with pytest.raises(Error, match="only one side of this call has AVX2"):
        compiled(text)


def test_llvm_ir_keeps_ifuncs_and_features(tmp_path):
    need("clang-22", "llc-22")
    (source := tmp_path / "clones.c").write_text(
        '__attribute__((target_clones("avx2", "default"))) float f(float x) { return x * x; }'
    )
    text = emit(new_context(), read_c(new_context(), source, tools_for("x86_64")), "ll")
    assembly = run("llc-22", stdin=text).stdout
    assert "@gnu_indirect_function" in assembly and "vmulss" in assembly


@pytest.mark.parametrize(
    "target, register", [("x86_64", "r15"), ("aarch64", "x28"), ("riscv64", "s11")]
)
def test_a_collector_can_have_registers_saved(compiled, target, register):
    text = f"""void by_builtin(void) {{ __builtin_unwind_init(); }}
        void by_clobber(void) {{ __asm__ volatile("" ::: "{register}"); }}
        unsigned long now(void) {{ return __builtin_readcyclecounter(); }}"""
    assembly = compiled(text, target)
    assert register in body_of("by_builtin", assembly)
    assert register in body_of("by_clobber", assembly)
    assert re.search("rdtsc|cntvct_el0|rdcycle", body_of("now", assembly))


@pytest.mark.parametrize("text", [r".rept 9000\nnop\n.endr", "nop;" * 9000], ids=["rept", "line"])
def test_a_branch_reaches_across_long_assembly(compiled, text, tmp_path):
    program = f"""int puts(const char *);
        int main(int n, char **words) {{
          if (n & 1) {{ __asm__("{text}"); puts("odd"); }}
          puts("end");
        }}"""
    assembly = compiled(program, "aarch64")
    assert output_of("aarch64", tmp_path, {"long.s": assembly}) == "odd\nend\n"
