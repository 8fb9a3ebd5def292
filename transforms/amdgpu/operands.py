"""Where each virtual register of a numbered function is named."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import cast

from ...dialects.mach import DEF, Instr, Reg
from ..mach.allocator.problem import CLOBBER, DONE, STEP, WRITE, Range
from ..mach.numbering import Numbering


@dataclass(frozen=True, eq=False)
class Access:
    """An operand that is a virtual register, by its name in the allocator's problem."""

    name: int
    index: int
    op: Instr
    position: int
    entry: Reg
    words: range

    @property
    def span(self) -> Range:
        point = self.index * STEP
        return (point + WRITE, point + DONE) if self.entry.flags & DEF else (point, point + CLOBBER)


def accesses_of(numbering: Numbering) -> dict[int, list[Access]]:
    """By name, in the order of the instructions."""
    found: dict[int, list[Access]] = defaultdict(list)
    for index, operands in enumerate(numbering.operands):
        for position, name in operands:
            op = numbering.ops[index][0]
            entry = cast(Reg, op.form.data[position])
            words = numbering.word_positions(name, entry.sub)
            found[name].append(Access(name, index, op, position, entry, words))
    return found
