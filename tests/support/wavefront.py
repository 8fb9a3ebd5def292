"""HIP kernels as MIR, at each of the points where the interpreter is to give the same results."""

from functools import cache, lru_cache

from . import ROOT, amdgpu
from .mir import c_ir

KERNELS = ROOT / "tests/amdgpu/interpreted"
GPUS = ("gfx908", "gfx90a", "gfx942", "gfx1101", "gfx1201")
OTHER_GPUS = ("gfx900", "gfx950", "gfx1010", "gfx1030", "gfx1151")
STAGES = {
    "virtual SGPRs": "-stop-before=machine-scheduler",
    "before": amdgpu.START,
    "LLVM's": amdgpu.END["2"],
    "ours": amdgpu.START,
    "final": "-stop-after=branch-relaxation",
}


@cache
def hip_ir(source, gpu, *flags):
    language = ("-x", "hip", "--cuda-device-only", "-nogpulib", "-nogpuinc")
    return c_ir(source, *language, f"--offload-arch={gpu}", *flags)


@lru_cache(maxsize=4)
def compiled(source, gpu, stage, *flags, level="2", scan="Iterative"):
    """`scan` is how a wave combines its atomics. Tests share the module, so none may change it."""
    strategy = f"-amdgpu-atomic-optimizer-strategy={scan}"
    module = amdgpu.stopped(hip_ir(source, gpu, *flags), gpu, level, STAGES[stage], strategy)
    if stage == "ours":
        amdgpu.transform(module, "amdgpu-wwm-regalloc{check=true}")
    return module
