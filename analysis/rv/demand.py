"""Demanded bits: how many low bits of a value any of its users can tell apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue, Use

from ..fixpoint import Fixpoint
from .code import Code
from .properties import PROPERTIES, UNKNOWN, Known, Reads


class Reading(NamedTuple):
    """How many bits one use reads: a fixed count, or one that follows from other values'."""

    bits: int = 0
    followers: Sequence[SSAValue] = ()
    rule: Reads | None = None
    known: Known = ()


_EVERYTHING = Reading(64)


class Demand(Fixpoint[SSAValue, int]):
    """Round a cycle a demand may rise, as through a right shift, so it is iterated to the end."""

    def __init__(self, code: Code) -> None:
        super().__init__(0)
        self.code = code
        self._readings: dict[SSAValue, list[Reading]] = {}

    def dependencies(self, key: SSAValue) -> Iterable[SSAValue]:
        readings = self._readings[key] = [_EVERYTHING] if self.code.escapes(key) else []
        for use in key.uses:
            readings.append(reading := self.reading(use))
            if reading.bits == 64:
                readings[:] = [reading]
                break
        return [follower for reading in readings for follower in reading.followers]

    def evaluate(self, key: SSAValue) -> int:
        return max(map(self._count, self._readings[key]), default=0)

    def through(self, use: Use) -> int:
        """How many low bits of its value one use reads."""
        reading = self.reading(use)
        for follower in reading.followers:
            self[follower]
        return self._count(reading)

    def _count(self, reading: Reading) -> int:
        if not reading.followers:
            return reading.bits
        demanded = max(map(self.solution.__getitem__, reading.followers))
        return demanded if reading.rule is None else reading.rule(demanded, reading.known)

    def reading(self, use: Use) -> Reading:
        op, index = use.operation, use.index
        if (receivers := self.code.receivers(op, index)) is not None:
            return Reading(followers=receivers)
        instruction = self.code.decode(op)
        if instruction is None:
            return _EVERYTHING
        position = instruction.position_of(use)
        reads = PROPERTIES.get(instruction.name, UNKNOWN).reads
        if position is None or position >= len(reads):
            return _EVERYTHING
        rule, known = reads[position], self.code.known(instruction)
        if not op.results or rule(0, known) == rule(64, known):
            return Reading(rule(64, known))
        return Reading(followers=(op.results[0],), rule=rule, known=known)
