"""The program's own class files, each as it was when this run first looked."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from ..diagnostics import Error
from ..frontends.java.classpath import Folder, Jar, open_entries
from ..frontends.java.descriptors import NUMBER_MARK
from ..runtime.java.build import feature_release

ABSENT = ""


@dataclass(frozen=True)
class _SteadyFolder(Folder):
    """`javac` may run meanwhile, and the class that is parsed must be the one that was compared."""

    classes: dict[str, bytes | None] = field(default_factory=dict[str, bytes | None], compare=False)

    def read(self, resource: str) -> bytes | None:
        if not resource.endswith(".class"):
            return super().read(resource)
        if resource not in self.classes:
            self.classes.setdefault(resource, super().read(resource))
        return self.classes[resource]


class ClassFiles:
    def __init__(self, class_path: Iterable[str | Path], jdk: Path) -> None:
        self.entries: list[Folder | Jar] = []
        for entry in open_entries(class_path):
            if isinstance(entry, Jar):
                entry.use_variants(feature_release(jdk))
                self.entries.append(entry)
            elif isinstance(entry, Folder):
                self.entries.append(_SteadyFolder(entry.path))
        self._digests: dict[str, str | None] = {}
        self._homes: dict[str, Folder | Jar] = {}
        self.relied_on: set[str] = set()
        """The classes that code from the cache counts on. It is as if they had been loaded."""

    def digest(self, name: str) -> str | None:
        """Of the class's file, or `ABSENT`. None if no file says what the name stands for."""
        if name not in self._digests:
            self._digests.setdefault(name, None if NUMBER_MARK in name else self._read(name))
        return self._digests[name]

    def home_of(self, name: str) -> str | None:
        """The folder or jar that has the class."""
        return os.path.realpath(self._homes[name].path) if self.digest(name) else None

    def disown(self, name: str) -> None:
        """From now on, code that has looked for this class is good for this run only."""
        self._digests[name] = None

    def _read(self, name: str) -> str | None:
        try:
            for entry in self.entries:
                if (data := entry.read(f"{name}.class")) is not None:
                    self._homes[name] = entry
                    return sha256(data).hexdigest()[:32]
        except (Error, OSError):  # Whoever loads the class will say so.
            return None
        return ABSENT
