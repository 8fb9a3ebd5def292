"""The vectors of x86-64 at each `-march`: intrinsics against GCC's, calls, and the JIT's bytes."""

import re
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.ext.x86_intrinsics import X86_INTRINSICS
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.jit import jit
from lowerdeck.runtime.toolchain import march_named
from support import need, run
from support.native import output_of
from support.random_vectors import driver, random_module

INPUTS = Path(__file__).parent / "Inputs"
V3 = "x86-64-v3"
runs_v3 = pytest.mark.skipif(march_named("native").name != V3, reason="this CPU lacks AVX2")


def test_a_micro_kernel_keeps_its_twelve_sums_in_registers():
    assembly = Build(march=V3).compile_file(INPUTS / "micro_kernel.mlir")
    loop = re.search(r"^(\S+):\n((?:\t.*\n)+?)\tj\w+ \1\n", assembly, re.M)[2]
    vector = re.findall(r"\t(v\w+) (.)", loop)
    steps = vector.count(("vfmadd231ps", "%")) // 12
    assert steps and len(vector) == (12 + 6 + 2) * steps
    assert "%rsp" not in assembly and "vzeroupper\n\tret" in assembly


@runs_v3
def test_the_jit_runs_a_micro_kernel():
    numpy = pytest.importorskip("numpy")
    shapes = [(256, 6), (256, 16), (6, 16)]
    a, b, c = (numpy.random.default_rng(0).integers(-9, 9, each).astype("f") for each in shapes)
    expected = c + a.T @ b
    jit(INPUTS / "micro_kernel.mlir").kernel(a, b, c)
    assert (c == expected).all()


WITH_CONSTANTS = """
func.func @f(%a: memref<8xi32>, %b: memref<8xf64>) {
  %zero = arith.constant 0 : index
  %steps = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, -8]> : vector<8xi32>
  %half = arith.constant dense<0.5> : vector<8xf64>
  %v = vector.load %a[%zero] : memref<8xi32>, vector<8xi32>
  %turned = vector.shuffle %v, %v [7, 0, 1, 2, 3, 4, 5, 6] : vector<8xi32>, vector<8xi32>
  %product = arith.muli %turned, %steps : vector<8xi32>
  %wide = arith.sitofp %product : vector<8xi32> to vector<8xf64>
  %sum = arith.addf %wide, %half : vector<8xf64>
  vector.store %sum, %b[%zero] : memref<8xf64>, vector<8xf64>
  return
}"""


@runs_v3
@pytest.mark.parametrize("march", ["x86-64", None])
def test_the_jit_encodes_vector_constants(march):
    numpy = pytest.importorskip("numpy")
    result = numpy.zeros(8)
    jit(WITH_CONSTANTS, march=march).f(numpy.arange(8, dtype="int32"), result)
    assert list(result - 0.5) == [7, 0, 3, 8, 15, 24, 35, -48]


def compare_with_gcc(source, march, folder):
    need("clang-22", "gcc")
    (folder / "a.c").write_text(source)
    build = Build(march=march, c_flags=["-w"])
    ours = output_of(None, folder, {"ours.s": build.compile_file(folder / "a.c")})
    theirs = output_of(None, folder, {"a.c": source}, f"-march={march}", "-w")
    assert ours and ours.splitlines() == theirs.splitlines()


@runs_v3
@pytest.mark.parametrize("march", ["x86-64", "x86-64-v2", V3])
def test_random_programs_agree_with_llc(march, sweep, tmp_path):
    need("llc-22")
    for seed in range(20 if sweep else 1):
        count = 30 if sweep else 6
        text = random_module(f"{march}{seed}", count, lengths=(2, 3, 4, 8, 8, 16, 32))
        (tmp_path / "a.ll").write_text(text)
        build = Build(march=march, optimize=seed % 2 == 0, check=sweep)
        theirs = run("llc-22", "-O0", "-relocation-model=pic", stdin=text).stdout
        printed = [
            output_of(None, tmp_path, {"a.s": code, "driver.c": driver(count)})
            for code in (build.compile_file(tmp_path / "a.ll"), theirs)
        ]
        assert printed[0] == printed[1], seed


@runs_v3
@pytest.mark.parametrize("march", ["x86-64", V3])
def test_gcc_s_vector_extensions(march, tmp_path):
    compare_with_gcc((INPUTS / "extensions.c").read_text(), march, tmp_path)


