"""Finds the functions that no exception leaves, and the invokes that need no second edge."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation

from ...analysis.call_graph import CallGraph, Node
from ...analysis.cfg import CFG
from ...dialects.ext import InvokeOp, ResumeOp, build
from ...dialects.ext.exceptions import NO_UNWIND, invokes_in
from ...dialects.ext.unwinding import plain_call
from ...dialects.interfaces import CALL, effects_of, functions_in
from ...ir import ops_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.edges import pruned_cfg


class Unwinding:
    """A function is taken not to unwind until something in it does, so recursion does no harm."""

    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self.quiet = {node for node in graph.nodes.values() if NO_UNWIND in node.op.attributes}
        for component in graph.components:
            assumed = {node for node in component if node.is_final_function} - self.quiet
            self.quiet |= assumed
            if any(map(self._unwinds, assumed)):
                self.quiet -= assumed

    def may_throw(self, call: Operation) -> bool:
        described = CALL[type(call)]
        assert described is not None
        callee = self._graph.nodes.get(described.callee(call) or "")
        return NO_UNWIND not in call.attributes and callee not in self.quiet

    def _unwinds(self, node: Node) -> bool:
        entry = node.op.regions[0].blocks[0]
        reached, pending = {entry}, [entry]
        while pending:
            *body, last = ops_of(pending.pop())
            if any(op.regions or (CALL[type(op)] and self.may_throw(op)) for op in body):
                return True
            targets = set(last.successors)
            if type(last) is ResumeOp:
                return True
            if type(last) is InvokeOp and not self.may_throw(last):
                targets = {last.normal}
            elif type(last) is InvokeOp and not last.landing_pad.clauses.catches_all:
                return True  # Even a cleanup that never resumes runs only if a caller catches.
            pending += targets - reached
            reached |= targets
        return False


@dataclass(eq=False, repr=False)
class CallWithoutPad(Pattern):
    """An invoke becomes a call if its callee cannot throw, or if its pad only resumes."""

    roots = (InvokeOp,)

    unwinding: Unwinding

    def rewrite(self, op: InvokeOp, rewriter: Rewriter) -> None:
        if self.unwinding.may_throw(op) and not _only_resumes(op):
            return
        block, jump = op.parent, build.br(op.normal, op.normal_arguments)
        assert block is not None
        rewriter.replace(op, call := plain_call(op))
        jump.location = call.location
        rewriter.append(jump, block)


@dataclass(eq=False, repr=False)
class MarkQuietCall(Pattern):
    """Marks a call that cannot throw, so that it stays a call when it is inlined into an invoke."""

    roots = (llvm.CallOp,)

    unwinding: Unwinding

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if NO_UNWIND not in op.attributes and not self.unwinding.may_throw(op):
            op.attributes[NO_UNWIND] = UnitAttr()
            rewriter.notify_op_modified(op)


_LONGEST_WAY = 8
"""How many blocks are followed from a pad to its `ext.resume`."""


def _only_resumes(invoke: InvokeOp) -> bool:
    pad = invoke.landing_pad
    if pad.clauses.tests:
        return False
    block, holders = invoke.unwind, {pad.exception}
    for _ in range(_LONGEST_WAY):
        *body, last = ops_of(block)
        if not all(op is pad or effects_of(op).removable for op in body):
            return False
        if type(last) is not llvm.BrOp:
            return type(last) is ResumeOp and last.exception in holders
        block = last.successor
        passed = zip(block.args, last.operands, strict=True)
        holders |= {argument for argument, value in passed if value in holders}
    return False


class PruneInvokesPass(PatternPass):
    """Infer which functions cannot throw, and turn the invokes that need no pad into calls."""

    name = "ext-prune-invokes"
    patterns = (CallWithoutPad, MarkQuietCall)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = functions_in(op)
        if not any(map(invokes_in, functions)):
            return
        unwinding = Unwinding(CallGraph(op))
        for function in functions:
            if apply_once([CallWithoutPad(unwinding)], invokes_in(function)):
                pruned_cfg(function.regions[0])
            blocks = CFG(function.regions[0]).blocks
            apply_once([MarkQuietCall(unwinding)], [op for block in blocks for op in ops_of(block)])
