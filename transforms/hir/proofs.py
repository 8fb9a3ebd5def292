"""Removing a check, in two steps.

First a pattern gives the check's users another token. The graph stays as it is, so analyses of it
stay valid. At the end of the pass, each check that was proved becomes a jump.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import SSAValue

from ...analysis.cfg import Edge
from ...dialects import hir
from ...rewriting import Pattern, Rewriter, apply_once
from ..graph import remove_unreachable_nodes
from ..ssa.edit.edges import replace_with_jump


def proof_of(check: hir.Check, rewriter: Rewriter) -> SSAValue:
    """A token for a check that cannot fail, made where the check stands."""
    subject = check.subject or None
    proof = hir.ProvenOp.of(*check.own_operands, subject=subject, result=check.token.type)
    rewriter.insert_before(proof, check)
    return proof.results[0]


class ProvedChecks:
    """The checks of one method that cannot fail, and whose tokens nothing uses any more."""

    def __init__(self, method: hir.FuncOp) -> None:
        self._method = method
        self._checks: dict[hir.Check, None] = {}

    def __contains__(self, check: hir.Check) -> bool:
        return check in self._checks

    def add(self, check: hir.Check, token: SSAValue, rewriter: Rewriter) -> None:
        rewriter.replace_all_uses_with(check.token, token)
        rewriter.notify_op_modified(check)
        self._checks[check] = None

    def erase_all(self) -> None:
        if self._checks and apply_once([EraseProvedCheck(self)], self._checks):
            remove_unreachable_nodes(self._method.body)


@dataclass(eq=False, repr=False)
class EraseProvedCheck(Pattern):
    """Turns a check that cannot fail into a jump."""

    roots = (hir.Check,)

    proved: ProvedChecks

    def rewrite(self, op: hir.Check, rewriter: Rewriter) -> None:
        if op in self.proved:
            replace_with_jump(Edge(op, 0))
