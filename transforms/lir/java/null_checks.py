"""An access near the start of an object faults on null, so it can stand for the check."""

from __future__ import annotations

from ....dialects.lir import OPS, TARGET, X86Instr
from ....dialects.lir.sites import NULL_CHECK, is_managed
from ....dialects.mach import COPY, VOLATILE, Effect, FuncOp, Machine
from ....rewriting import Pattern, Rewriter, apply_once
from ...mach.stage import MachinePass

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


class LetAccessCheckNull(Pattern):
    """Erases a null check, and has the access after it report the fault."""

    roots = (OPS["cmp8mi"],)

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if NULL_CHECK not in op.attributes or VOLATILE in op.flags:
            return
        access = _first_access(op)
        if access is None or NULL_CHECK in access.attributes:
            return
        base, index, _, offset = access.memory
        is_near = index is None and isinstance(offset, int) and 0 <= offset < _GUARD_PAGE
        if base is op.memory.base and is_near:
            access.attributes[NULL_CHECK] = op.attributes[NULL_CHECK]
            access.set_words("flags", sorted({*access.flags, VOLATILE}))
            rewriter.notify_op_modified(access)
            rewriter.erase(op)


class FoldNullChecks(MachinePass):
    """Let the first access to an object stand for the null check before it."""

    name = "lir-fold-null-checks"
    target = TARGET
    patterns = (LetAccessCheckNull,)

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        checks = (op for op in function.instructions() if NULL_CHECK in op.attributes)
        apply_once([LetAccessCheckNull()], checks)
