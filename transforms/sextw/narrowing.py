"""Which instructions should take their word forms, so that a `sext.w` has nothing left to do."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.rv.code import Code, Instruction
from ...analysis.rv.demand import Demand
from ...analysis.rv.extended import Obstacles
from ...analysis.rv.properties import PROPERTIES, SUBSTITUTES, UNKNOWN
from .extensions import Extension
from .unit import Unit


@dataclass(frozen=True)
class WordForms:
    """Finds an instruction with an extended result that can stand in for another."""

    unit: Unit
    code: Code
    demand: Demand
    with_substitutes: bool

    def __call__(self, instruction: Instruction) -> str | None:
        row = PROPERTIES.get(instruction.name, UNKNOWN)
        substitutes = SUBSTITUTES.get(instruction.name, ()) if self.with_substitutes else ()
        if not (row.narrow or substitutes):
            return None
        if (bits_read := self.demand[instruction.op.results[0]]) > 32:
            return None
        known = self.code.known(instruction)
        names = [each.narrow for each in substitutes if each.applies(known, bits_read)]
        if row.narrow and row.narrows(known):
            names.append(row.narrow)
        return next((name for name in names if self.unit.can_narrow(instruction.op, name)), None)


def plan_narrowing(
    extensions: Iterable[Extension], obstacles: Obstacles
) -> dict[Operation, dict[Operation, str]]:
    """For each `sext.w` that narrowing would make needless, the word form of each op to narrow.

    An op that several of them rest on is listed for the first.
    """
    plan: dict[Operation, dict[Operation, str]] = {}
    seen: set[SSAValue] = set()
    for extension in extensions:
        if not obstacles[extension.source]:
            plan[extension.op] = {
                value.op: name
                for value in obstacles.behind([extension.source], seen)
                if isinstance(value, OpResult) and (name := obstacles.grounds(value).narrow)
            }
    return plan
