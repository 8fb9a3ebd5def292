"""Tidying a CFG, to a fixed point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from xdsl.ir import Block, Operation, Region, SSAValue

from ...analysis.cfg import CFG, Edge, edges_into, only_edge_into, passed_arguments
from ...analysis.kept import run_unless_idle
from ...dialects.interfaces import (
    BRANCH,
    EXIT,
    Exit,
    Jump,
    branch_of,
    integer_of,
    is_jump,
)
from ...ir import (
    first_op_of,
    inflow_snapshot,
    operands_of,
    parameters_of,
    successors_of,
    terminator_of,
    users_of,
    uses_of,
)
from ...rewriting import Pattern, PatternSet, Rewriter, apply_once
from ...rewriting.changed_ops import only_new_sights
from ...rewriting.planned import PlannedRewrite
from .edit.edges import (
    erase_blocks,
    keep_arguments,
    merge_into_predecessor,
    pruned_cfg,
    redirect,
    replace_with_jump,
    watched_owner,
)
from .function_pass import FunctionPass

_NEVER_TAKEN = Exit.UNREACHABLE


class _OnBranch(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return BRANCH[op_class] is not None and not isinstance(BRANCH[op_class], Jump)


class _OnJump(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Jump)


class FoldConstantBranch(_OnBranch):
    """Replaces a branch on a constant with a jump."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        branch = branch_of(op)
        condition = branch.condition(op)
        if condition is not None and (number := integer_of(condition)) is not None:
            replace_with_jump(Edge(op, branch.taken(op, number)))
            rewriter.erase_if_dead([condition])


class FoldOneWayBranch(_OnBranch):
    """Replaces a branch with a jump if its edges are all alike, but for those never taken."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        targets = successors_of(op)
        ways = [i for i, b in enumerate(targets) if EXIT[type(first_op_of(b))] is not _NEVER_TAKEN]
        first = ways[0] if ways else 0
        if not targets or any(targets[index] is not targets[first] for index in ways):
            return
        branch = branch_of(op)
        if (condition := branch.condition(op)) is None:
            return
        arguments = branch.all_arguments(op)
        if all(arguments[index] == arguments[first] for index in ways):
            replace_with_jump(Edge(op, first))
            rewriter.erase_if_dead([condition])


class ForwardArguments(Pattern):
    """In place of a block argument, uses the one value that it always gets, or an earlier argument
    that gets the same values. It is tried on the block's last op."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block = op.parent
        if block is None or op is not terminator_of(block) or block.first_use is None:
            return
        parameters = parameters_of(block)
        passed = _passed_to(block)
        first_with: dict[tuple[int, ...], SSAValue] = {}
        for argument, column in zip(parameters, zip(*passed, strict=True), strict=True):
            if argument.first_use is None:
                continue
            key, own = tuple(map(id, column)), id(argument)
            if own in key:
                key = tuple([0 if each == own else each for each in key])
            if len({0, *key}) == 2:
                only = next(value for value in column if value is not argument)
                rewriter.replace_all_uses_with(argument, only)
            elif (same := first_with.setdefault(key, argument)) is not argument:
                rewriter.replace_all_uses_with(argument, same)


def _passed_to(block: Block) -> list[Sequence[SSAValue]]:
    """By each edge. A switch with many edges into the block is taken apart only once."""
    passed: list[Sequence[SSAValue]] = []
    by_branch: dict[int, list[list[SSAValue]]] = {}
    for op, index in uses_of(block):
        if isinstance(BRANCH[type(op)], Jump):
            passed.append(operands_of(op))
        else:
            if (arguments := by_branch.get(key := id(op))) is None:
                arguments = by_branch[key] = passed_arguments(op)
            passed.append(arguments[index])
    return passed


@dataclass(eq=False, repr=False)
class DropUnusedArguments(PlannedRewrite):
    """Drops them from all of `blocks` at once, so that a wide switch is rebuilt only once."""

    region: Region
    blocks: list[Block]

    @property
    def root(self) -> Operation:
        assert self.region.parent is not None
        return self.region.parent

    def carry_out(self, rewriter: Rewriter) -> None:
        keep_arguments(
            {
                block: [each.index for each in block.args if each.first_use is not None]
                for block in filter(_has_unused_argument, self.blocks)
            }
        )


class BypassEmptyBlock(_OnJump):
    """Sends the edges into a block that only jumps straight to where it goes."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block, (target,) = op.parent, successors_of(op)
        if block is None or op is not first_op_of(block) or block.prev_block is None:
            return
        if is_jump(first_op_of(target)):
            return  # Either it could not be bypassed itself, or there is a cycle.
        parameters = parameters_of(block)
        if parameters and any(user is not op for each in parameters for user in users_of(each)):
            return
        for edge in edges_into(block):
            if not edge.can_split or (edge.terminator.results and edge.position == 0):
                continue
            arguments = operands_of(op)
            if parameters:
                passed: dict[SSAValue, SSAValue] = dict(
                    zip(parameters, edge.arguments, strict=True)
                )
                arguments = [passed.get(value, value) for value in arguments]
            redirect(edge, target, arguments if arguments or parameters else None)
        if block.first_use is None:
            erase_blocks([block])


class MergeBlocks(_OnJump):
    """Joins a block with the one that it jumps to, if nothing else leads there."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (target,) = successors_of(op)
        if target is not op.parent and (edge := only_edge_into(target)) is not None:
            merge_into_predecessor(edge)


