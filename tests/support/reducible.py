"""One small program in each form that `lowerdeck reduce` reads."""

from functools import cache

from lowerdeck.plugins.names import new_context, parse_frontend
from lowerdeck.plugins.reading import parse_module
from lowerdeck.plugins.reduction.formats import format_of
from lowerdeck.plugins.running import emit, run_passes

from . import need, run
from .mir import llc

SOURCE = """
static int calls;
int table[8] = {1, 2, 3, 5, 8, 13, 21, 34};
extern int report(const char *, int);

static __attribute__((noinline)) int step(int x) { return x * 3 + calls++; }

int walk(int *cells, int n, int d) {
  int sum = 0, seen[4] = {n, d};
  for (int i = 0; i < n; i++) {
    switch (cells[i]) {
    case 0: sum += table[i & 7]; break;
    case 1: sum ^= step(i); break;
    case 2: sum = sum / d; break;
    case 3: seen[i & 3] = sum; continue;
    case 4: return report("four", sum);
    default: sum -= cells[i];
    }
    if (sum > 100) cells[i] = step(sum);
  }
  return sum + seen[d & 3];
}

int unrelated(int x) { return x < 0 ? -x : report("plus", x); }
"""
TRIPLES = {
    "riscv64": "riscv64-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "x86_64": "x86_64-linux-gnu",
    "amdgcn": "amdgcn-amd-amdhsa",
    "arm": "armv7-linux-gnueabihf",
}


@cache
def ll_for(target, *flags):
    need("clang-22")
    cpu = ("-mcpu=gfx900", "-nogpulib") if target == "amdgcn" else ()
    command = ("clang-22", f"--target={TRIPLES[target]}", *cpu, "-O1", "-S", "-emit-llvm", *flags)
    return run(*command, "-xc", "-", "-o", "-", stdin=SOURCE).stdout


@cache
def mir_for(target, stage, *flags):
    return llc(ll_for(target, *flags), f"-stop-after={stage}")


def mlir_after(passes):
    ctx = new_context()
    module = parse_module(ctx, parse_frontend("ll"), ll_for("riscv64").encode(), "walk.ll")
    run_passes(ctx, module, passes)
    return emit(ctx, module, "mlir")


def format_for(extension, text):
    return format_of(new_context(), parse_frontend(extension), "test", text, "")
