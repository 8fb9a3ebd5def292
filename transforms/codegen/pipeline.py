"""The way from `llvm` and `ext` to allocated machine code, for any CPU."""

from dataclasses import dataclass
from importlib import import_module

from xdsl.passes import ModulePass

from ...runtime.toolchain import toolchain
from ..ext.return_structs import ReturnStructs
from ..pipeline import Pipeline

DIALECTS = {"riscv64": "rv", "aarch64": "a64", "x86_64": "lir"}
"""Each CPU's dialect. It also names the back end's folder in `transforms/`, whose `pipeline`
module has `codegen_passes` and `SELECTOR`, and its assembly target."""


@dataclass(frozen=True)
class Codegen(Pipeline):
    """Turn functions of `llvm` and `ext` ops into machine code that is ready to print: select
    instructions, allocate registers, and lay out frames and blocks.

    `target` is `riscv64`, `aarch64` or `x86_64`, and by default the host. `optimize=false` leaves
    out the passes that only make the code better. `check=true` proves that the allocation keeps
    every value's flow.
    """

    name = "lowerdeck-codegen"

    target: str | None = None
    optimize: bool = True
    check: bool = False

    @property
    def dialect(self) -> str:
        return DIALECTS[toolchain(self.target).cpu]

    def passes(self) -> list[ModulePass]:
        back_end = import_module(f"..{self.dialect}.pipeline", __package__)
        passes = back_end.codegen_passes(optimize=self.optimize, check=self.check)
        return [ReturnStructs(self.target), *passes]
