"""Selection of jumps and branches, from a target's compare-and-branch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import edges_from
from ...dialects import mach
from ...dialects.interfaces import branch_condition
from ...ir import operands_of, successors_of
from .selection import selects
from .selector import Destination, Selector

_DEEPEST_SPLIT = 3
"""How many levels of `and` and `or` in a condition become branches of their own."""
_CERTAIN = 10_000


def weight_of(chance: float) -> int:
    """For the `weights` of a machine branch."""
    return max(round(chance * _CERTAIN), 1)


@dataclass(frozen=True, slots=True)
class Detour:
    """A machine block that stands on an edge to a source block, and passes its arguments."""

    block: Block
    target: Block
    arguments: Sequence[SSAValue]


def choose_by_branch(selector: Selector, op: Operation) -> SSAValue:
    """An `llvm.select` as a branch round the code for one of its values."""
    flag, taken, skipped = operands_of(op)
    condition = selector.condition(flag)
    if selector.foldable(taken) is None and selector.foldable(skipped) is not None:
        condition, taken, skipped = condition.inverted(), skipped, taken
    arm, join = Block(), Block(arg_types=[selector.class_of(taken.type)])
    selector.branch(condition, Destination(arm), Destination(join, [selector.fresh(skipped)]))
    selector.enter(arm)
    selector.jump(Destination(join, [selector.sunk(taken)]))
    selector.enter(join)
    return join.args[0]


@selects(llvm.BrOp)
def select_jump(selector: Selector, op: Operation) -> None:
    selector.jump(selector.destination(successors_of(op)[0], operands_of(op)))


@selects(llvm.UnreachableOp)
def select_unreachable(selector: Selector, op: Operation) -> None:
    selector.add(mach.UNREACHABLE)


@selects(llvm.CondBrOp)
def select_branch(selector: Selector, op: Operation) -> None:
    assert op.parent is not None
    edges, flag = edges_from(op.parent), branch_condition(op)
    chances = selector.frequencies.opinion(op) if selector.optimize else None
    weights = (None, None) if chances is None else map(weight_of, chances)
    destinations: list[Destination] = []
    detours: list[Detour] = []
    for edge, weight in zip(edges, weights, strict=True):
        arguments = edge.arguments
        if _needs_own_block(selector, edge.target, arguments):
            detours.append(Detour(Block(), edge.target, arguments))
            destination = Destination(detours[-1].block)
        else:
            destination = selector.destination(edge.target, arguments)
        destinations.append(destination if weight is None else replace(destination, weight=weight))
    _branch_on(selector, flag, *destinations, depth=_DEEPEST_SPLIT if selector.optimize else 0)
    fill_detours(selector, detours)


def _needs_own_block(selector: Selector, target: Block, arguments: Sequence[SSAValue]) -> bool:
    """Whether what an edge needs is better made on it than before the branch."""
    if selector.listing.is_only_entry(selector.listing.here.block, target):
        return True
    constants = sum(map(selector.is_made_at_each_use, arguments))
    if not constants:
        return False
    loop = selector.listing.loop_of(selector.listing.here.block)
    return constants > 1 or selector.listing.loop_of(target) is not loop


def fill_detours(selector: Selector, detours: Sequence[Detour]) -> None:
    source = selector.listing.here.block
    enters_loop = partial(selector.listing.is_only_entry, source)
    # Preheaders go last: code that followed one would take itself to be behind it.
    for detour in sorted(detours, key=lambda each: enters_loop(each.target)):
        selector.enter(detour.block)
        if enters_loop(detour.target):
            selector.listing.start_preheader(source, detour.target)
        selector.jump(selector.destination(detour.target, detour.arguments))


def _branch_on(
    selector: Selector, flag: SSAValue, then: Destination, otherwise: Destination, depth: int
) -> None:
    op = selector.foldable(flag) if depth else None
    if op is None or type(op) not in (llvm.AndOp, llvm.OrOp):
        selector.branch(selector.condition(flag), then, otherwise)
        return
    is_and, (lhs, rhs) = type(op) is llvm.AndOp, operands_of(op)
    early, late = (otherwise, then) if is_and else (then, otherwise)
    undecided = Destination(Block())
    if early.weight is not None and late.weight is not None:
        # Each test decides half of the runs that one test is enough for.
        half = (early.weight + 1) // 2
        early = replace(early, weight=half)
        undecided = replace(undecided, weight=half + late.weight)
    first = (undecided, early) if is_and else (early, undecided)
    second = (late, early) if is_and else (early, late)
    _branch_on(selector, lhs, *first, depth=depth - 1)
    selector.enter(undecided.block)
    _branch_on(selector, rhs, *second, depth=depth - 1)
