"""Dead code: everything is dead until an effect, a branch or a live op needs it.

Starting from what is live, rather than from what is unused, also removes values that only feed
each other around a loop.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass

from ...analysis.cfg import regions_in
from ...dialects.interfaces import branch_of, effects_of, functions_in
from ...ir import operands_of, ops_of, successors_of
from .edit.edges import has_known_edges, keep_arguments, pruned_cfg
from .edit.ops import erase


@dataclass(frozen=True)
class DeadCodePass(ModulePass):
    """Remove unreachable blocks, and the ops and block arguments that no effect depends on."""

    name = "ssa-dce"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            for region in reversed(regions_in(function)):
                if has_known_edges(region):
                    remove_dead_code(region)


def remove_dead_code(region: Region) -> None:
    blocks = pruned_cfg(region).blocks
    removable: list[Operation] = []
    pending: list[SSAValue] = []
    incoming: dict[int, list[list[SSAValue]]] = {}
    for block in blocks:
        *body, last = ops_of(block)
        for op in body:
            if not op.regions and effects_of(op).removable:
                removable.append(op)
            else:
                pending += _inputs(op)
        if not successors_of(last) or last.regions:
            pending += _inputs(last)
        if successors_of(last) and operands_of(last):
            branch = branch_of(last)
            pending += [*operands_of(last)][: branch.own_operand_count(last)]
            for target, arguments in zip(
                successors_of(last), branch.all_arguments(last), strict=True
            ):
                incoming.setdefault(id(target), []).append(arguments)

    live: set[int] = set()
    """The `id` of each live op and block argument."""
    while pending:
        value = pending.pop()
        if type(value) is OpResult:
            if id(op := value.op) not in live and not successors_of(op):
                live.add(id(op))
                pending += operands_of(op)
        elif type(value) is BlockArgument and id(value) not in live:
            live.add(id(value))
            pending += [arguments[value.index] for arguments in incoming.get(id(value.block), ())]

    kept: dict[Block, list[int]] = {}
    for block in blocks[1:]:
        positions = [argument.index for argument in block.args if id(argument) in live]
        if len(positions) < len(block.args):
            kept[block] = positions
    keep_arguments(kept)
    for op in removable:
        if id(op) not in live:
            erase(op)


def _inputs(op: Operation) -> list[SSAValue] | tuple[SSAValue, ...]:
    return (
        [value for inner in op.walk() for value in operands_of(inner)]
        if op.regions
        else operands_of(op)
    )
