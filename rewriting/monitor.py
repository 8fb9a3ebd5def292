"""Counting rewrites, and holding some back: `--stats`, `--disable-pattern`, `--max-rewrites`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from difflib import get_close_matches

from ..diagnostics import Error
from .patterns import KNOWN_NAMES, Pattern


@dataclass
class Monitor:
    """Our driver asks the current monitor before it tries a pattern, and tells it what fired."""

    disabled: Collection[str] = ()
    max_rewrites: int | None = None
    """How many rewrites that are not required may happen."""

    pass_name: str = ""
    """Of the pass that is running."""
    counts: Counter[tuple[str, str]] = field(default_factory=Counter[tuple[str, str]])
    """By the names of the pass and of the pattern."""
    optional_rewrites: int = 0
    last_optional: tuple[str, str] | None = None

    def allows(self, pattern: Pattern) -> bool:
        if pattern.name in self.disabled:
            if pattern.is_required:
                raise Error(f"'{pattern.name}' cannot be disabled: {self.pass_name} needs it")
            return False
        if pattern.is_required or self.max_rewrites is None:
            return True
        return self.optional_rewrites < self.max_rewrites

    def record(self, pattern: Pattern) -> None:
        self.counts[self.pass_name, pattern.name] += 1
        if not pattern.is_required:
            self.optional_rewrites += 1
            self.last_optional = self.pass_name, pattern.name

    def record_last_resort(self, pattern: Pattern) -> None:
        """For a pattern that is required just here, since no other lowers the op at hand."""
        if pattern.name in self.disabled:
            raise Error(f"'{pattern.name}' cannot be disabled: nothing else selects this op")
        self.counts[self.pass_name, pattern.name] += 1

    def check_names(self) -> None:
        """Patterns are defined as passes need them, so a name is known to be wrong only after."""
        for name in self.disabled:
            if name not in KNOWN_NAMES:
                close = get_close_matches(name, KNOWN_NAMES, n=1)
                hint = f"; did you mean '{close[0]}'?" if close else ""
                raise Error(f"these passes have no pattern '{name}'{hint}")


_current = ContextVar[Monitor | None]("monitor", default=None)
current_monitor = _current.get


@contextmanager
def monitored_by(monitor: Monitor | None) -> Iterator[None]:
    token = _current.set(monitor)
    try:
        yield
    finally:
        _current.reset(token)
