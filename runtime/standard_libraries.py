"""The symbols of C's standard library, and the linker's flags for those of C++ and Rust."""

import os
import re
from pathlib import Path

from ..diagnostics import Error
from .toolchain import Toolchain
from .tools import find_tool, run_tool

_RUST_SYMBOL = re.compile(r"\b_ZN(3std|4core|5alloc)\w*17h[0-9a-f]{16}E|\b_R[NI]\w+_(3std|4core)")
_CXX_SYMBOL = re.compile(
    r"\b(__gxx_personality|__dynamic_cast|__cxa_(?!atexit|finalize)"
    r"|_Z(N?K?S[tsaiod]|n[wa]|d[la]|T[VI]))"
)


def c_library_symbols(tools: Toolchain) -> frozenset[str] | None:
    """All that the C library and `libm` define or use. None if they are not glibc's."""
    symbols: set[str] = set()
    for name in ("libc.so.6", "libm.so.6"):
        path = Path(os.fsdecode(run_tool([tools.compiler(), f"-print-file-name={name}"]).strip()))
        if not path.is_absolute():
            return None
        listing = run_tool([tools.binary_tool("nm"), "--dynamic", "--portability", "-p", path])
        symbols.update(re.findall(r"(?m)^[^@ ]+", listing.decode()))
    return frozenset(symbols)


def rustc(tools: Toolchain) -> list[str]:
    """The start of a command line."""
    cpu = "riscv64gc" if tools.cpu == "riscv64" else tools.cpu
    return [find_tool(["rustc"], "rustc"), f"--target={cpu}-unknown-linux-gnu"]


def cxx_flags(tools: Toolchain, assembly: str) -> list[str]:
    return ["-lstdc++"]


def rust_flags(tools: Toolchain, assembly: str) -> list[str]:
    folder = Path(run_tool([*rustc(tools), "--print=target-libdir"]).decode().strip())
    if (library := next(folder.glob("libstd-*.so"), None)) is None:
        raise Error(f"rustc has no shared standard library in {folder}")
    dynamic = [] if tools.is_host else ["-pie"]
    return [*dynamic, str(library), "-Xlinker", "-rpath", "-Xlinker", str(folder)]


def flags_by_symbols(tools: Toolchain, assembly: str) -> list[str]:
    """For LLVM IR, which does not say what language it came from."""
    if "lang_start" in assembly and _RUST_SYMBOL.search(assembly):
        return rust_flags(tools, assembly)
    return cxx_flags(tools, assembly) if _CXX_SYMBOL.search(assembly) else []
