"""`lowerdeck llc` handles or refuses what a split run of llc cannot carry."""

import re

import pytest
from lowerdeck.cli.command import dispatch
from support import need, run, shared
from support.amdgpu import kernel_ir
from support.mir import RV_FLAGS, llc, riscv_ir

RESERVE_ONLY = "--reserve-only"
IDENTITY = """target triple = "riscv64-unknown-linux-gnu"
define signext i32 @f(i32 signext %a) { ret i32 %a }
"""


@pytest.fixture
def ours(tmp_path, capfd):
    """Compiles IR to assembly, or gives the diagnostic."""
    need("llc-22")

    def compile_(ir, *flags):
        (tmp_path / "in put.ll").write_text(ir)
        (output := tmp_path / "in put.s").write_text("as it was")
        if dispatch(["llc", *flags, str(tmp_path / "in put.ll")]) == 0:
            return output.read_text()
        assert output.read_text() == "as it was"
        return capfd.readouterr().err

    return compile_


def test_a_slot_that_variables_share(ours, tmp_path):
    (tmp_path / "a.c").write_text(
        """void use(int *);
        void f(int n) { if (n) { int a[9]; use(a); } else { int b[9]; use(b); use(b); } }"""
    )
    ir = riscv_ir(tmp_path / "a.c", "-g")
    assert re.search(r"'!\d+!\d+'", llc(ir, *RV_FLAGS, "-stop-before=riscv-opt-w-instrs"))
    assert ".debug_info" in ours(ir, *RV_FLAGS)


def test_exceptions_are_refused(ours, tmp_path):
    (tmp_path / "a.cpp").write_text(
        "void g(); int f() { try { g(); } catch (...) { return 1; } return 0; }"
    )
    assert "C++ exceptions are not supported" in ours(riscv_ir(tmp_path / "a.cpp"), *RV_FLAGS)


def test_the_large_code_model_is_refused(ours):
    ir = IDENTITY + "define ptr @address() { ret ptr @f }"
    assert "the large code model is not supported" in ours(ir, "-code-model=large")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-emit-call-site-info"], "-emit-call-site-info is not supported"),
        (["-stop-after=greedy"], "-stop-after is not supported"),
        (["-mtriple", "riscv32"], "not for riscv32"),
        (["--llc", "/nonexistent/llc"], "cannot run /nonexistent/llc"),
        (["-no-such-flag"], "Unknown command line argument"),
    ],
)
def test_refusals(ours, flags, message):
    assert message in ours(IDENTITY, *flags)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_pipe(level):
    need("llc-22", "llvm-as-22")
    bitcode = run("llvm-as-22", stdin=IDENTITY.encode()).stdout
    assert b"\tret\n" in run("lowerdeck", "llc", level, stdin=bitcode).stdout


def test_callees_come_first_on_amdgpu(ours):
    """Each function's resource use is summed over its callees, which must be known by then."""

    def summary(assembly):
        return re.findall(r"^\s*\.(?:type|set).*", re.sub(r"\d+", "N", assembly), re.M)

    ir = kernel_ir(shared("amdgpu/k06_call.cl"), "gfx900")
    definitions = re.findall(r"^define.*?^}\n", ir, re.M | re.S)
    backwards = reversed(definitions)
    ir = re.sub(r"^define.*?^}\n", lambda _: next(backwards), ir, flags=re.M | re.S)
    straight = llc(ir, "-mcpu=gfx900", "-enable-ipra=false")
    assert summary(ours(ir, "-mcpu=gfx900", "-verify-machineinstrs", RESERVE_ONLY)) == summary(
        straight
    )


def test_wave32(ours):
    ir = """target triple = "amdgcn-amd-amdhsa"
    define float @f(float %a, float %b) { %q = fdiv float %a, %b
      ret float %q }"""
    assert "v_div_fmas" in ours(ir, "-mcpu=gfx1030", "-verify-machineinstrs", RESERVE_ONLY)


HALVES = """target triple = "amdgcn-amd-amdhsa"
define half @f(half %a, ptr addrspace(3) %p) { %b = load half, ptr addrspace(3) %p
  %q = fmul half %a, %b
  ret half %q }"""


@pytest.mark.parametrize("gpu", ["gfx908", "gfx1100", "gfx1250"])
def test_our_allocator_takes_16_bit_values(ours, gpu):
    assembly = ours(HALVES, f"-mcpu={gpu}", "-verify-machineinstrs")
    assert "v_mul_f16" in assembly
    assert ("v0.l" in assembly) == (gpu == "gfx1100")


