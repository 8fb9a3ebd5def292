"""Compiled code on disk, with all that it assumes about the classes around it.

An assumption is a question about the program, and the answer that the compiler went by. Code is
right wherever each of its questions has the same answer, so a name may have several variants. The
results for one class share a file, since a program that needs one of them needs many.
"""

import pickle
import threading
from collections.abc import Callable, Hashable, Sequence
from hashlib import sha256
from typing import Any

from ...runtime.store import Store

Question = tuple[Any, ...]
"""A topic, and then names and numbers."""
Assumptions = Sequence[tuple[Question, Any]]

_Variant = tuple[Assumptions, bytes]
_Bundle = dict[Hashable, list[_Variant]]

_MOST_VARIANTS = 8
_LARGEST_BUNDLE = 4 << 20
"""In bytes. Beyond that, only what the last run has used stays."""


class AssumingStore:
    """Threads may share one. Of two processes that write a bundle at the same moment, one wins."""

    def __init__(self, store: Store, setting: str, holds: Callable[[Question, Any], bool]) -> None:
        """`setting` has all else that results depend on, such as the compiler and its flags."""
        self._store, self._holds = store, holds
        self._setting = sha256(ascii(setting).encode()).digest()
        self._lock = threading.Lock()
        self._bundles: dict[str, _Bundle] = {}
        self._used: set[tuple[str, Hashable]] = set()
        self._unwritten: dict[str, list[tuple[Hashable, _Variant]]] = {}

    def find(self, bundle: str, name: Hashable) -> tuple[Any, Assumptions] | None:
        """The newest result whose assumptions hold, among those that earlier runs have left."""
        if bundle not in self._bundles:
            self._bundles[bundle] = self._read(bundle)
        for assumptions, data in self._bundles[bundle].get(name, ()):
            if all(self._holds(question, answer) for question, answer in assumptions):
                self._used.add((bundle, name))
                return pickle.loads(data), assumptions
        return None

    def keep(self, bundle: str, name: Hashable, result: object, assumptions: Assumptions) -> None:
        """It takes the place of a variant with the same assumptions, once `flush` is called."""
        variant = assumptions, pickle.dumps(result)
        with self._lock:
            self._used.add((bundle, name))
            self._unwritten.setdefault(bundle, []).append((name, variant))

    def flush(self) -> None:
        with self._lock:
            while self._unwritten:
                self._write(*self._unwritten.popitem())

    def _write(self, bundle: str, fresh: list[tuple[Hashable, _Variant]]) -> None:
        content = self._read(bundle)  # Another process may have added to it.
        for name, variant in fresh:
            others = (each for each in content.get(name, ()) if each[0] != variant[0])
            content[name] = [variant, *others][:_MOST_VARIANTS]
        if len(data := pickle.dumps(content)) > _LARGEST_BUNDLE:
            used = (name for name in content if (bundle, name) in self._used)
            data = pickle.dumps({name: content[name][:2] for name in used})
        self._store.put(self._key(bundle), data)

    def _read(self, bundle: str) -> _Bundle:
        data = self._store.get(self._key(bundle))
        return {} if data is None else pickle.loads(data)

    def _key(self, bundle: str) -> bytes:
        return sha256(self._setting + bundle.encode(errors="surrogatepass")).digest()
