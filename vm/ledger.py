"""The time that a program's code lost in JET when it last ran.

One run may be too short to pay for OPT, or end before OPT does. A program that is run again is
taken to be run many times more, so the next run starts OPT early, on what lost most. Once nothing
is left that would pay, runs that are no hotter than the last do not even load the planner.
"""

from collections import Counter
from typing import NamedTuple

from .saved import Saved

Account = tuple[str, int | None]
"""A method, and the offset of a loop's header, or None for the whole method."""

_NAME = "ledger"
_MOST_COMMANDS = 61
_RUNS_TO_COME = 10
_RUNS_TO_PAY_FOR_A_SEQUEL = 2
"""With the dearest code compiled, only a great loss is worth another wait for OPT."""
_MOST_LEVERAGE = 256
"""The last run's loss counts up to so many times this one's. The code may be hot no longer, and OPT
needs a profile."""
_NEGLIGIBLE = 30e6
"""In nanoseconds a run. All runs to come lose less than it takes to load OPT."""
_SPARE_RINGS = 3


class _Page(NamedTuple):
    command: bytes
    lost: dict[Account, float]
    rings: dict[Account, int]
    """How often each alarm rang. That grows with the logarithm of its count."""
    is_settled: bool
    too_slow: dict[Account, float]
    """What took OPT longer than a whole run, with that run's loss. It waits for a longer one."""
    needs_sequel: bool = False
    """Whether a later run has ended before OPT was through."""


class Ledger:
    def __init__(self, saved: Saved, main_class: str = "", command: bytes = b"") -> None:
        """`command` is a digest. The last run with the same one counts, or else the last of all."""
        self._saved, self._main_class, self._command = saved, main_class, command
        self._names = (_NAME, int.from_bytes(command) % _MOST_COMMANDS), _NAME
        last: _Page | None = saved.find(main_class, self._names[0])
        if last is None or last.command != command:
            last = saved.find(main_class, self._names[1])
        self.has_earlier_runs = last is not None
        self._last = last or _Page(command, {}, {}, is_settled=False, too_slow={})
        self._lost: dict[Account, float] = {}
        self._rings: Counter[Account] = Counter()
        self._is_routine = self._last.is_settled
        self._too_slow = self._last.too_slow.copy()
        self._first_work: Account | None = None
        """Until it is done."""
        self.has_planned = False
        """Whether OPT has been given work in this run."""

    def calls_for_thought(self, alarm: Account) -> bool:
        """Note that an alarm has rung."""
        self._rings[alarm] += 1
        self._is_routine &= self._rings[alarm] <= self._last.rings.get(alarm, 0) + _SPARE_RINGS
        return not self._is_routine

    def last_loss(self, account: Account) -> float:
        return self._last.lost.get(account, 0)

    def total(self, account: Account, lost: float) -> float:
        """Note what this run has lost so far, and give that with what the runs to come would."""
        self._lost[account] = lost = max(lost, 0)
        if account in self._too_slow:
            return max(lost - 2 * self._too_slow[account], 0)
        is_sequel = self._last.needs_sequel and not self.has_planned
        runs = _RUNS_TO_PAY_FOR_A_SEQUEL if is_sequel else _RUNS_TO_COME
        return lost + min(runs * self.last_loss(account), _MOST_LEVERAGE * lost)

    def note_begun(self, account: Account) -> None:
        self._first_work = None if self.has_planned else account
        self.has_planned = True

    def note_compiled(self, method: str) -> None:
        """It may be a loop of the method, which changes what the other loops lose."""
        self._first_work = None
        for accounts in (self._lost, self._rings):
            for account in [*accounts]:  # Alarms ring meanwhile.
                if account[0] == method:
                    del accounts[account]

    def note_out_of_time(self) -> None:
        if account := self._first_work:
            self._too_slow[account] = max(self._lost.get(account, 0), self.last_loss(account))

    def close(self, is_cut_short: bool) -> None:
        """`is_cut_short` says that alarms still wait, whose losses are not known yet."""
        if self._is_routine or not (self._rings or self._lost or self.has_planned):
            return
        lost = self._lost.copy()
        # With the whole of the last run's losses before it, the planner has found nothing to do.
        was_declined = self.has_earlier_runs and not self.has_planned and self._is_alike(lost)
        is_settled = not is_cut_short and (was_declined or sum(lost.values()) < _NEGLIGIBLE)
        for account, earlier in self._last.lost.items() if is_cut_short else ():
            lost[account] = max(lost.get(account, 0), earlier)
        needs_sequel = is_cut_short and self.has_earlier_runs
        page = _Page(
            self._command, lost, dict(self._rings), is_settled, self._too_slow, needs_sequel
        )
        for name in self._names:
            self._saved.keep_hint(self._main_class, name, page)

    def _is_alike(self, lost: dict[Account, float]) -> bool:
        return sum(lost.values()) <= 1.5 * sum(self._last.lost.values())
