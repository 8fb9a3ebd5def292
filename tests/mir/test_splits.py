"""A split run of llc says what a straight one says: directives, metadata and special opcodes."""

import re
from collections import Counter
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from support import need, run, shared
from support.mir import c_ir, llc, riscv_ir

PROGRAMS = Path(__file__).parent / "programs"
RESERVE_ONLY = "--reserve-only"
OPENCL = ("-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "-nogpulib", "--target=amdgcn-amd-amdhsa")

FOLLOWS_THE_CODE = re.compile(
    r"\.(L|loc|cfi_(offset|restore|def_cfa|remember)|byte|half|short|word|long|quad|[us]leb|p2align)"
    r"|\.asci[iz] \\"
    r"|.*(gpr(?!_spill)|accum_offset|inst_pref|private_seg|uses_vcc|reserve_vcc)(?<!user_sgpr)"
)
"""Lines that depend on scheduling and allocation, which may differ."""
SPECIAL_OPCODE = re.compile(r"sd zero, 0\(sp\)|lpad|ssp|fence|ntl|ebreak|mret|s_barrier|s_trap")


def facts(assembly):
    found = Counter()
    for line in assembly.splitlines():
        if "Spill" in line:  # It may look like a stack probe.
            continue
        line = " ".join(re.sub(r"\s[#;].*|\"", "", line).split())
        is_directive = line.startswith((".", "- .")) and not FOLLOWS_THE_CODE.match(line)
        if is_directive or SPECIAL_OPCODE.match(line):
            found[re.sub(r"\.L\w+", "LABEL", line)] += 1
    return found


def sampled(quick, wide):
    return [*quick, *(pytest.param(each, marks=pytest.mark.sweep_only) for each in wide)]


@pytest.fixture
def split(tmp_path):
    need("llc-22")

    def compile_(ir, *flags):
        (tmp_path / "in.ll").write_text(ir)
        assert dispatch(["llc", *flags, str(tmp_path / "in.ll"), "-o", str(tmp_path / "out")]) == 0
        return (tmp_path / "out").read_text(errors="surrogateescape")

    return compile_


@pytest.fixture
def compare(split):
    def compare_(ir, *flags, ours=(), ignored="$^"):
        def kept(assembly):
            return {line: n for line, n in facts(assembly).items() if not re.search(ignored, line)}

        assembly = split(ir, *flags, *ours)
        assert kept(assembly) == kept(llc(ir, *flags, "-enable-ipra=false"))
        defined = set(re.findall(r"^(\.L\w+):", assembly, re.M))
        assert set(re.findall(r"\.L(?:BB|tmp)\w+", assembly)) <= defined
        return assembly

    return compare_


CLANG_FLAGS = sampled(
    ["-g -fPIC -fstack-protector-strong", "-fsanitize=undefined -fno-discard-value-names"],
    [
        *("-O1", "-Oz", "-pg", "-msave-restore", "-mcmodel=medany", "-femulated-tls"),
        *(f"-fsanitize={each}" for each in ("address", "thread", "kcfi", "shadow-call-stack")),
        *("-fsanitize-coverage=trace-pc-guard,pc-table", "-fprofile-instr-generate"),
        *("-fpatchable-function-entry=4,2", "-fxray-instrument -fxray-instruction-threshold=1"),
        *("-fPIC -mtls-dialect=desc", "-ffp-model=strict", "-fexceptions", "-ffixed-x18"),
        "-menable-experimental-extensions -march=rv64gc_zicfilp1p0_zicfiss1p0 -fcf-protection",
    ],
)


@pytest.mark.parametrize("flags", CLANG_FLAGS)
def test_clangs_flags(compare, flags):
    compare(riscv_ir(PROGRAMS / "features.c", *flags.split()), "-mattr=+d")


LLC_FLAGS = ["-O1", "-O3", "-function-sections", "-basic-block-address-map", "-fast-isel"]
LLC_FLAGS += ["-enable-machine-outliner", "-split-machine-functions", "-relocation-model=pic"]


@pytest.mark.parametrize("flag", sampled(["-stack-size-section"], LLC_FLAGS))
def test_llcs_flags(compare, flag):
    compare(riscv_ir(PROGRAMS / "features.c"), "-mattr=+d", flag)


def test_vector_conventions(compare):
    assembly = compare(riscv_ir(PROGRAMS / "vectors.c", march="rv64gcv"), "-mattr=+d")
    assert facts(assembly)[".variant_cc unused"] == 1


def test_stack_probes(compare, tmp_path):
    (tmp_path / "a.c").write_text("void use(void *); void f(long n) { char a[n]; use(a); }")
    ir = riscv_ir(tmp_path / "a.c", "-fstack-clash-protection")
    assert facts(compare(ir, "-mattr=+d", "-verify-machineinstrs"))["sd zero, 0(sp)"] == 2


def test_frames_and_labels_work(split, tmp_path):
    need("riscv64-linux-gnu-gcc", "qemu-riscv64")
    ir = riscv_ir(PROGRAMS / "frames.c", "-fstack-protector-strong", "-fstack-clash-protection")
    split(ir, "-mattr=+d", "-filetype=obj", "-verify-machineinstrs")
    run("riscv64-linux-gnu-gcc", "-static", tmp_path / "out", "-o", tmp_path / "program")
    assert run("qemu-riscv64", tmp_path / "program").stdout.split() == ["1", "10", "45", "0", "1"]


GPUS = sampled(["gfx942"], ["gfx803", "gfx900", "gfx1030", "gfx1101", "gfx1200", "gfx1250"])


@pytest.mark.parametrize("gpu", GPUS)
def test_kernels(compare, gpu):
    ir = c_ir(PROGRAMS / "kernels.cl", *OPENCL, f"-mcpu={gpu}")
    assembly = compare(ir, f"-mcpu={gpu}", ours=[RESERVE_ONLY])
    assert re.search(r"\.sgpr_spill_count: [1-9]", assembly)


def test_scratch_is_laid_out_as_its_base_registers_expect(split):
    def size(assembly):
        return re.findall(r"\.set scratch.private_seg_size, .*", assembly)

    ir = c_ir(PROGRAMS / "kernels.cl", *OPENCL, "-mcpu=gfx942")
    assert size(split(ir, "-mcpu=gfx942", RESERVE_ONLY)) == size(llc(ir, "-mcpu=gfx942")) != []


def test_an_object_has_the_spill_counts(split, tmp_path):
    need("llvm-readelf-22")
    ir = c_ir(PROGRAMS / "kernels.cl", *OPENCL, "-mcpu=gfx1030")
    counts = re.findall(r"spill_count: (\d+)", split(ir, "-mcpu=gfx1030"))
    split(ir, "-mcpu=gfx1030", "-filetype=obj")
    notes = run("llvm-readelf-22", "--notes", tmp_path / "out").stdout
    assert re.findall(r"spill_count: (\d+)", notes) == counts
    assert set(counts) != {"0"}


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    ("file", "system"),
    [("entry_points.ll", "amdhsa"), ("shaders.ll", "amdpal"), ("shaders.ll", "mesa3d")],
)
def test_entry_points(compare, gpu, file, system):
    ir = (PROGRAMS / file).read_text()
    compare(ir, f"-mcpu={gpu}", f"-mtriple=amdgcn-amd-{system}", ours=[RESERVE_ONLY])


