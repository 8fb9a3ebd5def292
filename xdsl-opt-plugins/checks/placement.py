"""Which prefix checks each function, and where in the test those checks stand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from ...diagnostics import Error, Place
from ...dialects.llvm_syntax.tokens import NAME
from .patterns import Directive, Style, directives
from .runs import Output, Script
from .sections import SEPARATOR, Key, sections_of

NOTE = "The checks are written by `lowerdeck update-checks`."

_SUFFIX = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{LITERAL\})?:"
_IR_DEFINITION = re.compile(
    rf'\s*(?:(?:define|declare|[\w.]*func\w*) [^@]*@({NAME})|"[\w.]*func".*sym_name = ("[^"]*"))'
)
_MIR_DEFINITION = re.compile(r" *name: +['\"]?(.*?)['\"]?\s*$")
_C_DEFINITION = re.compile(r"\s*(?:[\w<>[\].]+[ *]+)+(?!if\b|for\b|while\b)(\w+)\([^;]*?(?:\{|$)")


@dataclass(eq=False)
class _Group:
    """The checks of one section under one prefix, and the runs that read them."""

    key: Key
    prefix: str
    directives: Sequence[Directive]
    runs: list[int]


def _checks_of(output: Output, style: Style) -> dict[Key, list[Directive]]:
    checks: dict[Key, list[Directive]] = {}
    for section in sections_of(output.text):
        label = (section.lines[0] or "")[: section.label_length].strip()
        is_unique = output.text.count(label) == 1 or not label.endswith(("(", "for"))
        is_unique &= len(re.findall(rf"(?m)^\s*{re.escape(label)}(?![\w.$])", output.text)) < 2
        checks[section.key] = list(directives(section, style, has_unique_label=is_unique))
    return checks


def _groups(path: Path, outputs: Sequence[Output], style: Style) -> list[_Group]:
    """Each section of each run gets one prefix: that which most runs share and agree on."""
    checks = [_checks_of(output, style) for output in outputs]
    readers: dict[str, list[int]] = {}
    for run, output in enumerate(outputs):
        for prefix in output.prefixes:
            readers.setdefault(prefix, []).append(run)
    chosen: dict[tuple[int, Key], _Group] = {}
    for prefix, runs in sorted(readers.items(), key=lambda item: -len(item[1])):
        for key, own in checks[runs[0]].items():
            if all((run, key) not in chosen and checks[run].get(key) == own for run in runs):
                chosen |= dict.fromkeys(
                    [(run, key) for run in runs], _Group(key, prefix, own, runs)
                )
    order = TopologicalSorter[_Group]()
    for run, output in enumerate(outputs):
        if (
            key := next((key for key in checks[run] if (run, key) not in chosen), None)
        ) is not None:
            what = f"'{key.function}'" if key.is_function else "the text outside functions"
            cause = f"{what} differs between this command and others with the same prefixes; "
            raise Error(
                cause + "give it a --check-prefix of its own", Place(str(path), output.line)
            )
        groups = [chosen[run, key] for key in checks[run]]
        for group in groups:
            order.add(group)
        for earlier, later in pairwise(groups):
            order.add(later, earlier)
    try:
        return list(order.static_order())
    except CycleError:
        cause = "commands that share a prefix print their functions in different orders"
        raise Error(cause, Place(str(path))) from None


def _without_checks(lines: list[str], prefixes: Sequence[str], comment: str) -> list[str]:
    directive = rf"[ \t]*(?:{'|'.join(map(re.escape, prefixes))}){_SUFFIX}"
    whole = re.compile(rf"[ \t]*[^\w\s]*{directive}")
    trailing = re.compile(rf"[ \t]*(?:{re.escape(comment)}|;){directive}.*")
    kept: list[str] = []
    follows_check = False
    for line in lines:
        if whole.match(line) or NOTE in line:
            follows_check = True
            continue
        if line.strip() or not (follows_check and kept and not kept[-1].strip()):
            kept.append(line if "RUN:" in line else trailing.sub("", line))
        follows_check = False
    return kept


class _Layout:
    """Where a test's parts and functions start, by the number of the line."""

    def __init__(self, path: Path, lines: Sequence[str]) -> None:
        is_mir = path.suffix == ".mir"
        patterns = [_MIR_DEFINITION] if is_mir else [_IR_DEFINITION, _C_DEFINITION]
        self._starts: dict[tuple[int, str], int] = {}
        self.ends = [0]
        """Of each part, after its last line that is not empty."""
        for number, line in enumerate(lines):
            if SEPARATOR.match(line):
                self.ends.append(number + 1)
            elif line.strip():
                self.ends[-1] = number + 1
                if found := next(filter(None, (each.match(line) for each in patterns)), None):
                    name = found[found.lastindex or 0].strip('"')
                    self._starts.setdefault((len(self.ends) - 1, name), number)

    def start(self, key: Key) -> int | None:
        return self._starts.get((key.part, key.function or ""))

    def end(self, key: Key) -> int:
        return self.ends[min(key.part, len(self.ends) - 1)]


def _positions(groups: Sequence[_Group], layout: _Layout) -> dict[_Group, int]:
    """Above its function if it can be. Each run must meet its checks in the order of its output."""
    positions: dict[_Group, int] = {}
    following: dict[int, int] = {}
    for group in reversed(groups):
        start = layout.start(group.key)
        wish = layout.end(group.key) if start is None else start
        positions[group] = min(wish, *(following.get(run, wish) for run in group.runs))
        following |= dict.fromkeys(group.runs, positions[group])
    return positions


def _lines(group: _Group, start: str) -> Iterator[str]:
    width = len(group.prefix) + len("-LABEL:")
    for suffix, pattern in group.directives:
        yield f"{start}{group.prefix + suffix + ':':{width}} {pattern}".rstrip()


def with_checks(path: Path, text: str, script: Script, outputs: Sequence[Output]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    prefixes = [*dict.fromkeys(prefix for output in outputs for prefix in output.prefixes)]
    lines = _without_checks(text.replace("\r\n", "\n").split("\n"), prefixes, script.comment)
    style = Style(
        script.paths,
        any(output.matches_full_lines for output in outputs),
        any(output.keeps_whitespace for output in outputs),
    )
    groups, layout = _groups(path, outputs, style), _Layout(path, lines)
    positions = _positions(groups, layout)
    start = f"{script.comment} ".lstrip()
    first_run = next(number for number, line in enumerate(lines) if "RUN:" in line)
    inserted: dict[int, list[str]] = {first_run: [start + NOTE]}
    for group in groups:
        below = lines[positions[group]] if positions[group] < len(lines) else ""
        indentation = below[: len(below) - len(below.lstrip())] if below.strip() else ""
        inserted.setdefault(positions[group], []).extend(_lines(group, indentation + start))
    # FileCheck refuses a prefix that has no check.
    unused = [prefix for prefix in prefixes if all(group.prefix != prefix for group in groups)]
    inserted.setdefault(layout.ends[-1], []).extend(f"{start}{each}: {{{{.*}}}}" for each in unused)
    merged = (new for n, line in enumerate([*lines, ""]) for new in (*inserted.get(n, ()), line))
    return newline.join(merged).rstrip("\r\n") + newline
