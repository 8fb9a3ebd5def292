"""Judges each function of two modules: by a proof, or else by a search for a wrong run."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import Enum

from .flow import Flow
from .program import Language, Pair, Unmodelled
from .proof import QUICK, THOROUGH, Proof, Suppliers
from .runs.comparison import Counterexample
from .runs.search import Search

_FIRST_SEARCH, _CLOSE_SEARCH, _LAST_SEARCH = (2, 15_000), (16, 120_000), (150, 1_000_000)
"""The paths, and the work, after which each stage of the search ends."""
_FEW_CHANGES = 3
_QUICK_PATIENCE, _PATIENCE, _PATIENCE_PER_CHANGE = 24, 70, 20


class Outcome(Enum):
    UNCHANGED = "unchanged"
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Verdict:
    function: str
    outcome: Outcome
    reason: str = ""
    """Why the outcome is unknown, or where a run starts if that is in another function."""
    counterexample: Counterexample | None = None


class Judge:
    most_patience = sys.maxsize
    last_search = _LAST_SEARCH

    def __init__(self, language: Language) -> None:
        self._language = language
        self._suppliers = Suppliers(language)
        self.names = [*{**language.before, **language.after}]

    def is_unchanged(self, name: str) -> bool:
        before, after = self._language.before.get(name), self._language.after.get(name)
        return bool(before and after and self._language.is_unchanged(before, after))

    def verdict(self, name: str) -> Verdict:
        language = self._language
        before, after = language.before.get(name), language.after.get(name)
        if before is None or after is None:
            return Verdict(name, Outcome.UNKNOWN, "it is in only one of the versions")
        if language.is_unchanged(before, after):
            return Verdict(name, Outcome.UNCHANGED)
        try:
            pair = language.translate(before, after)
        except Unmodelled as reason:
            return Verdict(name, Outcome.UNKNOWN, str(reason))
        return self._judge(name, pair)

    def _proves(self, pair: Pair) -> bool:
        proof = Proof(pair, _flows_of(pair), self._suppliers)
        return not (proof.doubts(QUICK, _QUICK_PATIENCE) and proof.doubts(THOROUGH, _PATIENCE))

    def _judge(self, name: str, pair: Pair) -> Verdict:
        """The cheap ways come first, since either verdict makes the other's search needless."""
        flows = _flows_of(pair)
        proof = Proof(pair, flows, self._suppliers)
        if not (doubts := proof.doubts(QUICK, _QUICK_PATIENCE)):
            return Verdict(name, Outcome.PROVED)
        runnable = pair.for_runs() if pair.for_runs else pair
        search = Search(runnable, flows if runnable is pair else _flows_of(runnable))
        # A small change is quickly shown wrong, and a large one needs a long proof.
        paths, work = _FIRST_SEARCH if search.changes > _FEW_CHANGES else _CLOSE_SEARCH
        found = search.run([d.block for d in doubts if d.block], paths, work)
        if found is None:
            patience = min(_PATIENCE + _PATIENCE_PER_CHANGE * search.changes, self.most_patience)
            if not (doubts := proof.doubts(THOROUGH, patience)):
                return Verdict(name, Outcome.PROVED)
            found = search.run([d.block for d in doubts if d.block], *self.last_search)
        if found is not None:
            return Verdict(name, Outcome.REFUTED, counterexample=found)
        return Verdict(name, Outcome.UNKNOWN, f"{doubts[0].reason}; {_runs_of(search)}")


def _flows_of(pair: Pair) -> list[Flow]:
    return [Flow(pair.graph, program) for program in (pair.before, pair.after)]


def _runs_of(search: Search) -> str:
    if search.agreed or not search.endings:
        return f"{search.agreed} run{'s' * (search.agreed != 1)} agreed"
    [(ending, _)] = search.endings.most_common(1)
    return f"0 runs agreed, since {ending}"