@pytest.mark.sweep_only
@pytest.mark.parametrize("name", ["agpr_asm", "mma", "scan", "sgemm", "softmax", "tiles"])
def test_hip(compare, name):
    flags = ("-x", "hip", "--offload-device-only", "--offload-arch=gfx90a", "-nogpuinc")
    ir = c_ir(shared(f"amdgpu/hip/{name}.hip"), *flags, "-nogpulib")
    compare(ir, "-mcpu=gfx90a", ours=[RESERVE_ONLY])


@pytest.mark.sweep_only
@pytest.mark.parametrize("gpu", ["gfx900", "gfx1030"])
def test_libclc(compare, gpu):
    need("llvm-extract-22")
    names = "--rfunc=^_Z[0-9]+(fmod|lgamma|tan|mad_sat|rotate|atomic_add|barrier)[fdljP]"
    library = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
    ir = run("llvm-extract-22", "-S", "--recursive", "--rglob=.", names, library, "-o", "-").stdout
    compare(ir, f"-mcpu={gpu}")


@pytest.mark.sweep_only
@pytest.mark.parametrize("name", ["stb_image_write", "stb_sprintf", "stb_truetype"])
def test_c_libraries(compare, name):
    compare(riscv_ir(shared(f"riscv/libs/{name}.c"), "-fstack-protector-strong"), "-mattr=+d")
