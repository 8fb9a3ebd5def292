"""The validator beside llc and QEMU. `benchmarks/validation.py` has the long form."""

import struct
from itertools import product
from random import Random

import pytest
from lowerdeck.checkers.validation import Outcome, validate
from lowerdeck.checkers.validation.machine.riscv_floats import evaluator
from support import need, run, shared
from support.c import PORTABLE
from support.mutants import Program
from support.validation import PASSES, around_pass

SOURCE = """
extern int table[64], limit; void note(int, double, long, long, long, long, long, long, long, long);
int scan(const int *restrict p, short *out, int n, double scale,
         long a, long b, long c, long d, long e, long f) {
  static int calls[4]; int sum = 0; calls[1]++;
  for (int i = 0; i < n; i++) {
    int v = p[i] * limit + 123456;
    switch (v & 7) { case 0: sum += 3; break; case 1: out[i] = v; break; case 2: sum ^= v; break;
      case 3: note(v, scale * 1.5, a, b, c, d, e, f, a ^ e, b + f);
      case 5: continue; case 4: return -1; }
    for (int j = 0; j < v; j++) sum += table[j & 63] > scale ? a * b : c * d;
  }
  return sum + calls[2];
}
"""
LATE = ("phi-node-elimination", "machine-scheduler", "branch-folder", "block-placement")


@pytest.mark.parametrize(
    ("target", "name"),
    [
        *product(["riscv64"], (*PASSES, *LATE, "prologepilog")),
        *product(("aarch64", "x86_64"), ("early-machinelicm", "machine-sink")),
    ],
)
def test_llvms_passes_are_proved(target, name, tmp_path):
    (source := tmp_path / "scan.c").write_text(SOURCE)
    for verdict in validate(*around_pass(source, name, target)):
        assert verdict.outcome in (Outcome.PROVED, Outcome.UNCHANGED), verdict
    assert name not in ("machine-sink", "greedy") or verdict.outcome is Outcome.PROVED


WALK = """
long next(long);
long walk(long *p, long n, long k) {
  long sum = 0;
  while (n--) sum += next(*p++ + k) * k;
  return sum;
}
"""


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_scalar_allocation_is_proved_on_other_cpus(target, tmp_path):
    (source := tmp_path / "walk.c").write_text(WALK)
    [verdict] = validate(*around_pass(source, "greedy", target))
    assert verdict.outcome is Outcome.PROVED, verdict


def test_what_qemu_shows_wrong_is_refuted(tmp_path, sweep):
    program = Program(shared("riscv/drivers/font.c"), tmp_path, *PORTABLE)
    program.mutate(100 if sweep else 8, seed=0)
    wrong = [*filter(program.is_wrong, program.mutants)]
    outcomes = [verdict.outcome for verdict in map(program.judge(wrong), wrong)]
    assert {*outcomes} <= {Outcome.REFUTED, Outcome.UNKNOWN}
    assert outcomes.count(Outcome.REFUTED) > 0.6 * len(wrong)


def _float_cases(random):
    values = [
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.5,
        3e38,
        1e-42,
        2.0**31,
        float("inf"),
        -float("inf"),
        float("nan"),
    ]
    values += [random.uniform(-9, 9) * 10 ** random.randrange(-3, 12) for _ in range(20)]
    for size, code in (("s", "<f"), ("d", "<d")):
        floats = [int.from_bytes(struct.pack(code, each), "little") for each in values]
        integers = [random.getrandbits(bits) for bits in (0, 3, 31, 32, 32, 63, 64, 64)]
        kinds = [
            *((f"{name}.{size}", "f", "ff", 0) for name in ("fadd", "fsub", "fmul", "fdiv")),
            *((f"{n}.{size}", "f", "fff", 0) for n in ("fmadd", "fmsub", "fnmadd", "fnmsub")),
            *((f"{name}.{size}", "f", "ff", None) for name in ("fmin", "fmax")),
            *((f"{name}.{size}", "x", "ff", None) for name in ("feq", "flt", "fle")),
            (f"fsqrt.{size}", "f", "f", 0),
            *(
                (f"fcvt.{to}.{size}", "x", "f", n)
                for to in ("w", "wu", "l", "lu")
                for n in range(5)
            ),
            *((f"fcvt.{size}.{source}", "f", "x", 0) for source in ("l", "lu")),
        ]
        for (mnemonic, result, sources, mode), _ in product(kinds, range(16)):
            operands = [random.choice(floats if each == "f" else integers) for each in sources]
            yield mnemonic, "w" if size == "s" else "d", result, sources, operands, mode


def test_floats_are_computed_as_qemu_does(tmp_path):
    need("riscv64-linux-gnu-gcc", "qemu-riscv64")
    cases, lines = [*_float_cases(Random(0))], ["main: addi sp, sp, -16", "sd ra, 0(sp)"]
    for mnemonic, size, result, sources, operands, mode in cases:
        for n, operand in enumerate(operands):
            lines += [f"li x1{n}, {operand}", f"fmv.{size}.x f1{n}, x1{n}"]
        fields = [f"{result}11", *(f"{kind}1{n}" for n, kind in enumerate(sources))]
        fields += [] if mode is None else [("rne", "rtz", "rdn", "rup", "rmm")[mode]]
        lines += [f"{mnemonic} {', '.join(fields)}", f"fmv.x.{size} a1, f11" * (result == "f")]
        lines += ["la a0, format", "call printf"]
    lines += ["ld ra, 0(sp)", "addi sp, sp, 16", "li a0, 0", "ret", 'format: .string "%lu "']
    (tmp_path / "a.s").write_text("\n".join((".globl main", *lines, "")))
    run("riscv64-linux-gnu-gcc", "-static", "-mno-relax", "a.s", cwd=tmp_path)
    printed = run("qemu-riscv64", "a.out", cwd=tmp_path).stdout.split()
    for (mnemonic, size, result, _, operands, mode), found in zip(cases, printed, strict=True):
        is_word = size == "w" if result == "f" else mnemonic.startswith("fcvt.w")
        ours = evaluator(mnemonic.replace(".", "_"))(*operands, *([] if mode is None else [mode]))
        assert (ours - int(found)) % 2 ** (32 if is_word else 64) == 0, (mnemonic, operands, mode)
