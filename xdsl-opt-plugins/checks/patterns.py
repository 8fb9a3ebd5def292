"""A section of output as FileCheck's directives, in the syntax that both FileChecks know."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...dialects.llvm_syntax.tokens import NAME
from .sections import Language, Section

_STRING = r'"(?:[^"\\]|\\.)*"'
_VALUES = {
    Language.MLIR: re.compile(rf"{_STRING}|%([\w$.-]+)"),
    Language.LLVM: re.compile(rf'%({NAME})|^(\d+)(?=:)|"[^"]*"'),
    Language.MIR: re.compile(
        r'"[^"]*"|%(?!(?:bb|stack|fixed-stack|const|jump-table|ir|ir-block|subreg)\.)([\w$-]+)'
    ),
}
_LLVM_DEFINITION = re.compile(rf"^\s*%({NAME}) =|^(\d+):", re.M)
_LLVM_PARAMETER = re.compile(rf" %({NAME})(?=[,)])")
_SPECIAL = re.compile(
    r"\[(?=\[|$)|\{(?=\{|$)|(?<=[A-Z]{3}):|(?<=END)\.|(?<=// )-(?=----)|[^\t -~\xa0-\ud7ff]+"
)
"""What FileCheck or lit would read as their own, what would split the input, and non-text."""
_NEEDLESS_ESCAPE = re.compile(r"\{\{\\([{[])\}\}(?=$|%\[\[)")
"""A bracket at the end of a literal, which nothing follows that would make it special."""


class Directive(NamedTuple):
    suffix: str
    """What follows the prefix, such as `-NEXT`."""
    pattern: str


@dataclass(frozen=True)
class Style:
    """What the test's commands ask of the patterns."""

    paths: Sequence[str]
    """These differ from run to run."""
    matches_full_lines: bool
    keeps_whitespace: bool


def _escape(match: re.Match[str]) -> str:
    if match[0] in "[{.":
        return f"{{{{\\{match[0]}}}}}"
    return f"{{{{{match[0] if match[0] in ':-' else '.*'}}}}}"


class _Writer:
    def __init__(self, section: Section, style: Style) -> None:
        self._style = style
        self._values = _VALUES.get(section.language)
        self._variables: dict[str, str] = {}
        self._taken: set[str] = set()
        self._own: set[str] | None = None
        """In LLVM IR, types and named blocks start with `%` too, and are no variables."""
        if section.language is Language.LLVM:
            text = "\n".join(filter(None, section.lines)) if section.key.is_function else ""
            self._own = {value or label for value, label in _LLVM_DEFINITION.findall(text)}
            self._own.update(_LLVM_PARAMETER.findall(text.partition("\n")[0]))
            self._own.update(re.findall(r"%(\d+)\b", text))
        paths = "|".join(map(re.escape, style.paths))
        self._path = re.compile(rf"(?:{paths})(/[^\s:]*)?(:\d+(?=:))?")

    def literal(self, text: str) -> str:
        if not self._style.keeps_whitespace:
            text = re.sub(r"[ \t]+", " ", text)
        pieces, end = list[str](), 0
        for path in self._path.finditer(text):
            pieces += (_SPECIAL.sub(_escape, text[end : path.start()]), "{{.*}}")
            pieces += (_SPECIAL.sub(_escape, path[1] or ""), ":{{[0-9]+}}" if path[2] else "")
            end = path.end()
        return "".join([*pieces, _SPECIAL.sub(_escape, text[end:])])

    def pattern(self, text: str) -> str:
        pieces, end = list[str](), 0
        for match in self._values.finditer(text) if self._values else ():
            name = match[match.lastindex] if match.lastindex else None
            if name is None or (self._own is not None and name not in self._own):
                continue
            pieces += (self.literal(text[end : match.start()]), self._variable(name, match[0]))
            end = match.end()
        pattern = "".join([*pieces, self.literal(text[end:])])
        return _NEEDLESS_ESCAPE.sub(r"\1", pattern)

    def _variable(self, name: str, token: str) -> str:
        sigil = "%" if token[0] == "%" else "{{^}}"
        if name in self._variables:
            return f"{sigil}[[{self._variables[name]}]]"
        variable = re.sub(r"[^A-Z0-9]", "_", name.upper())
        variable = variable if variable[0].isalpha() else f"V{variable}"
        while variable in self._taken:
            variable += "_"
        self._taken.add(variable)
        self._variables[name] = variable
        return f"{sigil}[[{variable}:.*]]"


def directives(section: Section, style: Style, *, has_unique_label: bool) -> Iterator[Directive]:
    writer, follows = _Writer(section, style), False
    lines = list(section.lines)
    if section.key.is_function and not style.matches_full_lines:
        header = lines.pop(0) or ""
        label, rest = header[: section.label_length].strip(), header[section.label_length :]
        if section.language in (Language.MLIR, Language.LLVM) and "%" not in rest:
            label, rest = header.strip(), ""
        if "%" in label:  # A label can hold no variable.
            yield Directive("", writer.pattern(header.strip()))
        else:
            start = "{{^}}" if section.language is Language.ASSEMBLY else ""
            end = "{{$}}" if section.language is Language.MIR else ""
            yield Directive("-LABEL" * has_unique_label, start + writer.pattern(label) + end)
            if rest.strip() and section.language is not Language.ASSEMBLY:
                yield Directive("-SAME", writer.pattern(rest.strip()))
        follows = True
    margin = min((_indentation(line) for line in section.lines if line and line.strip()), default=0)
    for line in lines:
        if line is None:
            follows = False
        elif line.strip():
            indentation = " " * (_indentation(line) - margin)
            yield Directive("-NEXT" * follows, indentation + writer.pattern(line.strip()))
            follows = True
        elif follows:
            yield Directive("-NEXT", "{{^ +$}}") if line else Directive("-EMPTY", "")


def _indentation(line: str) -> int:
    line = line.expandtabs(2)
    return len(line) - len(line.lstrip())
