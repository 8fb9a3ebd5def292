"""Which machine instructions may be canonicalised, and the forms that every machine has."""

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...dialects.mach import Instr
from ...ir import operands_of, users_of
from ...rewriting import PatternSet
from ..mach.propagate_copies import ForwardCopy


class InstructionPatterns(PatternSet):
    """Patterns that know only what an instruction computes, kept from those that do more.

    Our own passes know at which stage they run, but `canonicalize` may run at any.
    """

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, Instr) and self.candidates(op) and _only_computes(op):
            super().match_and_rewrite(op, rewriter)


def _only_computes(op: Instr) -> bool:
    uses_itself = any(each.owner is op for each in operands_of(op))  # Dead code may.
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
