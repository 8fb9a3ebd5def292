"""The alarms that wait for OPT.

It works on a thread of its own, so that code from the cache never waits for a compilation. A run
may end at any moment, so the most urgent alarm comes first.
"""

import threading
from collections.abc import Callable, Iterable
from typing import NoReturn

from .installing import Spot
from .log import report_exception


class Backlog:
    def __init__(self, consider: Callable[[Spot], None], urgency: Callable[[Spot], float]) -> None:
        """Of equally urgent spots, the earliest comes first."""
        self._consider, self._urgency = consider, urgency
        self._waiting: dict[Spot, float] = {}
        self._changed = threading.Condition()
        self.is_idle = threading.Event()
        self.is_idle.set()

    def add(self, spots: Iterable[Spot]) -> None:
        with self._changed:
            self._waiting.update((spot, self._urgency(spot)) for spot in spots)
            if self._waiting:
                self.is_idle.clear()
                self._changed.notify()

    def work(self) -> NoReturn:
        while True:
            try:
                self._consider(self._next())
            except Exception:
                report_exception()

    def _next(self) -> Spot:
        with self._changed:
            while not self._waiting:
                self.is_idle.set()
                self._changed.wait()
            spot = max(self._waiting, key=self._waiting.__getitem__)
            del self._waiting[spot]
            return spot
