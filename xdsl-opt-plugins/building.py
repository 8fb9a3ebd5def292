"""From a source file or a module to assembly, and from there to an executable."""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from ..diagnostics import Error
from ..dialects.ext.abi import TRIPLE
from ..dialects.ext.march import CONTRACTIONS, march_of
from ..rewriting.monitor import current_monitor, current_observer
from ..runtime import mlir
from ..runtime.march import March, baseline
from ..runtime.toolchain import LinkerFlag, LinkerInput, Toolchain, march_named, toolchain
from ..transforms.codegen.pipeline import Codegen
from ..transforms.ext.set_debug_info import SetDebugInfo
from ..transforms.ext.set_march import SetMarch
from ..transforms.insertion import Insertion, inserted_passes, with_insertions
from ..transforms.kernels.passes import kernel_passes
from ..transforms.pipeline import single_passes
from .debug_flags import DebugFlags
from .features import check_without_c, unwanted_passes
from .incremental.compiling import Compilation
from .incremental.dependencies import file_of_module
from .inserting import check_anchors
from .languages import CXX, FROM_CORE, LANGUAGES, Input, language_of
from .linking import binding_passes, is_library_code
from .names import parse_passes, parse_target
from .running import is_checked
from .tool_flags import tool_flags
from .whole_program import without_unreachable

if TYPE_CHECKING:
    from ..frontends.ll.module import Promote
    from .incremental.code_cache import CodeCache

