"""Runs a function on many names or numbers, in forked processes that inherit all that is loaded.

What the tasks print, and the rewrites that they count, reach the caller in the order of the tasks.

A task may use workers of its own, as a file does for its functions. All of them share one number
of cores, so those start only once another core has run out of work, or else wait for one.
"""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from ..diagnostics import Error
from ..rewriting.monitor import Monitor, current_monitor, monitored_by
from .transcript import Transcript

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing.synchronize import Semaphore

Task = TypeVar("Task")
Result = TypeVar("Result")

_ABANDON = signal.SIGUSR1
_PR_SET_PDEATHSIG = 1


class _Abandoned(BaseException):
    """No one waits for this task's result any more."""


class _Outcome(NamedTuple):
    result: Any
    error: Error | None
    rewrites: Monitor | None
    printed: Transcript


@dataclass
class _Worker:
    """What a forked process knows of its place."""

    work: Callable[[Any], Any]
    monitor: Monitor | None
    free_cores: Semaphore
    is_busy: bool = False
    is_abandoned: bool = False

    def abandon(self, number: int, frame: FrameType | None) -> None:
        self.is_abandoned = True
        if self.is_busy:
            self.is_busy = False
            raise _Abandoned

    def do(self, task: object) -> _Outcome:
        monitor, printed = self.monitor and self.monitor.for_one_task(), Transcript()
        try:
            self.is_busy = True
            if self.is_abandoned:
                raise _Abandoned
            with self.free_cores, monitored_by(monitor), printed.holding_back():
                return _Outcome(self.work(task), None, monitor, printed)
        except Error as error:
            return _Outcome(None, error, monitor, printed)
        finally:
            self.is_busy = False


_this_worker: _Worker | None = None


def _start(worker: _Worker) -> None:
    import ctypes

    global _this_worker
    _this_worker = worker
    # Otherwise it would wait for tasks for ever, if its parent is killed outright.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):  # The parent's handler is for the parent.
            signal.signal(number, signal.SIG_DFL)
    signal.signal(_ABANDON, worker.abandon)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [_ABANDON])
    gc.freeze()  # In the fork only, so that collecting does not copy the pages that it shares.


def _do(task: object) -> _Outcome:
    assert _this_worker is not None
    return _this_worker.do(task)


def _idle() -> None:
    """A pool forks all its processes for its first task."""


@contextmanager
def _lending_own_core() -> Iterator[None]:
    """A worker that only waits needs none."""
    if _this_worker is not None:
        _this_worker.free_cores.release()
    yield
    if _this_worker is not None:
        _this_worker.free_cores.acquire()


class Workers(Generic[Task, Result]):
    """Starts its processes only when there is enough to do. Tasks and results are pickled.

    `jobs` is by default one for each CPU. With 1, nothing is ever forked. `are_long` is for tasks
    so long that a core which falls free must not wait for the present one to end.
    """

    def __init__(
        self,
        work: Callable[[Task], Result],
        jobs: int | None,
        fewest_to_fork: int = 6,
        *,
        are_long: bool = False,
    ) -> None:
        self._work, self._fewest_to_fork, self._are_long = work, fewest_to_fork, are_long
        self._monitor = current_monitor()
        # A limit counts rewrites in one sequence, which must be the same in each run.
        is_followed = self._monitor is not None and self._monitor.follows_each_rewrite
        self._jobs = 1 if is_followed else jobs or len(os.sched_getaffinity(0))
        self._pool: ProcessPoolExecutor | None = None
        self._processes: list[int] = []

    def map(self, tasks: Sequence[Task], *, is_last: bool = False) -> Iterator[Result]:
        """The results in order, each as soon as it is there.

        `is_last` says that no other tasks follow, for which more processes would be of use.
        """
        for done, task in enumerate(tasks):
            left = len(tasks) - done
            if self._pool is None and self._should_fork(left):
                self._fork(min(self._jobs, left) if is_last else self._jobs)
            if self._pool is not None:
                yield from self._in_pool(self._pool, tasks[done:])
                return
            yield self._work(task)

    def _should_fork(self, tasks: int) -> bool:
        if self._jobs == 1 or tasks < self._fewest_to_fork:
            return False
        return _this_worker is None or self._are_long or _this_worker.free_cores.get_value() > 0

    def _fork(self, count: int) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        context, others = multiprocessing.get_context("fork"), {*multiprocessing.active_children()}
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [_ABANDON])  # Until each can handle it.
        try:
            free_cores = _this_worker.free_cores if _this_worker else context.Semaphore(self._jobs)
            worker = _Worker(self._work, self._monitor, free_cores)
            pool = ProcessPoolExecutor(count, context, _start, (worker,))
            pool.submit(_idle)
        except (OSError, RuntimeError):
            # There is no /dev/shm, or no room for a process or a thread. This one does the work.
            self._jobs = 1
            for child in {*multiprocessing.active_children()} - others:
                child.kill()
                child.join()
        else:
            children = {*multiprocessing.active_children()} - others
            self._pool, self._processes = pool, [child.pid for child in children if child.pid]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _in_pool(self, pool: ProcessPoolExecutor, tasks: Sequence[Task]) -> Iterator[Result]:
        from concurrent.futures.process import BrokenProcessPool

        try:
            with _lending_own_core():
                for outcome in pool.map(_do, tasks):
                    if self._monitor is not None and outcome.rewrites is not None:
                        self._monitor.add(outcome.rewrites)
                    outcome.printed.replay()
                    if outcome.error is not None:
                        raise outcome.error
                    yield outcome.result
        except BrokenProcessPool:
            self._processes = []  # The pool has ended the others.
            raise Error("a worker process was killed; -j 1 needs less memory") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        for process in self._processes if failure else ():
            with suppress(ProcessLookupError):
                os.kill(process, _ABANDON)
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def largest_first(
    work: Callable[[int], Result],
    sizes: Sequence[int],
    jobs: int | None,
    fewest_to_fork: int = 2,
    *,
    are_long: bool = False,
) -> list[Result]:
    """`work(n)` for each index of `sizes`. A large task that came last would leave cores idle."""
    order = sorted(range(len(sizes)), key=lambda number: -sizes[number])
    with Workers(work, jobs, fewest_to_fork, are_long=are_long) as workers:
        results = dict(zip(order, workers.map(order, is_last=True), strict=True))
    return [results[number] for number in range(len(sizes))]
