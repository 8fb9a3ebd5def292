"""A cursor over the tokens of LLVM IR, which may start anywhere in a text."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from ...diagnostics import Error
from ...diagnostics.source import Source

T = TypeVar("T")

NAME = r'(?:[-\w.$]+|"[^"]*")'
"""What follows `@` or `%`."""

_TOKEN = re.compile(
    r"\s*+(?:;[^\n]*+\s*+)*+"
    rf'([@%$!#]{NAME}|c?"[^"]*"|\.\.\.|[-+]?\d+\.\d*(?:[eE][-+]?\d+)?|[-\w.$]+|.|$)',
    re.ASCII | re.DOTALL,
)
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_INTEGER = re.compile(r"-?[0-9]{1,400}")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def unescape(quoted: str) -> bytes:
    """The bytes of a `"string"`."""
    return _ESCAPE.sub(
        lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]),
        quoted[1:-1].encode(errors="surrogateescape"),
    )


def name_of(token: str) -> str:
    """The name in a token such as `@f` or `%"a b"`."""
    return unescape(token[1:]).decode(errors="surrogateescape") if '"' in token else token[1:]


class Cursor:
    """`token` is the text of the current token, and is empty at the end."""

    def __init__(self, source: Source, offset: int = 0) -> None:
        self.source = source
        self.token = ""
        self.offset = offset
        self._gap = self._end = offset
        self.advance()

    def advance(self) -> str:
        """Move on, and give the token that was current."""
        passed = self.token
        match = _TOKEN.match(self.source.text, self._end)
        assert match is not None
        self.token = match[1]
        self._gap = self._end
        self.offset, self._end = match.span(1)
        return passed

    def seek(self, offset: int) -> None:
        self._end = offset
        self.advance()

    def skip_line(self) -> None:
        end = self.source.text.find("\n", self.offset)
        self.seek(end if end >= 0 else len(self.source.text))

    @property
    def starts_line(self) -> bool:
        """Whether a line ends between the token before and this one."""
        return self.source.text.find("\n", self._gap, self.offset) >= 0

    def has_just_passed(self, line_end: int) -> bool:
        """Whether that offset lies between the token before and this one."""
        return self._gap <= line_end <= self.offset

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}'")

    def integer(self) -> int:
        if not _INTEGER.fullmatch(self.token):
            raise self.expected("an integer")
        return int(self.advance())

    def items(self, closer: str, parse_item: Callable[[], T]) -> list[T]:
        """Items with commas between them, up to and past `closer`."""
        items: list[T] = []
        while not self.accept(closer):
            if items:
                self.expect(",")
            items.append(parse_item())
        return items

    def skip_group(self) -> None:
        """Pass the bracket that is current, and everything up to its partner."""
        closers = [_CLOSERS[self.advance()]]
        while closers:
            if not self.token:
                raise self.expected(f"'{closers[-1]}'")
            if self.token == closers[-1]:
                closers.pop()
            elif self.token in _CLOSERS:
                closers.append(_CLOSERS[self.token])
            self.advance()

    def error(self, cause: str) -> Error:
        return self.source.error(self.offset, cause)

    def expected(self, what: str) -> Error:
        found = f"'{self.token[:40]}'" if self.token else "the end of the file"
        return self.error(f"expected {what}, found {found}")
