"""What a comparison has found, as data for JSON and as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from .comparing import SIDES, FileResult
from .measures import MEASURES, Function

_EXECUTED = "executed"
_FILE_COLUMNS = ("instructions", "bytes", "spills", "VGPRs", "occupancy", _EXECUTED)


@dataclass(frozen=True)
class _Pair:
    """One function, as each side has compiled it."""

    file: Path
    name: str
    base: Function
    new: Function

    def loss(self, measure: str) -> int:
        """Negative if the new side does better."""
        if measure not in self.base.values or measure not in self.new.values:
            return 0
        growth = self.new.values[measure] - self.base.values[measure]
        return -growth if MEASURES[measure].more_is_better else growth

    def diff(self) -> list[str]:
        lines = unified_diff(self.base.lines, self.new.lines, lineterm="", n=2)
        return ["..." if line.startswith("@@") else line for line in islice(lines, 3, None)]


@dataclass(frozen=True)
class _Total:
    base: float
    new: float

    @property
    def change(self) -> str:
        if self.base == self.new:
            return "="
        return f"{self.new / self.base - 1:+.2%}" if self.base else f"{self.new:+g}"


def _pairs(result: FileResult) -> list[_Pair]:
    base, new = result.functions or ({}, {})
    return [_Pair(result.path, name, base[name], new[name]) for name in base if name in new]


def _totals(results: Sequence[FileResult]) -> dict[str, _Total]:
    """A sum also has the functions that only one side has, as when the other inlines them."""
    totals: dict[str, _Total] = {}
    for name, measure in MEASURES.items():
        base, new = (
            [
                function.values[name]
                for result in results
                for function in (result.functions[side].values() if result.functions else ())
                if name in function.values
            ]
            for side in range(len(SIDES))
        )
        if base and new:
            combine = sum if measure.is_summed else fmean
            totals[name] = _Total(combine(base), combine(new))
    counts = [each.execution.executed for each in results if each.execution]
    if finished := [(base, new) for base, new in counts if base is not None and new is not None]:
        totals[_EXECUTED] = _Total(*map(sum, zip(*finished, strict=True)))
    return totals


class Report:
    """`by` is the measure that ranks functions first. The others break ties, in their order."""

    def __init__(
        self, results: Sequence[FileResult], titles: Sequence[str], by: str, top: int
    ) -> None:
        self._results, self._titles = results, titles
        self._pairs = [pair for result in results for pair in _pairs(result)]
        order = list(dict.fromkeys([by, *MEASURES]))
        losses = [([pair.loss(name) for name in order], pair) for pair in self._pairs]
        losses.sort(key=lambda each: each[0])
        level = [0] * len(order)
        self._best = [pair for loss, pair in losses if loss < level][:top]
        self._worst = [pair for loss, pair in reversed(losses) if loss > level][:top]
        same = (pair for loss, pair in losses if loss == level)
        self._level = list(islice((p for p in same if p.base.lines != p.new.lines), top))

    def data(self) -> dict[str, Any]:
        def ranked(pairs: Sequence[_Pair]) -> list[dict[str, Any]]:
            return [{"file": str(p.file), "name": p.name, "diff": p.diff()} for p in pairs]

        return {
            **dict(zip(SIDES, self._titles, strict=True)),
            "totals": {name: vars(total) for name, total in _totals(self._results).items()},
            "best": ranked(self._best),
            "worst": ranked(self._worst),
            "files": [_file_data(result) for result in self._results],
        }

    def lines(self, diff_lines: int) -> Iterator[str]:
        yield from (
            f"{side + ':':6}{title}" for side, title in zip(SIDES, self._titles, strict=True)
        )
        compiled = sum(bool(result.functions) for result in self._results)
        changed = sum(pair.base.lines != pair.new.lines for pair in self._pairs)
        yield f"{changed} of {_counted(len(self._pairs), 'function')} changed, in " + _counted(
            compiled, "file"
        )
        yield from _table(self._summary())
        if compiled > 1:
            yield from _table(self._by_file())
        groups = {"best": self._best, "worst": self._worst}
        for heading, pairs in (
            groups if self._best or self._worst else {"changed": self._level}
        ).items():
            for pair in pairs:
                yield from ("", f"{heading}: {pair.name} in {pair.file}{_changes(pair)}")
                diff = pair.diff() if diff_lines else []
                yield from (f"  {line}" for line in diff[:diff_lines])
                if len(diff) > diff_lines:
                    yield f"  ... and {len(diff) - diff_lines} more lines"
        yield from self._runs()

    def _summary(self) -> list[list[str]]:
        rows = [["", *SIDES, "change", "better", "worse"]]
        counts = [each.execution.executed for each in self._results if each.execution]
        for name, total in _totals(self._results).items():
            if name == _EXECUTED:
                losses = [new - base for base, new in counts if base and new]
            else:
                losses = [pair.loss(name) for pair in self._pairs]
            is_mean = name != _EXECUTED and not MEASURES[name].is_summed
            numbers = [f"{each:,.{2 if is_mean else 0}f}" for each in (total.base, total.new)]
            tally = [sum(loss < 0 for loss in losses), sum(loss > 0 for loss in losses)]
            label = f"{name} (mean)" if is_mean else name
            rows.append([label, *numbers, total.change, *map(str, tally)])
        return rows

    def _by_file(self) -> list[list[str]]:
        """Those in which a measure has changed."""
        columns = [name for name in _FILE_COLUMNS if name in _totals(self._results)]
        rows = [["", *columns]]
        for result in self._results:
            totals = _totals([result])
            cells = [totals[name].change if name in totals else "" for name in columns]
            if set(cells) - {"", "="}:
                rows.append([str(result.path), *cells])
        return rows

    def _runs(self) -> Iterator[str]:
        runs = [(each.path, each.execution) for each in self._results if each.execution]
        if runs:
            agreeing = sum(run.difference is None for _, run in runs)
            yield from ("", f"the outputs agree for {agreeing} of {_counted(len(runs), 'program')}")
        for path, run in runs:
            if run.varies:
                yield f"{path}: not checked: its output varies from run to run"
            elif run.difference:
                yield f"{path}: the outputs differ: {run.difference}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _changes(pair: _Pair) -> str:
    old, new = pair.base.values, pair.new.values
    return "".join(f", {name} {old[name]} -> {new[name]}" for name in MEASURES if pair.loss(name))


def _table(rows: list[list[str]]) -> Iterator[str]:
    if len(rows) > 1:
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        yield ""
        for label, *cells in rows:
            padded = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
            yield "  ".join([label.ljust(first), *padded]).rstrip()


def _file_data(result: FileResult) -> dict[str, Any]:
    base, new = result.functions or ({}, {})
    run = result.execution
    return {
        "path": str(result.path),
        "target": result.unit and result.unit.triple,
        "error": result.error,
        "totals": {name: vars(total) for name, total in _totals([result]).items()},
        "run": run
        and {"agree": not run.difference, "difference": run.difference, "varies": run.varies},
        "functions": [
            {
                "name": name,
                "changed": name not in base
                or name not in new
                or base[name].lines != new[name].lines,
                "base": base[name].values if name in base else None,
                "new": new[name].values if name in new else None,
            }
            for name in base | new
        ],
    }
