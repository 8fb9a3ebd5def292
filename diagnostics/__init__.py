"""Errors that a user can act on. This module and `source` do not import xDSL."""

from dataclasses import dataclass

_EXCERPT_WIDTH = 160


@dataclass(frozen=True)
class Place:
    """A position in an input. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    text: str | None = None
    """The source line, when it is at hand."""

    def __str__(self) -> str:
        numbers = [str(number) for number in (self.line, self.column) if number]
        return ":".join([self.file, *numbers])

    def excerpt(self) -> str:
        """The source line over a caret, cut to the part around the column."""
        if self.text is None:
            return ""
        column = max(self.column - 1, 0)
        start = max(column - _EXCERPT_WIDTH // 2, 0) if len(self.text) > _EXCERPT_WIDTH else 0
        window = self.text[start : start + _EXCERPT_WIDTH]
        shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in window)
        indent = "".join(c if c == "\t" else " " for c in shown[: column - start])
        return f"\n{shown}\n{indent}^"


class Error(Exception):
    """Bad input, a refusal or a missing tool: reported without a traceback."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        Exception.__init__(self, cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return f"error: {self.cause}"
        return f"{self.place}: error: {self.cause}{self.place.excerpt()}"
