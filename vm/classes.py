"""The program's classes, as far as a run needs them.

What the cache has needs no class file parsed, and a run that finds everything there imports neither
the class reader nor a compiler.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..frontends.java.classpath import find_jdk
from ..runtime.java.build import World, feature_release, library_path
from ..runtime.stamps import Stamp, stamp_of
from .class_files import ClassFiles
from .options import Options
from .saved import Saved

if TYPE_CHECKING:
    from ..frontends.java.layout import Layout
    from ..frontends.java.watching import Reading
    from .loading import RunningHierarchy

Result = TypeVar("Result")

_SOUND = "passes the verifier"


class Classes:
    def __init__(self, class_path: Iterable[str | Path], options: Options) -> None:
        self.class_path = class_path = list(class_path)
        self.jdk = options.jdk or find_jdk()
        self.files = ClassFiles(class_path, self.jdk)
        feature_release(self.jdk)
        self.saved = Saved(self.files, self.jdk, options.uses_cache)
        self.saved.judges[_SOUND] = lambda question, _: self._is_sound(question[1])
        self._verdicts: dict[str, bool] = {}
        self._lock = threading.Lock()
        self._opened: tuple[RunningHierarchy, Layout] | None = None
        self._library_stamp: Stamp = None

    @property
    def hierarchy(self) -> RunningHierarchy:
        return (self._opened or self._open())[0]

    @property
    def layout(self) -> Layout:
        return (self._opened or self._open())[1]

    def _open(self) -> tuple[RunningHierarchy, Layout]:
        from ..frontends.java.layout import Layout
        from ..frontends.java.library import program_class_path
        from .loading import RunningHierarchy

        with self._lock:
            if self._opened is None:
                class_path = program_class_path(self.files.entries, self.jdk, World.OPEN)
                self._library_stamp = stamp_of(library_path(self.jdk, World.OPEN))
                hierarchy = RunningHierarchy(class_path, self.files)
                self._opened = hierarchy, Layout(hierarchy)
            return self._opened

    def make(self, cls: str, name: Hashable, make: Callable[[], Result]) -> Result:
        """Work out something about a class, and keep it with all that the work has consulted."""
        with self.hierarchy.watching() as reading:
            result = make()
        self.keep(cls, name, result, reading)
        return result

    def keep(self, cls: str, name: Hashable, result: object, reading: Reading) -> None:
        """A class that passes the verifier mostly still does after an edit to another."""
        if not self.saved.is_on:
            return
        for each in [*reading.verified]:
            if not (each.is_trusted or each.resolver) and self._is_sound(each.name):
                reading.verified.remove(each)
                reading.answers[_SOUND, each.name] = True
        self.saved.keep(cls, name, result, self.hierarchy, reading)

    def _is_sound(self, name: str) -> bool:
        """Whether the verifier neither refuses the class nor leaves tests to its code."""
        if name not in self._verdicts:
            verdict = self.saved.find(name, (_SOUND, name))
            if verdict is None:
                with self.hierarchy.watching() as reading:
                    verdict = self.hierarchy.is_sound(name)
                self.saved.keep(name, (_SOUND, name), verdict, self.hierarchy, reading)
            self._verdicts[name] = verdict
        return self._verdicts[name]

    def find_or_make(self, cls: str, name: Hashable, make: Callable[[], Result]) -> Result:
        return self.saved.find(cls, name) or self.make(cls, name, make)

    def save(self) -> None:
        """Not if the cache was deleted meanwhile: some of the library may have been missed."""
        if self._opened is None:
            return
        if self._library_stamp == stamp_of(library_path(self.jdk, World.OPEN)):
            self.saved.flush()
