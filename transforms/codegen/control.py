"""Selection of jumps and branches, from a target's compare-and-branch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import mach
from ...dialects.interfaces import branch_of
from ...ir import operands_of, successors_of
from ...ir.creation import new_block
from .selection import selects
from .selector import Destination, Selector

_DEEPEST_SPLIT = 3
"""How many levels of `and` and `or` in a condition become branches of their own."""
_CERTAIN = 10_000


def weight_of(chance: float) -> int:
    """For the `weights` of a machine branch."""
    return round(chance * _CERTAIN) or 1


@dataclass(slots=True)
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
    flag, *_ = operands_of(op)
    destinations: list[Destination] = []
    detours: list[Detour] = []
    for target, arguments in zip(successors_of(op), branch_of(op).all_arguments(op), strict=True):
        if _needs_own_block(selector, target, arguments):
            detours.append(Detour(new_block(), target, arguments))
            destinations.append(Destination(detours[-1].block))
        else:
            destinations.append(selector.destination(target, arguments))
    then, otherwise = destinations
    if selector.optimize and (chances := selector.frequencies.opinion(op)) is not None:
        then.weight, otherwise.weight = map(weight_of, chances)
    _branch_on(selector, flag, then, otherwise, _DEEPEST_SPLIT if selector.optimize else 0)
    fill_detours(selector, detours)


def _needs_own_block(selector: Selector, target: Block, arguments: Sequence[SSAValue]) -> bool:
    """Whether what an edge needs is better made on it than before the branch."""
    if selector.listing.is_only_entry(selector.listing.here.block, target):
        return True
    if not arguments or not (constants := sum(map(selector.is_made_at_each_use, arguments))):
        return False
    loop = selector.listing.loop_of(selector.listing.here.block)
    return constants > 1 or selector.listing.loop_of(target) is not loop


def fill_detours(selector: Selector, detours: Sequence[Detour]) -> None:
    if not detours:
        return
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
    undecided = Destination(new_block())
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
