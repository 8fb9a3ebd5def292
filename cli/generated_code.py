"""Keeps what the standard library compiles as modules load, as `__pycache__` keeps the modules.

That is the methods of dataclasses and named tuples, and quoted annotations: a fifth of a short run.
The same text gives the same code, so nothing can tell. Only our own command does this.
"""

import collections
import dataclasses
import marshal
import sys
import typing
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import Any

from ..runtime.cache import cache_root, read_trusted, write_whole
from .process import replacing_names

_MOST_KEPT = 5000
"""With more, most belong to classes that have changed since, and the file starts anew."""
_CHECKSUM_SIZE = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)


class _Kept:
    """From each text, with its file and mode, to its marshalled code."""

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

    def compile(self, text: str, file: str, mode: str) -> CodeType:
        if (key := (text, file, mode)) not in self._compiled:
            self._compiled[key] = marshal.dumps(compile(*key))
        return marshal.loads(self._compiled[key])

    def exec(self, text: str, *scopes: Any) -> None:
        exec(self.compile(text, "<string>", "exec"), *scopes)

    def eval(self, text: str, *scopes: Any) -> object:
        return eval(self.compile(text, "<string>", "eval"), *scopes)


_open: list[_Kept] = []


@contextmanager
def keeping_generated_code() -> Iterator[None]:
    _open.append(kept := _Kept(cache_root() / f"generated-{sys.hexversion:x}"))
    try:
        with (  # A module's own name comes before the builtin.
            replacing_names(dataclasses, exec=kept.exec),
            replacing_names(collections, eval=kept.eval),
            replacing_names(typing, compile=kept.compile),
        ):
            yield
    finally:
        _open.pop().save()


def save_generated_code() -> None:
    """For a process that ends without unwinding."""
    for kept in _open:
        kept.save()
