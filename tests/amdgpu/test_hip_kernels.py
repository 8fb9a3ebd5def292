"""HIP kernels through our allocator: beside LLVM's code, and in the interpreter when crowded."""

from itertools import product

import numpy as np
import pytest
from amdgpu_allocation import HIP_GPUS, LOWERDECK, Code, compare_hip, run
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.dialects import mach
from lowerdeck.dialects.gcn.lanes import physical_words
from lowerdeck.dialects.gcn.machine import CALLEE_SAVED_VGPRS
from lowerdeck.transforms.amdgpu.known_calls import CHANGED
from numpy.testing import assert_array_equal
from support import ROOT, amdgpu, need, shared
from support.wavefront import hip_ir

OURS = ROOT / "benchmarks/hip"
PIPELINE = "amdgpu-wwm-regalloc{check=true}"


def assert_as_good(ours: Code, theirs: Code, case):
    assert ours.occupancy >= theirs.occupancy, case
    assert ours.instructions <= 1.05 * theirs.instructions, case
    assert ours.hottest_loop <= 1.05 * theirs.hottest_loop, case


def test_the_samples_are_as_good_as_llvms(sweep):
    need("clang-22", "llc-22", "llvm-mc-22")
    names = ("agpr_asm", "mma", "scan", "sgemm", "softmax", "tiles")
    cases = product(names, HIP_GPUS) if sweep else [("tiles", "gfx90a")]
    for name, gpu in cases:
        result = compare_hip(shared(f"amdgpu/hip/{name}.hip"), gpu)
        assert result or (name in ("agpr_asm", "tiles") and gpu.startswith("gfx1"))
        if result:
            assert_as_good(*reversed(result), (name, gpu))


@pytest.mark.parametrize(("name", "gpu"), [("calls", "gfx908"), ("top_k", "gfx1201")])
def test_nested_calls_and_copies_of_tuples_are_as_good_as_llvms(name, gpu):
    need("clang-22", "llc-22", "llvm-mc-22")
    theirs, ours = compare_hip(OURS / f"{name}.hip", gpu)
    assert_as_good(ours, theirs, name)


def test_a_loops_loads_are_all_issued_before_the_first_wait():
    need("clang-22", "llc-22", "llvm-mc-22")
    ir = hip_ir(OURS / "wide_tiles.hip", "gfx942")
    ours, _ = run([LOWERDECK, "llc", "-mcpu=gfx942", "-verify-machineinstrs"], ir)
    theirs, _ = run(["llc-22", "-mcpu=gfx942"], ir)
    loop = ours.partition("Loop Header")[2].partition("s_cbranch")[0]
    assert loop.rindex("global_load") < loop.index("s_waitcnt")
    assert_as_good(Code.of(ours, "gfx942"), Code.of(theirs, "gfx942"), "wide_tiles")


def test_nested_calls_compute_the_same_after_llcs_prologue():
    def result(module):
        a, weights = np.random.default_rng(0).integers(-1, 2, (2, 1 << 13)).astype(np.float16)
        out = np.zeros(1 << 12, np.float32)
        run_kernel(module, [a, weights, out, 2], "k", threads=64)
        return out

    module = amdgpu.stopped(hip_ir(OURS / "calls.hip", "gfx908"), "gfx908", "2", amdgpu.START)
    expected = result(module)
    allocated = amdgpu.write_mir(amdgpu.transform(module, PIPELINE))
    assert expected.any() and "CustomRegMask" in allocated
    flags = "-x=mir", "-start-after=virtregrewriter,2", "-stop-after=branch-relaxation"
    assert_array_equal(result(module), expected)
    assert_array_equal(result(amdgpu.stopped(allocated, "gfx908", "2", *flags)), expected)


def written_vector_registers(function):
    results = (each for op in function.instructions() for each in op.form.registers)
    words = (word for each in results if each.flags & mach.DEF for word in physical_words(each))
    return {word for word in words if word.startswith(("vgpr", "agpr"))}


@pytest.mark.parametrize("gpu", ["gfx908", "gfx90a"])
def test_llc_adds_no_register_that_a_caller_relies_on(gpu):
    """Its prologue moves the carriers of a leaf that spills SGPRs, and saves registers."""
    sources = amdgpu.kernel_ir(shared("amdgpu/k07_callee.cl"), gpu), hip_ir(OURS / "calls.hip", gpu)
    for ir in sources:
        module = amdgpu.transform(amdgpu.stopped(ir, gpu, "2", amdgpu.START), "amdgpu-wwm-regalloc")
        declared = {each.sym_name: each.attributes.get(CHANGED) for each in mach.functions(module)}
        assert any(declared.values())
        flags = "-x=mir", "-start-after=virtregrewriter,2", "-stop-after=branch-relaxation"
        for function in mach.functions(amdgpu.stopped(amdgpu.write_mir(module), gpu, "2", *flags)):
            if changed := declared[function.sym_name]:
                assert written_vector_registers(function) <= {*changed.data, *CALLEE_SAVED_VGPRS}


def launched(module):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-2, 3, (2, 1 << 17)).astype(np.float16)
    out = np.zeros(1 << 17, np.float32)
    run_kernel(module, [a, b, np.float32([0.5, 2]), out, 2, 2], threads=64)
    return out


@pytest.mark.parametrize(
    ("gpu", "agprs", "sign"),
    [
        ("gfx908", None, "COPY renamable $agpr"),
        ("gfx942", 48, "V_MFMA_F32_16X16X16F16_e64"),
        ("gfx1101", None, "SI_SPILL_V256_SAVE"),
    ],
)
def test_crowded_sums_stay_the_same(gpu, agprs, sign):
    ir = hip_ir(OURS / "two_layers.hip", gpu)
    ir = ir.replace('agpr-alloc"="0"', f'agpr-alloc"="{agprs}"') if agprs else ir
    module = amdgpu.stopped(ir, gpu, "2", amdgpu.START)
    expected = launched(module)
    assert expected.any()
    amdgpu.transform(module, PIPELINE)
    assert sign in amdgpu.write_mir(module)
    assert_array_equal(launched(module), expected)
    amdgpu.resume(module, gpu, "2")
