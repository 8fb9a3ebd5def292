"""From a class path and a main class to an executable."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from xdsl.passes import ModulePass

from ...diagnostics import Error
from ...frontends.java import image
from ...frontends.java.classes import Method
from ...frontends.java.classpath import Entry, find_jdk, open_entries
from ...frontends.java.heat import worth_optimizing
from ...frontends.java.keeping import Keep
from ...frontends.java.launcher import find_main
from ...frontends.java.library import program_class_path
from ...frontends.java.reachability import Closure, WholeProgram
from ...frontends.java.uses import Use
from ...frontends.java.watching import WatchedHierarchy
from ...runtime.java.build import library_path, link
from ...transforms.hir.pipeline import method_passes
from ...transforms.hir.selection.skeleton import method_symbol
from ...transforms.insertion import Insertion, with_insertions
from ..inserting import check_anchors
from ..progress import progress_bar
from ..workers import Workers
from .store import UnitStore
from .unit import Unit, compile_unit, source_place


def _print_warning(text: str) -> None:
    print(f"lowerdeck: warning: {text}", file=sys.stderr)


@dataclass(frozen=True)
class JavaBuild:
    """A program, and how to compile it. The fields are the flags of `lowerdeck build`."""

    class_path: Sequence[str | Path]
    main: str
    optimize: bool = True
    check: bool = False
    """Whether to verify the IR after each pass, and to prove the register allocation."""
    jobs: int | None = None
    """How many processes compile; by default, one for each CPU."""
    jdk: Path = field(default_factory=find_jdk)
    warn: Callable[[str], None] = _print_warning
    insertions: Sequence[Insertion] = ()
    march: str | None = None
    assertions: bool = False
    reflect: Sequence[str] = ()
    """Patterns of the classes to keep for reflection; `resources` are those of files to embed."""
    resources: Sequence[str] = ()
    cache: bool = False
    """Whether the program's own methods are kept from build to build, as the library's are."""

    def __post_init__(self) -> None:
        check_anchors(self.insertions, [method_passes(self.optimize, self.check)])

    @cached_property
    def _entries(self) -> list[Entry]:
        return open_entries(self.class_path)

    @cached_property
    def program(self) -> WholeProgram:
        hierarchy = WatchedHierarchy(program_class_path(self._entries, self.jdk))
        keep = Keep(self.reflect, self.resources)
        return WholeProgram(hierarchy, *find_main(hierarchy, self.main), keep)

    def passes(self) -> list[ModulePass]:
        """What each method goes through, once it is translated."""
        return with_insertions(
            method_passes(self.optimize, self.check, self.march), self.insertions
        )

    @cached_property
    def _optimized(self) -> set[Method]:
        return worth_optimizing(self.program) if self.optimize else set()

    def _compile(self, name: str) -> Unit:
        method = self.program.method(name)
        assert method is not None
        optimize = method in self._optimized
        return compile_unit(self.program, method, optimize, self.check, self.insertions, self.march)

    def _units(self) -> list[Unit]:
        """Compile what the roots need, what that needs, and so on."""
        program, units = self.program, list[Unit]()
        setting = f"{self.check} {self.march} {library_path(self.jdk).name}"
        store = UnitStore(
            program, setting, keeps_own=self.cache, has_insertions=bool(self.insertions)
        )
        needed = Closure(program).add_roots(program.main_class, program.main)
        for use in program.reflection.uses:
            needed.add(*use)

        def take(unit: Unit) -> None:
            units.append(unit)
            for use, name in unit.uses:
                needed.add(Use(use), name)

        with (
            Workers(self._compile, self.jobs) as workers,
            progress_bar("compiling methods") as show,
        ):
            while needed.pending:
                missing: list[Method] = []
                while needed.pending:
                    method = needed.pending.popleft()
                    if unit := store.find(method, method in self._optimized):
                        take(unit)
                    else:
                        missing.append(method)
                compiled = workers.map([str(method) for method in missing])
                for method, unit in zip(missing, compiled, strict=True):
                    store.keep(method, unit)
                    take(unit)
                    show(len(units), len(needed.reasons))
        store.flush()
        return sorted(units, key=lambda unit: unit.method)

    def assembly(self) -> str:
        """The program's code and data, which link with the runtime."""
        program, units = self.program, self._units()
        for warning in dict.fromkeys(warning for unit in units for warning in unit.warnings):
            self.warn(warning)
        compiled = {method_symbol(unit.method) for unit in units}
        mentioned = {symbol for unit in units for symbol in unit.symbols}
        data = image.data_assembly(program, compiled, mentioned, self.assertions)
        # Without a name of its own, the executable would hold that of a temporary file.
        return "\n".join(['.file "program"', *(unit.assembly for unit in units), data])

    def executable(self, output: Path) -> None:
        link([self.assembly()], output)

    def why(self, name: str) -> str:
        """How the methods called `name`, such as `java.util.HashMap.resize`, are reached."""
        program, wanted = self.program, name.replace("/", ".")
        paragraphs: list[str] = []
        for method in program.closure.reasons:
            whole = str(method).replace("/", ".")
            if wanted not in (whole, whole.partition("(")[0]):
                continue
            lines = [f"{whole} is reachable"]
            for reason in program.closure.chain(method):
                line = program.flow(reason.caller).code.line_at(reason.offset)
                lines.append(f"    from {source_place(program, str(reason.caller), line)}")
            paragraphs.append("\n".join([*lines, "    from the runtime\n"]))
        if not paragraphs:
            raise Error(f"no method named {name} is reachable; give its class in full")
        return "".join(paragraphs)
