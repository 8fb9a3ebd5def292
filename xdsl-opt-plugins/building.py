"""From a source file or a module to assembly, and from there to an executable."""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ..diagnostics import Error, Place
from ..dialects.ext.abi import TRIPLE
from ..dialects.ext.march import CONTRACTIONS, march_of
from ..runtime import mlir, sysy
from ..runtime.march import March, baseline
from ..runtime.standard_libraries import cxx_flags, flags_by_symbols, rust_flags
from ..runtime.toolchain import LinkerFlag, LinkerInput, Toolchain, march_named, toolchain
from ..transforms.codegen.pipeline import Codegen
from ..transforms.ext.set_debug_info import SetDebugInfo
from ..transforms.ext.set_march import SetMarch
from ..transforms.insertion import Insertion, inserted_passes, with_insertions
from ..transforms.kernels.passes import kernel_passes
from .debug_flags import DebugFlags
from .features import check_without_c
from .inserting import check_anchors
from .linking import binding_passes, is_library_code
from .names import new_context, parse_passes
from .reading import parse_module, read_input, read_module
from .running import emit, run_passes
from .tool_flags import tool_flags


@dataclass(frozen=True)
class Build:
    """How to compile. The fields are the flags of `lowerdeck build`."""

    target: str | None = None
    optimize: bool = True
    check: bool = False
    """Whether to verify the IR after each pass, and to prove the register allocation."""
    c_flags: Sequence[str] = ()
    link_flags: Sequence[str] = ()
    insertions: Sequence[Insertion] = ()
    only_functions: Sequence[str] = ()
    march: str | None = None
    runs_here: bool = False
    """Whether the code is for this machine alone, and so may by default use all that it has."""

    def __post_init__(self) -> None:
        tool_flags(self.c_flags)  # Refuse a flag before any work is done.
        if self.fp_contract not in (None, *CONTRACTIONS):
            raise Error(f"-ffp-contract is one of {', '.join(CONTRACTIONS)}")
        if self.march is not None and (cpu := march_named(self.march).cpu) != self.tools.cpu:
            raise Error(f"-march={self.march} is for {cpu}, not {self.tools.cpu}")

    @property
    def tools(self) -> Toolchain:
        return toolchain(self.target or (self.march and march_named(self.march).cpu))

    @property
    def features(self) -> March:
        """What the code may use, unless its IR says otherwise and `march` does not."""
        if self.march is not None:
            return march_named(self.march)
        is_native = self.runs_here and self.tools.is_host
        return march_named("native") if is_native else baseline(self.tools.cpu)

    @property
    def fp_contract(self) -> str | None:
        stated = [flag for flag in self.c_flags if flag.startswith("-ffp-contract=")]
        return stated[-1].partition("=")[2].removesuffix("-honor-pragmas") if stated else None

    @property
    def set_march(self) -> SetMarch:
        name = self.features.name
        if self.march is None:
            return SetMarch(default=name, fp_contract=self.fp_contract)
        return SetMarch(name, fp_contract=self.fp_contract)

    @property
    def debug_passes(self) -> list[ModulePass]:
        """Without a flag, an input keeps the debug information that it came with."""
        flags = DebugFlags.among(self.c_flags)
        if flags.is_on:
            return [SetDebugInfo(flags.version, flags.directory, flags.prefix_maps)]
        return [] if flags.is_on is None else [SetDebugInfo(strip=True)]

    def launcher(self) -> list[str]:
        """What goes before the executable on the command line that runs it."""
        return self.tools.launcher(self.features)

    @property
    def codegen(self) -> Codegen:
        return Codegen(self.tools.cpu, self.optimize, self.check)

    def passes(self, lowering: str = "", *, is_only_input: bool = False) -> list[ModulePass]:
        """The whole pipeline, for an input that `lowering` takes to `llvm` and `ext`."""
        tuned = f"lowerdeck-optimize{{target={self.tools.cpu}}}"
        optimizer = tuned if self.optimize else "ssa-mem2reg,ext-fold-math"
        binding = binding_passes(self.c_flags, self.link_flags, is_only_input=is_only_input)
        ours, insertions = list[ModulePass](), self.insertions
        if self.optimize and _FROM_CORE in lowering:
            ours = kernel_passes(self.tools.cpu)
            insertions = [_ahead_of_kernels(each, ours[0]) for each in insertions]
        ours += [*parse_passes(lowering), *binding, *parse_passes(optimizer), self.codegen]
        return with_insertions([self.set_march, *self.debug_passes, *ours], insertions)

    def compile_module(
        self, module: ModuleOp, lowering: str = "", *, is_only_input: bool = False
    ) -> str:
        """The assembly for `module`, which is lowered in place."""
        ctx = new_context()
        self.check_abi(module)
        passes = self.passes(lowering, is_only_input=is_only_input)
        inserted = inserted_passes(self.insertions)
        run_passes(ctx, module, passes, verify_each=self.check, verify_after=inserted)
        return emit(ctx, module, f"{self.codegen.dialect}-asm")

    def check_abi(self, module: ModuleOp) -> None:
        """clang builds one CPU's struct passing and `va_list` into the IR that it writes."""
        triple = module.attributes.get(TRIPLE)
        cpu = triple.data.partition("-")[0] if isinstance(triple, StringAttr) else ""
        if cpu and toolchain(cpu) != self.tools:
            raise Error(f"this IR was made for {cpu}, not {self.tools.cpu}; use --target {cpu}")
        if self.march is None:
            march_of(module, self.tools.cpu)  # It refuses that of another CPU.

    def compile_file(self, path: str | Path, *, is_only_input: bool = False) -> str:
        """The assembly for a source file."""
        language = language_of(path)
        build = replace(self, c_flags=[*language.c_flags, *self.c_flags])
        module = language.read(path, build)
        if self.only_functions:
            from .extraction.module import extract_from_module

            extract_from_module(module, str(path), self.only_functions)
        return build.compile_module(module, language.lowering, is_only_input=is_only_input)

    def check_inputs(self, paths: Sequence[str | Path]) -> None:
        """Refuse a flag that none of these files could honour. Objects may have come from C."""
        if not any(Path(path).suffix in (".c", *_CXX, *_LINKER_INPUTS) for path in paths):
            check_without_c(self.c_flags)
        self.check_insertions(paths)

    def check_insertions(self, paths: Sequence[str | Path]) -> None:
        """Refuse an insertion beside a pass that runs for none of the source files."""
        sources = [path for path in paths if Path(path).suffix not in _LINKER_INPUTS]
        if self.insertions and sources:
            plain = replace(self, insertions=())
            lowerings = {language_of(path).lowering for path in sources}
            pipelines = [
                Build.passes(plain, each, is_only_input=len(paths) == 1) for each in lowerings
            ]
            check_anchors(self.insertions, pipelines)

    def with_flags_among(self, paths: Sequence[LinkerInput]) -> "Build":
        """The build that compiles each of these files, and so knows all of the linker's flags."""
        placed = [path.text for path in paths if isinstance(path, LinkerFlag)]
        return replace(self, link_flags=[*self.link_flags, *placed])

    def executable(self, paths: Sequence[LinkerInput], output: Path) -> None:
        """Compile the source files among `paths`, and link them with the rest, in that order."""
        files = [path for path in paths if not isinstance(path, LinkerFlag)]
        self.check_inputs(files)
        self.tools.compiler()  # Say that it is missing before the long part, not after.
        build = self.with_flags_among(paths)
        passed_on = tool_flags(self.c_flags)
        with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
            inputs: list[LinkerInput] = []
            libraries: list[Path] = []
            runner_calls: set[str] = set()
            flags = [*passed_on.assembler, *self.link_flags]
            flags += self.features.assembler_flags if self.march else []
            for number, path in enumerate(paths):
                if isinstance(path, LinkerFlag) or Path(path).suffix in _LINKER_INPUTS:
                    inputs.append(path)
                    runner_calls |= _runner_calls_of(path)
                    continue
                assembly = build.compile_file(path, is_only_input=len(files) == 1)
                inputs.append(written := Path(folder, f"{number}.s"))
                written.write_bytes(assembly.encode(errors="surrogateescape"))
                if _CALLS_LIBATOMIC.search(assembly):
                    flags.append("-latomic")
                if "-c" not in flags:
                    libraries += language_of(path).libraries(self.tools)
                    flags += language_of(path).link_flags(self.tools, assembly)
                if language_of(path).may_come_from_mlir:
                    runner_calls |= mlir.names_in(written.read_bytes())
            inputs += [*dict.fromkeys(libraries), *_libraries_again(paths)]
            if runner_calls and "-c" not in flags:
                inputs.append(mlir.archive(self.tools, runner_calls, Path(folder)))
            self.tools.link(inputs, output, [*flags, *passed_on.linker])


