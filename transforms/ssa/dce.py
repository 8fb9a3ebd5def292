"""Dead code: what no effect, return or branch depends on.

Most of it is simply unused, or feeds only what is. The rest passes through a block's argument, as
values do that only feed each other around a loop, and is found by a search from the arguments.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ...analysis.cfg import regions_in
from ...analysis.kept import is_flat, run_unless_idle
from ...dialects.interfaces import effects_of, functions_in
from ...ir import (
    operands_of,
    parameters_of,
    successors_of,
    terminator_of,
    unused_ops,
    users_of,
    uses_of,
)
from ...rewriting import Pattern, PatternPass, PatternSet, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from ...rewriting.rewriter import is_dead
from .edit.edges import has_known_edges, keep_arguments, pruned_cfg


class EraseDeadOp(Pattern):
    """Erases an op that nothing uses and that has no effect, and then what fed only it."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if is_dead(op):
            operands = operands_of(op)
            rewriter.erase(op)
            rewriter.erase_if_dead(operands)


_ERASE = PatternSet([EraseDeadOp()])


@dataclass(eq=False, repr=False)
class DropDeadArguments(PlannedRewrite):
    """Drops dead block arguments, with the ops that use them.

    They may feed each other around a loop, so none can go before the rest.
    """

    region: Region
    dead: Collection[SSAValue]
    """Arguments, and all that is computed from them."""

    @property
    def root(self) -> Operation:
        assert self.region.parent is not None
        return self.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        blocks = dict.fromkeys(each.block for each in self.dead if type(each) is BlockArgument)
        keep_arguments(
            {block: [x.index for x in block.args if x not in self.dead] for block in blocks}
        )
        for value in self.dead:
            for user in users_of(value):
                if user.parent is not None:
                    rewriter.erase(user, safe_erase=False)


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
    blocks = pruned_cfg(region).blocks
    _erase_unused(blocks)
    arguments = [*chain.from_iterable(map(parameters_of, blocks[1:]))]
    if (dead := _dead_values(region, arguments)) and DropDeadArguments(region, dead).apply():
        _erase_unused(blocks)


def _erase_unused(blocks: list[Block]) -> None:
    dead = [op for op in reversed(unused_ops(blocks)) if effects_of(op).removable]
    apply_once(_ERASE, dead)


def _dead_values(region: Region, arguments: Sequence[SSAValue]) -> Collection[SSAValue]:
    """Among `arguments`, and the values that they feed."""
    feeders: dict[SSAValue, list[SSAValue]] = {argument: [] for argument in arguments}
    """For each value that is not known to be live, those that it is made from."""
    receivers: dict[int, list[SSAValue | None]] = {}
    pending, live = list(arguments), list[SSAValue]()
    while pending:
        value = pending.pop()
        if (fed := _fed_by(value, region, receivers)) is None:
            live.append(value)
            continue
        for each in fed:
            if (known := feeders.get(each)) is None:
                feeders[each] = [value]
                pending.append(each)
            else:
                known.append(value)
    while live:
        live += feeders.pop(live.pop(), ())
    return feeders


def _fed_by(
    value: SSAValue, region: Region, receivers: dict[int, list[SSAValue | None]]
) -> list[SSAValue] | None:
    """What its users make of `value`. None if one of them needs it whatever becomes of that."""
    fed: list[SSAValue] = []
    for user, index in uses_of(value):
        if user.regions or (block := user.parent) is None or block.parent is not region:
            return None
        if successors_of(user):
            if (known := receivers.get(id(user))) is None:
                known = receivers[id(user)] = _receivers(user)
            if (argument := known[index]) is None:
                return None
            fed.append(argument)
        elif user is terminator_of(block) or not effects_of(user).removable:
            return None
        else:
            fed += user.results
    return fed


def _receivers(branch: Operation) -> list[SSAValue | None]:
    """For each operand, the argument that it becomes. None for the branch's own."""
    arguments = [*chain.from_iterable(map(parameters_of, successors_of(branch)))]
    own = [None] * (len(operands_of(branch)) - len(arguments))
    return [*own, *arguments]
