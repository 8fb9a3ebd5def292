"""A row of the tables, joined to an instruction's operands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..operands import FIRST_LANE, Operand
from ..semantics.operation import Finish, Operation
from ..values import Column
from ..wave import Lanes, Wave


@dataclass(frozen=True)
class Computation:
    operation: Operation
    sources: Sequence[Operand]
    targets: Sequence[Operand]
    finish: Finish = Finish()

    def results(self, wave: Wave, lanes: Lanes) -> list[Column]:
        columns = [source.read(wave, lanes) for source in self.sources]
        return self.operation.evaluate(columns, wave.mode, self.finish)

    def write(self, wave: Wave, lanes: Lanes, results: Sequence[Column]) -> None:
        for target, column in zip(self.targets, results, strict=True):
            target.write(wave, lanes, column)

    def run_once(self, wave: Wave) -> None:
        """As a scalar instruction."""
        self.write(wave, FIRST_LANE, self.results(wave, FIRST_LANE))


def run_together(computations: Sequence[Computation], wave: Wave, lanes: Lanes) -> None:
    """None sees another's results."""
    results = [each.results(wave, lanes) for each in computations]
    for each, columns in zip(computations, results, strict=True):
        each.write(wave, lanes, columns)