GOALS = {"s": "size", "z": "size", "3": "speed"}
"""By what follows `-O`."""
_AS_AT_O0 = ("-U__OPTIMIZE__", "-D__NO_INLINE__", "-fno-finite-loops")
"""clang itself never runs at -O0. The last saves reading a promise that no pass would use."""
_CALLS_LIBATOMIC = re.compile(r"__atomic_[a-z]|atomic_thread_fence")
_LINKER_INPUTS = (".o", ".a", ".so", ".s", ".S")
_TINY_INPUT = 2000
"""In bytes, with clang's command. One below this is compiled about as soon as the cache opens."""
_SMALL_INPUT = 4096
"""In bytes. One below this is compiled sooner than a process is forked for it."""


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
    jobs: int | None = field(default=1, repr=False)
    """How many processes compile; None for one on each CPU. With 1, none is forked."""
    cache: bool = field(default=False, repr=False)
    """Whether to keep assembly in the cache, and to take it from there."""
    goal: str = "balance"
    """What the optimiser aims at: a value of `GOALS`, or by default a balance of the two."""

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
    def strict_aliasing(self) -> bool:
        stated = [f for f in self.c_flags if f in ("-fstrict-aliasing", "-fno-strict-aliasing")]
        return self.optimize and stated[-1:] == ["-fstrict-aliasing"]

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

    @property
    def clang_flags(self) -> list[str]:
        pic = ["-fPIC"] if is_library_code(self.c_flags, self.link_flags) else []
        macros = () if self.optimize else _AS_AT_O0
        macros += ("-Os",) if self.optimize and self.goal == "size" else ()
        # Unasked, the macros stay those of `build`, so that `run` compiles the same program.
        march = self.features.front_end_flags if self.march else ()
        return [*march, *macros, *tool_flags(self.c_flags).front_end, *pic]

    def launcher(self) -> list[str]:
        """What goes before the executable on the command line that runs it."""
        return self.tools.launcher(self.features)

    @property
    def codegen(self) -> Codegen:
        return Codegen(self.tools.cpu, self.optimize, self.check)

    def passes(self, lowering: str = "", *, is_only_input: bool = False) -> list[ModulePass]:
        """The whole pipeline, for an input that `lowering` takes to `llvm` and `ext`."""
        goal = "" if self.goal == Build.goal else f" goal={self.goal}"
        unwanted = ",".join(unwanted_passes(self.c_flags, self.tools.cpu))
        disable = f" disable={unwanted}" if unwanted else ""
        tuned = f"lowerdeck-optimize{{target={self.tools.cpu}{goal}{disable}}}"
        optimizer = tuned if self.optimize else "ssa-mem2reg,ext-fold-math"
        binding = binding_passes(self.c_flags, self.link_flags, is_only_input=is_only_input)
        ours, insertions = list[ModulePass](), self.insertions
        if self.optimize and FROM_CORE in lowering:
            ours = kernel_passes(self.tools.cpu)
            insertions = [_ahead_of_kernels(each, ours[0]) for each in insertions]
        ours += [*parse_passes(lowering), *binding, *parse_passes(optimizer), self.codegen]
        return with_insertions([self.set_march, *self.debug_passes, *ours], insertions)

    def promotion_in_reader(self) -> "Promote | None":
        """clang's IR is read sooner if it gets its SSA form at once, and the result is the same.

        None if anything could look at the module before, or at what `ssa-mem2reg` does.
        """
        if self.insertions or self.only_functions or current_monitor() or is_checked():
            return None
        from ..transforms.ssa.mem2reg import promote_slots

        return promote_slots

    def compile_module(
        self, module: ModuleOp, lowering: str = "", *, is_only_input: bool = False
    ) -> str:
        """The assembly for `module`, which is used up."""
        self.check_abi(module)
        passes = self.passes(lowering, is_only_input=is_only_input)
        target, inserted = f"{self.codegen.dialect}-asm", inserted_passes(self.insertions)
        compilation = Compilation(passes, target, self.check, inserted, self.jobs, self.code_cache)
        return compilation.assembly(module)

    def code_cache(self) -> "CodeCache | None":
        if not self.cache:
            return None
        from .incremental.code_cache import CodeCache

        return CodeCache.open(has_users_passes=bool(self.insertions))

    def cached(self, inputs: Sequence[str | bytes], make: Callable[[], str]) -> str:
        """The assembly that `make` gives, which depends only on `inputs` and on this build."""
        if sum(map(len, inputs)) < _TINY_INPUT or (cache := self.code_cache()) is None:
            return make()
        # Two scripts may each have a pass of one name, and a notebook may define one again.
        inserted = inserted_passes(self.insertions)
        files = [file_of_module(type(step).__module__) for step in inserted]
        if None in files:
            return make()
        key = cache.key(self._described(), repr(files), *inputs)
        return (cache.find(key) or cache.make(key, make)).counted()

    def _described(self) -> str:
        """Names are relative to the working folder, which debug information also records."""
        insertions = [
            (each.anchor, each.is_after, each.run, [str(step) for step in each.passes])
            for each in self.insertions
        ]
        folder = None
        with suppress(FileNotFoundError):
            folder = os.getcwd()
        return repr((replace(self, insertions=()), insertions, self.features.name, folder))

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
        return self._compile(self._fetch(path), is_only_input)

    def _for_language_of(self, path: str | Path) -> "Build":
        return replace(self, c_flags=[*language_of(path).c_flags, *self.c_flags])

    def _fetch(self, path: str | Path) -> Input:
        return language_of(path).fetch(path, self._for_language_of(path))

    def _compile(self, text: Input, is_only_input: bool) -> str:
        def make() -> str:
            language, build = language_of(text.path), self._for_language_of(text.path)
            module = language.parse(replace(text, promote=self.promotion_in_reader()), build)
            if self.only_functions:
                from .extraction.module import extract_from_module

                extract_from_module(module, text.path, self.only_functions)
            return build.compile_module(module, language.lowering, is_only_input=is_only_input)

        return self.cached([repr(replace(text, data=b"")), text.data, str(is_only_input)], make)

    def _fetch_all(self, paths: Sequence[str | Path]) -> list[Input]:
        if len(paths) < 2:
            return list(map(self._fetch, paths))
        from .workers import Workers

        slow = [path for path in paths if language_of(path).runs_a_tool]
        with Workers(self._fetch, self.jobs, fewest_to_fork=3) as workers:
            fetched = dict(zip(slow, workers.map(slow, is_last=True), strict=True))
        return [fetched.get(path) or self._fetch(path) for path in paths]

    def _compile_files(self, paths: Sequence[str | Path], file_count: int) -> list[str]:
        """The sources among the files of a link.

        All front ends run first, so that a syntax error in the last file is told at once.
        """
        texts = self._fetch_all(paths)
        # A user's pass may add calls, and a page may be asked to show any function.
        if len(paths) == file_count and not self.insertions and current_observer() is None:
            flags = [*self.link_flags, *tool_flags(self.c_flags).linker]
            texts = without_unreachable(texts, flags, self.tools)
        if len(texts) < 2:
            return [self._compile(text, is_only_input=file_count == 1) for text in texts]
        from .workers import largest_first

        sizes = [len(text.data) // _SMALL_INPUT for text in texts]
        jobs = self.jobs if sum(map(bool, sizes)) > 1 else 1
        # Otherwise each worker would import the passes and the printer, and look at our files.
        list(single_passes(self.passes(language_of(paths[0]).lowering)))
        parse_target(f"{self.codegen.dialect}-asm")
        self.code_cache()
        return largest_first(lambda number: self._compile(texts[number], False), sizes, jobs)

    def check_inputs(self, paths: Sequence[str | Path]) -> None:
        """Refuse a flag that none of these files could honour. Objects may have come from C."""
        if not any(Path(path).suffix in (".c", *CXX, *_LINKER_INPUTS) for path in paths):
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
        sources = [path for path in files if Path(path).suffix not in _LINKER_INPUTS]
        assemblies = iter(self.with_flags_among(paths)._compile_files(sources, len(files)))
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
                assembly = next(assemblies)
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


def _ahead_of_kernels(insertion: Insertion, first: ModulePass) -> Insertion:
    """A pass that goes before the lowering expects the module as it was written."""
    if insertion.anchor != FROM_CORE or insertion.is_after:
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