_FROM_CORE = "convert-core-to-llvm"


def _ahead_of_kernels(insertion: Insertion, first: ModulePass) -> Insertion:
    """A pass that goes before the lowering expects the module as it was written."""
    if insertion.anchor != _FROM_CORE or insertion.is_after:
        return insertion
    return replace(insertion, anchor=first.name, run=1)


def _runner_calls_of(path: LinkerInput) -> set[str]:
    """An object or assembly may have been made from MLIR. The linker reports a missing one."""
    if isinstance(path, LinkerFlag) or Path(path).suffix not in (".o", ".s"):
        return set()
    with suppress(OSError):
        return mlir.names_in(Path(path).read_bytes())
    return set()


def _libraries_again(paths: Sequence[LinkerInput]) -> list[LinkerFlag]:
    """Each `-l` that a file follows, so that a library also serves the files after it.

    None if a flag switches to static libraries, since the repeat might then find a shared one.
    """
    passed: list[LinkerFlag] = []
    followed = 0
    for path in paths:
        if not isinstance(path, LinkerFlag):
            followed = len(passed)
        elif path.text.startswith("-l"):
            passed.append(path)
        elif {"-Bstatic", "-static", "-dn", "-non_shared"} & set(path.text.split(",")):
            return []
    return passed[:followed]


