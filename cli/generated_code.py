"""Keeps what the standard library compiles as modules load, as `__pycache__` keeps the modules.

That is the methods of dataclasses and named tuples, quoted annotations and regular expressions, and
it is a quarter of a short run. The same text gives the same code, so nothing can tell. Only our own
command does this.
"""

import _sre  # pyright: ignore[reportMissingImports]
import collections
import dataclasses
import marshal
import re
import sys
import typing
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from pathlib import Path
from types import CodeType
from typing import Any

from ..runtime.cache import cache_root, read_trusted, write_whole
from .process import replacing_names

_MOST_KEPT = 5000
"""With more, most belong to classes that have changed since, and the file starts anew."""
_CHECKSUM_SIZE = 4
_KNOWS_RE = sys.version_info < (3, 15)
"""Whether this Python's `re` is known to have the private parts that `_translated` uses."""
_stock_pattern = re.compile


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)


def _translated(pattern: str, flags: int) -> tuple[Any, ...]:
    """What the engine of `re` is given after the text of a pattern."""
    parsed = re._parser.parse(pattern, flags)  # pyright: ignore[reportAttributeAccessIssue]
    program = re._compiler._code(parsed, flags)  # pyright: ignore[reportAttributeAccessIssue]
    state = parsed.state
    names = {number: name for name, number in state.groupdict.items()}
    groups = tuple(map(names.get, range(state.groups)))
    return int(flags | state.flags), [*map(int, program)], state.groups - 1, state.groupdict, groups


class _Kept:
    """From each text, with its mode or flags, to its marshalled code."""

    def __init__(self, path: Path) -> None:
        stored = read_trusted(path)
        checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        compiled = marshal.loads(content) if content and checksum == _checksum(content) else {}
        self._compiled: dict[object, bytes] = compiled if len(compiled) <= _MOST_KEPT else {}
        self._path, self._known = path, len(self._compiled)

    def save(self) -> None:
        if len(self._compiled) > self._known:
            content = marshal.dumps(self._compiled)
            write_whole(self._path, _checksum(content) + content)

    def _get(self, make: Callable[..., Any], *key: object) -> Any:
        if key not in self._compiled:
            self._compiled[key] = marshal.dumps(make(*key))
        return marshal.loads(self._compiled[key])

    def compile(self, text: str, file: str, mode: str) -> CodeType:
        return self._get(compile, text, file, mode)

    def exec(self, text: str, *scopes: Any) -> None:
        exec(self.compile(text, "<string>", "exec"), *scopes)

    def eval(self, text: str, *scopes: Any) -> object:
        return eval(self.compile(text, "<string>", "eval"), *scopes)

    def pattern(self, pattern: Any, flags: int = 0) -> re.Pattern[Any]:
        """Only the constants of modules and classes are kept. A function's may hold any input."""
        is_constant = not sys._getframe(1).f_code.co_flags & CO_OPTIMIZED
        if not (_KNOWS_RE and is_constant and type(pattern) is str) or flags & re.DEBUG.value:
            return _stock_pattern(pattern, flags)
        return _sre.compile(pattern, *self._get(_translated, pattern, int(flags)))


_open: list[_Kept] = []


@contextmanager
def keeping_generated_code() -> Iterator[None]:
    _open.append(kept := _Kept(cache_root() / f"generated-{sys.hexversion:x}"))
    try:
        with (  # A module's own name comes before the builtin.
            replacing_names(dataclasses, exec=kept.exec),
            replacing_names(collections, eval=kept.eval),
            replacing_names(typing, compile=kept.compile),
            replacing_names(re, compile=kept.pattern),
        ):
            yield
    finally:
        _open.pop().save()


def save_generated_code() -> None:
    """For a process that ends without unwinding."""
    for kept in _open:
        kept.save()
