"""Runs a function on many names or numbers, in forked processes that inherit all that is loaded."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Generic, Self, TypeVar

from ..diagnostics import Error
from ..rewriting.monitor import Monitor, current_monitor, current_observer, monitored_by

Task = TypeVar("Task")
Result = TypeVar("Result")

_inherited: tuple[Callable[[Any], Any], Monitor | None]


def _start(work: Callable[[Any], Any], monitor: Monitor | None) -> None:
    global _inherited
    _inherited = work, monitor
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):  # The parent's handler is for the parent.
            signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # In the fork only, so that collecting does not copy the pages that it shares.


def _do(task: object) -> tuple[Any, Monitor | None]:
    """The result, and the rewrites that went into it."""
    work, parents_monitor = _inherited
    monitor = parents_monitor and Monitor(
        parents_monitor.disabled, wants_remarks=parents_monitor.wants_remarks
    )
    with monitored_by(monitor):
        return work(task), monitor


class Workers(Generic[Task, Result]):
    """Starts its processes only when there is enough to do. Tasks and results are pickled."""

    def __init__(
        self, work: Callable[[Task], Result], jobs: int | None, fewest_to_fork: int = 6
    ) -> None:
        self._work, self._fewest_to_fork = work, fewest_to_fork
        self._monitor = current_monitor()
        # A limit counts rewrites in one sequence, which must be the same in each run.
        has_limit = self._monitor is not None and self._monitor.max_rewrites is not None
        self._jobs = 1 if has_limit or current_observer() else jobs or len(os.sched_getaffinity(0))
        self._pool: ProcessPoolExecutor | None = None

    def map(self, tasks: Sequence[Task]) -> Iterator[Result]:
        """The results in order, each as soon as it is there."""
        if self._pool is None and self._jobs > 1 and len(tasks) >= self._fewest_to_fork:
            context = multiprocessing.get_context("fork")
            inherited = self._work, self._monitor
            self._pool = ProcessPoolExecutor(self._jobs, context, _start, inherited)
        if self._pool is None:
            yield from map(self._work, tasks)
            return
        try:
            for result, monitor in self._pool.map(_do, tasks):
                if self._monitor is not None and monitor is not None:
                    self._monitor.add(monitor)
                yield result
        except BrokenProcessPool:
            raise Error("a worker process was killed; -j 1 needs less memory") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
