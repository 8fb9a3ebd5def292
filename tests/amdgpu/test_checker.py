"""The allocation checker finds faults that are planted among AGPRs, halves and matrix sums."""

import pytest
from lowerdeck.checkers.allocation import Snapshot, check_allocation
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import mach
from support.mir import read_mir


def function(gpu, body):
    lines = "\n".join(f"    {line.strip()}" for line in body.splitlines())
    text = f"""--- |
  target triple = "amdgcn-amd-amdhsa"
  define void @f() "target-cpu"="{gpu}" {{ ret void }}
...
---
name: f
body: |
  bb.0:
{lines}
    S_ENDPGM 0
"""
    return mach.functions(read_mir(text))[0]


def check(gpu, before, after):
    ours, theirs = function(gpu, before), function(gpu, after)
    snapshot, block = Snapshot(ours), ours.body.first_block
    for op in reversed(list(block.ops)):
        block.erase_op(op, safe_erase=False)
    for op in list(theirs.body.first_block.ops):
        op.detach()
        block.add_op(op)
    check_allocation(snapshot, Snapshot(ours))


def words(bank, first, count):
    return "$" + "_".join(f"{bank}gpr{n}" for n in range(first, first + count))


def define(*registers):
    return "".join(f"S_NOP 0, implicit-def {each}\n" for each in registers)


def use(*registers):
    return "".join(f"S_NOP 0, implicit {each}\n" for each in registers)


def multiply(form, result, addend):
    factor = "$vgpr40_vgpr41"
    return f"{result} = V_MFMA_F32_{form}_e64 {factor}, {factor}, {addend}, 0, 0, 0\n"


def summed(form, result, addend, flag=""):
    return define(addend) + multiply(form, flag + result, addend) + use(result)


def across_call(register, mask):
    return define(register) + f"SI_CALL $sgpr0_sgpr1, {mask}\n" + use(register)


def parked(register, home, source):
    copies = f"{home} = COPY {register}\n{register} = COPY {source}\n"
    return define(register) + copies + use(register)


SMALL, LARGE, EARLY = "16X16X16F16", "32X32X8F16", "early-clobber "
IN_VGPRS = f"{SMALL}_vgprcd"

# A GPU, a function, a right allocation of it, a wrong one, and the verdict on that.
CASES = {
    "the wrong bank": (
        "gfx90a",
        define("%0:agpr_32") + use("%0"),
        define("$agpr1") + use("$agpr1"),
        define("$vgpr1") + use("$vgpr1"),
        "vgpr1 is no free register of `agpr_32`",
    ),
    "beyond the budget": (
        "gfx90a",
        define("%0:av_32") + use("%0"),
        define("$agpr63") + use("$agpr63"),
        define("$agpr64") + use("$agpr64"),
        "agpr64 is no free register of `av_32`",
    ),
    "an odd tuple": (
        "gfx942",
        define("%0:areg_64_align2"),
        define("$agpr2_agpr3"),
        define("$agpr1_agpr2"),
        "no free register of `areg_64_align2`",
    ),
    "the form for the other bank": (
        "gfx90a",
        summed(IN_VGPRS, "%1:av_128_align2", "%0:av_128_align2"),
        summed(SMALL, words("a", 0, 4), words("a", 4, 4)),
        summed(IN_VGPRS, words("a", 0, 4), words("a", 4, 4)),
        "its `vdst` takes no AGPR",
    ),
    "a store from an AGPR on gfx908": (
        "gfx908",
        define("%0:av_32") + "GLOBAL_STORE_DWORD $vgpr0_vgpr1, %0, 0, 0",
        define("$vgpr2") + "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0",
        define("$agpr2") + "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $agpr2, 0, 0",
        "its `vdata` takes no AGPR",
    ),
    "overlapping sums": (
        "gfx908",
        summed(LARGE, "%1:areg_512", "%0:areg_512", EARLY),
        summed(LARGE, words("a", 16, 16), words("a", 0, 16), EARLY),
        summed(LARGE, words("a", 12, 16), words("a", 0, 16), EARLY),
        "the early result overwrites agpr0_",
    ),
    "a broken tie": (
        "gfx908",
        summed(f"{LARGE}_mac", "%0:areg_512", "%0:areg_512"),
        summed(f"{LARGE}_mac", words("a", 0, 16), words("a", 0, 16)),
        summed(f"{LARGE}_mac", words("a", 16, 16), words("a", 0, 16)),
        "fields 3 and 0 must share a register",
    ),
    "a parked value is lost": (
        "gfx908",
        define("%0:vgpr_32") + use("%0"),
        parked("$vgpr0", "$agpr0", "$agpr0"),
        parked("$vgpr0", "$agpr0", "$agpr1"),
        "it writes vgpr0, but agpr1 is read",
    ),
    "an AGPR that a call clobbers": (
        "gfx90a",
        across_call("%0:agpr_32", "csr_amdgpu_gfx90ainsts"),
        across_call("$agpr32", "csr_amdgpu_gfx90ainsts"),
        across_call("$agpr31", "csr_amdgpu_gfx90ainsts"),
        "it clobbers agpr31",
    ),
    "a call on gfx908 keeps none": (
        "gfx908",
        across_call("%0:av_32", "csr_amdgpu"),
        across_call("$vgpr40", "csr_amdgpu"),
        across_call("$agpr40", "csr_amdgpu"),
        "it clobbers agpr40",
    ),
    "a word over a half": (
        "gfx1100",
        define("%0:vgpr_16", "%1:vgpr_32") + use("%0"),
        define("$vgpr0_hi16", "$vgpr1") + use("$vgpr0_hi16"),
        define("$vgpr0_hi16", "$vgpr0") + use("$vgpr0_hi16"),
        "it overwrites vgpr0_hi16",
    ),
    "the other half": (
        "gfx1100",
        define("%0:vreg_64") + use("%0.sub1_hi16"),
        define("$vgpr0_vgpr1") + use("$vgpr1_hi16"),
        define("$vgpr0_vgpr1") + use("$vgpr1_lo16"),
        "vgpr1_lo16 is no free register of `vreg_64`",
    ),
    "a half that is widened": (
        "gfx1100",
        define("%0:vgpr_32") + "%1:vgpr_32 = COPY %0.hi16\n" + use("%1"),
        define("$vgpr0") + "$vgpr1 = COPY $vgpr0_hi16\n" + use("$vgpr1"),
        define("$vgpr0") + "$vgpr1 = COPY $vgpr0_lo16\n" + use("$vgpr1"),
        "it overwrites vgpr0_lo16",
    ),
    "a register that the encoding cannot reach": (
        "gfx1100",
        define("%0:vgpr_32_lo128"),
        define("$vgpr127"),
        define("$vgpr128"),
        "no free register of `vgpr_32_lo128`",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_planted_fault_is_found(case):
    gpu, before, right, wrong, verdict = CASES[case]
    check(gpu, before, right)
    with pytest.raises(Error, match=verdict):
        check(gpu, before, wrong)
