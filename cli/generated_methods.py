"""Keeps the methods that `dataclasses` writes compiled, as `__pycache__` does for a module.

xDSL's classes and ours have some 2,000 of them, and compiling those is a fifth of a short run.
The same text gives the same code, so no class can tell. Only our own command does this.
"""

import dataclasses
import marshal
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Any

from ..runtime.cache import cache_root

_MOST_KEPT = 5000
"""With more, most belong to classes that have changed since, and the file starts anew."""
_CHECKSUM_SIZE = 4
_savers: list[Callable[[], None]] = []


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)


def _load(path: Path) -> dict[str, bytes]:
    """From each text to its marshalled code. A missing or damaged file has none."""
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        if content and checksum == _checksum(content):
            compiled = marshal.loads(content)
            return compiled if len(compiled) <= _MOST_KEPT else {}
    return {}


def _save(path: Path, compiled: dict[str, bytes]) -> None:
    """A cache that cannot be written only costs time."""
    content = marshal.dumps(compiled)
    draft = path.with_name(f".{path.name}-{os.getpid()}")
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def keeping_generated_methods() -> Iterator[None]:
    try:
        path = cache_root() / f"methods-{MAGIC_NUMBER.hex()}"
    except RuntimeError:  # There is no home folder.
        yield
        return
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
