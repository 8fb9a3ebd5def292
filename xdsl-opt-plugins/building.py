"""From a source file or a module to assembly, and from there to an executable."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ..diagnostics import Error, Place
from ..dialects.ext.abi import TRIPLE
from ..runtime import sysy
from ..runtime.toolchain import Toolchain, toolchain
from ..transforms.codegen.pipeline import Codegen
from .linking import binding_passes, is_library_code
from .names import new_context, parse_passes
from .reading import read_module
from .running import emit, run_passes


@dataclass(frozen=True)
class Build:
    """How to compile. The fields are the flags of `lowerdeck build`."""

    target: str | None = None
    optimize: bool = True
    check: bool = False
    """Whether to verify the IR after each pass, and to prove the register allocation."""
    c_flags: Sequence[str] = ()
    link_flags: Sequence[str] = ()

    @property
    def tools(self) -> Toolchain:
        return toolchain(self.target)

    @property
    def codegen(self) -> Codegen:
        return Codegen(self.tools.cpu, self.optimize, self.check)

    def passes(self, lowering: str = "", *, is_only_input: bool = False) -> list[ModulePass]:
        """The whole pipeline, for an input that `lowering` takes to `llvm` and `ext`."""
        tuned = f"lowerdeck-optimize{{target={self.tools.cpu}}}"
        optimizer = tuned if self.optimize else "ssa-mem2reg"
        binding = binding_passes(self.c_flags, self.link_flags, is_only_input=is_only_input)
        return [*parse_passes(lowering), *binding, *parse_passes(optimizer), self.codegen]

    def compile_module(
        self, module: ModuleOp, lowering: str = "", *, is_only_input: bool = False
    ) -> str:
        """The assembly for `module`, which is lowered in place."""
        ctx = new_context()
        self._check_abi(module)
        passes = self.passes(lowering, is_only_input=is_only_input)
        run_passes(ctx, module, passes, verify_each=self.check)
        return emit(ctx, module, f"{self.codegen.dialect}-asm")

    def _check_abi(self, module: ModuleOp) -> None:
        """clang builds one CPU's struct passing and `va_list` into the IR that it writes."""
        triple = module.attributes.get(TRIPLE)
        cpu = triple.data.partition("-")[0] if isinstance(triple, StringAttr) else ""
        if cpu and toolchain(cpu) != self.tools:
            raise Error(f"this IR was made for {cpu}, not {self.tools.cpu}; use --target {cpu}")

    def compile_file(self, path: str | Path, *, is_only_input: bool = False) -> str:
        """The assembly for a source file."""
        language = language_of(path)
        module = language.read(path, self)
        return self.compile_module(module, language.lowering, is_only_input=is_only_input)

    def executable(self, paths: Sequence[str | Path], output: Path) -> None:
        """Compile the source files among `paths`, and link them with the rest."""
        self.tools.compiler()  # Say that it is missing before the long part, not after.
        with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
            inputs: list[Path] = []
            libraries: list[Path] = []
            flags = list(self.link_flags)
            for number, path in enumerate(paths):
                if Path(path).suffix in _LINKER_INPUTS:
                    inputs.append(Path(path))
                    continue
                inputs.append(Path(folder, f"{number}.s"))
                assembly = self.compile_file(path, is_only_input=len(paths) == 1)
                inputs[-1].write_text(assembly)
                if _CALLS_LIBATOMIC.search(assembly):
                    flags.append("-latomic")
                libraries += language_of(path).libraries(self.tools)
            self.tools.link([*inputs, *dict.fromkeys(libraries)], output, flags)


def compile_module(module: ModuleOp, target: str | None = None, *, optimize: bool = True) -> str:
    """Assembly for a module of `llvm`, `ext` or xDSL's core dialects, which is left as it was."""
    return Build(target, optimize).compile_module(module.clone(), LANGUAGES[".mlir"].lowering)


def _read(path: str | Path, build: Build) -> ModuleOp:
    return read_module(new_context(), path)


def _read_c(path: str | Path, build: Build) -> ModuleOp:
    from ..frontends.c import read_c

    pic = ["-fPIC"] if is_library_code(build.c_flags, build.link_flags) else []
    return read_c(new_context(), path, build.tools, [*build.c_flags, *pic])


@dataclass(frozen=True)
class Language:
    """A kind of source file."""

    read: Callable[[str | Path, Build], ModuleOp] = _read
    lowering: str = ""
    """The passes that take what `read` gives to `llvm` and `ext`."""
    libraries: Callable[[Toolchain], list[Path]] = lambda tools: []
    """What its programs link with, besides the C library."""


# An `i128` in a stack slot is easier to promote before it is split.
_FROM_LLVM = "ssa-mem2reg,ext-legalize"
LANGUAGES = {
    ".sy": Language(libraries=lambda tools: [sysy.library(tools)]),
    ".mlir": Language(lowering="convert-core-to-llvm,ext-legalize"),
    ".ll": Language(lowering=_FROM_LLVM),
    ".c": Language(_read_c, _FROM_LLVM),
}

_CALLS_LIBATOMIC = re.compile(r"__atomic_[a-z_]+_\d|atomic_thread_fence")
_LINKER_INPUTS = (".o", ".a", ".so", ".s", ".S")


def language_of(path: str | Path) -> Language:
    language = LANGUAGES.get(Path(path).suffix)
    if language is None:
        cause = f"the extension does not say what this file is; use {', '.join(LANGUAGES)}"
        raise Error(cause, Place(str(path)))
    return language
