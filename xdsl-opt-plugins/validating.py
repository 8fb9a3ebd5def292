"""Validates a change on all cores, or each pass of a pipeline in turn. Importing this needs z3."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..checkers.validation import Outcome, Verdict, judges
from ..checkers.validation.middle import Derivation, copy_of
from ..checkers.validation.middle.symbols import middle_functions
from ..checkers.validation.poison import IS_POISON
from ..diagnostics.ir import PassError, place_of
from ..dialects import mach
from ..ir import snapshot
from ..rewriting.monitor import Monitor, current_monitor, monitored_by
from .running import checked_by, run_passes, verify
from .workers import Workers

_MOST_SHOWN = 40
_MOST_UNKNOWN_SHOWN = 3
"""For each pass."""


class Report(NamedTuple):
    outcome: Outcome
    text: str


def _abridged(items: Sequence[str]) -> Sequence[str]:
    if len(items) <= _MOST_SHOWN:
        return items
    return [*items[:_MOST_SHOWN], f"({len(items) - _MOST_SHOWN} more)"]


def _shown(value: int | str) -> str:
    return hex(value) if isinstance(value, int) and value > 64 else str(value)


def _lines(verdict: Verdict) -> Iterator[str]:
    reason = verdict.reason and f": {verdict.reason}"
    yield f"{verdict.function}: {verdict.outcome.value}{reason}"
    if (found := verdict.counterexample) is not None:
        yield f"  path: {' -> '.join(_abridged(found.path))}"
        inputs = [
            label if label.endswith(IS_POISON) else f"{label} = {number:#x}"
            for label, number in found.inputs
        ]
        yield from (f"  {line}" for line in _abridged(inputs))
        place = place_of(found.op)
        where = f"{place}: " if place else ""
        yield f"  {where}{found.what} was {_shown(found.before)}, and is now {_shown(found.after)}"


def reports(
    before: ModuleOp, after: ModuleOp, derivation: Derivation | None = None, jobs: int | None = None
) -> Iterator[Report]:
    """One for each function, with those that are unchanged first."""
    changed = []
    for judge in judges(before, after, derivation):
        for name in judge.names:
            if judge.is_unchanged(name):
                yield Report(Outcome.UNCHANGED, f"{name}: unchanged")
            else:
                changed.append((judge, name))

    def report(number: int) -> Report:
        judge, name = changed[number]
        verdict = judge.verdict(name)
        return Report(verdict.outcome, "\n".join(_lines(verdict)))

    with Workers(report, jobs, fewest_to_fork=12) as workers:
        yield from workers.map(range(len(changed)))


def derived_by(
    ctx: Context, passes: Iterable[ModulePass], origins: Mapping[object, object]
) -> Derivation:
    """A second run of the passes is neither checked nor counted."""
    monitor = current_monitor()

    def apply(module: ModuleOp) -> None:
        with checked_by(None), monitored_by(monitor and Monitor(monitor.disabled)):
            run_passes(ctx, module, passes)
        verify(module)

    return Derivation(origins, apply)


def levels_of(module: ModuleOp) -> dict[str, str]:
    """For each function that can be judged, which kind it is."""
    machine = {each.sym_name.data: "machine" for each in mach.functions(module)}
    return dict.fromkeys(middle_functions(module), "middle") | machine


def crosses_levels(before: ModuleOp, after: ModuleOp) -> bool:
    old, new = levels_of(before), levels_of(after)
    return not old or any(new.get(name, level) != level for name, level in old.items())


@dataclass
class Findings:
    """By the name of a pass. One that has changed nothing is not listed."""

    outcomes: dict[str, Counter[Outcome]] = field(default_factory=dict[str, Counter[Outcome]])
    unknown: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    unchecked: dict[str, str] = field(default_factory=dict[str, str])
    """With the reason."""

    def record(self, name: str, report: Report) -> None:
        self.outcomes.setdefault(name, Counter())[report.outcome] += 1
        if report.outcome is Outcome.UNKNOWN:
            self.unknown.setdefault(name, []).append(report.text)

    def add(self, other: Findings) -> None:
        for name, counts in other.outcomes.items():
            self.outcomes.setdefault(name, Counter()).update(counts)
        for name, texts in other.unknown.items():
            self.unknown.setdefault(name, []).extend(texts)
        self.unchecked |= other.unchecked

    def total(self) -> Counter[Outcome]:
        return sum(self.outcomes.values(), Counter[Outcome]())

    def lines(self) -> Iterator[str]:
        for name, counts in self.outcomes.items():
            yield f"{name}: {_counted(counts)}"
            texts = self.unknown.get(name, [])
            yield from (f"  {text}" for text in texts[:_MOST_UNKNOWN_SHOWN])
            if len(texts) > _MOST_UNKNOWN_SHOWN:
                yield f"  ({len(texts) - _MOST_UNKNOWN_SHOWN} more)"
        yield from (f"{name}: not checked: {reason}" for name, reason in self.unchecked.items())
        count = len(self.unchecked)
        skipped = f"; {count} pass{'es' if count > 1 else ''} not checked" if count else ""
        yield f"changed functions: {_counted(self.total())}{skipped}"


def _counted(counts: Counter[Outcome]) -> str:
    return f"{counts[Outcome.PROVED]} proved, {counts[Outcome.UNKNOWN]} unknown"


class _Copy(NamedTuple):
    """Of a module, which stays good while passes leave that as it is."""

    state: object
    module: ModuleOp
    origins: Mapping[object, object]


@dataclass
class PassValidation:
    jobs: int | None = None
    findings: Findings = field(default_factory=Findings)
    _passes: int = 0
    _copy: _Copy | None = None

    def for_one_file(self) -> PassValidation:
        """Of many that are compiled at once."""
        return PassValidation(jobs=1)

    @contextmanager
    def around(self, ctx: Context, step: ModulePass, module: ModuleOp) -> Iterator[None]:
        """Raises a `PassError` if the pass is refuted."""
        self._passes += 1
        state = snapshot(module)
        if self._copy is None or self._copy.state != state:
            self._copy = _Copy(state, *copy_of(module))
        _, before, origins = self._copy
        with checked_by(None):  # What a pass runs for itself is part of its change.
            yield
        if snapshot(module) == state:
            return
        verify(module, after=step.name)
        if crosses_levels(before, module):
            is_modelled = bool(levels_of(before))
            reason = (
                "it goes from one level to another" if is_modelled else "its IR is not modelled"
            )
            self.findings.unchecked[step.name] = reason
            return
        for report in reports(before, module, derived_by(ctx, [step], origins), self.jobs):
            if report.outcome is Outcome.REFUTED:
                raise PassError(f"pass {self._passes}, {step.name}, is wrong\n{report.text}")
            if report.outcome is not Outcome.UNCHANGED:
                self.findings.record(step.name, report)
