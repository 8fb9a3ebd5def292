"""Selection of switches, as ranges, tables and a binary search."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, SSAValue

from ...dialects import ext, mach
from ...ir import successors_of
from .clusters import Cluster, clusters
from .conditions import Condition
from .control import Detour, fill_detours
from .selection import selects, width, wrap
from .selector import Destination, Selector


@selects(ext.SwitchOp)
def select_switch(selector: Selector, op: ext.SwitchOp) -> None:
    # Edges that are alike share one block, which has no arguments: a table cannot pass any.
    landings: dict[tuple[object, ...], Block] = {}
    detours: list[Detour] = []
    targets: list[Block] = []
    for target, arguments in zip(successors_of(op), op.successor_arguments(), strict=True):
        if (key := (target, *arguments)) not in landings:
            landings[key] = Block() if arguments else selector.blocks[target]
            if arguments:
                detours.append(Detour(landings[key], target, arguments))
        targets.append(landings[key])
    bits = width(op.value)
    signed = bits == 64 or not selector.is_extended(op.value, False)
    values = (wrap(value, bits, signed) for value in op.cases)
    found = clusters(dict(zip(values, targets[1:], strict=True)), targets[0])
    least = -(1 << bits - 1) if signed else 0
    _search(
        selector, selector.extended(op.value, signed), found, targets[0], least, least + 2**bits - 1
    )
    fill_detours(selector, detours)


def _search(
    selector: Selector,
    value: SSAValue,
    cases: Sequence[Cluster],
    default: Block,
    least: int,
    most: int,
) -> None:
    """Find the cluster of a value between `least` and `most`, by halves."""
    if len(cases) > 3:
        middle = len(cases) // 2
        pivot, below, above = cases[middle].low, Block(), Block()
        selector.branch(Condition("slt", value, pivot), Destination(below), Destination(above))
        selector.enter(below)
        _search(selector, value, cases[:middle], default, least, pivot - 1)
        selector.enter(above)
        _search(selector, value, cases[middle:], default, pivot, most)
        return
    for cluster in cases:
        following = Block()
        _try_cluster(selector, value, cluster, following, least, most)
        selector.enter(following)
    selector.jump(Destination(default))


def _try_cluster(
    selector: Selector, value: SSAValue, cluster: Cluster, otherwise: Block, least: int, most: int
) -> None:
    low, high = cluster.low, cluster.high
    blocks = list(dict.fromkeys(cluster.targets))
    hit = blocks[0] if len(blocks) == 1 else Block()
    index = None
    if low == high:
        test = Condition("eq", value, low)
    elif low == least and high < most:
        test = Condition("slt", value, high + 1)
    elif high == most:
        test = Condition("sge", value, low)
    else:
        index = selector.displaced(value, wrap(-low, 64))
        test = Condition("ult", index, wrap(high - low + 1, 64))
    selector.branch(test, Destination(hit), Destination(otherwise))
    if len(blocks) > 1:
        selector.enter(hit)
        numbers = {block: number for number, block in enumerate(blocks)}
        entries = mach.Numbers(tuple(numbers[block] for block in cluster.targets))
        selector.jump_table(index or selector.displaced(value, wrap(-low, 64)), entries, blocks)
