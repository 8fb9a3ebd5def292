"""What must hold of a finished walk, beyond equal events: the second version risks nothing new.

It loops for ever only where the first does, touches no memory that the first leaves alone, has no
undefined behaviour of its own, and claims nothing of its accesses and results that is new.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter

from ..nodes import Kind, Node, Storage
from .execution import USES_UNDEFINED
from .memory import Place, is_in_frame
from .product import Product
from .state import AFTER, BEFORE, SIDES, Doubt, Touch, Visit

_MOST_COMPARED = 8


class Safety:
    def __init__(self, product: Product) -> None:
        self.product = product
        self.visits = product.visits
        self.prover = product.prover
        self._touches: dict[Node | None, list[Touch]] = defaultdict(list)
        """Of the first version, by base."""
        for visit in self.visits:
            for touch in visit.effects[BEFORE].touches:
                self._touches[touch.place.base].append(touch)

    def check(self) -> None:
        self._check_progress()
        self._check_promises()
        for visit in self.visits:
            old, new = visit.effects
            known = {*old.touches}
            for touch in new.touches:
                if touch not in known:
                    self._check_access(visit, touch)
            for condition, text in new.required.items():
                if condition not in old.required and not self._is_met(visit, condition):
                    raise Doubt(f"there may now be {text}", visit.block)

    def _check_progress(self) -> None:
        for side in SIDES:
            waiting = {
                visit.site: [site for site in visit.targets if site[side] == visit.site[side]]
                for visit in self.visits
                if not visit.effects[side].has_moved
            }
            try:
                TopologicalSorter(waiting).prepare()
            except CycleError as cycle:
                block = self.product.visited[cycle.args[1][0]].block
                raise Doubt("only one version has a loop, which might not end", block) from None

    def _check_promises(self) -> None:
        """A flag that stays with its value, or with its variable, is trusted."""
        made = [each for visit in self.visits for each in visit.effects[BEFORE].promises]
        known = {(name, value) for name, _, value in made}
        known |= {(name, variable) for name, variable, _ in made if name != USES_UNDEFINED}
        for visit in self.visits:
            for name, variable, value in visit.effects[AFTER].promises:
                if (name, value) not in known and (name, variable) not in known:
                    raise Doubt(f"an instruction has gained {name}", visit.block)

    def _is_met(self, visit: Visit, condition: Node) -> bool:
        if self._is_on_every_path(visit, lambda each: condition in each.effects[BEFORE].required):
            return True
        return visit.end is not None and self.prover.holds(condition, visit.end.context)

    def _check_access(self, visit: Visit, touch: Touch) -> None:
        what = "load" if touch.stored is None else "store"
        if not self._cannot_fault(visit, touch):
            raise Doubt(f"a {what} may touch memory that was left alone", visit.block)
        if touch.access.needs_alignment and not self._is_aligned(visit, touch):
            raise Doubt(f"a {what} may be misaligned", visit.block)
        if self.product.attempt.strategy.uses_memory_facts and not self._is_vouched(visit, touch):
            raise Doubt(f"more is claimed of a {what} than was", visit.block)

    def _cannot_fault(self, visit: Visit, touch: Touch) -> bool:
        place, is_load = touch.place, touch.stored is None
        if _is_inside_its_object(place) and (is_load or is_in_frame(place)):
            return True
        others = [each for each in self._touches[place.base] if is_load or each.stored]
        if is_load and any(each.access.is_safe and each.place.contains(place) for each in others):
            return True

        # A call cannot free an object, but it may hand one to another thread, as an unlock does.
        past_calls = place.owner is not None if is_load else is_in_frame(place)

        def is_covered(part: Place) -> bool:
            covering = {each for each in others if each.place.contains(part)}
            return self._is_made_too(visit, covering, past_calls)

        if is_covered(place) or (place.size > 1 and all(map(is_covered, _bytes_of(place)))):
            return True
        assert visit.end is not None
        neighbours = (each for each in visit.effects[BEFORE].touches if is_load or each.stored)
        wide = [each for each in neighbours if 0 < place.size <= each.place.size][:_MOST_COMPARED]
        return any(self.prover.equal(t.address, touch.address, visit.end.context) for t in wide)

    def _is_aligned(self, visit: Visit, touch: Touch) -> bool:
        graph, place, alignment = self.product.graph, touch.place, touch.access.alignment
        target = place.owner if place.base and place.base.kind is Kind.ADDRESS else None
        if alignment <= (target.alignment if target else 1) and not place.offset % alignment:
            return True
        showing = {
            each
            for each in self._touches[place.base]
            if each.access.alignment >= alignment
            and not (each.place.offset - place.offset) % alignment
        }
        if (target and showing) or self._is_made_too(visit, showing, past_calls=True):
            return True
        assert visit.end is not None
        context, low = visit.end.context, graph.resize(touch.address, alignment.bit_length() - 1)
        if self.prover.equal(low, graph.constant(0, low.width), context):
            return True
        others = [t for t in visit.effects[BEFORE].touches if t.access.alignment >= alignment]
        lows = (graph.resize(each.address, low.width) for each in others[:_MOST_COMPARED])
        return any(self.prover.equal(each, low, context) for each in lows)

    def _is_vouched(self, visit: Visit, touch: Touch) -> bool:
        """Whether the first version says the same of this access."""
        place, access = touch.place, touch.access
        if access.tag is None and not access.is_invariant:
            return True
        alike = [
            each
            for each in self._touches[place.base]
            if (each.stored is None) == (touch.stored is None) and each.place.contains(place)
        ]
        vouching = {
            each
            for each in alike
            if access.tag in (None, each.access.tag)
            and each.access.is_invariant >= access.is_invariant
        }
        # A speculated load counts only on the paths where the first version has one of these.
        if touch.stored is None and vouching and vouching.issuperset(alike):
            return True
        return self._is_made_too(visit, vouching, past_calls=True)

    def _is_made_too(self, visit: Visit, touches: set[Touch], past_calls: bool) -> bool:
        def has_one(each: Visit) -> bool:
            return not touches.isdisjoint(each.effects[BEFORE].touches)

        return bool(touches) and self._is_on_every_path(visit, has_one, past_calls)

    def _is_on_every_path(
        self, start: Visit, is_found: Callable[[Visit], bool], past_calls: bool = True
    ) -> bool:
        """Whether the first version has surely done something, or surely will.

        A call may free memory, and may not return. Nor may a loop, whose symbols also change.
        """

        def earlier(visit: Visit) -> list[Visit | None]:
            if visit.event is not None and visit.event.writes_memory and not past_calls:
                return [None]
            return [each.source for each in (*visit.arrivals, *visit.returns)]

        def later(visit: Visit) -> list[Visit | None]:
            if visit.event is not None and (visit.event.reads_memory or visit.event.is_confined):
                return [None]
            targets = map(self.product.visited.__getitem__, visit.targets)
            return [each if each.index > visit.index else None for each in targets]

        return any(_always_meets(start, step, is_found) for step in (later, earlier))


def _always_meets(
    start: Visit, step: Callable[[Visit], list[Visit | None]], is_found: Callable[[Visit], bool]
) -> bool:
    pending: list[Visit | None] = [start]
    seen = {*pending}
    while pending:
        if (visit := pending.pop()) is None:
            return False
        for each in () if is_found(visit) else step(visit):
            if each not in seen:
                seen.add(each)
                pending.append(each)
    return True


def _is_inside_its_object(place: Place) -> bool:
    if place.owner is None or place.base is None or place.base.kind is not Kind.ADDRESS:
        return False
    return place.size > 0 and place.owner.size is not None and place.owner.storage in _MAPPED


_MAPPED = (Storage.LOCAL, Storage.CONSTANT)


def _bytes_of(place: Place) -> Iterator[Place]:
    return (place._replace(offset=place.offset + n, size=1) for n in range(place.size))
