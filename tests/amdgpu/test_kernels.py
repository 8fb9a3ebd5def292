"""Real kernels through our pipeline, judged by llc, the interpreter and a build for the host."""

import random
import re
from itertools import product

import pytest
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.dialects import mach
from lowerdeck.dialects.gcn.subtarget import GENERATIONS, Subtarget
from lowerdeck.transforms.amdgpu.report import Usage
from support import amdgpu, need, run, shared_cases

PIPELINE = "amdgpu-wwm-regalloc{check=true}"
THREADS = 70
UNOPTIMISED = ("k01_fir", "k05_diverge", "k07_callee")
_random = random.Random(0)
ARGUMENTS = (*([_random.getrandbits(32) for _ in range(size)] for size in (256 * 57, 256)), 3)


def configurations(source, sweep):
    """All six, or for each kernel one."""
    every = list(product(amdgpu.GPUS, "02"))
    turn = sum(source.stem.encode()) % 3 * 2
    is_optimised = source.stem not in UNOPTIMISED
    return every if sweep else [every[(turn + 3 * is_optimised) % 6]]


@pytest.mark.parametrize("source", shared_cases("amdgpu/*.cl"))
def test_kernel_computes_the_same(source, sweep, tmp_path):
    on_host = amdgpu.on_host(source, tmp_path, *ARGUMENTS, THREADS)
    for cpu, level in configurations(source, sweep):
        if (source.stem, level) == ("k12_tiny", "0"):
            continue  # llc runs out of SGPRs.
        ir = amdgpu.kernel_ir(source, cpu)
        module = amdgpu.stopped(ir, cpu, level, amdgpu.START)
        expected = run_kernel(module, ARGUMENTS, threads=THREADS)
        assert expected[0] != ARGUMENTS[0]
        assert on_host in (None, expected)

        theirs = amdgpu.stopped(ir, cpu, level, amdgpu.END[level])
        amdgpu.transform(theirs, "amdgpu-verify-wwm")
        assert run_kernel(theirs, ARGUMENTS, threads=THREADS) == expected

        amdgpu.transform(module, PIPELINE)
        assert run_kernel(module, ARGUMENTS, threads=THREADS) == expected
        assembly = amdgpu.resume(module, cpu, level)
        functions = mach.functions(module)
        if len(functions) == 1:
            usage = Usage.of(functions[0])
            assert f"; NumVgprs: {usage.vgprs}\n" in assembly
            assert usage.vgprs <= usage.budget
            assert usage.lane_reads <= Usage.of(mach.functions(theirs)[0]).lane_reads


@pytest.mark.parametrize("source", shared_cases("amdgpu/k03_big.cl"))
def test_a_tight_budget_spills_carriers_whole(source):
    ir = amdgpu.kernel_ir(source, "gfx1030").replace(
        " nounwind ", ' nounwind "amdgpu-num-vgpr"="8" '
    )
    module = amdgpu.stopped(ir, "gfx1030", "2", amdgpu.START)
    expected = run_kernel(module, ARGUMENTS)
    amdgpu.transform(module, PIPELINE)
    assert "SI_SPILL_WWM_V32_SAVE" in str(module)
    assert run_kernel(module, ARGUMENTS) == expected
    assert re.search(r"; NumVgprs: [1-8]\n", amdgpu.resume(module, "gfx1030", "2"))


def test_library_functions_resume(sweep, tmp_path):
    need("llvm-extract-22", "dpkg", "/usr/share/doc/libclc-22")
    files = run("dpkg", "-L", "libclc-22").stdout.split()
    library = next(name for name in files if name.endswith("/amdgcn-amd-amdhsa.bc"))
    names = (
        "(fmod|remainder|remquo|lgamma|lgamma_r|tgamma)(Dv2_)?[fd]"
        if sweep
        else "(fmod|tgamma)[fd]"
    )
    extract = "llvm-extract-22", "--recursive", "--rglob=.", f"--rfunc=^_Z[0-9]+{names}"
    run(*extract, library, "-o", tmp_path / "maths.bc")
    for cpu in amdgpu.GPUS if sweep else ["gfx90a"]:
        module = amdgpu.stopped("", cpu, "0", amdgpu.START, tmp_path / "maths.bc")
        assert "v_readlane_b32" in amdgpu.resume(amdgpu.transform(module, PIPELINE), cpu, "0")


LIMITS = [
    "",
    '"amdgpu-flat-work-group-size"="1,256"',
    '"amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="7"',
    '"amdgpu-waves-per-eu"="1,3"',
    '"amdgpu-num-vgpr"="40"',
    '"amdgpu-num-vgpr"="30" "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="2,5"',
    '"amdgpu-agpr-alloc"="0"',
    '"amdgpu-agpr-alloc"="0" "amdgpu-num-vgpr"="24"',
    '"amdgpu-agpr-alloc"="30"',
    '"amdgpu-waves-per-eu"="8" "target-features"="+wavefrontsize64"',
    '"target-features"="+cumode"',
]


def test_every_gpu_of_llc_is_known():
    need("llc-22")
    listing = run("llc-22", "-mtriple=amdgcn", "-mcpu=help").stderr
    assert set(re.findall(r"^  (gfx[19]\S+) +- Select", listing, re.M)) == GENERATIONS.keys()


def test_budgets_are_llvms(sweep):
    """llc gives the highest VGPR of the budget to the first SGPR that a callee must save."""
    need("llc-22")
    body = '{ call void asm "", "~{s35}"()\n ret void }'
    ir = 'target triple = "amdgcn-amd-amdhsa"\n'
    ir += "\n".join(f"define void @f{n}() {limits} {body}" for n, limits in enumerate(LIMITS))
    one_of_each = {row: cpu for cpu, row in GENERATIONS.items()}
    for cpu in GENERATIONS if sweep else one_of_each.values():
        module = amdgpu.stopped(ir, cpu, "2", "-stop-after=si-lower-sgpr-spills")
        for function in mach.functions(module):
            carrier = function.body.first_block.first_op.next_op.form.data[0].name
            budget = Subtarget.of(function).vgpr_budget
            assert carrier == f"vgpr{budget - 1}", (cpu, LIMITS[int(function.sym_name.data[1:])])
