"""`hir-resolve-throws`: a throw whose handler is known becomes a jump."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.cfg import Edge
from ...dialects import hir
from ...dialects.ext import build
from ...frontends.java.translator.references import References
from ...ir import ops_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..graph import EdgeKind, edge_kind
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import EraseUnreachableBlocks, replace_with_jump, set_terminator
from ..ssa.edit.repair import repair_ssa
from ..ssa.function_pass import FunctionPass
from .methods import is_method, program_around, terminators

_DEEPEST_NEST = 4


def edge_taken(throw: hir.ThrowOp, references: References) -> int | None:
    """Which way the exception leaves its dispatch node, if its class decides that."""
    dispatch = terminator_of(Edge(throw, 0).target)
    if not isinstance(dispatch, hir.DispatchOp):
        return None
    exception, _ = throw.own_operands
    for position, name in enumerate(dispatch.catches):
        verdict = name == hir.ANY_EXCEPTION or references.is_instance(exception, name)
        if verdict is not False:
            return position if verdict else None
    return len(dispatch.catches)


@dataclass(eq=False, repr=False)
class BypassDispatch(Pattern):
    """Goes through a copy of the dispatch node that is an ordinary block, and takes one edge.

    `RepairAfterThrows` must follow it.
    """

    roots = (hir.ThrowOp,)

    edges_taken: Mapping[hir.ThrowOp, int]
    copies: list[Copy]

    def rewrite(self, op: hir.ThrowOp, rewriter: Rewriter) -> None:
        if op not in self.edges_taken:
            return
        edge, (exception, token) = Edge(op, 0), op.own_operands
        node, block = edge.target, edge.source
        is_caught = edge_kind(Edge(terminator_of(node), self.edges_taken[op])) is EdgeKind.CATCH
        copy = clone_blocks([node], block)
        twin, arguments = copy.blocks[node], edge.arguments
        for original, clone in zip(ops_of(node), ops_of(twin), strict=True):
            if type(clone) is hir.ExceptionOp:
                # A value of its own, which SSA repair can merge with the original's.
                parameter = twin.insert_arg(hir.REF, len(twin.args))
                copy.values[original.results[0]] = parameter
                rewriter.replace(clone, (), (parameter,))
                arguments = [*arguments, exception]
        taken = Edge(terminator_of(twin), self.edges_taken[op])
        if is_caught:
            replace_with_jump(taken)
        else:
            onward = hir.ThrowOp.of(exception, token, at=op.at)
            set_terminator(twin, onward.attach_edges([(taken.target, taken.arguments)]))
        set_terminator(block, build.br(twin, arguments))
        self.copies.append(copy)


@dataclass(eq=False, repr=False)
class RepairAfterThrows(FunctionRewrite[hir.FuncOp]):
    """Restores SSA form for the dispatch nodes that were copied."""

    is_required = True

    copies: list[Copy]

    def carry_out(self, rewriter: Rewriter) -> None:
        repair_ssa(self.function.body, self.copies)


class ResolveThrowsPass(FunctionPass):
    """Turns a throw into a jump if the exception's class decides which handler here catches it."""

    name = "hir-resolve-throws"
    patterns = (BypassDispatch, RepairAfterThrows, EraseUnreachableBlocks)

    def run(self, function: Operation) -> None:
        if not is_method(function):
            return
        for _ in range(_DEEPEST_NEST):
            references, copies = References(program_around(function), function), list[Copy]()
            throws = terminators(function, hir.ThrowOp)
            taken = {op: edge for op in throws if (edge := edge_taken(op, references)) is not None}
            if not (taken and apply_once([BypassDispatch(taken, copies)], taken)):
                return
            RepairAfterThrows(function, copies).apply()
