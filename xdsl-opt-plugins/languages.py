"""The kinds of source file: how each becomes a module, and what its programs link with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from xdsl.dialects.builtin import ModuleOp

from ..diagnostics import Error, Place
from ..runtime import sysy
from ..runtime.standard_libraries import cxx_flags, flags_by_symbols, rust_flags
from ..runtime.toolchain import Toolchain
from .debug_flags import DebugFlags
from .names import new_context
from .reading import choose_frontend, parse_and_verify, read_input

if TYPE_CHECKING:
    from ..frontends.ll.module import Promote


class Settings(Protocol):
    """What a front end needs of a `Build`."""

    @property
    def tools(self) -> Toolchain: ...
    @property
    def optimize(self) -> bool: ...
    @property
    def check(self) -> bool: ...
    @property
    def c_flags(self) -> Sequence[str]: ...
    @property
    def clang_flags(self) -> list[str]: ...
    @property
    def fp_contract(self) -> str | None: ...
    @property
    def strict_aliasing(self) -> bool: ...


@dataclass(frozen=True)
class Input:
    """The text that we read for a source file. For C, it is the IR that clang has made."""

    path: str
    name: str
    """For diagnostics."""
    data: bytes
    command: Sequence[str] = ()
    """What made it, if a diagnostic may have to ask for more."""
    left_out: Sequence[str] = ()
    """Its functions and variables that the executable does not need."""
    promote: "Promote | None" = None
    """For a compiler's IR, if its reader may do the work of the first `ssa-mem2reg`."""


def _file(path: str | Path, settings: Settings) -> Input:
    return Input(str(path), *read_input(path))


def _parse(text: Input, settings: Settings) -> ModuleOp:
    return parse_and_verify(new_context(), choose_frontend(text.path, None), text.data, text.name)


def _parse_ll(text: Input, settings: Settings) -> ModuleOp:
    from ..frontends.ll import LLFrontend

    reader = LLFrontend(settings.fp_contract == "on", strict_aliasing=settings.strict_aliasing)
    return reader.read(new_context(), text.data, text.name, set(text.left_out))


def _from_clang(path: str | Path, settings: Settings) -> Input:
    from ..runtime.clang import ir_command
    from ..runtime.tools import run_tool

    command = ir_command(path, settings.tools, settings.clang_flags)
    return Input(str(path), str(path), run_tool(command), command)


def _parse_clangs(text: Input, settings: Settings) -> ModuleOp:
    from ..frontends.c import source_made_by
    from ..frontends.ll import LLFrontend

    source = source_made_by(text.command, text.name, text.data)
    reader = LLFrontend(settings.fp_contract == "on", strict_aliasing=settings.strict_aliasing)
    is_trusted = not settings.check
    return reader.read_source(
        source, set(text.left_out), is_trusted=is_trusted, promote=text.promote
    )


def _from_rustc(path: str | Path, settings: Settings) -> Input:
    from ..frontends.rust import rust_ir

    flags = DebugFlags.among(settings.c_flags).for_rustc
    ir = rust_ir(path, settings.tools, flags, optimize=settings.optimize)
    return Input(str(path), f"{path}.ll", ir)


def _parse_rustcs(text: Input, settings: Settings) -> ModuleOp:
    from ..frontends.ll import LLFrontend

    return LLFrontend().read(new_context(), text.data, text.name)


@dataclass(frozen=True)
class Language:
    """A kind of source file."""

    fetch: Callable[[str | Path, Settings], Input] = _file
    parse: Callable[[Input, Settings], ModuleOp] = _parse
    lowering: str = ""
    """The passes that take what `parse` gives to `llvm` and `ext`."""
    libraries: Callable[[Toolchain], list[Path]] = lambda tools: []
    """What its programs link with, besides the C library."""
    may_come_from_mlir: bool = False
    """Whether its programs also get the functions of MLIR's runner that they lack."""
    link_flags: Callable[[Toolchain, str], list[str]] = lambda tools, assembly: []
    """For the libraries of the system that a file with this assembly needs."""
    c_flags: Sequence[str] = ()
    """Its defaults."""

    @property
    def runs_a_tool(self) -> bool:
        return self.fetch is not _file

    def read(self, path: str | Path, settings: Settings) -> ModuleOp:
        return self.parse(self.fetch(path, settings), settings)


FROM_CORE = "convert-core-to-llvm"
# An `i128` in a stack slot is easier to promote before it is split.
_FROM_LLVM = "ssa-mem2reg,ext-legalize"
CXX = (".cpp", ".cc", ".cxx")
_THROWING = ("-fexceptions",)
_CXX = Language(_from_clang, _parse_clangs, _FROM_LLVM, link_flags=cxx_flags, c_flags=_THROWING)
LANGUAGES = {
    ".sy": Language(libraries=lambda tools: [sysy.library(tools)]),
    ".mlir": Language(lowering=f"{FROM_CORE},ext-legalize", may_come_from_mlir=True),
    ".ll": Language(
        _file, _parse_ll, _FROM_LLVM, may_come_from_mlir=True, link_flags=flags_by_symbols
    ),
    ".c": Language(_from_clang, _parse_clangs, _FROM_LLVM),
    **dict.fromkeys(CXX, _CXX),
    ".rs": Language(
        _from_rustc, _parse_rustcs, _FROM_LLVM, link_flags=rust_flags, c_flags=_THROWING
    ),
}


def language_of(path: str | Path) -> Language:
    """Standard input, `-`, is MLIR."""
    suffix = ".mlir" if path == "-" else Path(path).suffix
    language = None if suffix == ".C" else LANGUAGES.get(suffix.lower())  # `.C` is C++.
    if language is None:
        cause = f"the extension does not say what this file is; use {', '.join(LANGUAGES)}"
        raise Error(cause, Place(str(path)))
    return language
