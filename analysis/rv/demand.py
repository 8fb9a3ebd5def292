"""Demanded bits: how many low bits of a value any of its users can tell apart."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue, Use

from ..fixpoint import Fixpoint
from .code import Code
from .rules import RULES, UNKNOWN


class Demand(Fixpoint[SSAValue, int]):
    """Round a cycle a demand may rise, as through a right shift, so it is iterated to the end."""

    def __init__(self, code: Code) -> None:
        super().__init__(0)
        self.code = code

    def dependencies(self, key: SSAValue) -> Iterator[SSAValue]:
        passed_on: list[SSAValue] = []
        for use in key.uses:
            if self.of_use(use.operation, use.index, assuming=0) == 64:
                return
            passed_on += self.followers(use.operation, use.index)
        yield from passed_on

    def evaluate(self, key: SSAValue) -> int:
        if self.code.escapes(key):
            return 64
        return max((self.of_use(use.operation, use.index) for use in key.uses), default=0)

    def through(self, use: Use) -> int:
        """How many low bits of its value one use reads."""
        for follower in self.followers(use.operation, use.index):
            self[follower]
        return self.of_use(use.operation, use.index)

    def followers(self, op: Operation, index: int) -> tuple[SSAValue, ...]:
        """The values whose demand decides that of one operand."""
        if (receivers := self.code.receivers(op, index)) is not None:
            return tuple(receivers)
        constant = self.of_use(op, index, assuming=0) == self.of_use(op, index, assuming=64)
        return () if constant else tuple(op.results)

    def of_use(self, op: Operation, index: int, assuming: int | None = None) -> int:
        """The demand on one operand, given what is solved so far or `assuming` for the result."""

        def demand(value: SSAValue) -> int:
            return self.solution.get(value, 64) if assuming is None else assuming

        if (receivers := self.code.receivers(op, index)) is not None:
            return max(map(demand, receivers), default=0)
        instruction = self.code.decode(op)
        if instruction is None or index >= len(instruction.positions):
            return 64
        position = instruction.positions[index]
        reads = RULES.get(instruction.name, UNKNOWN).reads
        if position is None or position >= len(reads):
            return 64
        result = demand(op.results[0]) if op.results else 64
        return reads[position](result, self.code.known(instruction))
