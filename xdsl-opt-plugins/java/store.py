"""Keeps compiled methods from one build to the next.

Those of the library that assume nothing about the program's own classes serve every program. The
others lie apart, by the name of the main class, so that they do not crowd them out.
"""

from __future__ import annotations

import pickle
import zlib
from functools import cache, partial

from ...frontends.java.assumptions import AssumingStore
from ...frontends.java.classes import Method
from ...frontends.java.reachability import WholeProgram
from ...rewriting.monitor import current_monitor
from ...runtime.store import DEFAULT_LIMIT, Store, size_limit
from ..identity import compiler_digest
from ..loading import has_loaded_files
from .facts import answer, is_own
from .unit import Unit


class UnitStore:
    def __init__(
        self, program: WholeProgram, setting: str, *, keeps_own: bool, has_insertions: bool
    ) -> None:
        """`setting` has the flags and the library. The library's code is kept in any case."""
        self._program = program
        self._answer = cache(partial(answer, program))
        self._keeps_own = keeps_own and size_limit() > 0
        self._store = AssumingStore(
            Store("code", size_limit() or DEFAULT_LIMIT),
            f"{compiler_digest().hex()} {setting}",
            lambda question, given: self._answer(question) == given,
        )
        # A monitor must see every rewrite, and code that it held back must not serve other builds.
        # No key could hold all that a user's code depends on: its imports, files and environment.
        self._is_off = current_monitor() is not None or has_insertions or has_loaded_files()

    def _bundle(self, method: Method, is_shared: bool) -> str | None:
        if self._is_off or not (is_shared or self._keeps_own):
            return None
        host = self._program.hierarchy.host_of(method.owner)
        return host.name if is_shared else f"{self._program.main_class.name} {host.name}"

    def find(self, method: Method, optimized: bool) -> Unit | None:
        is_library = not is_own(self._program.hierarchy, method.owner)
        for is_shared in (True, False) if is_library else (False,):
            bundle = self._bundle(method, is_shared)
            if found := bundle and self._store.find(bundle, (str(method), optimized)):
                return pickle.loads(zlib.decompress(found[0]))
        return None

    def keep(self, method: Method, unit: Unit) -> None:
        hierarchy = self._program.hierarchy
        named = (hierarchy.find(name) for topic, name, *_ in unit.questions if topic == "outline")
        is_shared = not any(cls and is_own(hierarchy, cls) for cls in named)
        if bundle := self._bundle(method, is_shared):
            assumptions = [(question, self._answer(question)) for question in unit.questions]
            packed = zlib.compress(pickle.dumps(unit), level=1)
            self._store.keep(bundle, (unit.method, unit.is_optimized), packed, assumptions)

    def flush(self) -> None:
        self._store.flush()