_FOLD = PatternSet([FoldConstantBranch(), FoldOneWayBranch()])
_FORWARD = PatternSet([ForwardArguments()])
_BYPASS = PatternSet([BypassEmptyBlock()])
_MERGE = PatternSet([MergeBlocks()])


@dataclass(frozen=True)
class SimplifyCFGPass(FunctionPass):
    """Fold branches that can go only one way, merge and bypass blocks, and drop block arguments
    that repeat another value.

    An exception edge keeps the block that it enters. With `keep_loop_form`, a loop keeps its
    preheader and the block that joins its back edges, which the next loop pass would make again.
    """

    name = "ssa-simplify-cfg"
    moves_code = True
    patterns = (
        FoldConstantBranch,
        FoldOneWayBranch,
        ForwardArguments,
        DropUnusedArguments,
        BypassEmptyBlock,
        MergeBlocks,
    )

    keep_loop_form: bool = False

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        # Without a loop, it may be known already that the plain form has nothing to do.
        simplify_cfg(region, keep_loop_form=self.keep_loop_form and pruned_cfg(region).has_cycle)


def simplify_cfg(region: Region, *, keep_loop_form: bool = False) -> bool:
    """Returns whether it decided a branch, which may have made more to fold."""
    changed, decided = True, False

    def one_round(_: object) -> None:
        nonlocal changed, decided
        if len((cfg := pruned_cfg(region)).blocks) == 1:
            return
        if _apply_if_any(_FOLD, _foldable(cfg.blocks)):
            cfg, decided = pruned_cfg(region), True
        changed = _drop_arguments(region, [*filter(parameters_of, cfg.blocks[1:])])
        changed |= bypass_empty_blocks(_unneeded_by_loops(cfg) if keep_loop_form else cfg.blocks)
        changed |= _apply_if_any(_MERGE, _jumps_to_merge(cfg.blocks))

    while changed:
        changed = False
        if (function := watched_owner(region)) is None:
            one_round(region)
        else:  # The last round mostly changes nothing, which spares the next caller its first.
            run_unless_idle((simplify_cfg, keep_loop_form), function, one_round)
    return decided


def _apply_if_any(patterns: PatternSet, ops: Iterator[Operation]) -> bool:
    """Mostly there is none, and then the driver need not start."""
    first = next(ops, None)
    return first is not None and apply_once(patterns, chain((first,), ops))


def _foldable(blocks: list[Block]) -> Iterator[Operation]:
    """A quick test that rules out most terminators."""
    for op in map(terminator_of, blocks):
        branch, targets = BRANCH[type(op)], successors_of(op)
        if not targets or branch is None or isinstance(branch, Jump):
            continue
        if (condition := branch.condition(op)) is None:
            continue
        first, last = targets[0], targets[-1]
        if (
            first is last
            or EXIT[type(first_op_of(first))] is _NEVER_TAKEN
            or EXIT[type(first_op_of(last))] is _NEVER_TAKEN
            or integer_of(condition) is not None
        ):
            yield op


def _unneeded_by_loops(cfg: CFG) -> list[Block]:
    """All but each loop's preheader, and a block that joins its back edges."""
    needed: set[int] = set()
    for node, preds in enumerate(cfg.preds):
        if len(preds) == 2 and preds[0] < node <= preds[1]:
            entry, latch = preds
            needed.add(entry)
            needed.update([latch] if len(cfg.preds[latch]) > 1 else ())
    return [block for node, block in enumerate(cfg.blocks) if node not in needed]


def bypass_empty_blocks(blocks: list[Block]) -> bool:
    """Last blocks first, so that each edge skips a whole chain at once."""
    firsts = map(first_op_of, reversed(blocks))
    return apply_once(_BYPASS, [op for op in firsts if isinstance(BRANCH[type(op)], Jump)])


def _drop_arguments(region: Region, blocks: list[Block]) -> bool:
    if not blocks:
        return False
    changed = apply_once(_FORWARD, only_new_sights(map(terminator_of, blocks), _inflows))
    if any(map(_has_unused_argument, blocks)):
        changed |= DropUnusedArguments(region, blocks).apply()
    return changed


def _inflows(terminator: Operation) -> object:
    assert terminator.parent is not None
    return inflow_snapshot(terminator.parent)


def _has_unused_argument(block: Block) -> bool:
    for argument in parameters_of(block):  # noqa: SIM110 (a generator would double the time)
        if argument.first_use is None:
            return True
    return False


def _jumps_to_merge(blocks: list[Block]) -> Iterator[Operation]:
    """A block that has taken in another ends as that one did, so it is looked at again."""
    for block in blocks:
        while block.parent is not None and len(successors_of(op := terminator_of(block))) == 1:
            if not successors_of(op)[0].has_one_use():
                break
            yield op
            if op.parent is not None:
                break
