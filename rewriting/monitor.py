"""Counting rewrites, and holding some back: `--stats`, `--disable-pattern`, `--max-rewrites`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..diagnostics import Error
from ..diagnostics.remarks import Remarks
from ..diagnostics.user_code import blaming_user_code

LIMIT_VARIABLE = "LOWERDECK_MAX_REWRITES"
"""In the environment, it stands for `--max-rewrites` in each command that a script runs."""
REPORT_VARIABLE = "LOWERDECK_LAST_REWRITE"
"""Names a file to which each such command adds the number and the name of its last rewrite."""


class Watched(Protocol):
    """What a monitor asks of a pattern."""

    name: str
    is_required: ClassVar[bool]


class Observer(Protocol):
    """Follows a module through its passes, as `--html` does."""

    def before_passes(self, module: ModuleOp) -> None: ...

    def after_pass(self, name: str) -> None: ...

    def visit(self, op: Operation) -> None:
        """Patterns are about to be tried on this op."""

    def fired(self, pattern: str) -> None: ...

    def succeeded(self, successors: Mapping[Any, Any]) -> None:
        """For some values, blocks or functions, those that take their place."""

    def wrote_assembly(self, text: str) -> None: ...


@dataclass
class Monitor:
    """Our driver asks the current monitor before it tries a pattern, and tells it what fired."""

    disabled: Collection[str] = ()
    max_rewrites: int | None = None
    """How many rewrites that are not required may happen."""
    wants_remarks: bool = False

    pass_name: str = ""
    """Of the pass that is running."""
    counts: Counter[tuple[str, str]] = field(default_factory=Counter[tuple[str, str]])
    """By the names of the pass and of the pattern."""
    optional_rewrites: int = 0
    last_optional: tuple[str, str] | None = None
    observer: Observer | None = None

    @property
    def follows_each_rewrite(self) -> bool:
        """Whether it must see them as they happen, in one sequence, and not just their counts."""
        return self.max_rewrites is not None or self.observer is not None

    def for_one_task(self) -> Monitor:
        """One with the same settings, whose counts are to be added to this."""
        return Monitor(self.disabled, wants_remarks=self.wants_remarks)

    def allows(self, pattern: Watched) -> bool:
        if pattern.name in self.disabled:
            if pattern.is_required:
                raise Error(f"'{pattern.name}' cannot be disabled: {self.pass_name} needs it")
            return False
        if pattern.is_required or self.max_rewrites is None:
            return True
        return self.optional_rewrites < self.max_rewrites

    def record(self, pattern: Watched) -> None:
        self._count(pattern)
        if not pattern.is_required:
            self.optional_rewrites += 1
            self.last_optional = self.pass_name, pattern.name

    def record_last_resort(self, pattern: Watched) -> None:
        """For a pattern that is required just here, since no other lowers the op at hand."""
        if pattern.name in self.disabled:
            raise Error(f"'{pattern.name}' cannot be disabled: nothing else selects this op")
        self._count(pattern)

    def _count(self, pattern: Watched) -> None:
        self.counts[self.pass_name, pattern.name] += 1
        if self.observer is not None:
            self.observer.fired(pattern.name)

    def add(self, other: Monitor) -> None:
        """Count what another monitor saw, as if it had happened here just now."""
        self.counts += other.counts
        self.optional_rewrites += other.optional_rewrites
        self.last_optional = other.last_optional or self.last_optional


_current = ContextVar[Monitor | None]("monitor", default=None)
current_monitor = _current.get


def current_observer() -> Observer | None:
    monitor = current_monitor()
    return monitor and monitor.observer


def remarks_for(explain: bool) -> Remarks:
    """Of a pass with this option, which the current monitor may also have asked for."""
    monitor = current_monitor()
    return Remarks(explain or (monitor is not None and monitor.wants_remarks))


@contextmanager
def monitored_by(monitor: Monitor | None) -> Iterator[None]:
    token = _current.set(monitor)
    try:
        yield
    finally:
        _current.reset(token)


_UNREAD = Monitor()


@contextmanager
def running_pass(name: str) -> Iterator[None]:
    """Have the current monitor, if there is one, count rewrites under this pass's name.

    An exception in a file that the user has loaded is reported under that name too.
    """
    monitor = current_monitor() or _UNREAD
    outer, monitor.pass_name = monitor.pass_name, name
    try:
        with blaming_user_code(f"the pass '{name}'"):
            yield
    finally:
        monitor.pass_name = outer
