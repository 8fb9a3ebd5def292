"""Tidying a CFG, to a fixed point."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import Block, Operation, Region, SSAValue

from ...analysis.cfg import Edge, edges_into, only_edge_into
from ...dialects.interfaces import (
    EXIT,
    Exit,
    Inexpressible,
    branch_of,
    integer_of,
    is_jump,
)
from ...ir import operands_of, successors_of, terminator_of
from .edit.edges import (
    erase_blocks,
    keep_arguments,
    merge_into_predecessor,
    pruned_cfg,
    redirect,
    replace_with_jump,
)
from .edit.ops import erase_if_dead, replace_uses
from .function_pass import FunctionPass


@dataclass(frozen=True)
class SimplifyCFGPass(FunctionPass):
    """Fold branches that can go only one way, merge and bypass blocks, and drop block arguments
    that repeat another value.

    An exception edge keeps the block that it enters.
    """

    name = "ssa-simplify-cfg"

    def run(self, function: Operation) -> None:
        simplify_cfg(function.regions[0])


def simplify_cfg(region: Region) -> bool:
    """Returns whether it decided a branch, which may have made more to fold."""
    changed, decided = True, False
    while changed:
        blocks = pruned_cfg(region).blocks
        with suppress(Inexpressible):
            if _fold_branches(blocks):
                blocks, decided = pruned_cfg(region).blocks, True
        changed = _drop_arguments(blocks[1:])
        # Last blocks first, so that each edge skips a whole chain at once.
        for block in reversed(blocks[1:]):
            changed |= bypass_empty_block(block)
        for block in blocks:
            while block.parent is not None and _absorb_successor(block):
                changed = True
    return decided


def _fold_branches(blocks: list[Block]) -> bool:
    changed = False
    for block in blocks:
        op = terminator_of(block)
        if successors_of(op) and (condition := branch_of(op).condition(op)) is not None:
            if (edge := _only_way(op, condition)) is not None:
                replace_with_jump(edge)
                erase_if_dead((condition,))
                changed = True
    return changed


def _only_way(op: Operation, condition: SSAValue) -> Edge | None:
    branch = branch_of(op)
    if (number := integer_of(condition)) is not None:
        return Edge(op, branch.taken(op, number))
    targets = successors_of(op)
    ways = [i for i, b in enumerate(targets) if EXIT[type(b.first_op)] is not Exit.UNREACHABLE]
    first = ways[0] if ways else 0
    if any(targets[index] is not targets[first] for index in ways):
        return None
    arguments = branch.all_arguments(op)
    return Edge(op, first) if all(arguments[i] == arguments[first] for i in ways) else None


def _drop_arguments(blocks: list[Block]) -> bool:
    """Those that are unused, always get one value, or get what another argument does."""
    kept: dict[Block, list[int]] = {}
    for block in blocks:
        if not block.args:
            continue
        columns = zip(*(edge.arguments for edge in edges_into(block)), strict=True)
        first_with: dict[tuple[int, ...], SSAValue] = {}
        positions: list[int] = []
        for argument, column in zip(block.args, columns, strict=True):
            if argument.first_use is None:
                continue
            others = [value for value in column if value is not argument]
            if all(value is others[0] for value in others):
                same = others[0]
            else:
                key = tuple(0 if value is argument else id(value) for value in column)
                same = first_with.setdefault(key, argument)
            if same is argument:
                positions.append(argument.index)
            else:
                replace_uses(argument, same)
        if len(positions) < len(block.args):
            kept[block] = positions
    keep_arguments(kept)
    return bool(kept)


def bypass_empty_block(block: Block) -> bool:
    """Send the edges into a block that only jumps straight to where it goes."""
    jump = block.first_op
    if jump is None or not is_jump(jump) or (target := successors_of(jump)[0]) is block:
        return False
    if any(use.operation is not jump for argument in block.args for use in argument.uses):
        return False
    if target.first_op is not None and is_jump(target.first_op):
        return False  # Either it could not be bypassed itself, or the two form a cycle.
    changed = False
    for edge in edges_into(block):
        if not edge.can_split or (edge.terminator.results and edge.position == 0):
            continue
        passed = dict[SSAValue, SSAValue](zip(block.args, edge.arguments, strict=True))
        redirect(edge, target, [passed.get(value, value) for value in operands_of(jump)])
        changed = True
    if block.first_use is None:
        erase_blocks((block,))
    return changed


def _absorb_successor(block: Block) -> bool:
    jump = terminator_of(block)
    if not is_jump(jump) or (target := successors_of(jump)[0]) is block:
        return False
    if (edge := only_edge_into(target)) is None:
        return False
    merge_into_predecessor(edge)
    return True
