"""The machine instructions that stand for xDSL's while registers are allocated.

Each has a field for each of the original's results, then for each of its operands, and then the
original's number. What it touches without naming it comes after that.
"""

from ...dialects import mach
from ...dialects.mach import Effect, Flow, Instr, Opcode, define

PLAIN = define(Opcode("mirror.op", "...", effect=Effect.UNKNOWN))
COMMUTATIVE = define(Opcode("mirror.commutative", "...", effect=Effect.UNKNOWN, ties={1: 0}))
CONSTANT = define(Opcode("mirror.constant", "register = number"))
BRANCH = define(Opcode("mirror.branch", "...", flow=Flow.BRANCH))


def number_of(op: Instr) -> int | None:
    """Of the op that it mirrors. Moves and jumps have none."""
    return next((entry for entry in op.form.data if type(entry) is int), None)


class MirrorMachine(mach.Machine):
    def rematerialization_cost(self, op: Instr) -> int | None:
        return 1 if type(op) is CONSTANT else None

    def commutable(self, op: Instr) -> tuple[int, int] | None:
        return (1, 2) if type(op) is COMMUTATIVE else None
