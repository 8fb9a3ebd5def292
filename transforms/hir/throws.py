"""`hir-resolve-throws`: a throw whose handler is known becomes a jump."""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.cfg import Edge
from ...dialects import hir
from ...dialects.ext import build
from ...frontends.java.program import Program
from ...frontends.java.translator.references import References
from ...ir import ops_of, terminator_of
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import replace_with_jump, set_terminator
from ..ssa.edit.ops import replace
from ..ssa.edit.repair import repair_ssa
from .edits import terminators
from .method_pass import MethodPass

_DEEPEST_NEST = 4


@dataclass(frozen=True)
class ResolveThrowsPass(MethodPass):
    """Turns a throw into a jump if the exception's class decides which handler here catches it."""

    name = "hir-resolve-throws"

    def run(self, function: hir.FuncOp, program: Program) -> None:
        for _ in range(_DEEPEST_NEST):
            throws = terminators(function, hir.ThrowOp)
            local = [op for op in throws if type(op.successors[0].last_op) is hir.DispatchOp]
            references = References(program, function)
            decided = [
                (op, edge) for op in local if (edge := _edge_taken(op, references)) is not None
            ]
            if not decided:
                return
            repair_ssa(function.body, [_bypass_dispatch(op, edge) for op, edge in decided])


def _edge_taken(throw: hir.ThrowOp, references: References) -> int | None:
    dispatch = terminator_of(throw.successors[0])
    assert isinstance(dispatch, hir.DispatchOp)
    for position, name in enumerate(dispatch.catches):
        verdict = name == hir.ANY_EXCEPTION or references.is_instance(throw.operands[0], name)
        if verdict is not False:
            return position if verdict else None
    return len(dispatch.catches)


def _bypass_dispatch(throw: hir.ThrowOp, position: int) -> Copy:
    """Go through a copy of the dispatch node that is an ordinary block, and takes this edge."""
    edge, (exception, token) = Edge(throw, 0), throw.own_operands
    node, block = edge.target, edge.source
    copy = clone_blocks([node], block)
    *ops, dispatch = ops_of(twin := copy.blocks[node])
    for original, op in zip(ops_of(node), ops, strict=False):
        if type(op) is hir.ExceptionOp:
            # A value of its own, which SSA repair can merge with the original's.
            copy.values[original.results[0]] = parameter = twin.insert_arg(hir.REF, len(twin.args))
            replace(op, (parameter,))
    taken = Edge(dispatch, position)
    if taken.can_split:
        replace_with_jump(taken)
    else:
        onward = hir.ThrowOp.of(exception, token, at=throw.at)
        set_terminator(twin, onward.attach_edges([(taken.target, taken.arguments)]))
    extra = [exception] * (len(twin.args) - len(node.args))
    set_terminator(block, build.br(twin, [*edge.arguments, *extra]))
    return copy
