"""`f16` and `bf16` round once, and are passed as C passes them."""

import math
from fractions import Fraction

import pytest
from lowerdeck.dialects.ext.lanes import bits_of, number_of
from lowerdeck.plugins.building import Build
from support import mlir, need, op_cases, run
from support.native import each_target, output_of, tools_for
from support.op_cases import FLOATS, Case

DIGITS_AND_LEAST = {"f16": (11, -24), "bf16": (8, -133)}


def rounded(exact, half):
    """The bits, worked out with fractions."""
    digits, least = DIGITS_AND_LEAST[half]
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** max(exponent + 1 - digits, least)
    return bits_of(math.copysign(min(abs(round(exact / unit) * unit), 2**200), exact), FLOATS[half])


def exact_cases(t):
    yield Case(f"arith.truncf %0 : f32 to {t}", ["f32"], [t], ["rounded"]), lambda x: x
    yield Case(f"arith.truncf %0 : f64 to {t}", ["f64"], [t], ["rounded"]), lambda x: x
    for i in ("i32", "i64", "i128"):
        yield Case(f"arith.sitofp %0 : {i} to {t}", [i], [t]), lambda x: x
    yield Case(f"arith.uitofp %0 : i64 to {t}", ["i64"], [t]), lambda x: x % 2**64
    yield Case(f"arith.mulf %0, %1 : {t}", [t] * 2, [t]), lambda x, y: x * y
    yield Case(f"math.fma %0, %1, %2 : {t}", [t] * 3, [t], ["tying"] * 3), lambda x, y, z: x * y + z


def test_each_result_is_rounded_once(tmp_path):
    cases = dict(pair for half in DIGITS_AND_LEAST for pair in exact_cases(half))
    lines = op_cases.our_lines(op_cases.program(list(cases)), tmp_path)
    rows = [(case, row) for case in cases for row in op_cases.rows_of(case)]
    for (case, row), line in zip(rows, lines, strict=True):
        numbers = [
            number_of(bits_of(x, FLOATS[t]), FLOATS[t]) if t in FLOATS else x for t, x in row
        ]
        if all(map(math.isfinite, numbers)) and (exact := cases[case](*map(Fraction, numbers))):
            assert int(line.rstrip(",")) == rounded(exact, case.results[0]), (case.op, numbers)


CALLEE = """
func.func private @weigh(f16, i32, f16) -> f16
func.func @many(%a: f16, %b: f16, %c: f16, %d: f16, %e: f16, %f: f16, %g: f16, %h: f16, %i: f16,
    %n: i32) -> f16 {
  %r = call @weigh(%i, %n, %a) : (f16, i32, f16) -> f16
  return %r : f16
}
func.func @two(%x: f16) -> (f16, f16) {
  %y = arith.addf %x, %x : f16
  return %x, %y : f16, f16
}
func.func @mixed(%x: f16, %n: i32) -> (i32, f16) { return %n, %x : i32, f16 }
func.func @three(%x: f16, %y: f32) -> (f16, f32, f16) { return %x, %y, %x : f16, f32, f16 }
"""
CALLER = r"""
#include <stdio.h>
typedef _Float16 H;
H many(H, H, H, H, H, H, H, H, H, int);
struct two { H x, y; } two(H);
struct mixed { int n; H x; } mixed(H, int);
struct three { H x; float y; H z; } three(H, float);
H weigh(H x, int n, H y) { return n == 3 ? x : y; }
static int bits(H x) { union { H x; unsigned short n; } both = {x}; return both.n; }
int main(void) {
  struct two t = two(1.5);
  struct mixed m = mixed(2, 7);
  struct three r = three(4, 0.5);
  printf("%x %x %x ", bits(many(1, 0, 0, 0, 0, 0, 0, 0, 8, 3)), bits(t.x), bits(t.y));
  printf("%d %x %x %g %x", m.n, bits(m.x), bits(r.x), r.y, bits(r.z));
}
"""


@each_target
def test_halves_are_passed_as_clang_passes_them(target, tmp_path):
    need("clang-22")
    flags = f"--target={tools_for(target).triple}", "-O1", "-S", "-fno-addrsig", "-fPIC"
    caller = run("clang-22", *flags, "-fno-integrated-as", "-xc", "-", "-o-", stdin=CALLER).stdout
    caller = "\n".join(line for line in caller.splitlines() if ".attribute" not in line) + "\n"
    files = {"ours.s": mlir.by_command(CALLEE, tmp_path, target), "caller.s": caller}
    assert output_of(target, tmp_path, files) == "4800 3e00 4200 7 4000 4400 0.5 4400"


@pytest.mark.parametrize(("type_", "three"), [("half", "0xH4200"), ("bfloat", "0xR4040")])
def test_halves_in_llvm_ir(type_, three, tmp_path):
    (tmp_path / "input.ll").write_text(f"""
        @table = global [2 x {type_}] [{type_} 1.5, {type_} {three}]
        declare {type_} @llvm.exp2({type_})
        define i32 @main() {{
          %pair = load [2 x {type_}], ptr @table
          %x = extractvalue [2 x {type_}] %pair, 0
          %y = extractvalue [2 x {type_}] %pair, 1
          %power = call {type_} @llvm.exp2({type_} %y)
          %product = fmul {type_} %x, %power
          %sum = fadd {type_} %product, {three}
          %whole = fptosi {type_} %sum to i32
          ret i32 %whole
        }}""")
    Build().executable([tmp_path / "input.ll"], tmp_path / "program")
    assert run(tmp_path / "program", check=False).returncode == 15
