"""Register pressure beside LLVM's tracker, and occupancy beside what llc reports."""

import random
import re

import pytest
from lowerdeck.analysis.gcn.occupancy import Occupancy, registers_used
from lowerdeck.analysis.pressure import RegisterPressure
from lowerdeck.dialects.gcn.subtarget import GENERATIONS
from support import need, run, shared
from support.amdgpu import kernel_ir
from support.mir import llc, one_function, read_mir

SAMPLE = ("gfx900", "gfx90a", "gfx1201")


def random_kernel(rng, gpu, name):
    """It takes its registers by clobbering the highest."""
    generation = GENERATIONS[gpu]
    clobbers = [f"v{rng.choice([0, 0, 23, 24, rng.randrange(128), rng.randrange(256)])}"]
    clobbers += ["vcc", f"s{rng.choice([0, rng.randrange(70, 100)])}"]
    if generation.has_agprs and rng.random() < 0.5:
        clobbers.append(f"a{rng.randrange(100)}")
    lds = rng.choice([4, 4, 2048, 8192, rng.randrange(1, 65536), rng.randrange(1, 16000)])
    largest = rng.choice([64, 128, 192, 256, 320, 768, 1024])
    smallest = rng.choice([1, largest, rng.randrange(1, largest)])
    features = [rng.choice(["", "+cumode"]), rng.choice(["", "+wavefrontsize64"])]
    features = ",".join(filter(None, features)) if generation.has_half_units else ""
    attributes = (
        f'"target-cpu"="{gpu}" "target-features"="{features}" '
        f'"amdgpu-flat-work-group-size"="{smallest},{largest}" '
    )
    if rng.random() < 0.2:
        attributes += f'"amdgpu-waves-per-eu"="{rng.choice(["1,2", "2,4", "4,5"])}"'
    constraints = ",".join(f"~{{{each}}}" for each in clobbers)
    return f"""
        @{name}.lds = internal addrspace(3) global [{lds} x i8] poison
        define amdgpu_kernel void @{name}() {attributes} {{
          store volatile i8 0, ptr addrspace(3) @{name}.lds
          call void asm sideeffect "", "{constraints}"()
          ret void
        }}"""


@pytest.mark.parametrize(
    "gpu",
    [
        pytest.param(gpu, marks=() if gpu in SAMPLE else pytest.mark.sweep_only)
        for gpu in GENERATIONS
    ],
)
def test_occupancy_is_what_llc_reports(gpu):
    rng = random.Random(gpu)
    kernels = {f"k{n}": random_kernel(rng, gpu, f"k{n}") for n in range(16)}
    ir = "".join(kernels.values())
    flags = "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}"
    reported = re.findall(r"^(k\d+):.*?; Occupancy: (\d+)", llc(ir, *flags), re.M | re.S)
    expected = {name: int(waves) for name, waves in reported}
    assert len(set(expected.values())) > 2
    for function in read_mir(llc(ir, *flags, "-stop-after=prologepilog")).ops:
        name, used = function.sym_name.data, registers_used(function)
        assert Occupancy(function).waves(**used) == expected[name], kernels[name]


def test_what_limits_a_kernel():
    ir = 'define amdgpu_kernel void @f() "target-cpu"="gfx90a" { ret void }'
    function = one_function("amdgcn", "S_ENDPGM 0", ir=ir, head="machineFunctionInfo: {ldsSize: 4}")
    occupancy = Occupancy(function)
    assert occupancy.waves() == 8
    assert occupancy.waves(vgpr=64) == 8 and occupancy.waves(vgpr=64, agpr=64) == 4
    limits = occupancy.limits(sgpr=100, vgpr=80, lds=40000)
    assert limits == {"sgpr": 7, "vgpr": 6, "groups": 4, "attribute": 8}


@pytest.mark.parametrize("stage", ["finalize-isel", "machine-scheduler"])
def test_pressure_is_what_llvm_tracks(stage):
    need("llc-22")
    ir = kernel_ir(shared("amdgpu/k05_diverge.cl"), "gfx90a")
    mir = llc(ir, "-mcpu=gfx90a", f"-stop-after={stage}")
    flags = "-x=mir", "-mcpu=gfx90a", "-run-pass=amdgpu-print-rp", "-filetype=null"
    printed = run("llc-22", *flags, stdin=mir).stderr
    after = re.findall(
        r"^ +\d+ +\d+ +(?:undef |dead )?%(\d+)\b.*\n +(\d+) +(\d+) *$", printed, re.M
    )
    expected = {int(number): int(vgprs) for number, _, vgprs in after}
    [function] = read_mir(mir).ops
    pressure, found = RegisterPressure(function), {}
    for op in function.instructions():
        # LLVM leaves out physical registers, which are live only until they are copied.
        if op.form.explicit_defs and op.parent is not function.body.first_block:
            first = op.field(0)
            number = int(first.name_hint[1:]) if op.results else first.name
            found[number] = pressure.after(op)["vgpr"]
    shared_numbers = found.keys() & expected.keys()
    assert len(shared_numbers) > 50
    assert {n: found[n] for n in shared_numbers} == {n: expected[n] for n in shared_numbers}


def test_pressure_counts_live_words_and_early_results():
    function = one_function(
        "amdgcn",
        "%0:areg_128_align2 = IMPLICIT_DEF",
        "%1:vreg_64_align2 = IMPLICIT_DEF",
        "early-clobber %2:areg_128_align2 = V_MFMA_F32_4X4X1F32_e64 %1.sub0, %1.sub1, %0, 0, 0, 0, "
        "implicit $mode, implicit $exec",
        "S_ENDPGM 0, implicit %2.sub1",
    )
    pressure = RegisterPressure(function)
    *_, product, _ = function.instructions()
    assert pressure.before(product) == {"agpr": 4, "vgpr": 2}
    assert pressure.after(product) == {"agpr": 1}
    assert pressure.peak()["agpr"] == 8


def test_a_kernel_takes_the_registers_of_its_callees():
    ir = """
        define void @callee() #0 { call void asm sideeffect "", "~{v99}"() ret void }
        define amdgpu_kernel void @k() #0 { call void @callee() ret void }
        attributes #0 = { noinline "target-cpu"="gfx900" "amdgpu-flat-work-group-size"="1,64" }"""
    flags = "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-enable-ipra=false"
    *_, kernel = read_mir(llc(ir, *flags, "-stop-after=prologepilog")).ops
    used = registers_used(kernel)
    assert used["vgpr"] == 100
    assert f"; Occupancy: {Occupancy(kernel).waves(**used)}\n" in llc(ir, *flags)
