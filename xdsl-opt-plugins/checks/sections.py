"""An output, cut into its functions and what stands between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ...dialects.llvm_syntax.tokens import NAME

SEPARATOR = re.compile(r"^// -----[ \t\r]*$", re.M)


class Language(Enum):
    MLIR = auto()
    LLVM = auto()
    MIR = auto()
    ASSEMBLY = auto()
    OTHER = auto()


class Key(NamedTuple):
    """What two outputs' sections share if they are about the same thing."""

    part: int
    """Of an input that is split."""
    function: str | None
    """Its own name, or for what is no function that of the next one."""
    is_function: bool
    repeat: int = 0


@dataclass(frozen=True)
class Section:
    key: Key
    language: Language
    lines: tuple[str | None, ...]
    """None stands for lines that are not checked."""
    label_length: int = 0
    """How much of the first line tells this function from all others."""


_HEADERS = {
    Language.MIR: re.compile(r"name: +['\"]?(.*?)['\"]?$"),
    Language.LLVM: re.compile(rf"define [^@]*@({NAME})\("),
    Language.MLIR: re.compile(
        rf' *(?:[\w.]*func\w* (?:\w+ )*@({NAME})(?:\(| for)|"[\w.]*func".*?sym_name = ("[^"]*"))'
    ),
    Language.ASSEMBLY: re.compile(r'((?!\.)[\w.$]+|"[^"]*"):'),
}
_SIGNS = {
    Language.MIR: re.compile(r"^body: +\|", re.M),
    Language.LLVM: re.compile(r"^define .*@", re.M),
    Language.MLIR: re.compile(r'^"?(?:builtin\.)?module\b', re.M),
    Language.ASSEMBLY: re.compile(r"^\s*\.type\s.*[@%]function", re.M),
}
_UNCHECKED = {
    Language.MIR: re.compile(""),
    Language.LLVM: re.compile("(?![@%])"),
    Language.MLIR: re.compile(r'(?:builtin\.)?module \{$|"builtin.module"\(\) \(\{$|\}|$'),
    Language.ASSEMBLY: re.compile(""),
    Language.OTHER: re.compile(r"\s*$"),
}
"""What is left out between functions."""
_ASSEMBLY_END = re.compile(r"\s*\.size\s|\.Lfunc_end")


def _end(language: Language, lines: list[str], start: int) -> int:
    """Where the function stops that starts here."""
    header = lines[start]
    if language is Language.MLIR and not header.rstrip().endswith("{"):
        return start + 1
    closer = header[: len(header) - len(header.lstrip())] + "}"
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if language is Language.ASSEMBLY and _ASSEMBLY_END.match(line):
            return number
        if language is Language.MIR and line.startswith(("...", "---")):
            return number
        if language in (Language.MLIR, Language.LLVM) and line.startswith(closer):
            return number + 1
    return len(lines)


def _function_lines(language: Language, lines: list[str]) -> list[str | None]:
    while not lines[-1].strip():
        lines.pop()
    if language is Language.LLVM:
        return [re.sub(r"\s+; preds = .*", "", line) for line in lines]
    if language is Language.MIR:
        body = next((n for n, line in enumerate(lines) if line.startswith("body:")), len(lines))
        return [lines[0], None, *lines[body + 1 :]]
    return [*lines]


def _sections_of_part(part: int, text: str) -> Iterator[Section]:
    language = next((each for each, sign in _SIGNS.items() if sign.search(text)), Language.OTHER)
    functions = set(re.findall(r"^\s*\.type\s+(.*?),\s*[@%]function", text, re.M))
    lines, number = text.replace("\r\n", "\n").split("\n"), 0
    between: list[str | None] = []
    while number < len(lines):
        line = lines[number]
        header = _HEADERS[language].match(line) if language in _HEADERS else None
        if header is None or (language is Language.ASSEMBLY and header[1] not in functions):
            between.append(None if _UNCHECKED[language].match(line) else line)
            number += 1
            continue
        name = header[header.lastindex or 0].strip('"')
        yield from _between(Key(part, name, False), language, between)
        between, end = [], _end(language, lines, number)
        own = _function_lines(language, lines[number:end])
        yield Section(Key(part, name, True), language, tuple(own), header.end())
        number = end
    yield from _between(Key(part, None, False), language, between)


def _between(key: Key, language: Language, lines: list[str | None]) -> Iterator[Section]:
    checked = [number for number, line in enumerate(lines) if line is not None]
    if checked:
        yield Section(key, language, tuple(lines[checked[0] : checked[-1] + 1]))


def sections_of(output: str) -> list[Section]:
    seen = Counter[Key]()
    sections: list[Section] = []
    for part, text in enumerate(SEPARATOR.split(output)):
        for each in _sections_of_part(part, text):
            key = each.key._replace(repeat=seen[each.key])
            seen[each.key] += 1
            sections.append(Section(key, each.language, each.lines, each.label_length))
    return sections
