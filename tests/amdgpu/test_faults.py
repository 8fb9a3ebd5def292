"""Each rule of whole-wave allocation is broken on purpose, and what cannot be done is refused."""

import pytest
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.diagnostics import Error
from support import ROOT, amdgpu, run, shared
from support.mir import read_mir

EXAMPLE = ROOT / "examples/lanes.mir"
RESTORE_EXEC = "    $exec = S_OR_B64 $exec, $sgpr34_sgpr35, implicit-def $scc\n"
COPY = "    $vgpr1 = COPY $vgpr3\n"
STRICT = """\
    $sgpr8_sgpr9 = ENTER_STRICT_WWM -1, implicit-def $exec, implicit-def $scc, implicit $exec
    $vgpr42 = V_MOV_B32_e32 0, implicit $exec
    $exec = EXIT_STRICT_WWM $sgpr8_sgpr9
"""

# An edit of the example, what the checker then says, and what the interpreter does.
FAULTS = {
    "a shared register": (
        (
            "$vgpr1 = V_AND_B32_e32 1, $vgpr0",
            "$vgpr42 = COPY $vgpr0\n    $vgpr1 = V_AND_B32_e32 1, $vgpr0",
        ),
        r"puts a per-lane value in \$vgpr42",
        "which is in no buffer",
    ),
    "a wiped carrier": (
        ("  bb.1:\n", "  bb.1:\n    $vgpr42 = IMPLICIT_DEF\n"),
        r"IMPLICIT_DEF in k wipes \$vgpr42 while its lane 0 is live",
        "has an undefined address",
    ),
    "a copy before EXEC is restored": (
        (RESTORE_EXEC + COPY, COPY + RESTORE_EXEC),
        "moves a per-lane value before EXEC is restored",
        None,
    ),
    "an unwritten lane": (
        ("    $vgpr42 = SI_SPILL_S32_TO_VGPR $sgpr7, 1, $vgpr42\n", ""),
        r"reads lane 1 of \$vgpr42, which nothing has written",
        "has an undefined address",
    ),
    "a strict value in a carrier": (
        (COPY, COPY + STRICT),
        r"puts a strict whole-wave value in \$vgpr42",
        "which is in no buffer",
    ),
    "a lost callee-saved SGPR": (
        ("    $sgpr34 = SI_RESTORE_S32_FROM_VGPR $vgpr3, 4\n", ""),
        r"does not leave the callee-saved \$sgpr34",
        r"does not leave the callee-saved \$sgpr34",
    ),
    "a caller's inactive lanes": (
        ("[ '$vgpr3' ]", "[]"),
        "the prologue will not keep the caller's lanes",
        "stores an undefined word from lane 0",
    ),
    "a carrier that a call clobbers": (
        ("$vgpr42", "$vgpr12"),
        r"SI_CALL in k wipes \$vgpr12",
        "has an undefined address",
    ),
}


def outcome(text):
    return run_kernel(read_mir(text), [[0] * 64])[0]


def test_the_example_is_right():
    amdgpu.transform(read_mir(EXAMPLE.read_text()), "amdgpu-verify-wwm")
    assert outcome(EXAMPLE.read_text()) == [3 * n if n % 2 else n for n in range(64)]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_reported(fault):
    edit, verdict, symptom = FAULTS[fault]
    text = EXAMPLE.read_text().replace(*edit)
    with pytest.raises(Error, match=verdict):
        amdgpu.transform(read_mir(text), "amdgpu-verify-wwm")
    if symptom is None:
        assert outcome(text) != outcome(EXAMPLE.read_text())
    else:
        with pytest.raises(Error, match=symptom):
            outcome(text)


def test_leaving_out_the_reserve_pass_is_reported():
    ir = amdgpu.kernel_ir(shared("amdgpu/k12_tiny.cl"), "gfx900")
    module = amdgpu.stopped(ir, "gfx900", "2", amdgpu.START)
    amdgpu.transform(module, "amdgpu-lower-sgpr-spills,amdgpu-allocate-wwm-regs")
    with pytest.raises(Error, match="carries SGPRs: run amdgpu-reserve-wwm-regs first"):
        amdgpu.transform(module, "amdgpu-allocate-vgprs")


def function(body, attributes='"target-cpu"="gfx900"', convention=""):
    return f"""--- |
  target triple = "amdgcn-amd-amdhsa"
  define {convention} void @f() {attributes} {{ ret void }}
...
---
name: f
body: |
  bb.0:
    {body}
    S_ENDPGM 0
"""


REFUSALS = {
    "f does not fit its budget of 3 VGPRs: none is left for GLOBAL_LOAD_DWORDX4": function(
        "%0:vreg_128 = GLOBAL_LOAD_DWORDX4 undef %1:vreg_64, 0, 0",
        '"target-cpu"="gfx900" "amdgpu-num-vgpr"="3"',
    ),
    "the GPU `gfx803` is not supported": function("", '"target-cpu"="gfx803"'),
    "f names no GPU": function("", ""),
    "register class `agpr_32` is not supported": function("%0:agpr_32 = IMPLICIT_DEF"),
    "register class `vgpr_16` is not supported": function("%0:vgpr_16 = IMPLICIT_DEF"),
    "subregister `sub2` of a 64-bit": function("undef %0.sub2:vreg_64 = IMPLICIT_DEF"),
    "f does not fit its budget of 0 AGPRs: none is left for V_ACCVGPR_MOV_B32": function(
        "%0:agpr_32 = V_ACCVGPR_MOV_B32 undef %1:agpr_32, implicit $exec",
        '"target-cpu"="gfx90a" "amdgpu-agpr-alloc"="0"',
    ),
    "from before SGPRs are allocated": function("%0:sreg_32 = S_MOV_B32 0"),
    "calling convention `amdgpu_gfx` is not supported": function("", convention="amdgpu_gfx"),
    "unknown calling convention `csr_amdgpu_si_gfx`": function(
        "SI_CALL $sgpr0_sgpr1, csr_amdgpu_si_gfx"
    ),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_has_its_cause_and_place(cause):
    with pytest.raises(Error, match=cause) as refusal:
        amdgpu.transform(read_mir(REFUSALS[cause]), "amdgpu-wwm-regalloc")
    assert refusal.value.place.line > 0


def test_the_interpreter_names_an_opcode_that_it_lacks():
    with pytest.raises(
        Error, match="V_CVT_F32_FP8_e32 in k is an opcode that the interpreter lacks"
    ):
        outcome(EXAMPLE.read_text().replace("$vgpr1 = COPY", "$vgpr1 = V_CVT_F32_FP8_e32"))


def test_the_command_refuses_bad_arguments():
    result = run("lowerdeck", "wave", EXAMPLE, "ones:4", check=False)
    assert result.returncode == 1
    assert "'ones:4' is neither a number" in result.stderr
