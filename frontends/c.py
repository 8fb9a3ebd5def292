"""C, with clang as the front end and nothing more."""

from collections.abc import Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..diagnostics import Error, Place
from ..runtime.clang import NO_HARDENING, find_clang
from ..runtime.toolchain import Toolchain
from ..runtime.tools import run_tool
from .ll import LLFrontend

# At -O0, clang would mark every function as one not to optimise or inline.
_FRONT_END_ONLY = ("-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-o", "-")


def read_c(ctx: Context, path: str | Path, tools: Toolchain, flags: Sequence[str] = ()) -> ModuleOp:
    """What we refuse is reported at its place in the LLVM IR, under the name `FILE.c.ll`."""
    if not Path(path).is_file():
        raise Error("cannot read this file", Place(str(path)))
    source = f"./{path}" if str(path).startswith(("-", "@")) else path
    defaults = [f"--target={tools.triple}", *_FRONT_END_ONLY, *NO_HARDENING]
    text = run_tool([find_clang(), *defaults, *flags, source])
    stated = [flag for flag in flags if flag.startswith("-ffp-contract=")]
    return LLFrontend(contract=stated[-1:] == ["-ffp-contract=on"]).read(ctx, text, f"{path}.ll")