def compile_module(
    module: ModuleOp, target: str | None = None, *, optimize: bool = True, march: str | None = None
) -> str:
    """Assembly for a module of `llvm`, `ext` or xDSL's core dialects, which is left as it was."""
    build = Build(target, optimize, march=march)
    return build.compile_module(module.clone(), LANGUAGES[".mlir"].lowering)


def _read(path: str | Path, build: Build) -> ModuleOp:
    return read_module(new_context(), path)


def _read_ll(path: str | Path, build: Build) -> ModuleOp:
    from ..frontends.ll import LLFrontend

    name, data = read_input(path)
    return parse_module(new_context(), LLFrontend(build.fp_contract == "on"), data, name)


_MACROS_AT_O0 = ("-U__OPTIMIZE__", "-D__NO_INLINE__")
"""clang itself always runs at -O2."""


def _read_c(path: str | Path, build: Build) -> ModuleOp:
    from ..frontends.c import c_source
    from ..frontends.ll import LLFrontend

    pic = ["-fPIC"] if is_library_code(build.c_flags, build.link_flags) else []
    macros = () if build.optimize else _MACROS_AT_O0
    # Unasked, the macros stay those of `build`, so that `run` compiles the same program.
    march = build.features.front_end_flags if build.march else ()
    flags = [*march, *macros, *tool_flags(build.c_flags).front_end, *pic]
    source = c_source(path, build.tools, flags)
    return LLFrontend(build.fp_contract == "on").read_source(source, is_trusted=not build.check)


def _read_rust(path: str | Path, build: Build) -> ModuleOp:
    from ..frontends.rust import read_rust

    flags = DebugFlags.among(build.c_flags).for_rustc
    return read_rust(new_context(), path, build.tools, flags, optimize=build.optimize)


@dataclass(frozen=True)
class Language:
    """A kind of source file."""

    read: Callable[[str | Path, Build], ModuleOp] = _read
    lowering: str = ""
    """The passes that take what `read` gives to `llvm` and `ext`."""
    libraries: Callable[[Toolchain], list[Path]] = lambda tools: []
    """What its programs link with, besides the C library."""
    may_come_from_mlir: bool = False
    """Whether its programs also get the functions of MLIR's runner that they lack."""
    link_flags: Callable[[Toolchain, str], list[str]] = lambda tools, assembly: []
    """For the libraries of the system that a file with this assembly needs."""
    c_flags: Sequence[str] = ()
    """Its defaults."""


# An `i128` in a stack slot is easier to promote before it is split.
_FROM_LLVM = "ssa-mem2reg,ext-legalize"
_CXX = (".cpp", ".cc", ".cxx")
LANGUAGES = {
    ".sy": Language(libraries=lambda tools: [sysy.library(tools)]),
    ".mlir": Language(lowering=f"{_FROM_CORE},ext-legalize", may_come_from_mlir=True),
    ".ll": Language(_read_ll, _FROM_LLVM, may_come_from_mlir=True, link_flags=flags_by_symbols),
    ".c": Language(_read_c, _FROM_LLVM),
    **dict.fromkeys(
        _CXX, Language(_read_c, _FROM_LLVM, link_flags=cxx_flags, c_flags=["-fexceptions"])
    ),
    ".rs": Language(_read_rust, _FROM_LLVM, link_flags=rust_flags, c_flags=["-fexceptions"]),
}

_CALLS_LIBATOMIC = re.compile(r"__atomic_[a-z]|atomic_thread_fence")
_LINKER_INPUTS = (".o", ".a", ".so", ".s", ".S")


def language_of(path: str | Path) -> Language:
    """Standard input, `-`, is MLIR."""
    suffix = ".mlir" if path == "-" else Path(path).suffix
    language = None if suffix == ".C" else LANGUAGES.get(suffix.lower())  # `.C` is C++.
    if language is None:
        cause = f"the extension does not say what this file is; use {', '.join(LANGUAGES)}"
        raise Error(cause, Place(str(path)))
    return language
