"""The time that code has lost in JET over a program's runs.

One run may be too short to pay for OPT, or end before OPT does. What it lost counts towards the
next, which so starts OPT early, and lets it finish.
"""

from .saved import Saved

Account = tuple[str, int | None]
"""A method, and the offset of a loop's header, or None for the whole method."""

_NAME = "ledger"
_WEIGHT = 2
"""A program that is run again is likely to be run yet more."""
_MOST_LEVERAGE = 64
"""Earlier losses count up to so many times this run's. The code may be hot no longer, and OPT needs
a profile."""


class Ledger:
    def __init__(self, saved: Saved, main_class: str) -> None:
        self._saved, self._main_class = saved, main_class
        self._earlier: dict[Account, float] = saved.find(main_class, _NAME) or {}
        self._now: dict[Account, float] = {}
        self.has_earlier_runs = bool(self._earlier)

    def total(self, account: Account, lost: float) -> float:
        """Note what has been lost in this run so far, and give it with that of the earlier ones."""
        self._now[account] = lost = max(lost, 0)
        return lost + min(_WEIGHT * self._earlier.get(account, 0), _MOST_LEVERAGE * lost)

    def settle(self, method: str) -> None:
        """OPT has compiled the method or a loop of it, which changes what the rest loses."""
        for accounts in (self._earlier, self._now):
            for account in [each for each in accounts if each[0] == method]:
                del accounts[account]

    def close(self) -> None:
        """Accounts that this run has not touched lapse."""
        now = self._now.copy()
        totals = {account: lost + self._earlier.get(account, 0) for account, lost in now.items()}
        self._saved.keep_hint(self._main_class, _NAME, totals)
