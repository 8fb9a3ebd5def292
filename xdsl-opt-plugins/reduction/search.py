"""Delta debugging: try to remove all parts of a kind, then halves, and so on down to each one."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...diagnostics import Error
from ...dialects.interfaces import Inexpressible
from .program import LINES, Checker, Format, Lines, Reduction
from .trials import Run, Test, Trial, first_success

_LEAST_TIMEOUT = 10
_TIMEOUT_FACTOR = 5


@dataclass(frozen=True)
class _Verdict:
    digest: bytes = b""
    was_tested: bool = False
    text: str | None = None
    """The candidate, if it is smaller, valid and still shows the fault."""


def _objection(checker: Checker, text: str) -> Error | None:
    try:
        checker.check(text)
    except Error as error:
        return error
    return None


class Search:
    """`text` is the best so far at every moment. `improved` hears of each step, by its name."""

    def __init__(
        self, text: str, format_: Format, test: Test, jobs: int, improved: Callable[[str], None]
    ) -> None:
        self.text = text
        self.test = test
        self.test_count = 0
        self._format = format_
        self._jobs = jobs
        self._improved = improved
        self._rejected: set[bytes] = set()
        self._holding: list[Checker] = []
        self._find_one_checker()
        self._program = format_.parse(text)
        self.size = self._program.size()

    def _find_one_checker(self) -> None:
        objection = None
        for checker in self._format.checkers:
            if (objection := _objection(checker, self.text)) is None:
                self._holding.append(checker)
                return
        if objection is not None:
            raise objection

    def run_test(self, **variables: str) -> Run:
        """On the best text."""
        self.test_count += 1
        return Trial(lambda folder: self.test.run(self.text, folder, variables)).result()

    def check_original(self) -> None:
        """See that the fault shows, and take the time limit from that run if there is none."""
        started = time.monotonic()
        run = self.run_test()
        if run.status is None:
            raise Error("the test does not end in time on the input itself; raise --timeout")
        if run.status != self.test.status:
            said = f"; it printed:\n{run.output.rstrip()}" if run.output.strip() else ""
            raise Error(
                f"the test must exit with {self.test.status} while the fault shows, but on the "
                f"input it exits with {run.status} (if that is the fault, add --status "
                f"{run.status}){said}"
            )
        if self.test.timeout is None:
            limit = max(_LEAST_TIMEOUT, _TIMEOUT_FACTOR * (time.monotonic() - started))
            self.test = replace(self.test, timeout=limit)

    def reduce(self) -> None:
        original = self.text
        self._exhaust(self._format.functions)
        self._until_stuck([*self._format.reductions, self._format.functions])
        if self.text is original:
            self._reduce_lines()

    def _reduce_lines(self) -> None:
        whole = self._format
        self._format = replace(whole, parse=lambda text: Lines(text, whole.parse(text).size()))
        self._program = Lines(self.text, self.size)
        self._until_stuck([LINES])

    def _until_stuck(self, reductions: Sequence[Reduction]) -> None:
        stuck_at: dict[str, str] = {}
        while pending := [each for each in reductions if stuck_at.get(each.name) is not self.text]:
            self._holding = [
                checker
                for checker in self._format.checkers
                if checker in self._holding or _objection(checker, self.text) is None
            ]
            for reduction in pending:
                before = self.text
                self._exhaust(reduction)
                stuck_at[reduction.name] = before

    def _exhaust(self, reduction: Reduction) -> None:
        parts = reduction.parts(self._program)
        width = len(parts)
        while width:
            end = len(parts)
            while end > 0:
                chunks = [parts[max(stop - width, 0) : stop] for stop in range(end, 0, -width)]
                works = (partial(self._attempt, reduction, chunk) for chunk in chunks)
                found = first_success(works, self._note, self._jobs)
                if found is None:
                    break
                position, verdict = found
                assert verdict.text is not None
                self.text, self._program = verdict.text, self._format.parse(verdict.text)
                self.size = self._program.size()
                self._improved(reduction.name)
                parts = reduction.parts(self._program)
                end = min(end - (position + 1) * width, len(parts))
            width = 0 if width == 1 else (min(width, len(parts)) + 1) // 2

    def _note(self, verdict: _Verdict) -> bool:
        self.test_count += verdict.was_tested
        if verdict.text is None:
            self._rejected.add(verdict.digest)
        return verdict.text is not None

    def _attempt(self, reduction: Reduction, chunk: Sequence[Any], folder: Path) -> _Verdict:
        """Runs in a process of its own."""
        best = self.size, len(self.text)
        try:
            reduction.remove(self._program, chunk)
            text = self._program.text()
        except (Inexpressible, Error):
            return _Verdict()
        digest = sha256(text.encode(errors="surrogateescape")).digest()
        if digest in self._rejected:
            return _Verdict(digest)

        def is_valid(*, is_slow: bool) -> bool:
            checkers = (each for each in self._holding if each.is_slow == is_slow)
            return all(_objection(checker, text) is None for checker in checkers)

        try:
            is_smaller = (self._format.parse(text).size(), len(text)) < best
        except Error:
            return _Verdict(digest)
        if not (is_smaller and is_valid(is_slow=False)):
            return _Verdict(digest)
        shows_fault = self.test.run(text, folder).status == self.test.status
        return _Verdict(digest, True, text if shows_fault and is_valid(is_slow=True) else None)
