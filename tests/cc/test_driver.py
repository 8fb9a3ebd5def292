"""`lowerdeck cc` takes GCC's command line."""

import os
import shlex
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.cc.command_line import with_response_files
from support import BIN, ENVIRONMENT, need, run
from support.cc import ADDED, INSERTION, PLAIN, status_of


@pytest.fixture
def cc(capfd):
    """Runs a command line in this process, and gives what it printed."""

    def call(words, status=0):
        found = dispatch(["cc", *shlex.split(words)])
        said = capfd.readouterr()
        assert found == status, said.err
        return said

    return call


def write(**texts):
    for name, text in texts.items():
        Path(".".join(name.rsplit("_", 1))).write_text(text + "\n")


def test_inputs_of_every_kind_become_one_program(cc):
    write(
        first_c="extern int b, c, d, e; int main(void) { return A + b + c + d + e; }",
        forced_h="#define A 1",
        second_i="int b = 2;",
        third_S=".data\n.globl c\nc: .long C\n.section .note.GNU-stack",
        fourth_ll="@d = global i32 8",
        fifth_txt="int e = 16;",
    )
    Path("words").write_text("'-DC=(2 + 2)' third.S\n@more")
    Path("more").write_text("second.i fourth.ll")
    assert cc("-include forced.h first.c @words -x c fifth.txt -pipe -Wl,-O1 -lm").err == ""
    assert run("./a.out", check=False).returncode == 31


@pytest.mark.parametrize(
    ("flags", "is_fused"), [("-O2", True), ("-O0", False), ("-O2 -ffp-contract=off", False)]
)
def test_a_product_and_a_sum_are_fused_when_optimising(cc, flags, is_fused):
    write(sum_c="double f(double a, double b, double c) { return a * b + c; }")
    cc(f"{flags} --target=aarch64-linux-gnu -S sum.c")
    assert ("fmadd" in Path("sum.s").read_text()) == is_fused


def test_standard_input_and_output():
    assembly = run("lowerdeck-cc", "-xc", "-", "-S", "-o", "-", stdin=Path("main.c").read_text())
    Path("main.s").write_text(assembly.stdout)
    assert status_of("main.s") == PLAIN


def test_response_files_are_split_as_gcc_splits_them():
    Path("words").write_text(r"""-DA='x y' "-DB=\"q\"" -DC=a\ b -DD='it\'s'""" + "\r\n\t-DE=#")
    ours = run("cc", "-E", "-dM", *with_response_files(["@words"]), "main.c").stdout
    assert ours == run("cc", "-E", "-dM", "@words", "main.c").stdout
    assert "#define D it's" in ours


@pytest.mark.parametrize(
    "flags", ["-c -MMD", "-c -MMD -MP -MF main.d -MT 'x y'", "-S -Wp,-MMD,main.d", "-MM -o main.d"]
)
def test_dependency_files_are_gccs(cc, flags):
    write(main_c='#include "a.h"', a_h="int a;")
    run("cc", *shlex.split(flags), "main.c")
    expected = Path("main.d").read_text().split()
    Path("main.d").unlink()
    cc(f"{flags} main.c")
    assert Path("main.d").read_text().split() == expected


@pytest.mark.parametrize("words", ["-E main.c", "main.o", "--version", "-c empty.S", "-M main.c"])
def test_what_compiles_nothing_does_not_import_xdsl(words):
    run("cc", "-c", "main.c")
    write(empty_S="")
    traced = ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = run("lowerdeck-cc", "--load=mine.py", "--stats", *words.split(), env=traced).stderr
    assert "lowerdeck.plugins.cc.driver" in imports
    assert " xdsl" not in imports


@pytest.mark.parametrize(
    "query", ["-dumpmachine", "-print-multiarch", "-print-file-name=libc.so", "-print-sysroot"]
)
@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "riscv64-linux-gnu"])
def test_queries_get_gccs_answers(cc, triple, query):
    need(f"{triple}-gcc")
    ours, gccs = cc(f"-target {triple} {query}").out, run(f"{triple}-gcc", query).stdout
    assert os.path.normpath(ours) == os.path.normpath(gccs) or (
        Path(ours.strip()).samefile(gccs.strip())
    )


def test_the_first_version_shown_is_that_of_the_front_end(cc):
    first, second, *_ = cc("--version").out.splitlines()
    assert f"clang version {cc('-dumpversion').out.strip()}" in first
    assert second.startswith("lowerdeck ")
    assert first in cc("-v").err


def test_the_plan_is_shown_and_not_run(cc):
    assert "-emit-llvm" in cc("-### main.c").err
    assert not Path("a.out").exists()


