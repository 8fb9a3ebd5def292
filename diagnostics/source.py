"""Input text, and the way from an offset or a line in it to a `Place`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import OrderedDict
from contextlib import suppress
from functools import cached_property, lru_cache
from io import BytesIO, TextIOWrapper
from itertools import accumulate, count
from operator import add
from pathlib import Path

from . import Error, Place

_UTF_16 = re.compile(rb"\xff\xfe(?!\0\0)|\xfe\xff|([^\0]\0){4}|(\0[^\0]){4}")
"""Its BOM, or ASCII with a zero beside each character. It only picks the words of an error."""
_REMEMBERED = 8
_recent: OrderedDict[str, Source] = OrderedDict()


def as_text(data: bytes) -> str:
    """UTF-8 without its BOM, with LF for every line end.

    Any other byte becomes a surrogate, which `errors="surrogateescape"` turns back into it.
    """
    return TextIOWrapper(BytesIO(data), "utf-8-sig", "surrogateescape").read()


class Source:
    """One input. Recent ones are remembered, so a later pass can quote even standard input."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        _recent[name] = self
        _recent.move_to_end(name)
        if len(_recent) > _REMEMBERED:
            _recent.popitem(last=False)

    @staticmethod
    def decode(name: str, data: bytes) -> Source:
        if _UTF_16.match(data):
            cause = "this file is UTF-16; convert it with `iconv -f utf-16 -t utf-8`"
            raise Error(cause, Place(name, 1, 1))
        return Source(name, as_text(data))

    @cached_property
    def _line_starts(self) -> list[int]:
        *ended, _ = self.text.split("\n")
        return [0, *map(add, accumulate(map(len, ended)), count(1))]  # And the line ends so far.

    def offset_of_line(self, number: int) -> int:
        """That of the end, for one beyond it."""
        starts = self._line_starts
        return starts[number - 1] if number <= len(starts) else len(self.text)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        """The text of a line, which is empty beyond the end."""
        if not 0 < number <= len(self._line_starts):
            return ""
        start = self._line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def place(self, line: int, column: int) -> Place:
        exists = 0 < line <= len(self._line_starts)
        return Place(self.name, line, column, self.line(line) if exists else None)

    def is_made_from(self, file: str) -> bool:
        """Whether a compiler has just read that file to make this text."""
        return False

    def error(self, offset: int, cause: str) -> Error:
        return Error(cause, self.place(*self.line_and_column(offset)))


def quoted_place(file: str, line: int, column: int) -> Place:
    """A place, with its source line if that input was read recently."""
    if (source := _recent.get(file)) is not None:
        return source.place(line, column)
    if any(each.is_made_from(file) for each in _recent.values()):
        return place_on_disk(file, line, column)
    return Place(file, line, column)


def place_on_disk(file: str, line: int, column: int) -> Place:
    lines: list[str] = []
    with suppress(OSError, ValueError):
        if Path(file).is_file():
            lines = _lines_of(Path(file).read_bytes())
    return Place(file, line, column, lines[line - 1] if 0 < line <= len(lines) else None)


@lru_cache(maxsize=_REMEMBERED)
def _lines_of(data: bytes) -> list[str]:
    return as_text(data).split("\n")
