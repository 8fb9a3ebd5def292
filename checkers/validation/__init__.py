"""Translation validation: proves that a pass kept the meaning of RV64 machine functions.

A change is proved when, on every input, both versions make the same stores, volatile loads, calls
and returns in the same order, and the second loads nothing that the first does not. That is more
than a right change needs, so a failed proof refutes nothing: only a concrete run does.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import chain

from xdsl.dialects.builtin import ModuleOp

from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import MachineCode
from ...analysis.rv.values import Values
from ...dialects import mach, rv
from .counterexample import Counterexample, find_counterexample
from .execution import Unmodelled
from .induction import Induction
from .pairing import Pairing, is_unchanged
from .proposals import propose_worlds
from .prover import Prover
from .world import World

_SEEDED_WORLDS = 32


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


@dataclass(frozen=True)
class _Doubt:
    """Why there is no proof, and the inputs that z3 suggests for a counterexample."""

    reason: str
    proposals: Iterable[World] = ()


def validate(before: ModuleOp, after: ModuleOp) -> Iterator[Verdict]:
    """A verdict for each function of either module."""
    old = {function.sym_name.data: function for function in mach.functions(before)}
    new = {function.sym_name.data: function for function in mach.functions(after)}
    cases = {name: _pair(old.get(name), new.get(name), name) for name in old | new}
    pairings = [case for case in cases.values() if isinstance(case, Pairing)]
    choices = {op: number for pairing in pairings for op, number in pairing.choices().items()}
    prover = Prover([*old.values()], choices)
    later = Values(MachineCode(), CallGraph(new.values()))
    for name, case in cases.items():
        if isinstance(case, Verdict):
            yield case
            continue
        doubt = case if isinstance(case, _Doubt) else _prove(prover, case, later)
        if doubt is None:
            yield Verdict(name, Outcome.PROVED)
            continue
        worlds = chain(map(World, range(_SEEDED_WORLDS)), doubt.proposals)
        if found := find_counterexample(old[name], new[name], prover.analysis, worlds):
            yield Verdict(name, Outcome.REFUTED, counterexample=found)
        else:
            yield Verdict(name, Outcome.UNKNOWN, doubt.reason)


def _pair(
    before: mach.FuncOp | None, after: mach.FuncOp | None, name: str
) -> Pairing | Verdict | _Doubt:
    if before is None or after is None:
        return Verdict(name, Outcome.UNKNOWN, "it is in only one of the versions")
    if is_unchanged(before, after):
        return Verdict(name, Outcome.UNCHANGED)
    if {before.target.data, after.target.data} != {rv.TARGET}:
        return Verdict(name, Outcome.UNKNOWN, "only little-endian RV64 is modelled")
    try:
        return Pairing(before, after)
    except Unmodelled as reason:
        return _Doubt(str(reason))


def _prove(prover: Prover, pairing: Pairing, later: Values) -> _Doubt | None:
    try:
        doubtful = Induction(prover, pairing, later).doubtful_blocks()
    except Unmodelled as reason:
        return _Doubt(str(reason))
    if not doubtful:
        return None
    reason = f"neither a proof nor a counterexample for {pairing.names[doubtful[0]]}"
    return _Doubt(reason, propose_worlds(prover, pairing, doubtful))