@pytest.mark.parametrize("gpu", ["gfx1100", "gfx11-generic"])
def test_user_sgprs_keep_their_padding(ours, gpu):
    def descriptor(assembly):
        return re.findall(r"\.amdhsa_(?:user|system)_.*", assembly)

    ir = """target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %group = call i32 @llvm.amdgcn.workgroup.id.x()
      store i32 %group, ptr addrspace(1) %out
      ret void }"""
    expected = descriptor(llc(ir, f"-mcpu={gpu}"))
    assert ".amdhsa_user_sgpr_count 13" in expected
    assert descriptor(ours(ir, f"-mcpu={gpu}")) == expected
    cuts = "--insert-after=machine-scheduler=dce", "--insert-after=prologepilog=dce"
    assert descriptor(ours(ir, f"-mcpu={gpu}", *cuts)) == expected


def test_global_wave_sync_keeps_its_waits(ours):
    def instructions(assembly):
        return re.findall(r"^\t([a-z]\w+)", assembly, re.M)

    ir = """target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @k(i32 %waves, ptr addrspace(1) %out) {
      store i32 0, ptr addrspace(1) %out
      call void @llvm.amdgcn.ds.gws.barrier(i32 %waves, i32 7)
      store i32 1, ptr addrspace(1) %out
      ret void }"""
    expected = instructions(llc(ir, "-mcpu=gfx90a"))
    assert instructions(ours(ir, "-mcpu=gfx90a", RESERVE_ONLY)) == expected


def test_what_our_allocator_refuses_is_left_to_llvms(ours):
    assert re.search(f"`gfx803` is not supported.*{RESERVE_ONLY}", ours(HALVES, "-mcpu=gfx803"))
    assert "v_mul_f16" in ours(HALVES, "-mcpu=gfx803", RESERVE_ONLY)


def test_llvms_removal_is_off_only_beside_ours(tmp_path, capfd):
    need("llc-22")
    (tmp_path / "a.ll").write_text(IDENTITY)
    for passes, is_off in (("dce", False), ("dce,sextw-removal{classic=true}", True)):
        dispatch(["llc", "--print-pipeline", "--pipeline", passes, str(tmp_path / "a.ll")])
        assert ("-riscv-disable-sextw-removal" in capfd.readouterr().out) == is_off


def test_a_pipeline_without_ours_keeps_what_the_abi_extends(ours, tmp_path):
    (tmp_path / "a.c").write_text(
        "int g(void); void use(long); void f(int n) { while (n) { use(n); n = n * 5 - g(); } }"
    )
    assembly = ours(riscv_ir(tmp_path / "a.c"), *RV_FLAGS, "--pipeline=dce")
    assert "subw" in assembly
    assert "sext.w" not in assembly


def test_a_fatal_error_of_llcs_has_no_stack_dump(ours):
    ir = """target triple = "riscv64-unknown-linux-gnu"
    define void @f() { call void @llvm.amdgcn.s.barrier()
      ret void }"""
    message = ours(ir)
    assert "Cannot select" in message
    assert not re.search("Stack dump|bug report|libLLVM", message)


def test_wave32_carries(ours):
    ir = """target triple = "amdgcn-amd-amdhsa"
    define i64 @f(i64 %a, i64 %b) { %q = udiv i64 %a, %b
      ret i64 %q }"""
    assert "v_add_co_ci_u32_e32" in ours(ir, "-mcpu=gfx1030", "-verify-machineinstrs")


@pytest.mark.parametrize(
    ("flags", "ir", "message"),
    [
        (["-mtriple=riscv64"], "define void @0() { ret void }", "the function @0 needs a name"),
        (["-mtriple=riscv64"], 'define void @f() { "a b": ret void }', "the block 'a b'"),
        (
            ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1250"],
            """@b = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
            define amdgpu_kernel void @f() {
              call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @b)
              ret void }""",
            "named barriers are not supported",
        ),
    ],
)
def test_what_cannot_be_restored_is_refused(ours, flags, ir, message):
    assert message in ours(ir, *flags)


def test_vectors_inside_a_named_type(ours):
    ir = "%pair = type { <vscale x 1 x i32>, <vscale x 1 x i32> }\n"
    ir += "define %pair @f(%pair %a) { ret %pair %a }"
    assert ".variant_cc\tf" in ours(ir, "-mtriple=riscv64", "-mattr=+v")
