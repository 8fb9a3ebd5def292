"""Code that has been through `sextw-removal` runs as it did, and has fewer `sext.w` than LLVM's."""

from itertools import product
from random import Random

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.dialects import mach
from lowerdeck.dialects.rv import EXTENDED_ARGUMENTS
from lowerdeck.rewriting import apply_once
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.sextw.sextw_removal import SextWRemovalPass
from support import need, run, shared
from support.c import CSMITH_FLAGS, PORTABLE, by_gcc, csmith_program
from support.mir import RV_FLAGS, SEXTW, count_sext_w, llc, read_mir, riscv_ir, write_mir
from support.random_mir import FEATURES, random_function
from xdsl.backend.riscv.lowering.convert_riscv_scf_to_riscv_cf import ConvertRiscvScfToRiscvCfPass
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.riscv import riscv_code
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker
from xdsl.transforms.riscv_allocate_registers import RISCVAllocateRegistersPass

BITMANIP = "rv64gc_zba_zbb_zbs"


def under_qemu(folder, *inputs):
    need("riscv64-linux-gnu-gcc", "qemu-riscv64")
    run("riscv64-linux-gnu-gcc", "-w", "-O1", "-static", *inputs, "-lm", "-o", "a.out", cwd=folder)
    return run("qemu-riscv64", "a.out", cwd=folder).stdout


def through_lowerdeck_llc(source, folder, flags, march="rv64gc"):
    need("llc-22")
    (folder / "a.ll").write_text(riscv_ir(source, *flags, march=march))
    options = [*RV_FLAGS, "-verify-machineinstrs", "-filetype=obj", "-o", str(folder / "a.o")]
    assert dispatch(["llc", str(folder / "a.ll"), *options]) == 0
    return under_qemu(folder, "a.o")


def test_drivers(tmp_path, sweep):
    flags = (*PORTABLE, "-DSTBI_NO_SIMD", "-DXXH_VECTOR=0")
    for name in ("sprintf", "font", "png", "hash") if sweep else ("sprintf", "font"):
        source = shared(f"riscv/drivers/{name}.c")
        expected = by_gcc(source, tmp_path, flags)
        for march in ("rv64gc", BITMANIP) if sweep else ("rv64gc",):
            assert through_lowerdeck_llc(source, tmp_path, flags, march) == expected, name


def test_csmith(tmp_path, sweep):
    programs = filter(None, map(csmith_program, range(1, 200)))
    for count, (source, expected) in zip(range(100 if sweep else 4), programs, strict=False):
        march = BITMANIP if count % 2 else "rv64gc"
        assert through_lowerdeck_llc(source, tmp_path, CSMITH_FLAGS, march) == expected, source


HARNESS = """
#include <stdio.h>
#define EACH(F) %s
#define DECLARE(f) long f(long, long, long, long, long *);
#define CALL(f) try(#f, f);
EACH(DECLARE)
static const long edges[] = {0, 1, -1, 200, 0x7fffffff, 0x80000000, -0x80000000L, 0xffffffff,
                             0x100000003, 0x123456789abcdef, -0x123456789abcdef};
static void try(const char *name, long (*f)(long, long, long, long, long *)) {
  unsigned long state = 1, sum = 0;
  for (int round = 0; round < 60; round++) {
    long v[12];
    for (int i = 0; i < 12; i++)
      v[i] = edges[((state = state * 6364136223846793005 + 1) >> 33) %% 11];
    sum = sum * 31 + f(v[8], v[9], v[10], v[11], v);
    for (int i = 0; i < 8; i++) sum = sum * 31 + v[i];
  }
  printf("%%s %%lx\\n", name, sum);
}
int main(void) { EACH(CALL) }
"""


def stopped_early(mir):
    """Each function gets another number of rewrites, as with `--max-rewrites`."""
    module = read_mir(mir, triple="riscv64")
    for number, function in enumerate(mach.functions(module)):
        patterns = SextWRemovalPass().patterns_for(function)
        with monitored_by(Monitor(max_rewrites=number % 16)):
            for pattern in patterns:
                apply_once([pattern], list(function.instructions()))
    return write_mir(module)


def shuffled_under_xdsls_walker(mir):
    module = read_mir(mir, triple="riscv64")
    for number, function in enumerate(mach.functions(module)):
        patterns = SextWRemovalPass().patterns_for(function)
        Random(number).shuffle(patterns)
        applier = GreedyRewritePatternApplier(patterns, dce_enabled=False)
        PatternRewriteWalker(applier).rewrite_region(function.body)
    return write_mir(module)


def test_random_functions(tmp_path, sweep):
    need("llc-22")
    seeds = range(3000 if sweep else 120)
    original = "".join(map(random_function, seeds))
    (tmp_path / "main.c").write_text(HARNESS % " ".join(f"F(f{seed})" for seed in seeds))

    def outputs(mir):
        flags = ("-mtriple=riscv64", FEATURES, "-target-abi=lp64d", "-verify-machineinstrs")
        resume = ("-x", "mir", f"-start-after={SEXTW}", "-filetype=obj", "-o", tmp_path / "f.o")
        run("llc-22", *flags, *resume, stdin=mir)
        return under_qemu(tmp_path, "main.c", "f.o").splitlines()

    expected, counts = outputs(original), [count_sext_w(original)]
    for passes in ("sextw-removal{classic=true}", "sextw-removal"):
        changed = write_mir(read_mir(original, passes, "riscv64"))
        assert outputs(changed) == expected
        counts.append(count_sext_w(changed))
    assert counts[0] > counts[1] > counts[2] > 0
    for changed in (stopped_early(original), shuffled_under_xdsls_walker(original)):
        assert outputs(changed) == expected
        assert count_sext_w(changed) < counts[0]
    assert outputs(original.replace("= ADDIW", "= ADDI")) != expected, "the harness is blind"


