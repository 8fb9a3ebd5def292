"""Keeps the library's compiled methods from one build to the next.

A method's code depends on the compiler, the library, and its assumptions about the program. The
first two pick the folder; a method's file holds a few variants, each with its assumptions.
"""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
import zlib
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from ...frontends.java.classes import ClassFile, Method
from ...frontends.java.classpath import Entry
from ...frontends.java.errors import LinkageError
from ...frontends.java.program import Program
from ...rewriting.monitor import current_monitor
from ...runtime.cache import cache_entry
from ...runtime.java.build import library_path
from ..identity import compiler_digest
from ..loading import has_loaded_files
from .unit import Unit, answer

_MOST_VARIANTS = 8


class UnitStore:
    def __init__(
        self,
        program: Program,
        jdk: Path,
        own_entries: list[Entry],
        checked: bool,
        has_insertions: bool,
        march: str | None = None,
    ) -> None:
        """Classes from `own_entries` are the program's, and are never stored."""
        self._program = program
        self._own_origins = tuple(entry.origin("") for entry in own_entries)
        key = [str(checked), str(march), library_path(jdk).name, compiler_digest()]
        self._folder = cache_entry("java-methods", key)
        # A monitor must see every rewrite, and code that it held back must not serve other builds.
        # No key could hold all that a user's code depends on: its imports, files and environment.
        self._is_off = current_monitor() is not None or has_insertions or has_loaded_files()

    def _may_store(self, method: Method) -> bool:
        return not self._is_off and not self._is_own(method)

    def _is_own(self, thing: object) -> bool:
        """Whether a class, a method, or any of a list of classes is the program's."""
        if isinstance(thing, list | tuple):
            return any(map(self._is_own, thing))
        cls = thing.owner if isinstance(thing, Method) else thing
        return isinstance(cls, ClassFile) and cls.origin.startswith(self._own_origins)

    def _path(self, method: str) -> Path:
        digest = hashlib.sha256(method.encode(errors="surrogatepass")).hexdigest()
        return self._folder / digest[:32]

    def _variants(self, method: str) -> list[Unit]:
        """Empty if the file is missing, or is damaged, which zlib's checksum shows."""
        try:
            text = zlib.decompress(self._path(method).read_bytes())
            return [Unit(*fields) for fields in json.loads(text)]
        except (OSError, zlib.error):
            return []

    def _is_shared(self, unit: Unit) -> bool:
        """Whether its assumptions hold here, and name nothing of the program's own."""
        try:
            answers = [(answer(self._program, tuple(q)), given) for q, given in unit.assumptions]
        except LinkageError:
            return False
        return all(repr(now) == given and not self._is_own(now) for now, given in answers)

    def find(self, method: Method, optimized: bool) -> Unit | None:
        variants = self._variants(str(method)) if self._may_store(method) else []
        fitting = (unit for unit in variants if unit.is_optimized == optimized)
        return next(filter(self._is_shared, fitting), None)

    def keep(self, method: Method, unit: Unit) -> None:
        """Of two builds that keep the same method at once, one wins."""
        if not self._may_store(method) or not self._is_shared(unit):
            return
        variants = [unit, *self._variants(unit.method)][:_MOST_VARIANTS]
        text = json.dumps([astuple(variant) for variant in variants])
        with suppress(OSError):  # A cache that is full or gone costs only time.
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                draft = Path(scratch, "draft")
                draft.write_bytes(zlib.compress(text.encode(), level=1))
                os.replace(draft, self._path(unit.method))
