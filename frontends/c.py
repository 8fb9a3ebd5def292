"""C, with clang as the front end and nothing more."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..runtime.clang import ir_command
from ..runtime.toolchain import Toolchain
from ..runtime.tools import Command, run_tool
from .ll import LLFrontend
from .ll.generated import Detail, GeneratedSource

_DETAILS = {Detail.LINES: "line-tables-only", Detail.VARIABLES: "limited"}


def read_c(ctx: Context, path: str | Path, tools: Toolchain, flags: Sequence[str] = ()) -> ModuleOp:
    stated = [flag for flag in flags if flag.startswith("-ffp-contract=")]
    reader = LLFrontend(contract=stated[-1:] == ["-ffp-contract=on"])
    command = ir_command(path, tools, flags)
    return reader.read_source(source_made_by(command, str(path), run_tool(command)))


def source_made_by(command: Command, name: str, ir: bytes) -> GeneratedSource:
    """`ir` is what an `ir_command` has written for the file of that name."""
    return GeneratedSource(name, ir, lambda detail: again([*command, "-Xclang", flag_for(detail)]))


def flag_for(detail: Detail) -> str:
    """For clang's front end itself, where it changes no macro and no other default."""
    return f"-debug-info-kind={_DETAILS[detail]}"


def again(command: Command, stdin: bytes = b"") -> bytes:
    """What clang writes for a file whose warnings it has given already."""
    return subprocess.run(command, input=stdin, capture_output=True).stdout
