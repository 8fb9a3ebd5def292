"""MIR from real compilers, and our tools run on it without starting a process."""

import re
from functools import cache
from io import BytesIO

from lowerdeck.frontends.mir import MIRFrontend
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes, verify
from lowerdeck.runtime.cache import cached

from . import need, run

RV_FLAGS = ("-O2", "-relocation-model=pic", "-mattr=+d")
SEXTW = "riscv-opt-w-instrs"
RESERVE = "amdgpu-reserve-wwm-regs"


def read_mir(text, passes="", triple=None):
    ctx = new_context()
    module = MIRFrontend(triple).parse(ctx, BytesIO(text.encode()), "test.mir")
    run_passes(ctx, module, passes)
    verify(module)
    return module


def write_mir(module):
    return emit(new_context(), module, "mir")


def through_text(module):
    return parse_mlir(new_context(), str(module).encode(), "test.mlir")


def llc(text, *flags):
    need("llc-22")
    return run("llc-22", *flags, "-o", "-", stdin=text).stdout


def as_llc_prints(mir, *flags):
    """The machine functions after a trip through llc, without the embedded IR."""
    printed = llc(mir, "-x", "mir", "-run-pass=none", *flags)
    return printed[printed.index("\n---\nname:") :]


def count_sext_w(mir):
    return len(re.findall(r"ADDIW (?:killed )?%\w+, 0\b", mir))


def c_ir(source, *flags):
    need("clang-22")

    def build(folder):
        run("clang-22", "-w", "-O2", "-S", "-emit-llvm", *flags, source, "-o", folder / "ir")

    key = [run("clang-22", "--version").stdout, source.read_bytes(), *flags]
    return (cached("test-ir", key, build) / "ir").read_text()


def riscv_ir(source, *flags, march="rv64gc"):
    target = ("--target=riscv64-linux-gnu", f"-march={march}", "-idirafter", "/usr/include")
    return c_ir(source, *target, *flags)


CPUS = ("riscv64", "aarch64", "x86_64")


@cache
def mir_after(source, target, stage):
    """What llc has made of a C file, or on `amdgcn` of OpenCL, when it has run one pass."""
    if target == "amdgcn":
        language = ("-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "-nogpulib")
        ir = c_ir(source, *language, "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a")
        return llc(ir, "-mcpu=gfx90a", "-enable-ipra=false", f"-stop-after={stage}")
    ir = c_ir(source, f"--target={target}-linux-gnu", "-idirafter", "/usr/include")
    return llc(ir, *machine_flags(target), f"-stop-after={stage}")


def machine_flags(target):
    return {"riscv64": RV_FLAGS, "amdgcn": ("-mcpu=gfx90a",)}.get(
        target, ("-relocation-model=pic",)
    )


def verified(mir, target):
    """The functions as llc prints them, once its verifier has passed them."""
    return as_llc_prints(mir, *machine_flags(target), "-verify-machineinstrs")


def one_function(target, *lines, head="", ir=""):
    """The function `f` with these lines in its first block."""
    body = "".join(f"  {line}\n" for line in ("bb.0:", *lines))
    embedded = "".join(f"  {line}\n" for line in ir.strip().split("\n"))
    text = f"--- |\n{embedded}...\n" * bool(ir) + f"---\nname: f\n{head}\nbody: |\n{body}"
    [function] = read_mir(text, triple=target).ops
    return function
