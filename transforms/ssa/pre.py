"""Partial redundancy elimination."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.aliasing import Aliasing
from ...analysis.availability import Availability, Redundancy
from ...analysis.cfg import Edge, successors
from ...analysis.dominators import dominators_of
from ...analysis.kept import cfg_of
from ...analysis.program import Program
from ...dialects.interfaces import (
    drop_promises,
    keep_common_permissions,
    operator_of,
    wants_small_code,
)
from ...ir import terminator_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import FunctionRewrite
from ...rewriting.ssa import SSABuilder
from .edit.cloning import Copy
from .edit.edges import pruned_cfg, split_edge
from .function_pass import plain_functions, require_movable_code


@dataclass(eq=False, repr=False)
class TakeFromEdges(FunctionRewrite[Operation]):
    """Replaces ops with arguments of their blocks, and computes them on the edges that lack one."""

    redundancies: list[Redundancy]

    def carry_out(self, rewriter: Rewriter) -> None:
        missing = dict.fromkeys(each.missing for each in self.redundancies if each.missing)
        ways_in = {edge: _way_in(edge) for edge in missing}
        ssa = SSABuilder(dominators_of(cfg_of(self.function.regions[0])))
        arguments: list[SSAValue] = []
        for each in self.redundancies:
            type_, incoming = each.op.results[0].type, dict[Block, SSAValue]()
            for edge, holders in each.known.items():
                way_in = ways_in.get(edge, edge)
                incoming[way_in.source] = ssa.variable(type_, holders).at_end(edge.source)
                for value in holders.values() if operator_of(each.op) else ():
                    _stand_for(value, each.op, rewriter)
            if each.missing is not None:
                way_in = ways_in[each.missing]
                incoming[way_in.source] = _computed_on(way_in, each, rewriter)
            assert each.op.parent is not None
            arguments.append(ssa.add(each.op.parent, type_, incoming.items()))
        ssa.finish()
        for each, argument in zip(self.redundancies, arguments, strict=True):
            rewriter.replace_all_uses_with(each.op.results[0], argument)
        rewriter.erase_if_dead([each.op.results[0] for each in self.redundancies])


def _way_in(edge: Edge) -> Edge:
    """The same, or one in its place, from a block that leads nowhere else."""
    return edge if len(successors(edge.source)) == 1 else Edge(terminator_of(split_edge(edge)), 0)


def _stand_for(value: SSAValue, op: Operation, rewriter: Rewriter) -> None:
    assert isinstance(value, OpResult)
    drop_promises(value.op)
    keep_common_permissions(value.op, op)
    rewriter.notify_op_modified(value.op)


def _computed_on(edge: Edge, redundancy: Redundancy, rewriter: Rewriter) -> SSAValue:
    copy = Copy(dict(zip(edge.target.args, edge.arguments, strict=True)))
    for op in (*redundancy.inputs, redundancy.op):
        rewriter.insert_before(copy.op(op), edge.terminator)
    return copy[redundancy.op.results[0]]


class PREPass(PatternPass):
    """Where paths meet, reuse a load or a costly op that all of them but one have done already.

    That one then does it. In a loop, this hands a value from one iteration to the next, as from
    `a[i]` to `a[i - 1]`. No path runs more ops than it did.
    """

    name = "ssa-pre"
    patterns = (TakeFromEdges,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_movable_code(op, self.name)
        aliasing = Aliasing(Program(op, lazy=True))
        for function in plain_functions(op):
            found = Availability(pruned_cfg(function.regions[0]), aliasing).redundancies()
            if redundancies := [*filter(partial(_pays, function), found)]:
                TakeFromEdges(function, redundancies).apply()


def _pays(function: Operation, redundancy: Redundancy) -> bool:
    return redundancy.missing is None or not wants_small_code(function)