@runs_v3
@pytest.mark.parametrize("march", ["x86-64", V3])
def test_the_simd_of_xxhash_and_stb_image(march, sweep, tmp_path):
    if not all(Path("/usr/include", each).exists() for each in ("xxhash.h", "stb")):
        pytest.skip("libxxhash-dev or libstb-dev is not installed")
    source = "#define WITH_STB\n" * sweep + (INPUTS / "libraries.c").read_text()
    compare_with_gcc(source, march, tmp_path)


# Intrinsics

HEADERS = {
    "x86-64": "xmmintrin emmintrin",
    "x86-64-v2": "pmmintrin tmmintrin smmintrin crc32intrin",
    V3: "avxintrin avx2intrin fmaintrin bmiintrin bmi2intrin",
}
_DEFINITION = re.compile(
    r"^static __inline_* (?P<result>[\w ]+?)\s+(?:__DEFAULT\w+|__attribute__\(\(.*?\)\))\s+"
    r"(?P<name>_(?:mm|mm256|b[ez]\w+|p[de]\w+|blsr|tzcnt)_\w+)\((?P<parameters>[^)]*)\)",
    re.M | re.S,
)
_NOT_COMPARABLE = re.compile(
    "undefined|mwait|monitor|cast.*128_.*256|tzcnt_(32|64|u16)|bextr2|cvtsi(32|64)_si64|empty"
    "|u?comi"  # GCC 12 answers as the flags do for a NaN, and clang as Intel's manual.
    "|cvtp[iu](8|16)_ps|cvtpi32x2|cvtps_pi(8|16)|pd1$|stream_pi|maskmove_si64|sign_pi"
)
PRELUDE = """
#include <immintrin.h>
#include <stdio.h>
#include <string.h>
static _Alignas(64) unsigned char in[4][64], out[64];
#define IN(type, n) (*(type *)in[n])
#define GIVE(x) { __auto_type r = x; memcpy(out, &r, sizeof r); }
__attribute__((noinline)) static void check(const char *name, int kind, void (*test)(void)) {
    unsigned long hash = 0, state = 1;
    for (int round = 0; round < 40; round++) {
        for (int at = 0; at < 256; at++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            int number = (int)(state >> 32) >> 26;
            if (kind == 'i') in[0][at] = round % 3 ? state >> 56 : at % 8 ? 0 : state >> 59;
            if (kind == 's') ((float *)in)[at / 4] = (number + .5f) * (round % 4 + 1) / 2;
            if (kind == 'd') ((double *)in)[at / 8] = (number + .5) * (round % 4 + 1) / 2;
        }
        memset(out, 0, sizeof out);
        test();
        for (int at = 0; at < 320; at++) hash = hash * 31 + (at < 64 ? out[at] : in[0][at - 64]);
    }
    printf("%s %lx\\n", name, hash);
}
"""
MACROS = {
    "x86-64": """_mm_shuffle_epi32(I,27) _mm_slli_si128(I,3) _mm_srli_epi64(I,70)
        _mm_srai_epi16(I,3) _mm_shufflehi_epi16(I,78) _mm_insert_epi16(I,7,5)
        (_mm_setcsr(_mm_getcsr()),_mm_mfence(),_mm_pause(),_mm_getcsr()>>6) _mm_comilt_ss(S,T)
        _mm_shuffle_ps(S,T,177) _mm_ucomineq_ss(S,T)""",
    "x86-64-v2": """_mm_alignr_epi8(I,J,5) _mm_round_ps(S,9) _mm_round_ss(S,T,10) _mm_dp_ps(S,T,113)
        _mm_insert_ps(S,T,90) _mm_mpsadbw_epu8(I,J,2) _mm_extract_epi8(I,9)""",
    V3: """_mm256_permute2x128_si256(W,W,1) _mm256_alignr_epi8(W,W,3) _mm_cmp_ss(S,T,13)
        _mm256_permute4x64_epi64(W,141) _mm_cvtph_ps(_mm_cvtps_ph(S,0))
        _mm256_i32gather_epi32((int*)in,_mm256_srli_epi32(W,28),4)
        _mm_i64gather_epi32((int*)in,_mm_srli_epi64(I,60),2)""",
}
"""Calls whose last argument must be a constant."""
_OPERANDS = {
    **{"I": "IN(__m128i,0)", "J": "IN(__m128i,1)", "W": "IN(__m256i,0)"},
    **{"S": "IN(__m128,0)", "T": "IN(__m128,1)"},
}


@cache
def _header(name):
    folder = run("clang-22", "-print-resource-dir").stdout.strip()
    return re.sub("//.*", "", Path(folder, "include", f"{name}.h").read_text())


