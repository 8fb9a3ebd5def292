"""Keeps the methods that `dataclasses` writes compiled, as `__pycache__` does for a module.

xDSL's classes and ours have some 2,000 of them, and compiling those is a fifth of a short run.
The same text gives the same code, so no class can tell. Only our own command does this.
"""

import dataclasses
import marshal
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Any

from ..runtime.cache import cache_root, read_trusted, write_whole

_MOST_KEPT = 5000
"""With more, most belong to classes that have changed since, and the file starts anew."""
_CHECKSUM_SIZE = 4
_savers: list[Callable[[], None]] = []


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)


def _load(path: Path) -> dict[str, bytes]:
    """From each text to its marshalled code. A missing or damaged file has none."""
    stored = read_trusted(path)
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    compiled = marshal.loads(content) if content and checksum == _checksum(content) else {}
    return compiled if len(compiled) <= _MOST_KEPT else {}


def _save(path: Path, compiled: dict[str, bytes]) -> None:
    content = marshal.dumps(compiled)
    write_whole(path, _checksum(content) + content)


@contextmanager
def keeping_generated_methods() -> Iterator[None]:
    path = cache_root() / f"methods-{MAGIC_NUMBER.hex()}"
    compiled = _load(path)
    known = len(compiled)

    def execute(text: str, *scopes: Any) -> None:
        if text not in compiled:
            compiled[text] = marshal.dumps(compile(text, "<string>", "exec", dont_inherit=True))
        exec(marshal.loads(compiled[text]), *scopes)

    def save() -> None:
        if len(compiled) > known:
            _save(path, compiled)

    _savers.append(save)
    dataclasses.__dict__["exec"] = execute  # A module's own name comes before the builtin.
    try:
        yield
    finally:
        del dataclasses.__dict__["exec"]
        _savers.pop()()


def save_generated_methods() -> None:
    """For a process that ends without unwinding."""
    for save in _savers:
        save()
