"""`-march` and `-ffp-contract`, from the command line to the instructions."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.ext import build
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.jit import jit
from lowerdeck.runtime.march import parse_march
from lowerdeck.transforms.ext.capabilities import capabilities_of
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, f32, i32
from xdsl.ir import Block


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("znver3", "x86-64-v3"),
        ("armv8.2-a+crc", "armv8-a"),
        ("rv64imafdc_zicsr_zifencei", "rv64gc"),
        ("rv64gcbv", "rv64gc_zba_zbb_zbs"),
        ("rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zbb1p0_zba1p0", "rv64gc_zba_zbb"),
        ("rv64gc_zicond_zbs", "rv64gc_zbs_zicond"),
    ],
)
def test_a_name_stands_for_what_we_use_of_it(given, name):
    assert parse_march(given).name == name


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-march=x86-64-v9"], "-march=x86-64-v9 is not known"),
        (["-march=rv64imac"], "needs at least rv64g"),
        (["-march=rv64gc_zbq"], "unknown extension 'zbq'"),
        (["-march=armv8-a+nosimd"], "is not known"),
        (["-march=armv8-a", "--target=riscv64"], "is for aarch64, not riscv64"),
        (["-ffp-contract=maybe"], "-ffp-contract is one of"),
    ],
)
def test_a_bad_choice_is_named(flags, cause, capfd):
    assert dispatch(["build", "-S", "a.ll", *flags]) == 1
    assert cause in capfd.readouterr().err


def test_printed_ir_keeps_its_cpu(capfd):
    Path("a.ll").write_text("define void @f() { ret void }")
    assert dispatch(["opt", "a.ll", "-march=rv64gc_zbb", "-o", "a.mlir"]) == 0
    assert 'ext.march = "rv64gc_zbb"' in Path("a.mlir").read_text()
    assert dispatch(["build", "-S", "a.mlir", "--target=aarch64"]) == 1
    assert "made for -march=rv64gc_zbb" in capfd.readouterr().err


def test_jit_refuses_code_that_could_not_run():
    other = "armv8-a" if Build().tools.cpu != "aarch64" else "x86-64"
    with pytest.raises(Error, match="this machine cannot run code for"):
        jit("func.func @f() { return }", march=other)


PRODUCTS = """
define double @one_expression(double %a, double %b, double %c) {
  %r = call double @llvm.fmuladd.f64(double %a, double %b, double %c)
  ret double %r
}
define double @flagged(double %a, double %b, double %c) {
  %p = fmul contract double %a, %b
  %r = fadd contract double %p, %c
  ret double %r
}
define double @half_flagged(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %r = fadd contract double %p, %c
  ret double %r
}
"""


@pytest.mark.parametrize("march", ["x86-64-v3", "armv8-a", "rv64gc"])
@pytest.mark.parametrize(("contract", "fused"), [("off", 0), (None, 1), ("on", 2), ("fast", 3)])
def test_what_is_fused(march, contract, fused):
    Path("a.ll").write_text(PRODUCTS)
    flags = [f"-ffp-contract={contract}"] if contract else []
    assert Build(march=march, c_flags=flags).compile_file("a.ll").count("fmadd") == fused


def test_a_pass_can_ask_what_an_op_costs():
    cpu = capabilities_of(ModuleOp([], {"ext.march": StringAttr("x86-64-v2")}))
    a, b = Block(arg_types=[i32, i32]).args
    assert (cpu.vector_bytes, cpu.vector_registers, cpu.lanes(f32)) == (16, 16, 4)
    assert not cpu.has_fma
    assert cpu.cost(build.binary(llvm.AddOp, a, b), 8) == 2
    assert cpu.cost(build.compare("sgt", a, b), 4) == 1
    assert cpu.cost(build.binary(llvm.SDivOp, a, b), 4) is None