def test_only_a_level_above_0_optimises(cc):
    for level, is_optimised in {"": False, "-O2 -O0": False, "-O": True, "-Os": True}.items():
        calls = cc(f"{level} -S main.c -o - --target=riscv64").out.count("call combine")
        assert calls == (0 if is_optimised else 1), level
        assert ("__OPTIMIZE__" in cc(f"{level} -E -dM main.c").out) == is_optimised


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        *((flag, f"{flag} is not supported") for flag in ("-m32", "-mavx2", "-pg", "--coverage")),
        *((flag, f"{flag} is not supported") for flag in ("-fsanitize=address", "-mno-sse4.2")),
        ("-Wstack-usage=100", "is not supported"),
        ("-march=pentium", "is not known"),
        ("-march=rv64gc --target=aarch64", "is for riscv64"),
        ("--target=mips", "no back end for 'mips'"),
        ("-Oq", "is not a level"),
        ("--no-such-flag", "--no-such-flag"),
        ("-Werror -Wno-such-warning", "unknown warning option"),
        ("--pipeline=dce", "need --via-llc"),
        ("--insert-after=ssa-inlin=dce", "ssa-inline"),
        ("--load=absent.py", "absent.py: error: cannot read"),
        ("absent.c", "no such file"),
        ("@itself", "includes itself"),
        ("-o main.c", "would replace this input"),
        ("-o", "needs a value"),
    ],
)
def test_what_cannot_be_honoured_fails(cc, flag, cause):
    Path("itself").write_text("@itself")
    assert cause in cc(f"-c main.c {flag}", status=1).err
    assert not Path("main.o").exists()


def test_there_must_be_an_input(cc):
    assert "no input files" in cc("-O2", status=1).err


def test_flags_that_cannot_matter_change_nothing(cc):
    flags = "-m64 -msse2 -msse4.1 -mtune=generic -mno-avx512f -flto -pipe"
    flags += " --param ssp-buffer-size=4 -g -g0"
    assert cc(f"-S main.c -o - -Werror {flags} -L. -lm -rdynamic") == cc("-S main.c -o -")


def test_a_failure_leaves_the_old_output_and_spares_the_other_inputs(cc):
    write(wrong_c="int f( {", refused_c="int f(__seg_gs int *p) { return *p; }")
    write(wrong_o="old", refused_o="old")
    said = cc("-c wrong.c -D'__seg_gs=__attribute__((address_space(256)))' refused.c main.c", 1)
    assert "wrong.c:1:" in said.err
    assert "refused.c" in said.err
    assert Path("wrong.o").read_text() == Path("refused.o").read_text() == "old\n"
    assert status_of("main.o") == PLAIN
    assert "ld:" not in cc("wrong.c main.o", 1).err


@pytest.mark.parametrize("flags", ["", "-march=x86-64-v3", "--target=aarch64"])
def test_macros_promise_only_what_compiles(cc, flags):
    need("aarch64-linux-gnu-gcc")
    write(
        main_c="""
        #ifdef __SSE2__
        #include <emmintrin.h>
        __m128 guess(__m128 x) { return _mm_rcp_ps(x); }
        #endif
        #ifdef __AVX2__
        #include <immintrin.h>
        int signs(__m256i *x) { return _mm256_movemask_epi8(*x); }
        #endif
        #ifdef __SSE4_2__
        int find(__m128i x, __m128i y) { return _mm_cmpistri(x, y, 0); }
        #endif
        #ifdef __ARM_NEON
        #include <arm_neon.h>
        uint32x4_t guess(uint32x4_t x) { return vrecpeq_u32(x); }
        #endif
        #ifdef __SIZEOF_FLOAT128__
        __float128 square(__float128 x) { return x * x; }
        #endif
        #ifdef __SEG_FS
        int peek(__seg_fs int *p) { return *p; }
        #endif
        typedef _BitInt(__BITINT_MAXWIDTH__) widest;
        void divide(widest *a, widest *b) { *a /= *b; }
        """
    )
    cc(f"-c main.c {flags}")
    assert ("signs" in run("nm", "main.o").stdout) == ("v3" in flags)


def test_an_object_is_the_same_in_each_run(cc):
    cc("-g -c main.c")
    cc("-g -c main.c -o again.o")
    assert Path("main.o").read_bytes() == Path("again.o").read_bytes()


def test_awkward_names_stay_names(cc):
    name = "a b\"$\\\n'é.c"
    Path("main.c").rename(name)
    cc(shlex.join([name, "-o", "x y"]))
    assert run("./x y", check=False).returncode == PLAIN


def test_a_precompiled_header_and_kept_temporaries(cc):
    write(known_h="enum { KNOWN = 5 };", main_c="int main(void) { return KNOWN; }")
    cc("-O2 -x c-header known.h -o known.h.pch")
    cc("-O2 -include-pch known.h.pch main.c -c")
    assert status_of("main.o") == 5
    cc("-O2 -save-temps -DKNOWN=6 main.c -c")
    assert status_of("main.s") == 6


def test_a_shared_library_lets_its_symbols_be_replaced(cc):
    write(library_c="int step(void) { return 1; } int twice(void) { return 2 * step(); }")
    write(main_c="int twice(void); int step(void) { return 20; } int main() { return twice(); }")
    cc("-O2 -shared library.c -o library.so")
    assert status_of("main.c", "./library.so") == 40


