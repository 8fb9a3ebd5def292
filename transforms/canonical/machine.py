"""Which machine instructions may be canonicalised, and the forms that every machine has."""

from xdsl.ir import Operation

from ...dialects.mach import Instr
from ...ir import operands_of, users_of
from ..mach.propagate_copies import ForwardCopy
from .patterns import CanonicalPatterns


class InstructionPatterns(CanonicalPatterns):
    """Patterns that know only what an instruction computes, kept from those that do more.

    Our own passes know at which stage they run, but `canonicalize` may run at any.
    """

    def applies_to(self, op: Operation) -> bool:
        assert isinstance(op, Instr)
        uses_itself = any(each.owner is op for each in operands_of(op))  # Unreachable code may.
        return not (op.is_anchored or op.flags or uses_itself or _protects_its_source(op))


def _protects_its_source(op: Instr) -> bool:
    """Whether its result is there to be overwritten, as a copy from `mach-split-operands` is."""
    if op.opcode.ties or len(op.results) != 1 or not op.result.has_one_use():
        return False
    (user,) = users_of(op.result)
    return isinstance(user, Instr) and (
        user.form.has_ties or any(user.field(use) is op.result for use in user.opcode.ties)
    )


PATTERNS = InstructionPatterns([ForwardCopy()])
