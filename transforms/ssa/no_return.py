"""Calls that never come back, though no declaration says so."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.call_graph import CallGraph, Node
from ...dialects.interfaces import CALL, EXIT, Exit, vocabulary_of
from ...ir import blocks_of, successors_of, terminator_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.edges import pruned_cfg, split_block
from .function_pass import is_plain_cfg


@dataclass(eq=False, repr=False)
class EndBlockAtCall(Pattern):
    """Cuts off what follows a call of a function that never returns."""

    callees: set[str]

    def accepts(self, op_class: type[Operation]) -> bool:
        return CALL[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        call, block, following = CALL[type(op)], op.parent, op.next_op
        if call is None or block is None or following is None:
            return
        if call.callee(op) in self.callees and EXIT[type(following)] is not Exit.UNREACHABLE:
            end = vocabulary_of(op).unreachable()
            end.location = op.location
            split_block(following)
            rewriter.append(end, block)


class NoReturnPass(PatternPass):
    """Find the functions that never return, and end the code after their calls.

    The paths to such a call then count as cold, as those to `abort` do.
    """

    name = "ssa-no-return"
    patterns = (EndBlockAtCall,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        found: set[str] = set()
        for component in CallGraph(op).components:
            for node in filter(lambda each: is_plain_cfg(each.op), component):
                calls = [call for call, callee in node.calls if callee and callee.name in found]
                if apply_once([EndBlockAtCall(found)], reversed(calls)):
                    pruned_cfg(node.op.regions[0])
                if node.callers and node.is_final_function and not _may_return(node):
                    found.add(node.name)


def _may_return(node: Node) -> bool:
    ends = map(terminator_of, blocks_of(node.op.regions[0]))
    stops = (Exit.THROW, Exit.UNREACHABLE)
    return any(not successors_of(end) and EXIT[type(end)] not in stops for end in ends)
