"""Assembly that earlier builds have made, by all that it was made from.

A result is kept only if making it did nothing else. So a warning, a remark or a `print` in a pass
comes again in each build, and so does an error.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Generic, TypeVar

from ...rewriting.monitor import Monitor, current_monitor, monitored_by
from ...runtime.stamps import Stamp, compiler_stamps, stamp_of
from ...runtime.store import Store, size_limit
from ..transcript import Transcript
from .dependencies import USERS_FILES

Result = TypeVar("Result")

_OF_NO_MEANING = ("_", "OLDPWD", "SHLVL", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "LOWERDECK_CACHE")


@dataclass(frozen=True)
class Made(Generic[Result]):
    """A result, with the rewrites that went into it. No monitor has heard of them yet."""

    result: Result
    rewrites: Monitor | None

    @staticmethod
    def by(make: Callable[[], Result]) -> Made[Result]:
        outer = current_monitor()
        if outer is None or outer.follows_each_rewrite:
            return Made(make(), None)
        with monitored_by(own := outer.for_one_task()):
            return Made(make(), own)

    def counted(self) -> Result:
        if self.rewrites is not None and (monitor := current_monitor()) is not None:
            monitor.add(self.rewrites)
        return self.result


@dataclass(frozen=True)
class _Entry:
    made: Made[Any]
    users_files: dict[str, Stamp]
    """With those that a pass got at only while it ran, which no key could hold."""


@dataclass(frozen=True)
class CodeCache:
    store: Store
    setting: bytes
    """A digest of what all of one build's code depends on."""

    @staticmethod
    def open(*, has_users_passes: bool) -> CodeCache | None:
        """None if it is switched off, or each rewrite must really happen."""
        monitor, limit = current_monitor(), size_limit()
        if not limit or (monitor and monitor.follows_each_rewrite):
            return None
        if (compiler := compiler_stamps()) is None:
            return None
        if has_users_passes:
            USERS_FILES.audit()
        loaded = sorted(USERS_FILES.loaded.items())
        environment = sorted(
            (name, value)
            for name, value in os.environ.items()
            if (has_users_passes or loaded or name.startswith("LOWERDECK_"))
            and name not in _OF_NO_MEANING
        )
        watched = monitor and (sorted(monitor.disabled), monitor.wants_remarks)
        setting = ascii((compiler, loaded, environment, watched))
        return CodeCache(Store("code", limit), sha256(setting.encode()).digest())

    def key(self, *inputs: str | bytes) -> bytes:
        digest = sha256(self.setting)
        for each in inputs:
            digest.update(
                sha256(each if isinstance(each, bytes) else ascii(each).encode()).digest()
            )
        return digest.digest()

    def find(self, key: bytes) -> Made[Any] | None:
        if (data := self.store.get(key)) is None:
            return None
        entry: _Entry = pickle.loads(data)
        is_current = all(stamp_of(path) == stamp for path, stamp in entry.users_files.items())
        return entry.made if is_current else None

    def make(self, key: bytes, make: Callable[[], Result]) -> Made[Result]:
        printed = Transcript()
        with printed.listening():
            made = Made.by(make)
        users_files = USERS_FILES.so_far()
        if USERS_FILES.is_complete and not printed.written:
            self.store.put(key, pickle.dumps(_Entry(made, users_files)))
        return made