def test_cxx_throws_and_catches(cc):
    need("c++")
    write(main_cpp="int main() { try { throw 9; } catch (int n) { return n; } }")
    cc("--driver-mode=g++ -fno-asynchronous-unwind-tables main.cpp")
    assert run("./a.out", check=False).returncode == 9


def test_a_failed_check_of_the_sanitizer_is_reported(cc):
    write(main_c="int main(int count, char **words) { return 2147483647 + count; }")
    cc("-fsanitize=undefined -c main.c")
    cc("-fsanitize=undefined main.o")
    assert "signed integer overflow" in run("./a.out", check=False).stderr


@pytest.mark.parametrize(
    ("cpu", "flags"), [("aarch64", "-mcpu=cortex-a72"), ("riscv64", "-march=rv64gc_zba_zbb")]
)
def test_a_name_with_a_triple_makes_a_cross_compiler(cpu, flags):
    need(f"{cpu}-linux-gnu-gcc", f"qemu-{cpu}")
    (link := Path(f"{cpu}-linux-gnu-lowerdeck-cc")).symlink_to(BIN / "lowerdeck-cc")
    run(link.absolute(), flags, "main.c")
    emulated = run(f"qemu-{cpu}", "-L", f"/usr/{cpu}-linux-gnu", "a.out", check=False)
    assert emulated.returncode == PLAIN


def test_a_pass_comes_from_the_command_line_or_the_environment(cc, monkeypatch):
    said = cc(f"-c main.c --load mine.py {INSERTION} --stats --check -MMD")
    assert said.err.startswith("main.c:\npass")
    assert "replace-product" in said.err
    assert status_of("main.o") == ADDED
    assert {"mine.py", "chosen.py"} < {Path(w).name for w in Path("main.d").read_text().split()}
    monkeypatch.setenv("LOWERDECK_CC_FLAGS", f"--load 'mine.py' {INSERTION}")
    cc("-O2 -S main.c")
    assert status_of("main.s") == ADDED


def test_a_probe_at_O0_survives_an_insertion_into_the_optimiser(cc):
    flags = "-c main.c --load=mine.py --insert-before=ssa-inline=mine"
    assert "'ssa-inline' does not run there at -O0" in cc(flags).err
    assert status_of("main.o") == PLAIN
    assert cc(f"{flags} -O2").err == ""
    assert status_of("main.o") == ADDED


@pytest.mark.parametrize(("cpu", "level"), [("riscv64", "-O2 -g"), ("x86_64", "-O0 -fPIC")])
def test_through_llc(cc, cpu, level):
    need("llc-22", f"{cpu}-linux-gnu-gcc", f"qemu-{cpu}")
    write(other_c="long double half(long double x) { return x / 2; }")
    said = cc(f"--via-llc --check --target={cpu} {level} -static main.c other.c")
    assert said.err == ""
    assert run(f"qemu-{cpu}", "a.out", check=False).returncode == PLAIN


def test_a_machine_pass_runs_inside_llc(cc):
    need("llc-22", "riscv64-linux-gnu-gcc", "qemu-riscv64")
    write(
        machine_py="from lowerdeck.dialects.rv import RV\n"
        "from lowerdeck.rewriting.rules import Instructions, rule, x, y\n"
        "rv = Instructions(RV)\n"
        "RULES = [rule('product-to-sum', rv.mulw(x, y), rv.addw(x, y))]"
    )
    flags = "--via-llc --target=riscv64 --load=machine.py --insert-after=machine-sink=machine"
    assert "product-to-sum" in cc(f"{flags} -O2 --stats -static main.c").err
    assert run("qemu-riscv64", "a.out", check=False).returncode == ADDED
    assert "'machine-sink' does not run there at -O0" in cc(f"{flags} -c main.c").err


@pytest.mark.sweep_only
def test_meson_finds_what_works():
    need("meson", "ninja")
    Path("meson.build").write_text("""
        project('probe', 'c', default_options: ['c_std=c17', 'werror=true', 'warning_level=3'])
        cc = meson.get_compiler('c')
        assert(cc.get_supported_arguments('-fwrapv', '-mavx2', '-Wnone') == ['-fwrapv'])
        executable('main', 'main.c')
    """)
    run("meson", "setup", "built", env=ENVIRONMENT | {"CC": "lowerdeck-cc"})
    run("ninja", "-C", "built")
    assert run("built/main", check=False).returncode == PLAIN


def test_only_the_last_level_can_be_fast(cc):
    cases = {"-O2 -Ofast": True, "-Ofast -O2": False, "-fno-fast-math -Ofast": False}
    for flags, is_fast in cases.items():
        words = f"{flags} -E -dM main.c"
        for macros in (cc(words).out, run("cc", *words.split()).stdout):
            assert ("__FAST_MATH__" in macros) == is_fast, flags


def test_a_probe_for_strict_floats_fails_without_any_float(cc):
    for flag in ("-frounding-math", "-ftrapping-math", "-ffp-model=strict"):
        assert f"{flag} is not supported" in cc(f"{flag} -c main.c", status=1).err
    cc("-frounding-math -fno-rounding-math -masm=att -fsyntax-only main.c")
