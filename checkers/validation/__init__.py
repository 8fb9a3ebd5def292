"""Translation validation: proves that a pass kept the meaning of functions, or shows it wrong.

| In | Is |
|---|---|
| `nodes`, `graph` | Symbolic values, in a normal form |
| `program` | The small language into which a `Language` translates both versions |
| `proof/` | Their simulation of each other, on all inputs |
| `runs/` | Their runs on numbers, and the search for inputs on which those differ |
| `machine/` | The `Language` of machine functions |
| `middle/`, `poison` | That of the middle level |

A failed proof refutes nothing: only a concrete run does.
"""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from .machine import MachineLanguage
from .middle import Derivation, MiddleJudge
from .runs.comparison import Counterexample
from .verdicts import Judge, Outcome, Verdict

__all__ = ["Counterexample", "Outcome", "Verdict", "validate"]


def judges(before: ModuleOp, after: ModuleOp, derivation: Derivation | None = None) -> list[Judge]:
    """One for each level."""
    return [Judge(MachineLanguage(before, after)), MiddleJudge(before, after, derivation)]


def validate(before: ModuleOp, after: ModuleOp) -> Iterator[Verdict]:
    """A verdict for each function of either module."""
    for judge in judges(before, after):
        yield from map(judge.verdict, judge.names)
