"""OpenCL kernels through clang and llc, cut where our VGPR allocation begins and ends."""

import ctypes
import re
from functools import cache
from io import BytesIO

from lowerdeck.frontends.mir import MIRFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes

from . import need, run

CPUS = ("gfx900", "gfx90a", "gfx1030")
START = "-stop-before=si-lower-sgpr-spills"
END = {"0": "-stop-before=si-fix-vgpr-copies", "2": "-stop-after=virtregrewriter,2"}


@cache
def llvm_ir(source, cpu):
    need("clang-22", "opt-22", "llc-22")
    flags = "-x cl -cl-std=CL2.0 -cl-no-stdinc -target amdgcn-amd-amdhsa -nogpulib -O2"
    flags += f" -mcpu={cpu} -fno-slp-vectorize -fno-vectorize -S -emit-llvm -o -"
    text = run("clang-22", *flags.split(), source).stdout
    keep = "-passes=internalize,globaldce", "-internalize-public-api-list=k"
    return run("opt-22", "-S", *keep, stdin=text).stdout


def llc(text, cpu, level, *flags):
    command = "llc-22", f"-mcpu={cpu}", f"-O{level}", "-enable-ipra=false", *flags, "-o", "-"
    return run(*command, stdin=text).stdout


def read(mir):
    return MIRFrontend().parse(new_context(), BytesIO(mir.encode()), "kernel.mir")


def transform(module, passes):
    run_passes(new_context(), module, passes)
    return module


def resume(module, cpu, level):
    """The assembly that llc makes of our allocation, which it verifies and can assemble."""
    start = END[level].replace("-stop", "-start")
    mir = emit(new_context(), module, "mir")
    assembly = llc(mir, cpu, level, "-x=mir", start, "-verify-machineinstrs")
    assembler = "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-filetype=obj"
    need(assembler[0])
    run(*assembler, "-o", "-", stdin=assembly.encode())
    return assembly


def on_host(source, folder, output, constants, count, threads):
    """What a kernel `k(output, constants, count)` writes, or None if its lanes communicate."""
    if re.search(r"strict_wwm|update_dpp", source.read_text()):
        return None
    need("gcc")
    (folder / "host.c").write_text(
        "#define kernel\n#define global\n#define constant const\n"
        "#define __builtin_amdgcn_workitem_id_x() thread\n"
        "#define __builtin_amdgcn_readfirstlane(uniform) (uniform)\n"
        f'unsigned thread;\n#include "{source}"\n'
        "void launch(u32 *o, u32 *c, int n, int threads) {\n"
        "  for (thread = 0; thread < threads; thread++) k(o, c, n);\n}\n"
    )
    run("gcc", "-w", "-shared", "-fPIC", folder / "host.c", "-o", folder / "host.so")
    buffers = [(ctypes.c_uint32 * len(each))(*each) for each in (output, constants)]
    ctypes.CDLL(str(folder / "host.so")).launch(*buffers, count, threads)
    return [list(each) for each in buffers]
