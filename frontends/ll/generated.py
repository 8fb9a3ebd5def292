"""IR that a compiler has just made, whose diagnostics name the lines that the user wrote.

Debug metadata would slow every build. So the compiler is asked for it only when a place is to be
shown, and the place is looked up in that second text, which has the same instructions.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from pathlib import PurePath

from xdsl.dialects.builtin import LocationAttr

from ...diagnostics import Place
from ...diagnostics.locations import written_at
from ...diagnostics.source import Source, as_text, place_on_disk
from ...dialects.llvm_syntax.tokens import NAME
from .debug_info import DebugMetadata

_SYMBOL = re.compile(rf"^(?:(define|declare) [^@\n]*)?(@{NAME})", re.M | re.ASCII)
_NODE = re.compile(r"^![\w.]+", re.M)


class Detail(Enum):
    LINES = "lines"
    VARIABLES = "variables"
    """This may add instructions, so it serves only for global variables."""


Recompile = Callable[[Detail], bytes]
"""Gives the IR again, with debug metadata; or nothing, if it cannot."""


class _Annotated:
    def __init__(self, data: bytes) -> None:
        self.text = text = as_text(data)
        nodes = {found[0]: found.start() for found in _NODE.finditer(text)}
        self.metadata = DebugMetadata(text, nodes)
        self._lines = [found.start() for found in re.finditer("^", text, re.M)]
        self.symbols = {found[2]: found.start() for found in _SYMBOL.finditer(text)}

    def of_symbol(self, symbol: str) -> Place | None:
        start = self.symbols.get(symbol)
        return None if start is None else _place(self.metadata.of_symbol(start, symbol))

    def of_line(self, function: str, distance: int) -> Place | None:
        """That of the line so far below a function's first."""
        if (start := self.symbols.get(function)) is None:
            return None
        index = min(bisect_left(self._lines, start) + distance, len(self._lines) - 1)
        return _place(self.metadata.of_instruction(self._lines[index]))

    def of_first_use(self, symbol: str) -> Place | None:
        uses = re.finditer(rf"^ .*{re.escape(symbol)}(?![-\w.$])", self.text, re.M)
        places = (_place(self.metadata.of_instruction(use.start())) for use in uses)
        return next(filter(None, places), None)


def _place(location: LocationAttr) -> Place | None:
    found = written_at(location)
    if found is None or not found.line.data:
        return None
    return place_on_disk(found.filename.data, found.line.data, found.column.data)


class GeneratedSource(Source):
    def __init__(self, original: str, data: bytes, recompile: Recompile) -> None:
        super().__init__(f"{original}.ll", as_text(data))
        self._original = original
        self._recompile = recompile

    @cached_property
    def _with_lines(self) -> _Annotated:
        return _Annotated(self._recompile(Detail.LINES))

    @cached_property
    def _with_variables(self) -> _Annotated:
        return _Annotated(self._recompile(Detail.VARIABLES))

    def is_made_from(self, file: str) -> bool:
        return f'{PurePath(file).name}"' in self.text

    @cached_property
    def _landmarks(self) -> list[int]:
        """The lines that start a symbol or end a function."""
        lines = enumerate(self.text.split("\n"), 1)
        return [0, *(number for number, text in lines if text == "}" or _SYMBOL.match(text))]

    def place(self, line: int, column: int) -> Place:
        """What has no line, such as an attribute group, is put down to the file as a whole."""
        first = self._landmarks[bisect_right(self._landmarks, line) - 1]
        found = None
        if (header := _SYMBOL.match(self.line(first))) is not None:
            kind, symbol = header.groups()
            if kind == "define":
                found = self._with_lines.of_line(symbol, line - first) if line > first else None
                found = found or self._with_lines.of_symbol(symbol)
            elif line == first:
                found = None if kind else self._with_variables.of_symbol(symbol)
                found = found or self._with_lines.of_first_use(symbol)
        return found or Place(self._original)
