"""The files, other than its input, that a build's code has come from.

`runtime.stamps` counts all of lowerdeck's and xDSL's. A user's are found as they are imported or
opened, so it does not matter how or when a pass gets at them.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...runtime.cache import cache_root
from ...runtime.stamps import STARTED, Stamp, is_newer, stamp_of

_COUNTED_ALREADY = frozenset(("lowerdeck", "xdsl", *sys.stdlib_module_names))
_REACHING_OUT = ("subprocess.", "socket.", "os.system", "os.exec", "os.posix_spawn", "os.fork")
_WRITING = os.O_WRONLY | os.O_RDWR


def file_of_module(name: str) -> str | None:
    """None for one that has no file, such as a notebook."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    return os.path.abspath(file) if isinstance(file, str) and file != "<stdin>" else None


@dataclass
class UsersFiles:
    """What code that is not ours has used in this process."""

    stamps: dict[str, Stamp] = field(default_factory=dict[str, Stamp])
    loaded: dict[str, Stamp] = field(default_factory=dict[str, Stamp])
    """Those of them that were used by the end of the last `--load`."""
    is_complete: bool = True
    """False once it has done what a cache could not do in its place, such as write a file."""
    is_auditing: bool = False
    _depth: int = 0

    def audit(self) -> None:
        """From now on, also notice data files and effects. Python cannot take this back."""
        if not self.is_auditing:
            self.is_auditing = True
            sys.addaudithook(self._hear)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around the user's code."""
        known, started = set(sys.modules), time.time_ns()
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self._note_modules(sys.modules.keys() - known, started)

    @contextmanager
    def loading(self, file: str) -> Iterator[None]:
        self.stamps[file] = stamp_of(file)
        with self.watching():
            yield
        self.loaded = dict(self.stamps)

    def so_far(self) -> dict[str, Stamp]:
        """With each package that is imported, since any may have added to the op interfaces."""
        self._note_modules(list(sys.modules), STARTED)
        return dict(self.stamps)

    def forget(self) -> None:
        self.stamps, self.loaded, self.is_complete = {}, {}, True

    def _note_modules(self, names: Iterable[str], imported_after: int) -> None:
        for name in names:
            if name.partition(".")[0] in _COUNTED_ALREADY:
                continue
            if (path := file_of_module(name)) and path not in self.stamps:
                self.stamps[path] = stamp = stamp_of(path)
                # We could not tell which of its two versions has been running.
                self.is_complete &= not is_newer(stamp, imported_after)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._depth:
            return
        if event.startswith(_REACHING_OUT):
            self.is_complete = False
        elif event == "open" and not isinstance(arguments[0], int):
            file, _, flags = arguments
            path = os.path.abspath(os.fsdecode(file))
            if "__pycache__" in path or path.startswith(f"{cache_root().absolute()}/"):
                return
            if flags & _WRITING or path.startswith(("/dev/", "/proc/")):
                self.is_complete = False
            else:
                self.stamps.setdefault(path, stamp_of(path))


USERS_FILES = UsersFiles()
