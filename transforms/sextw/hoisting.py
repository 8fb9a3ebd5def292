"""When one extension at a definition pays for several further on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from xdsl.ir import Block, Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint

from ...analysis.loops import LoopForest
from ...analysis.rv.code import is_integer
from ...analysis.rv.extended import MOST_OBSTACLES, Obstacles, is_undefined
from ...dialects import mach, rv
from ...dialects.mach.instruction import BUNDLED
from ...rewriting import Rewriter
from .extensions import Extension

_UNDEFINED_COST = 0.5
"""Zeroing an undefined value runs on one path only, and often merges with another zero."""


def plan_hoisting(
    extensions: Sequence[Extension], obstacles: Obstacles
) -> dict[Operation, list[SSAValue]]:
    """The values to extend at their definitions, each under the first `sext.w` that rests on it."""
    chosen = _worth_extending([(each.op, obstacles[each.source]) for each in extensions])
    seen: set[SSAValue] = set()
    return {
        each.op: [value for value in obstacles.behind([each.source], seen) if value in chosen]
        for each in extensions
        if not chosen.isdisjoint(obstacles[each.source])
    }


def extend_after_definition(value: SSAValue, uses: Iterable[Use], rewriter: Rewriter) -> None:
    """Add a `sext.w` of `value`, for `uses` to read in its place."""
    owner = value.owner
    if isinstance(owner, Operation):
        point, location = InsertPoint.after(owner), owner.location
    elif (label := mach.label_of(owner)) is not None:
        point, location = InsertPoint.after(label), label.location
    else:
        point, location = InsertPoint.at_start(owner), None
    extended = rewriter.insert(rv.ADDIW(value.type, value, 0, location=location), point)
    for use in uses:
        rewriter.set_operand(use.operation, use.index, extended.result)


def _can_extend(value: SSAValue) -> bool:
    owner = value.owner
    if isinstance(owner, mach.Instr):
        following = owner.next_op
        if not isinstance(following, mach.Instr) or BUNDLED in following.flags:
            return False
        if type(owner) is mach.GENERIC and owner.mir_name == "INLINEASM_BR":
            return False
    return is_integer(value)


def _worth_extending(blocked: Sequence[tuple[Operation, frozenset[SSAValue]]]) -> set[SSAValue]:
    """Of the obstacles to each `sext.w`, those whose extension leaves fewer, in no deeper loop."""
    forest = cache(LoopForest)

    def depth(node: Block | Operation) -> int:
        block = node if isinstance(node, Block) else node.parent
        assert block is not None and isinstance(block.parent, Region)
        return forest(block.parent).depth(block)

    groups: dict[frozenset[SSAValue], list[Operation]] = {}
    for op, obstacles in blocked:
        if 0 < len(obstacles) <= MOST_OBSTACLES and all(map(_can_extend, obstacles)):
            groups.setdefault(obstacles, []).append(op)

    chosen: set[SSAValue] = set()
    for obstacles in sorted(groups, key=len):
        new = obstacles - chosen
        freed = [
            op for part in _subsets(obstacles) if not part <= chosen for op in groups.get(part, ())
        ]
        cost = sum(_UNDEFINED_COST if is_undefined(value) else 1 for value in new)
        if not new or cost > len(freed):
            continue
        gain = max(map(depth, freed)) - max(depth(value.owner) for value in new)
        if gain > 0 or (gain == 0 and cost < len(freed)):
            chosen |= new
    return chosen


def _subsets(values: frozenset[SSAValue]) -> list[frozenset[SSAValue]]:
    subsets = [frozenset[SSAValue]()]
    for value in values:
        subsets += [subset | {value} for subset in subsets]
    return subsets
