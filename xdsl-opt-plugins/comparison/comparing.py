"""Takes a corpus through both sides, on all cores."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from ...diagnostics import Error
from ...rewriting.monitor import Monitor, current_monitor, monitored_by
from ...runtime.toolchain import toolchain
from ..progress import progress_bar
from ..running import checked_by
from ..workers import Workers
from .corpus import Platform, Unit, prepare
from .measures import Function
from .programs import Execution, execute, link
from .sides import LlcSide, Side

if TYPE_CHECKING:  # It needs z3.
    from ..validating import Findings, PassValidation

T = TypeVar("T")
SIDES = ("base", "new")


@dataclass
class FileResult:
    path: Path
    unit: Unit | None = None
    functions: list[dict[str, Function]] = field(default_factory=list[dict[str, Function]])
    """For each side, if both have compiled it."""
    execution: Execution | None = None
    error: str | None = None

    @property
    def has_failed(self) -> bool:
        run = self.execution
        return self.error is not None or bool(run and run.difference and not run.varies)


@dataclass(frozen=True)
class _Compiled:
    functions: dict[str, Function]
    findings: Findings | None


@dataclass(frozen=True)
class _Failure:
    message: str


@dataclass
class Comparison:
    """The current monitor watches the new side alone."""

    base: Side
    new: Side
    platform: Platform = field(default_factory=Platform)
    disabled_in_base: Sequence[str] = ()
    run_limit: float | None = None
    """With it, programs are run, each for at most so many seconds."""
    jobs: int | None = None
    is_quiet: bool = False
    validation: PassValidation | None = None
    """It checks the new side's passes, and hears what was found in each file."""

    def of(self, files: Sequence[Path]) -> list[FileResult]:
        results = [FileResult(path) for path in files]
        with TemporaryDirectory(prefix="lowerdeck-") as folder:
            _Work(self, results, Path(folder)).do()
        return results


@dataclass
class _Work:
    """Each stage forks afresh, so its workers know what the one before has found."""

    comparison: Comparison
    results: list[FileResult]
    folder: Path

    def do(self) -> None:
        for number, unit in self._stage("reading", self._prepare, range(len(self.results))):
            self.results[number].unit = unit
        ready = [number for number, each in enumerate(self.results) if each.unit]
        # The largest first, so that no core is left with one at the end.
        ready.sort(key=lambda number: -self._unit(number).for_llc.stat().st_size)
        for number, compiled in self._stage("compiling", self._compile, ready, len(SIDES)):
            self.results[number].functions.append(compiled.functions)
            if compiled.findings and self.comparison.validation:
                self.comparison.validation.findings.add(compiled.findings)
        for each in self.results:
            if each.error:
                each.functions.clear()
        if self.comparison.run_limit is not None:
            programs = [number for number in ready if self._is_program(number)]
            for number, execution in self._stage("running", self._execute, programs):
                self.results[number].execution = execution

    def _stage(
        self, label: str, work: Callable[[int, int], T], numbers: Sequence[int], parts: int = 1
    ) -> list[tuple[int, T]]:
        """What `work` gives for each part of each file. A file keeps its first error."""
        tasks = [(number, part) for number in numbers for part in range(parts)]

        def attempt(task: tuple[int, int]) -> T | _Failure:
            try:
                return work(*task)
            except Error as error:
                is_elsewhere = error.place and not error.place.file.startswith(str(self.folder))
                is_in_file = error.place and error.place.line and is_elsewhere
                return _Failure(str(error) if is_in_file else error.cause)

        made: list[tuple[int, T]] = []
        is_quiet = self.comparison.is_quiet
        with (
            Workers(attempt, self.comparison.jobs, fewest_to_fork=2) as workers,
            progress_bar(label, is_shown=not is_quiet) as show,
        ):
            show(0, len(tasks))
            outcomes = zip(tasks, workers.map(tasks), strict=True)
            for done, ((number, part), outcome) in enumerate(outcomes, 1):
                result, side = self.results[number], f"{SIDES[part]}: " if parts > 1 else ""
                if not isinstance(outcome, _Failure):
                    made.append((number, outcome))
                elif result.error is None:
                    result.error = side + outcome.message
                show(done, len(tasks))
                if not (is_quiet or sys.stderr.isatty()):
                    print(f"{label} {done}/{len(tasks)}: {side}{result.path}", file=sys.stderr)
        return made

    def _unit(self, number: int) -> Unit:
        unit = self.results[number].unit
        assert unit is not None
        return unit

    def _object(self, number: int, side: int) -> Path:
        return self.folder / f"{number}-{SIDES[side]}.o"

    def _prepare(self, number: int, _: int) -> Unit:
        both = self.comparison
        needs_ir = isinstance(both.base, LlcSide) or isinstance(both.new, LlcSide)
        scratch = self.folder / f"{number}.ll"
        return prepare(self.results[number].path, both.platform, scratch, needs_ir)

    def _compile(self, number: int, side: int) -> _Compiled:
        both, unit, output = self.comparison, self._unit(number), self._object(number, side)
        is_new = SIDES[side] == "new"
        ours, rival = (both.new, both.base) if is_new else (both.base, both.new)
        validation = both.validation.for_one_file() if is_new and both.validation else None
        with (
            monitored_by(current_monitor() if is_new else Monitor(both.disabled_in_base)),
            checked_by(validation and validation.around),
        ):
            return _Compiled(ours.compile(unit, rival, output), validation and validation.findings)

    def _is_program(self, number: int) -> bool:
        functions = self.results[number].functions
        return bool(functions) and "main" in functions[0]

    def _execute(self, number: int, _: int) -> Execution:
        unit = self._unit(number)
        tools = toolchain(unit.architecture)
        libraries = [
            other
            for other, each in enumerate(self.results)
            if each.functions and not self._is_program(other)
            if self._unit(other).architecture == unit.architecture
        ]
        # Of two that define one name, the linker takes the first.
        libraries.sort(key=lambda other: self.results[other].path.parent != unit.path.parent)
        base, new = (
            link(self._object(number, side), [self._object(n, side) for n in libraries], tools)
            for side in range(len(SIDES))
        )
        stdin = unit.path.with_suffix(".in")
        assert self.comparison.run_limit is not None
        return execute(
            base, new, stdin if stdin.is_file() else None, tools, self.comparison.run_limit
        )
