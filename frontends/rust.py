"""Rust, with rustc as the front end and nothing more."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..diagnostics import Error, Place
from ..runtime.standard_libraries import rustc
from ..runtime.toolchain import Toolchain
from ..runtime.tools import run_tool

# Against the shared standard library, a crate needs no allocator module beside its own IR.
_FRONT_END_ONLY = ("-Cprefer-dynamic", "-Cno-prepopulate-passes", "-Ccodegen-units=1")
_PRETTY_PRINTERS = re.compile(rb"(?m)^(?:  %\w+ = load volatile i8, ptr )?@__rustc_debug_gdb_.*")
"""They are for variables, and the load that keeps them would make `-g` change the code."""


def rust_ir(
    path: str | Path, tools: Toolchain, flags: Sequence[str] = (), *, optimize: bool
) -> bytes:
    """Without `optimize`, arithmetic is checked for overflow, as in rustc's own debug builds."""
    if not Path(path).is_file():
        raise Error("cannot read this file", Place(str(path)))
    source = f"./{path}" if str(path).startswith(("-", "@")) else path
    flags = ["--edition=2021", "--crate-name=main", f"-Copt-level={2 if optimize else 0}", *flags]
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        output = Path(folder, "main.ll")
        run_tool([*rustc(tools), *flags, *_FRONT_END_ONLY, "--emit=llvm-ir", "-o", output, source])
        return _PRETTY_PRINTERS.sub(b"", output.read_bytes())
