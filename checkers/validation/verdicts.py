"""Judges each function of two modules: by a proof, or else by a search for a wrong run."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from .flow import Flow
from .program import Language, Pair, Unmodelled
from .proof import QUICK, THOROUGH, Proof, Suppliers
from .runs.comparison import Counterexample
from .runs.search import Search

_FIRST_PATHS, _FIRST_WORK = 2, 40_000
_MOST_PATHS, _MOST_WORK = 100, 1_500_000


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
    """Why the outcome is unknown."""
    counterexample: Counterexample | None = None


class Judge:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._suppliers = Suppliers(language)
        self.names = [*{**language.before, **language.after}]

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

    def _judge(self, name: str, pair: Pair) -> Verdict:
        """The cheap ways come first, since either verdict makes the other's search needless."""
        flows = [Flow(pair.graph, program) for program in (pair.before, pair.after)]
        proof = Proof(pair, flows, self._suppliers)
        if not (doubts := proof.doubts(QUICK)):
            return Verdict(name, Outcome.PROVED)
        search = Search(pair, flows)
        found = search.run([d.block for d in doubts if d.block], _FIRST_PATHS, _FIRST_WORK)
        if found is None:
            if not (doubts := proof.doubts(THOROUGH)):
                return Verdict(name, Outcome.PROVED)
            found = search.run([d.block for d in doubts if d.block], _MOST_PATHS, _MOST_WORK)
        if found is not None:
            return Verdict(name, Outcome.REFUTED, counterexample=found)
        return Verdict(name, Outcome.UNKNOWN, f"{doubts[0].reason}; {_runs_of(search)}")


def _runs_of(search: Search) -> str:
    if search.agreed or not search.endings:
        return f"{search.agreed} run{'s' * (search.agreed != 1)} agreed"
    [(ending, _)] = search.endings.most_common(1)
    return f"0 runs agreed, since {ending}"
