"""OpenCL kernels through clang and llc, cut where our VGPR allocation begins and ends."""

import ctypes
import re

from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes

from . import need, run
from .mir import c_ir, llc, read_mir, write_mir

GPUS = ("gfx900", "gfx90a", "gfx1030")
START = "-stop-before=si-lower-sgpr-spills"
END = {"0": "-stop-before=si-fix-vgpr-copies", "2": "-stop-after=virtregrewriter,2"}


def kernel_ir(source, gpu):
    need("opt-22")
    language = ("-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "-nogpulib")
    target = ("-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}")
    ir = c_ir(source, *language, *target, "-fno-slp-vectorize", "-fno-vectorize")
    passes = ("-passes=internalize,globaldce", "-internalize-public-api-list=k")
    return run("opt-22", "-S", *passes, stdin=ir).stdout


def _llc_for(gpu, level, text, *flags):
    return llc(text, f"-mcpu={gpu}", f"-O{level}", "-enable-ipra=false", *flags)


def stopped(ir, gpu, level, *flags):
    """The module that llc has made when one of the flags stops it."""
    return read_mir(_llc_for(gpu, level, ir, *flags))


def transform(module, passes):
    run_passes(new_context(), module, passes)
    return module


def resume(module, gpu, level):
    """The assembly that llc makes of our allocation, which it verifies and can assemble."""
    start = END[level].replace("-stop", "-start")
    assembly = _llc_for(gpu, level, write_mir(module), "-x=mir", start, "-verify-machineinstrs")
    assembler = "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-filetype=obj"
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