def test_fewer_than_llvm(sweep):
    sources = shared("riscv/libs").glob("*.c" if sweep else "stb_sprintf.c")
    for source, march in product(sources, ("rv64gc", BITMANIP)):
        ir = riscv_ir(source, march=march)
        before = llc(ir, *RV_FLAGS, f"-stop-before={SEXTW}")
        theirs = count_sext_w(llc(ir, *RV_FLAGS, f"-stop-after={SEXTW}"))
        assert count_sext_w(write_mir(read_mir(before, "sextw-removal{classic=true}"))) <= theirs
        ours = write_mir(read_mir(before, "sextw-removal"))
        assert count_sext_w(ours) < theirs
        llc(ours, *RV_FLAGS, "-x", "mir", "-run-pass=none", "-verify-machineinstrs")


def test_llvms_own_cases():
    flags = ("-mtriple=riscv64", "-mattr=+m,+f,+zbb,+zknh,+v", "-target-abi=lp64f")
    before = llc(
        shared("riscv/llvm-tests/sextw-removal.ll").read_text(), *flags, f"-stop-before={SEXTW}"
    )
    for passes in ("sextw-removal{classic=true}", "sextw-removal"):
        ours = write_mir(read_mir(before, passes))
        assert count_sext_w(ours) <= 6
        llc(ours, *flags, "-x", "mir", f"-start-after={SEXTW}", "-verify-machineinstrs")


@pytest.mark.parametrize(
    ("case", "kept"),
    [
        ("abi.c", {"s_if", "s_ii"}),
        ("abi.ll", set()),
        ("missed.c", {"needed_lwu", "needed_trunc"}),
        ("loads.ll", {"volatile_ld", "atomic_ld"}),
        ("no_signext.ll", set()),
        ("ranges.ll", set()),
        ("mir_cases.mir", {"physreg", "orcb", "zextw"}),
    ],
)
def test_which_functions_keep_one(case, kept):
    path = shared(f"riscv/cases/{case}")
    text = riscv_ir(path) if path.suffix == ".c" else path.read_text()
    if path.suffix != ".mir":
        text = llc(text, "-mattr=+m,+a,+d,+zbb", f"-stop-before={SEXTW}")
    documents = write_mir(read_mir(text, "sextw-removal", "riscv64")).split("\nname:")[1:]
    assert {each.split()[0] for each in documents if count_sext_w(each)} == kept


XDSL_LOOP = f"""
riscv_func.func public @mix(%seed: !riscv.reg<a0>, %count: !riscv.reg<a1>) -> !riscv.reg<a0>
    attributes {{{EXTENDED_ARGUMENTS} = [0]}} {{
  %start = riscv.mv %seed : (!riscv.reg<a0>) -> !riscv.reg
  %stop = riscv.mv %count : (!riscv.reg<a1>) -> !riscv.reg
  %first = rv64.li 1 : !riscv.reg
  %last = riscv_scf.for %i : !riscv.reg = %first : !riscv.reg to %stop : !riscv.reg step 1 : si12
      iter_args(%x = %start) -> (!riscv.reg) {{
    %word = riscv.sext.w %x : (!riscv.reg) -> !riscv.reg
    %sign = riscv.slt %word, %i : (!riscv.reg, !riscv.reg) -> !riscv.reg
    %square = riscv.mul %word, %word : (!riscv.reg, !riscv.reg) -> !riscv.reg
    %next = riscv.add %square, %sign : (!riscv.reg, !riscv.reg) -> !riscv.reg
    riscv_scf.yield %next : !riscv.reg
  }}
  %result = riscv.sext.w %last : (!riscv.reg) -> !riscv.reg<a0>
  riscv_func.return %result : !riscv.reg<a0>
}}
"""
XDSL_MAIN = """#include <stdio.h>
long mix(int, long);
int main(void) { for (int n = 2; n < 9; n++) printf("%ld\\n", mix(-77777 * n, n)); }
"""


def test_a_loop_in_xdsls_own_dialects(tmp_path):
    allocate, remove = RISCVAllocateRegistersPass(), SextWRemovalPass()

    def assembly(*passes):
        ctx = Context()
        for name, factory in get_all_dialects().items():
            ctx.register_dialect(name, factory)
        module = Parser(ctx, XDSL_LOOP).parse_module()
        PassPipeline((*passes, ConvertRiscvScfToRiscvCfPass())).apply(ctx, module)
        module.verify()
        return riscv_code(module)

    def printed(code):
        (tmp_path / "mix.s").write_text(code)
        (tmp_path / "main.c").write_text(XDSL_MAIN)
        return under_qemu(tmp_path, "main.c", "mix.s")

    plain = assembly(allocate)
    assert plain.count("sext.w") == 2
    for code in (assembly(remove, allocate), assembly(allocate, remove)):
        assert "sext.w" not in code
        assert printed(code) == printed(plain)
