"""The system's clang, which is our front end for C."""

from collections.abc import Sequence
from pathlib import Path

from ..diagnostics import Error, Place
from .toolchain import Toolchain
from .tools import find_tool

_NAMES = ("clang-22", "clang", *(f"clang-{version}" for version in range(21, 13, -1)))

NO_HARDENING = (
    "--start-no-unused-arguments",
    "-fno-stack-protector",
    "-fno-stack-clash-protection",
    "-fcf-protection=none",
    "--end-no-unused-arguments",
)
"""Some systems build clang with these on. What we compile does not depend on that."""

NO_FRAME_POINTERS = "-fomit-frame-pointer"
"""clang keeps them unasked at -O0, and on AArch64. Our unwind tables serve instead."""

NO_LIFETIMES = "-disable-lifetime-markers"
"""For the front end itself. We drop the markers, but ending them takes a switch and several blocks
for each `return` or `break` that leaves a scope."""

# At -O0, clang would mark every function as one not to optimise or inline.
_FRONT_END_ONLY = ("-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-o", "-")


def find_clang() -> str:
    return find_tool(_NAMES, "clang")


def ir_command(path: str | Path, tools: Toolchain, flags: Sequence[str] = ()) -> list[str]:
    """The command that writes a file's IR, which no pass of LLVM's has touched."""
    if not Path(path).is_file():
        raise Error("cannot read this file", Place(str(path)))
    source = f"./{path}" if str(path).startswith(("-", "@")) else str(path)
    defaults = [f"--target={tools.triple}", *_FRONT_END_ONLY, *NO_HARDENING, NO_FRAME_POINTERS]
    defaults += ["-Xclang", NO_LIFETIMES, "-fno-strict-aliasing"]
    return [find_clang(), *defaults, *flags, source]
