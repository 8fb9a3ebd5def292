"""Translation validation: proves that a pass kept the meaning of functions, or shows it wrong.

| In | Is |
|---|---|
| `nodes`, `graph` | Symbolic values, in a normal form |
| `program` | The small language into which a `Language` translates both versions |
| `proof/` | Their simulation of each other, on all inputs |
| `runs/` | Their runs on numbers, and the search for inputs on which those differ |
| `machine/` | The `Language` of machine functions |

A failed proof refutes nothing: only a concrete run does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp

from .machine import MachineLanguage
from .program import Language
from .runs.comparison import Counterexample
from .verdicts import Judge, Outcome, Verdict

__all__ = ["Counterexample", "Outcome", "Verdict", "validate"]

LANGUAGES: Sequence[Callable[[ModuleOp, ModuleOp], Language]] = (MachineLanguage,)


def validate(before: ModuleOp, after: ModuleOp) -> Iterator[Verdict]:
    """A verdict for each function of either module."""
    for language in LANGUAGES:
        judge = Judge(language(before, after))
        yield from map(judge.verdict, judge.names)
