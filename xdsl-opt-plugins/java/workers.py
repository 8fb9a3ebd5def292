"""Compiles methods in forked processes, which inherit the loaded program."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager

from ...diagnostics import Error
from .unit import Unit

_FEWEST_TO_FORK = 6

_inherited: Callable[[str], Unit]


def _start(compile_unit: Callable[[str], Unit]) -> None:
    global _inherited
    _inherited = compile_unit
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):  # The parent's handler is for the parent.
            signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # In the fork only, so that collecting does not copy the pages that it shares.


def _compile(method: str) -> Unit:
    return _inherited(method)


class Workers(AbstractContextManager["Workers"]):
    """Starts its processes only when there is enough to do."""

    def __init__(self, compile_unit: Callable[[str], Unit], jobs: int | None) -> None:
        self._compile_unit = compile_unit
        self._jobs = jobs or len(os.sched_getaffinity(0))
        self._pool: ProcessPoolExecutor | None = None

    def compile(self, methods: Sequence[str]) -> Iterator[Unit]:
        if self._pool is None and self._jobs > 1 and len(methods) >= _FEWEST_TO_FORK:
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(self._jobs, context, _start, (self._compile_unit,))
        try:
            yield from (
                self._pool.map(_compile, methods)
                if self._pool
                else map(self._compile_unit, methods)
            )
        except BrokenProcessPool:
            raise Error("a compiling process was killed; -j 1 needs less memory") from None

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
