"""An access near the start of an object faults on null, so it can stand for the check."""

from __future__ import annotations

from dataclasses import dataclass

from ....dialects.lir import OPS, X86Instr
from ....dialects.lir.sites import NULL_CHECK
from ....dialects.mach import COPY, VOLATILE, Effect, FuncOp
from ..function_pass import JavaPass

_GUARD_PAGE = 4096
_FURTHEST = 8


def _first_access(check: X86Instr) -> X86Instr | None:
    """The next instruction that touches memory, if nothing before it can be observed."""
    op = check.next_op
    for _ in range(_FURTHEST):
        if isinstance(op, X86Instr) and op.opcode.memory is not None and op.opcode.memory.bits:
            return op
        if not (isinstance(op, X86Instr | COPY) and op.effect is Effect.NONE):
            return None
        op = op.next_op
    return None


def fold_null_check(check: X86Instr) -> None:
    access = _first_access(check)
    if access is None or NULL_CHECK in access.attributes:
        return
    base, index, _, offset = access.memory
    is_near = index is None and isinstance(offset, int) and 0 <= offset < _GUARD_PAGE
    if base is check.memory.base and is_near:
        access.attributes[NULL_CHECK] = check.attributes[NULL_CHECK]
        access.set_words("flags", sorted({*access.flags, VOLATILE}))
        check.detach()
        check.erase()


@dataclass(frozen=True)
class FoldNullChecks(JavaPass):
    """Let the first access to an object stand for the null check before it."""

    name = "lir-fold-null-checks"

    def run(self, function: FuncOp) -> None:
        for check in function.instructions():
            is_check = type(check) is OPS["cmp8mi"] and NULL_CHECK in check.attributes
            if is_check and VOLATILE not in check.flags and isinstance(check, X86Instr):
                fold_null_check(check)
