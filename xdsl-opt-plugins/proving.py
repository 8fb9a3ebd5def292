"""Checks many rules, on all cores. Importing this needs z3."""

from collections.abc import Iterator, Sequence

from ..checkers.rules import Verdict, check_rule
from ..diagnostics import Error
from ..rewriting.rules import Rule
from .catalogue import error_in_file
from .workers import Workers


def check_rules(rules: Sequence[Rule], jobs: int | None = None) -> Iterator[Verdict | Error]:
    """For each rule in turn, its verdict, or the reason why it is malformed."""
    with Workers[int, Verdict | Error](lambda number: _check(rules[number]), jobs) as workers:
        yield from workers.map(range(len(rules)))


def _check(rule: Rule) -> Verdict | Error:
    try:
        return check_rule(rule)
    except Exception as error:  # A rule may call Python of its author's.
        found = error_in_file(error, rule.place.file)
        return found if found.place and found.place.line else Error(found.cause, rule.place)
