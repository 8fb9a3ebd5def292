"""C, with clang as the front end and nothing more."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..diagnostics import Error, Place
from ..runtime.clang import NO_FRAME_POINTERS, NO_HARDENING, find_clang
from ..runtime.toolchain import Toolchain
from ..runtime.tools import Command, run_tool
from .ll import LLFrontend
from .ll.generated import Detail, GeneratedSource

# At -O0, clang would mark every function as one not to optimise or inline.
_FRONT_END_ONLY = ("-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-S", "-o", "-")
_DETAILS = {Detail.LINES: "line-tables-only", Detail.VARIABLES: "limited"}


def read_c(ctx: Context, path: str | Path, tools: Toolchain, flags: Sequence[str] = ()) -> ModuleOp:
    stated = [flag for flag in flags if flag.startswith("-ffp-contract=")]
    reader = LLFrontend(contract=stated[-1:] == ["-ffp-contract=on"])
    return reader.read_source(c_source(path, tools, flags))


def c_source(path: str | Path, tools: Toolchain, flags: Sequence[str] = ()) -> GeneratedSource:
    """The IR that clang makes of a file."""
    if not Path(path).is_file():
        raise Error("cannot read this file", Place(str(path)))
    source = f"./{path}" if str(path).startswith(("-", "@")) else path
    defaults = [f"--target={tools.triple}", *_FRONT_END_ONLY, *NO_HARDENING, NO_FRAME_POINTERS]
    command = [find_clang(), *defaults, *flags, source]
    return GeneratedSource(
        str(path), run_tool(command), lambda detail: again([*command, "-Xclang", flag_for(detail)])
    )


def flag_for(detail: Detail) -> str:
    """For clang's front end itself, where it changes no macro and no other default."""
    return f"-debug-info-kind={_DETAILS[detail]}"


def again(command: Command, stdin: bytes = b"") -> bytes:
    """What clang writes for a file whose warnings it has given already."""
    return subprocess.run(command, input=stdin, capture_output=True).stdout
