"""Our errors in xDSL's types, so that `--parsing-diagnostics` and `--verify-diagnostics` work."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import ParseError, PassFailedException
from xdsl.utils.frontend import Frontend
from xdsl.utils.lexer import Input, Span

from . import Error, Place
from .locations import written_at
from .source import quoted_place

_file_name = lru_cache(maxsize=64)(StringAttr)
_column = lru_cache(maxsize=256)(IntAttr)
_new, _fill = object.__new__, object.__setattr__


def location(file: str, line: int, column: int) -> FileLineColLoc:
    """Each op that is read gets one, so it is made without checks and without a `__dict__`."""
    made, number = _new(FileLineColLoc), _new(IntAttr)
    _fill(number, "data", line)
    _fill(made, "filename", _file_name(file))
    _fill(made, "line", number)
    _fill(made, "column", _column(column))
    return made


def place_of(op: Operation) -> Place | None:
    """Where `op` came from, or else the nearest op around it that knows."""
    current: Operation | None = op
    while current is not None:
        if (found := written_at(current.location)) is not None:
            return quoted_place(found.filename.data, found.line.data, found.column.data)
        current = current.parent_op()
    return None


class PassError(Error, PassFailedException):
    """What a pass or a target raises."""


def error_at(op: Operation, cause: str) -> PassError:
    return PassError(cause, place_of(op))


class placed_at:
    """An error without a place gets that of `op`. Each pass enters one for each function, and a
    generator would take five times as long."""

    def __init__(self, op: Operation) -> None:
        self._op = op

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Error) and not error.place:
            raise error_at(self._op, error.cause) from None


class ReadError(Error, ParseError):
    """What a front end raises."""

    def __init__(self, cause: str, place: Place | None = None) -> None:
        Error.__init__(self, cause, place)
        self.span = Span(0, 0, Input("", place.file if place else ""))
        self.msg = cause


@dataclass(frozen=True)
class Reader(Frontend):
    """A front end that reports bad input by raising a plain `Error` from `read`."""

    @abstractmethod
    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp: ...

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        try:
            return self.read(ctx, input.read(), input_name)
        except Error as error:
            raise ReadError(error.cause, error.place) from None
