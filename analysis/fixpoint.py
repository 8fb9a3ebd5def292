"""Data-flow equations solved on demand: a query costs only what its answer depends on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Fixpoint(ABC, Generic[K, V]):
    """The least solution, from `bottom` upwards. Answers are kept for later queries."""

    def __init__(self, bottom: V) -> None:
        self._bottom = bottom
        self.solution: dict[K, V] = {}

    @abstractmethod
    def dependencies(self, key: K) -> Iterable[K]:
        """The keys whose entries in `solution` `evaluate` reads."""

    @abstractmethod
    def evaluate(self, key: K) -> V:
        """The key's value, given the others' so far. It may rise only finitely often."""

    def __getitem__(self, key: K) -> V:
        if key not in self.solution:
            self._solve(key)
        return self.solution[key]

    def _solve(self, root: K) -> None:
        solution = self.solution
        readers: dict[K, list[K]] = {root: []}
        queue = deque[K]()
        solution[root] = self._bottom
        stack = [(root, iter(self.dependencies(root)))]
        while stack:
            key, remaining = stack[-1]
            for dependency in remaining:
                if dependency in readers:
                    readers[dependency].append(key)
                elif dependency not in solution:
                    solution[dependency] = self._bottom
                    readers[dependency] = [key]
                    stack.append((dependency, iter(self.dependencies(dependency))))
                    break
            else:
                queue.append(stack.pop()[0])

        queued = set(queue)
        while queue:
            queued.remove(key := queue.popleft())
            if (value := self.evaluate(key)) != solution[key]:
                solution[key] = value
                for reader in readers[key]:
                    if reader not in queued:
                        queued.add(reader)
                        queue.append(reader)
