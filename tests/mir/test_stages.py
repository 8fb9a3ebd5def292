"""A pass takes MIR only from the stages of llc that it is safe on."""

import pytest
from lowerdeck.diagnostics import Error
from support.mir import llc, read_mir, write_mir

CALLER = """declare void @g()
define i32 @f(i32 %a) { call void @g()
  ret i32 %a }"""
RISCV = ("-mtriple=riscv64",)
AMDGPU = ("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900")
MOVING = ("sink", "licm", "rotate", "unroll", "simplify-cfg", "thread-jumps", "if-convert")


@pytest.mark.parametrize(
    ("target", "after", "name", "stage"),
    [
        (RISCV, "prologepilog", "mach-eliminate-dead-code", "after the prologue"),
        (RISCV, "virtregrewriter,1", "mach-propagate-copies", "after register allocation"),
        (RISCV, "finalize-isel", "mach-allocate-registers", "llc owns its registers"),
        (RISCV, "virtregrewriter,1", "mach-lay-out-frame", "llc owns its registers"),
        *((RISCV, "finalize-isel", f"ssa-{name}", "would not follow") for name in MOVING),
        (AMDGPU, "prologepilog", "amdgpu-reserve-wwm-regs", "after the prologue"),
        (AMDGPU, "prologepilog", "amdgpu-lower-sgpr-spills", "after the prologue"),
        (AMDGPU, "finalize-isel", "amdgpu-allocate-vgprs", "in SSA form"),
        (AMDGPU, "phi-node-elimination", "amdgpu-lower-sgpr-spills", "before SGPRs are allocated"),
    ],
)
def test_refused(target, after, name, stage):
    with pytest.raises(Error, match=f"error: {name} is not safe on f, .*{stage}"):
        read_mir(llc(CALLER, *target, f"-stop-after={after}"), name)


def test_a_dead_write_goes_unless_llc_may_have_reserved_its_register():
    text = """name: f\nbody: |
    bb.0:
      renamable $x11 = ADDI $x0, 1
      $x18 = ADDI $x0, 2
      PseudoRET"""
    left = write_mir(read_mir(text, "mach-eliminate-dead-code"))
    assert "$x11" not in left
    assert "$x18" in left
