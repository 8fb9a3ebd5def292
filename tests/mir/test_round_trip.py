"""What llc writes comes back the same, and `amdgpu-reserve-wwm-regs` does what LLVM's pass does."""

from itertools import product

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import shared
from support.amdgpu import GPUS, kernel_ir
from support.mir import (
    RESERVE,
    RV_FLAGS,
    SEXTW,
    as_llc_prints,
    llc,
    read_mir,
    riscv_ir,
    through_text,
    write_mir,
)


def readable(mir):
    """llc cannot read its own wave32 branches back."""
    lines = mir.split("\n")
    implicit_vcc = ("S_CBRANCH_VCC", "V_DIV_FMAS_")
    return "\n".join(
        line.replace("$vcc_lo", "$vcc") if any(word in line for word in implicit_vcc) else line
        for line in lines
    )


def test_libraries(sweep):
    for source in shared("riscv/libs").glob("*.c" if sweep else "stb_sprintf.c"):
        mir = llc(riscv_ir(source), *RV_FLAGS, f"-stop-before={SEXTW}")
        back = write_mir(through_text(read_mir(mir)))
        assert as_llc_prints(back, *RV_FLAGS) == as_llc_prints(mir, *RV_FLAGS), source


SMALL = """
struct pair { int a; float b; };
extern _Thread_local int counter;
int callee(struct pair, ...);
int pick(int n, float x, volatile long *p) {
  static void *labels[] = {&&even, &&odd};
  char buffer[n];
  __asm__ volatile("add %0, %0, %1 # \\"a, b; c\\"" : "+r"(n) : "r"(buffer) : "memory");
  __asm__ goto("beqz %0, %l1" : : "r"(n) : : odd);
  switch (n) { case 0: n = *p; break; case 1: return 9; case 2: n = x * 1.7; break;
               case 3: n = __atomic_fetch_add(&counter, 1, 5); break; case 4: __builtin_trap();
               case 5: n = (__int128)*p / n; break; case 6: __builtin_unreachable(); }
  goto *labels[n & 1];
even: return callee((struct pair){n, x}, "é");
odd: for (int i = 0; i < n; i++) p[i] = i; return n;
}
"""


@pytest.mark.parametrize(
    ("compile_flags", "flags"),
    [
        ((), [f"-stop-before={SEXTW}"]),
        (("-g",), [f"-stop-before={SEXTW}"]),
        (("-fno-discard-value-names",), [f"-stop-before={SEXTW}", "-simplify-mir"]),
        ((), ["-stop-after=greedy"]),
        (("-g",), ["-stop-after=block-placement"]),
    ],
)
def test_every_kind_of_operand(tmp_path, compile_flags, flags):
    (tmp_path / "small.c").write_text(SMALL)
    mir = llc(riscv_ir(tmp_path / "small.c", *compile_flags), *RV_FLAGS, *flags)
    back = write_mir(through_text(read_mir(mir)))
    assert as_llc_prints(back, *RV_FLAGS) == as_llc_prints(mir, *RV_FLAGS)


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "aarch64-linux-gnu", "sparcv9-linux"])
def test_simplified_mir_of_a_machine_without_a_dialect(triple):
    ir = """define i32 @f(i32 %n) {
    e: br label %l
    l: %i = phi i32 [0, %e], [%j, %l]
       %j = call i32 @f(i32 %i)
       %c = icmp slt i32 %j, %n
       br i1 %c, label %l, label %x
    x: ret i32 %j }"""
    mir = llc(ir, f"-mtriple={triple}", "-stop-after=finalize-isel", "-simplify-mir")
    assert as_llc_prints(write_mir(through_text(read_mir(mir)))) == as_llc_prints(mir)


@pytest.mark.parametrize("name", ["opt-w-instrs.mir", "sextw-removal-debug.mir"])
def test_llvms_hand_written_files(name):
    mir, flags = (
        shared(f"riscv/llvm-tests/{name}").read_text(),
        ("-mtriple=riscv64", "-mattr=+d,+zfa,+v"),
    )
    back = write_mir(through_text(read_mir(mir)))
    assert as_llc_prints(back, *flags) == as_llc_prints(mir, *flags)


@pytest.mark.parametrize(
    "lines",
    [
        ["%0(s64) = COPY $x10", "%1:_(s64) = G_ADD %0, %0(s64)"],
        ["%a$b:gpr = COPY $x10", "$x10 = COPY %a$b"],
        ["$x0 = JAL %bb.1"],
        ["$x5 = PseudoLLA %bb.1"],
        ["BUNDLE {", "$x11 = ADDI $x0, 1", "PseudoRET", "}"],
    ],
)
def test_rare_hand_written_lines(lines):
    registers = "registers: [{id: 0, class: _}]\n" * ("%0" in lines[0])
    body = "".join(f"  {line}\n" for line in ("bb.0:", *lines, "bb.1:", "PseudoRET"))
    mir, triple = f"---\nname: f\n{registers}body: |\n{body}", "-mtriple=riscv64"
    back = write_mir(through_text(read_mir(mir)))
    assert as_llc_prints(back, triple) == as_llc_prints(mir, triple)


def test_kernels(sweep):
    sample = [("k06_call", "gfx900", 2), ("k08_wwm", "gfx90a", 0), ("k05_diverge", "gfx1030", 2)]
    names = [path.stem for path in sorted(shared("amdgpu").glob("*.cl"))]
    for name, gpu, level in product(names, GPUS, (0, 2)) if sweep else sample:
        if (name, level) == ("k12_tiny", 0):
            continue  # llc itself cannot allocate it.
        ir = kernel_ir(shared(f"amdgpu/{name}.cl"), gpu)
        flags = (f"-mcpu={gpu}", f"-O{level}", "-enable-ipra=false")
        before, after = (llc(ir, *flags, f"-stop-{side}={RESERVE}") for side in ("before", "after"))
        module = through_text(read_mir(before))
        assert as_llc_prints(write_mir(module), *flags) == as_llc_prints(readable(before), *flags)
        run_passes(new_context(), module, RESERVE)
        assert as_llc_prints(write_mir(module), *flags) == as_llc_prints(readable(after), *flags)


def test_xdsls_own_passes_do_no_harm():
    ssa = llc(riscv_ir(shared("riscv/cases/abi.c")), *RV_FLAGS, f"-stop-before={SEXTW}")
    registers = llc(kernel_ir(shared("amdgpu/k08_wwm.cl"), "gfx900"), f"-stop-before={RESERVE}")
    passes = "cse,dce,canonicalize"
    assert write_mir(read_mir(registers, passes)) == write_mir(read_mir(registers))
    resume = (*RV_FLAGS, "-x", "mir", f"-start-before={SEXTW}", "-verify-machineinstrs")
    assert llc(write_mir(read_mir(ssa, passes)), *resume) == llc(ssa, *resume)