def calls(march):
    """For each function of the headers: a statement that calls it, and the kind of its inputs."""
    for text in map(_header, HEADERS[march].split()):
        for found in _DEFINITION.finditer(text):
            listed = [each for each in found["parameters"].split(",") if each.strip() != "void"]
            types = [re.sub(r"\w+\s*$", "", each) for each in listed]
            if _NOT_COMPARABLE.search(found["name"]):
                continue
            arguments = [
                f"(void *)in[{n % 4}]" if "*" in each else f"IN({each}, {n % 4})"
                for n, each in enumerate(types)
            ]
            call, taken = f"{found['name']}({', '.join(arguments)})", " ".join(types)
            is_double = re.search(r"__m\d+d|double", taken)
            kind = "d" if is_double else "s" if re.search(r"__m(128|256)\b|float", taken) else "i"
            yield f"{call};" if found["result"] == "void" else f"GIVE({call})", kind


def macro_calls(march):
    for call in MACROS[march].split():
        kind = "s" if "(S" in call else "i"
        yield f"GIVE({re.sub(r'(?<=[(,])[IJWST]', lambda m: _OPERANDS[m[0]], call)})", kind


def program_of(cases):
    tests = [f"void test{n}(void) {{ {code} }}" for n, (code, _) in enumerate(cases)]
    checks = [
        f"""check("{" ".join(code.split())}", '{kind}', test{n});"""
        for n, (code, kind) in enumerate(cases)
    ]
    return "\n".join([PRELUDE, *tests, "int main(void) {", *checks, "}"])


@runs_v3
@pytest.mark.parametrize("march", HEADERS)
def test_intrinsics_agree_with_gcc_s(march, sweep, tmp_path):
    need("clang-22")
    cases = [*list(calls(march))[:: 1 if sweep else 24], *macro_calls(march)]
    compare_with_gcc(program_of(cases), march, tmp_path)


def declaration_and_call(number, intrinsic):
    def spelled(type_):
        text = re.sub(r"vector<(\d+)x(\w+)>", r"<\1 x \2>", str(type_ or "void"))
        return text.replace("f32", "float").replace("f64", "double").replace("!llvm.", "")

    inputs, output = intrinsic.types
    types, result = list(map(spelled, inputs)), spelled(output)
    arguments = [f"{each} %a{n}" for n, each in enumerate(types)]
    head = f"define {result} @f{number}({', '.join(arguments)})"
    if re.search(r"=.*[a-z]\d$", intrinsic.signature, re.I):
        arguments[-1] = f"{types[-1]} 1"
    call = f"call {result} @llvm.{intrinsic.name}({', '.join(arguments)})"
    body = f"%r = {call}\n ret {result} %r" if output else f"{call}\n ret void"
    return f"{head} {{\n {body}\n}}\ndeclare {result} @llvm.{intrinsic.name}({', '.join(types)})"


def test_llvm_knows_each_intrinsic_of_the_table_and_we_select_it(tmp_path):
    need("llvm-as-22")
    text = "\n".join(declaration_and_call(*each) for each in enumerate(X86_INTRINSICS.values()))
    (tmp_path / "a.ll").write_text(text)
    run("llvm-as-22", tmp_path / "a.ll")
    assert "vpmaddubsw %ymm" in Build(march=V3, optimize=False).compile_file(tmp_path / "a.ll")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("x86.avx2.pavg.b", "is not in this -march"), ("x86.bmi.pext.32", "needs a -march that has")],
)
def test_an_intrinsic_that_the_cpu_may_lack_is_refused(name, cause, tmp_path):
    (tmp_path / "a.ll").write_text(declaration_and_call(0, X86_INTRINSICS[name]))
    with pytest.raises(Error, match=f"'llvm.{name}' {cause}"):
        Build("x86_64").compile_file(tmp_path / "a.ll")


@runs_v3
def test_wide_vectors_in_calls_to_and_from_gcc(tmp_path):
    need("clang-22", "gcc")
    source = INPUTS / "wide_calls.c"
    names = ["-DSELF=ours", "-DOTHER=theirs"]
    ours = Build(march=V3, check=True, c_flags=names).compile_file(source)
    assert not re.search(r"\t[^v]\w+ .*%xmm", ours), "an SSE encoding is left"
    flags = [f"-march={V3}", "-DSELF=theirs", "-DOTHER=ours", "-DMAIN"]
    printed = output_of(None, tmp_path, {"ours.s": ours, "main.c": source.read_text()}, *flags)
    by_gcc = run("gcc", "-S", "-o", "-", f"-march={V3}", *names, source).stdout
    assert printed == output_of(
        None, tmp_path, {"gcc.s": by_gcc, "main.c": source.read_text()}, *flags
    )
