"""Changes to HIR that several passes make."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge
from ...dialects import hir
from ...ir import terminator_of
from ..ssa.edit.edges import pruned_cfg, replace_with_jump
from ..ssa.edit.ops import insert_before, replace_uses

_Op = TypeVar("_Op", bound=hir.Op)


class SiteOf:
    """Gives new ops the position and the exception edge of an op that they replace."""

    def __init__(self, op: hir.Terminator) -> None:
        assert op.at is not None
        self._position = op.at
        edge = Edge(op, len(op.successors) - 1)
        self._catcher = edge.target, edge.arguments

    def position(self) -> hir.PositionAttr:
        return self._position

    def catcher(self) -> tuple[Block, Sequence[SSAValue]]:
        return self._catcher


def terminators(function: hir.FuncOp, kind: type[_Op]) -> list[_Op]:
    return [op for op in map(terminator_of, function.body.blocks) if isinstance(op, kind)]


def proof_of(check: hir.Check) -> SSAValue:
    """A token for a check that cannot fail, made where the check stands."""
    subject = check.subject or None
    proof = hir.ProvenOp.of(*check.own_operands, subject=subject, result=check.results[0].type)
    insert_before(proof, check)
    return proof.results[0]


class NeedlessChecks:
    """Checks whose tokens are replaced at once, and which go together at the end of a pass.

    Until then the graph stays as it is, so analyses of it stay valid.
    """

    def __init__(self, function: hir.FuncOp) -> None:
        self._function = function
        self._ops: dict[hir.Terminator, None] = {}

    def add(self, check: hir.Terminator, token: SSAValue) -> None:
        replace_uses(check.results[0], token)
        self._ops[check] = None

    def holds(self, check: hir.Terminator) -> bool:
        return check in self._ops

    def remove(self) -> None:
        for op in self._ops:
            replace_with_jump(Edge(op, 0))
        if self._ops:
            pruned_cfg(self._function.body)
