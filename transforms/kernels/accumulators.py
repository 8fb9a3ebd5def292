"""Keeping an element in a value while the loops that update it run."""

from collections.abc import Iterator
from dataclasses import replace

from xdsl.ir import SSAValue

from ...analysis.nests.dependences import Site, any_meet, same_iteration, sites
from ...analysis.nests.tree import (
    Access,
    Assign,
    Body,
    Carried,
    Choice,
    Loop,
    Loops,
    Node,
    accesses_in,
    fresh_value,
)

_MOST_ACCUMULATORS = 8


def with_accumulators(body: Body, outer: Loops, entered: Loops = ()) -> Body:
    """Each such element is loaded before the outermost loop that allows it, and stored after.
    `entered` are the loops in `body` that are known to run at least once."""
    counters = {loop.counter for loop in entered}
    return tuple(
        each
        for node in body
        for each in (_kept(node, outer, counters) if isinstance(node, Loop) else [node])
    )


def _kept(loop: Loop, outer: Loops, entered: set[SSAValue]) -> list[Node]:
    loads, stores, conditions = list[Node](), list[Node](), list[Loop]()
    for store, around in list(_invariant_stores(loop, outer))[:_MOST_ACCUMULATORS]:
        doubtful = [each for each in around if each.counter not in entered and not each.count]
        # No element may be touched that was not before, and one test has to serve for all.
        if doubtful != conditions and (stores or loop.carried):
            continue
        conditions, initial = doubtful, fresh_value(store.value.type)
        loop, result = _threaded(loop, store, initial)
        loads.append(replace(store, value=initial, is_store=False))
        stores.append(replace(store, value=result))
    entered = entered | {each.counter for each in conditions}
    inner = (
        _kept(node, (*outer, loop), entered) if isinstance(node, Loop) else [node]
        for node in loop.body
    )
    kept = [*loads, loop.around(node for nodes in inner for node in nodes), *stores]
    if not conditions:
        return kept
    return [Choice(tuple(span - 1 for each in conditions for span in each.spans), tuple(kept))]


def _invariant_stores(loop: Loop, outer: Loops) -> Iterator[tuple[Access, Loops]]:
    """Those whose element nothing in `loop` reaches by other subscripts, with the loops from
    `loop` down to each."""
    inside, seen = list(sites([loop], outer)), list[Access]()
    for store, loops in inside:
        around = loops[len(outer) :]
        counters = {each.counter for each in around}
        if not store.is_store or store.variables & counters or any(map(store.is_at, seen)):
            continue
        seen.append(store)
        is_rectangular = all(counters.isdisjoint(each.bound_variables) for each in around)
        others = [each for each in inside if not each.access.is_at(store)]
        # While the element is held, it counts as touched in every iteration.
        held = Site(store, (*outer, loop))
        if is_rectangular and not any_meet([held], others, same_iteration(outer)):
            yield store, around


def _threaded(loop: Loop, element: Access, initial: SSAValue) -> tuple[Loop, SSAValue]:
    """The loop with a carried value in the place of the element, and that value after it."""
    argument, result = fresh_value(initial.type), fresh_value(initial.type)
    current, body = argument, list[Node]()
    for node in loop.body:
        if isinstance(node, Loop) and any(map(element.is_at, accesses_in(node.body))):
            node, current = _threaded(node, element, current)
            body.append(node)
        elif not isinstance(node, Access) or not node.is_at(element):
            body.append(node)
        elif node.is_store:
            current = node.value
        else:
            body.append(Assign(node.value, current))
    carried = (*loop.carried, Carried(argument, initial, current, result))
    return replace(loop, body=tuple(body), carried=carried), result
