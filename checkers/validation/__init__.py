"""Translation validation: proves that a pass kept the meaning of RV64 machine functions.

Two versions agree when, on every input, they make the same stores, volatile loads, calls and
returns in the same order, and the second loads nothing that the first does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from xdsl.dialects.builtin import ModuleOp

from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import MachineCode
from ...analysis.rv.values import Values
from ...dialects import mach, rv
from .counterexample import Counterexample, find_counterexample
from .execution import Unmodelled
from .induction import Induction
from .pairing import Pairing
from .prover import Prover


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
        yield case if isinstance(case, Verdict) else _decide(prover, case, later, name)


def _pair(before: mach.FuncOp | None, after: mach.FuncOp | None, name: str) -> Pairing | Verdict:
    try:
        if before is None or after is None:
            raise Unmodelled("it is in only one of the versions")
        if str(before) == str(after):
            return Verdict(name, Outcome.UNCHANGED)
        if {before.target.data, after.target.data} != {rv.TARGET}:
            raise Unmodelled("only little-endian RV64 is modelled")
        return Pairing(before, after)
    except Unmodelled as reason:
        return Verdict(name, Outcome.UNKNOWN, str(reason))


def _decide(prover: Prover, pairing: Pairing, later: Values, name: str) -> Verdict:
    try:
        doubtful = Induction(prover, pairing, later).doubtful_blocks()
        if not doubtful:
            return Verdict(name, Outcome.PROVED)
        if (found := find_counterexample(prover, pairing, doubtful)) is not None:
            return Verdict(name, Outcome.REFUTED, counterexample=found)
        raise Unmodelled(f"neither a proof nor a counterexample for {pairing.names[doubtful[0]]}")
    except Unmodelled as reason:
        return Verdict(name, Outcome.UNKNOWN, str(reason))
