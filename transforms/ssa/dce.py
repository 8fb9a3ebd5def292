"""Dead code: everything is dead until an effect, a branch or a live op needs it.

Starting from what is live, rather than from what is unused, also removes values that only feed
each other around a loop.
"""

from __future__ import annotations

from dataclasses import dataclass
from operator import attrgetter

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ...analysis.cfg import CFG, regions_in
from ...analysis.kept import is_flat, run_unless_idle
from ...dialects.interfaces import EFFECTS, PURE, branch_of, effects_of, functions_in
from ...ir import operands_of, ops_of, successors_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from ...rewriting.rewriter import is_dead
from .edit.edges import has_known_edges, keep_arguments, pruned_cfg


@dataclass
class DeadCode:
    """What no effect in a region depends on."""

    region: Region
    ops: list[Operation]
    """In reverse postorder."""
    live_arguments: dict[Block, list[int]]
    """For each block that has a dead argument, the positions of the others."""


class EraseDeadOp(Pattern):
    """Erases an op that nothing uses and that has no effect, and then what fed only it."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if is_dead(op):
            operands = operands_of(op)
            rewriter.erase(op)
            rewriter.erase_if_dead(operands)


@dataclass(eq=False, repr=False)
class DropDeadArguments(PlannedRewrite):
    """Drops dead block arguments, with the ops that use them.

    They may feed each other around a loop, so none can go before the rest.
    """

    dead: DeadCode

    @property
    def root(self) -> Operation:
        assert self.dead.region.parent is not None
        return self.dead.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        keep_arguments(self.dead.live_arguments)
        for op in self.dead.ops:
            if op.parent is not None:
                rewriter.erase(op, safe_erase=False)


class DeadCodePass(PatternPass):
    """Remove unreachable blocks, and the ops and block arguments that no effect depends on."""

    name = "ssa-dce"
    patterns = (EraseDeadOp, DropDeadArguments)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            run_unless_idle(self, function, _remove_at_any_depth)


def _remove_at_any_depth(function: Operation) -> None:
    for region in function.regions if is_flat(function) else reversed(regions_in(function)):
        if region.first_block is not None and has_known_edges(region):
            remove_dead_code(region)


def remove_dead_code(region: Region) -> None:
    dead = find_dead_code(pruned_cfg(region))
    if dead.ops:
        apply_once([EraseDeadOp()], reversed(dead.ops))
    if dead.live_arguments:
        DropDeadArguments(dead).apply()


def find_dead_code(cfg: CFG) -> DeadCode:
    removable: list[Operation] = []
    pending: list[SSAValue] = []
    incoming: dict[int, list[list[SSAValue]]] = {}
    for block in cfg.blocks:
        *body, last = ops_of(block)
        for op in body:
            if op.regions:
                pending += _inputs(op)
            elif EFFECTS[type(op)] is PURE or effects_of(op).removable:
                removable.append(op)
            else:
                pending += operands_of(op)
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
    for block in filter(attrgetter("args"), cfg.blocks[1:]):
        positions = [argument.index for argument in block.args if id(argument) in live]
        if len(positions) < len(block.args):
            kept[block] = positions
    return DeadCode(cfg.region, [op for op in removable if id(op) not in live], kept)


def _inputs(op: Operation) -> list[SSAValue] | tuple[SSAValue, ...]:
    return (
        [value for inner in op.walk() for value in operands_of(inner)]
        if op.regions
        else operands_of(op)
    )
