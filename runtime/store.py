"""Many small results in one folder of the cache, whose size is bounded.

An entry is one file, which is renamed into place and starts with a digest of its key and its data.
So builds that race need no lock, and a damaged entry is as good as none.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..diagnostics import Error
from .cache import cache_root, read_trusted, write_whole

SIZE_VARIABLE = "LOWERDECK_CACHE_MB"
DEFAULT_LIMIT = 256 << 20
_SWEEPS = 16
"""How often the folder is measured while as many bytes are written as it may hold."""
_BLOCK = 4096
_ENTRY = re.compile(r"[0-9a-f]{40}(\.\w+)?")
"""Or a draft of one. Any other file in the folder is not ours to delete."""


def size_limit() -> int:
    """In bytes. With 0, nothing is to be looked up or kept."""
    stated = os.environ.get(SIZE_VARIABLE) or str(DEFAULT_LIMIT >> 20)
    if not (stated.isascii() and stated.isdecimal() and len(stated) < 10):
        raise Error(f"{SIZE_VARIABLE} must be a number of megabytes, not '{stated}'")
    return int(stated) << 20


class Store:
    """Keys are digests. Where the folder cannot be written, nothing is kept."""

    def __init__(self, name: str, limit: int) -> None:
        self._folder, self._limit = cache_root() / name, limit

    def get(self, key: bytes) -> bytes | None:
        path = self._path(key)
        content = read_trusted(path)
        seal, data = content[:32], content[32:]
        if seal != sha256(key + data).digest():
            return None
        with suppress(OSError):
            os.utime(path)  # Those that were used longest ago go first.
        return data

    def put(self, key: bytes, data: bytes) -> None:
        write_whole(Path(self._path(key)), sha256(key + data).digest() + data)
        # The key is a throw of dice that needs no counter, which builds would have to share.
        if int.from_bytes(key[:8]) % max(self._limit // _SWEEPS, 1) < _on_disk(len(data)):
            with suppress(OSError):
                self._sweep()

    def _path(self, key: bytes) -> str:
        return f"{self._folder}/{key.hex()[:40]}"

    def _sweep(self) -> None:
        found: list[tuple[os.stat_result, Path]] = []
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if _ENTRY.fullmatch(path.name):
                    found.append((path.stat(), path))
        room = self._limit * 3 // 4  # The rest is for what comes before the next sweep.
        for status, path in sorted(found, key=lambda each: -each[0].st_mtime_ns):
            room -= _on_disk(status.st_size)
            if room < 0:
                with suppress(OSError):  # It is gone, or another user's.
                    path.unlink()


def _on_disk(size: int) -> int:
    return (size // _BLOCK + 1) * _BLOCK
