"""What earlier runs have left in the cache for this one, and what it leaves for later ones.

The library and the JDK come first on the class path, and are part of the cache's key. So of all
the classes that a compiler has consulted, a result assumes only the files of the others.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..frontends.java.assumptions import AssumingStore, Question
from ..runtime.stamps import compiler_stamps, stamp_of
from ..runtime.store import Store, size_limit
from .class_files import ClassFiles

if TYPE_CHECKING:
    from ..frontends.java.watching import Reading
    from .loading import RunningHierarchy

_FILE = "class file"
_LIBRARY = ("java/", "jdk/", "sun/")


class Saved:
    """Finds nothing and keeps nothing if the cache is off."""

    def __init__(self, files: ClassFiles, jdk: Path, is_wanted: bool) -> None:
        self._files = files
        self.judges: dict[str, Callable[[Question, Any], bool]] = {_FILE: self._has_file}
        """By a question's topic, what says whether an answer still holds."""
        self._store: AssumingStore | None = None
        if is_wanted and (limit := size_limit()) and (compiler := compiler_stamps()):
            parts = (jdk / "release", jdk / "lib" / "modules", jdk / "jmods" / "java.base.jmod")
            setting = f"{compiler} {os.path.realpath(jdk)} {[*map(stamp_of, parts)]}"
            self._store = AssumingStore(Store("code", limit), setting, self._holds)

    @property
    def is_on(self) -> bool:
        return self._store is not None

    def find(self, cls: str, name: Hashable) -> Any:
        """A result about a class that is right in this run, or None."""
        if self._store is None or (bundle := self._bundle(cls)) is None:
            return None
        if (found := self._store.find(bundle, name)) is None:
            return None
        result, assumptions = found
        for question, answer in assumptions:
            if question[0] == _FILE and answer:
                self._files.relied_on.add(question[1])
        return result

    def keep(
        self,
        cls: str,
        name: Hashable,
        result: object,
        hierarchy: RunningHierarchy,
        reading: Reading,
    ) -> None:
        if self._store is None or (bundle := self._bundle(cls)) is None:
            return
        names = sorted(hierarchy.files_behind(reading, cls))
        files = [((_FILE, each), self._files.digest(each)) for each in names]
        if all(digest is not None for _, digest in files):
            self._store.keep(bundle, name, result, (*files, *sorted(reading.answers.items())))

    def keep_hint(self, cls: str, name: Hashable, hint: object) -> None:
        """What can make no code wrong, and so assumes nothing."""
        if self._store is not None and (bundle := self._bundle(cls)) is not None:
            self._store.keep(bundle, name, hint, ())

    def flush(self) -> None:
        if self._store is not None:
            self._store.flush()

    def _bundle(self, cls: str) -> str | None:
        """Many programs have a `Main`. A call site's class goes with its host."""
        host = cls.partition("$$")[0]
        digest = "" if host.startswith(_LIBRARY) else self._files.digest(host)
        return None if digest is None else f"{digest} {host}"

    def _holds(self, question: Question, answer: object) -> bool:
        return self.judges[question[0]](question, answer)

    def _has_file(self, question: Question, digest: str) -> bool:
        return self._files.digest(question[1]) == digest
