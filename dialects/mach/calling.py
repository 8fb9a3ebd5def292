"""Where a calling convention puts each argument. A CPU's convention is one row of facts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

WORD = 8
STACK_ALIGNMENT = 16


class Argument(NamedTuple):
    """One argument of the source language: `parts` scalars of one kind, or a block of memory."""

    size: int
    """Of each part, or of the block."""
    is_float: bool = False
    parts: int = 1
    alignment: int = WORD
    in_memory: bool = False
    """It is copied among the stack arguments."""
    is_result_pointer: bool = False
    is_variadic: bool = False
    is_long_double: bool = False
    """Its parts are two words."""


class LongDoubles(Enum):
    """How a `long double` travels."""

    AS_INTEGERS = auto()
    IN_A_FLOAT_REGISTER = auto()
    """That register is the place of both its parts."""
    ON_THE_STACK = auto()


@dataclass
class Assignment:
    places: list[str | int] = field(default_factory=list[str | int])
    """For each part of each argument, a register or an offset from the stack pointer."""
    integers_used: int = 0
    floats_used: int = 0
    stack_size: int = 0

    def push(self, size: int, alignment: int) -> int:
        offset = -(-self.stack_size // alignment) * alignment
        self.stack_size = offset + -(-size // WORD) * WORD
        return offset


@dataclass(frozen=True)
class CallingConvention:
    clobbers: str
    """The name of the set of registers that a call does not preserve."""
    integers: Sequence[str]
    floats: Sequence[str]
    integer_results: Sequence[str]
    float_results: Sequence[str]
    result_pointer: str | None = None
    """The register for the address of a result in memory, if it is not the first argument."""
    returns_result_pointer: bool = False
    floats_fall_back_to_integers: bool = False
    """Variadic floats, and those that find no float register, travel as integers."""
    splits_arguments: bool = False
    """The parts of an argument may lie in the last registers and on the stack."""
    stack_closes_registers: bool = False
    """Once an argument goes to the stack, no later one takes a register of its kind."""
    aligns_fixed_pairs: bool = False
    """A pair that is aligned to 16 bytes starts in an even register."""
    aligns_variadic_pairs: bool = False
    extends_integers: bool = False
    """A narrow integer fills its whole register or stack word."""
    long_doubles: LongDoubles = LongDoubles.AS_INTEGERS

    def assign(self, arguments: Sequence[Argument]) -> Assignment:
        assignment = Assignment()
        for argument in arguments:
            if argument.in_memory:
                alignment = max(argument.alignment, WORD)
                assignment.places.append(assignment.push(argument.size, alignment))
            elif argument.is_result_pointer and self.result_pointer is not None:
                assignment.places.append(self.result_pointer)
            elif argument.is_long_double and self.long_doubles is not LongDoubles.AS_INTEGERS:
                self._place_long_double(assignment)
            elif argument.is_float and not self._travels_as_integer(argument, assignment):
                used = assignment.floats_used
                assignment.floats_used = self._place(argument, self.floats, used, assignment)
            else:
                used = assignment.integers_used
                aligns = self.aligns_fixed_pairs or (
                    argument.is_variadic and self.aligns_variadic_pairs
                )
                if aligns and argument.alignment > WORD:
                    used += used % 2
                assignment.integers_used = self._place(argument, self.integers, used, assignment)
        return assignment

    def _place_long_double(self, assignment: Assignment) -> None:
        has_room = assignment.floats_used < len(self.floats)
        if has_room and self.long_doubles is LongDoubles.IN_A_FLOAT_REGISTER:
            assignment.places += [self.floats[assignment.floats_used]] * 2
            assignment.floats_used += 1
        else:
            start = assignment.push(2 * WORD, STACK_ALIGNMENT)
            assignment.places += [start, start + WORD]

    def _travels_as_integer(self, argument: Argument, assignment: Assignment) -> bool:
        return self.floats_fall_back_to_integers and (
            argument.is_variadic or assignment.floats_used == len(self.floats)
        )

    def _place(
        self, argument: Argument, registers: Sequence[str], used: int, assignment: Assignment
    ) -> int:
        """Give each part its place, and say how many of `registers` are then used."""
        taken = registers[used : used + argument.parts]
        if len(taken) < argument.parts and not self.splits_arguments:
            taken = ()
        assignment.places += taken
        left = argument.parts - len(taken)
        if left:
            alignment = WORD if taken else min(max(argument.alignment, WORD), STACK_ALIGNMENT)
            start = assignment.push(left * argument.size, alignment)
            assignment.places += range(start, start + left * argument.size, argument.size)
            if self.stack_closes_registers:
                return len(registers)
        return used + len(taken)

    def assign_results(self, are_floats: Sequence[bool]) -> list[str] | None:
        """The register for each part of a result; None if there are too few."""
        pools = {False: list(self.integer_results), True: list(self.float_results)}
        if any(are_floats.count(kind) > len(pool) for kind, pool in pools.items()):
            return None
        return [pools[is_float].pop(0) for is_float in are_floats]
