"""Which iterations of a nest may touch the same element, where one of them writes it.

All answers take it that different arrays do not overlap, and that different subscripts mean
different elements. Whoever acts on them has to make sure of that. `outer` is always the loops
around the code in question, whose counters stand still while it runs.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from xdsl.ir import SSAValue

from ..polynomial import Polynomial
from .inequalities import Linear, may_have_solution
from .tree import Access, Loop, Loops, Node, children, variable


class Direction(IntEnum):
    """Where the second access is in a loop, seen from the first."""

    EARLIER = -1
    SAME = 0
    LATER = 1


Directions = Mapping[SSAValue, Direction]
"""By counter. In a loop that is left out, the two may be anywhere."""


class Site(NamedTuple):
    access: Access
    loops: tuple[Loop, ...]
    """All that are around it, the outermost first."""


def sites(body: Iterable[Node], outer: Loops) -> Iterator[Site]:
    for node in body:
        if isinstance(node, Access):
            yield Site(node, tuple(outer))
        else:
            yield from sites(children(node), (*outer, node) if isinstance(node, Loop) else outer)


def same_iteration(loops: Loops) -> dict[SSAValue, Direction]:
    return {loop.counter: Direction.SAME for loop in loops}


def may_meet(first: Site, second: Site, directions: Directions) -> bool:
    """Whether two accesses, of which one is a store, may be to one element."""
    a, b = first.access, second.access
    if a.array is not b.array or not (a.is_store or b.is_store):
        return False
    # The second's counters are unknowns of their own, unless they equal the first's.
    apart = {loop.counter for loop in second.loops}
    apart -= {counter for counter, each in directions.items() if each is Direction.SAME}

    def of_first(index: Polynomial) -> Linear:
        return _linear(index, set())

    def of_second(index: Polynomial) -> Linear:
        return _linear(index, apart)

    pairs = zip(a.subscripts, b.subscripts, strict=True)
    equations = [of_first(x).plus(of_second(y), -1) for x, y in pairs]
    inequalities = [*map(of_first, _domain(first.loops)), *map(of_second, _domain(second.loops))]
    for counter, direction in directions.items():
        if direction is not Direction.SAME:
            distance = of_second(variable(counter)).plus(of_first(variable(counter)), -1)
            inequalities.append(Linear({}, -1).plus(distance, direction))
    return may_have_solution(equations, inequalities)


def _linear(index: Polynomial, apart: set[SSAValue]) -> Linear:
    terms = {(id(m[0]), m[0] in apart): each for m, each in index.terms.items() if m}
    return Linear({**terms}, index.constant_term)


def _domain(loops: Loops) -> Iterator[Polynomial]:
    """None of these is negative in an iteration. A loop's step is not taken into account."""
    for loop in loops:
        counter = variable(loop.counter)
        yield from (counter - lower for lower in loop.lower)
        yield from (upper - counter - 1 for upper in loop.upper)


def any_meet(firsts: Iterable[Site], seconds: Iterable[Site], directions: Directions) -> bool:
    others = _distinct(seconds)
    return any(may_meet(a, b, directions) for a in _distinct(firsts) for b in others)


def _distinct(found: Iterable[Site]) -> list[Site]:
    """A store meets all that a load at its place does."""
    kept: dict[object, Site] = {}
    for site in found:
        key = site.access.array, site.access.subscripts, site.loops
        if site.access.is_store or key not in kept:
            kept[key] = site
    return list(kept.values())


def is_parallel(loop: Loop, root: Loop, outer: Loops) -> bool:
    """Whether no two iterations of `loop` depend on each other in a whole run of `root`, which
    holds nothing else. Such a loop may go anywhere within `root`, and its iterations in any
    order."""
    inside = list(sites([root], outer))
    directions = same_iteration(outer) | {loop.counter: Direction.LATER}
    return not loop.carried and not any_meet(inside, inside, directions)


def is_written(load: Site, root: Loop, outer: Loops) -> bool:
    """Whether a run of `root` may change what a load inside it reads."""
    return any_meet([load], sites([root], outer), same_iteration(outer))


def allows_order(band: Loops, order: Loops, outer: Loops) -> bool:
    """Whether a perfect nest may have its loops in another order: no access that follows another
    one to its element would then go first."""
    inside = list(sites(band[:1], outer))
    for old, forwards in enumerate(band):
        for new, backwards in enumerate(order):
            directions = same_iteration([*outer, *band[:old], *order[:new]])
            if forwards is backwards or {forwards.counter, backwards.counter} & directions.keys():
                continue
            directions |= {forwards.counter: Direction.LATER, backwards.counter: Direction.EARLIER}
            if any_meet(inside, inside, directions):
                return False
    return True
