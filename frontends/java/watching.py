"""Finds out what a compiler has looked at, from which come the assumptions of its code.

A compiler gets at a class only by its name, or as a supertype of one that it has. Layouts,
resolution and selection follow from those classes alone, so it does not matter that they are kept.
"""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from typing import Any

from .assumptions import Question
from .classes import ClassFile
from .classpath import ClassPath
from .errors import LinkageError
from .hierarchy import Hierarchy


class Reading:
    """What one piece of work has consulted."""

    def __init__(self) -> None:
        self.classes: set[str] = set()
        """Those that it asked for, whether or not they could be loaded."""
        self.verified: set[ClassFile] = set()
        """Those for which it took the verifier's word."""
        self.answers: dict[Question, Any] = {}
        """Whatever else it was told."""


class _Current(threading.local):
    def __init__(self) -> None:
        self.reading = Reading()


class WatchedHierarchy(Hierarchy):
    def __init__(self, class_path: ClassPath) -> None:
        super().__init__(class_path)
        self._current = _Current()
        self._declared_above: dict[str, tuple[str, ...]] = {}
        self._read_by_verifier: dict[ClassFile, set[str]] = {}

    @contextmanager
    def watching(self) -> Generator[Reading]:
        """What this thread consults within goes to the result, and to no outer one."""
        outer, self._current.reading = self._current.reading, Reading()
        try:
            yield self._current.reading
        finally:
            self._current.reading = outer

    def note(self, question: Question, answer: object) -> None:
        self._current.reading.answers[question] = answer

    def load(self, name: str) -> ClassFile:
        self._current.reading.classes.add(name)
        return super().load(name)

    def link_error(self, cls: ClassFile) -> LinkageError | None:
        self._current.reading.verified.add(cls)
        return super().link_error(cls)

    def with_supertypes(self, names: Iterable[str]) -> set[str]:
        """As their files declare them, so also of a class that failed to load for lack of one."""
        found = set(names)
        pending = [*found]
        while pending:
            for above in self._declared_above.get(pending.pop(), ()):
                if above not in found:
                    found.add(above)
                    pending.append(above)
        return found

    def read_to_verify(self, cls: ClassFile) -> set[str]:
        """The classes on which the verdict on one that has been verified rests."""
        above = (*self.superclasses(cls), *self.interfaces(cls))
        return {cls.name}.union(*(self._read_by_verifier.get(each, ()) for each in above))

    def _read(self, name: str) -> ClassFile:
        cls = super()._read(name)
        self._declared_above[name] = cls.supertypes
        return cls

    def _verify(self, cls: ClassFile) -> LinkageError | None:
        if cls.is_trusted:
            return None
        with self.watching() as reading:
            error = super()._verify(cls)
        self._read_by_verifier[cls] = reading.classes
        return error
