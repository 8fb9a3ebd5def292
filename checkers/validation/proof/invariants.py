"""The relation between the versions at the head of a loop.

It starts as strong as can be: each variable keeps the value that it entered with. Whenever a turn
contradicts it, it is weakened and the loop is run again, until it is inductive. The variables that
change fall into classes, which enter equal and stay so, and each class is one symbol.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count, pairwise
from typing import NamedTuple

from ..nodes import MEMORY, POINTER, Kind, Node
from .context import Context, common_ancestor
from .joins import Live, add_guesses, candidates, unify
from .memory import Place
from .state import AFTER, BEFORE, SIDES, Attempt, Site, State

_KEPT, _FIRST_CLASS = 0, 1
"""A cell's label, if it never changes, and if it is expected to."""
_WORD = 32


class _Cell(NamedTuple):
    """Bits of a variable. A narrow variable may equal the low part of a wide one."""

    side: int
    variable: Node
    low: int
    width: int


class Invariant:
    def __init__(self, attempt: Attempt, site: Site, live: Live) -> None:
        self.attempt = attempt
        self.graph = attempt.graph
        self.site = site
        self.live = live
        self._cuts = {each.width for variables in live for each in variables} - {MEMORY, 1}
        self._labels: dict[_Cell, int] = {}
        self._new_labels = count(_FIRST_CLASS + 1)
        self._varying: list[dict[Node, int]] = [{}, {}]
        """For each version, the variables that change, with the label that their cells start at."""
        self._steps: list[dict[Node, int]] = [{}, {}]
        self._shared_bits: dict[Node, int] = {}
        self._writes: frozenset[Place] | None = None
        self._most_depth: int | None = None
        if attempt.strategy.uses_memory_facts:
            self._writes = frozenset()

    def expect_to_change(self, variables: Iterable[Node]) -> None:
        """This only saves a round. They must be live in both versions."""
        for variable in variables:
            for side in SIDES:
                self._varying[side][variable] = _FIRST_CLASS

    def _cells(self, side: int, variable: Node) -> Iterator[_Cell]:
        cuts = sorted(cut for cut in self._cuts if cut < variable.width)
        for low, high in pairwise((0, *cuts, variable.width)):
            yield _Cell(side, variable, low, high - low)

    def _part(self, state: State, cell: _Cell) -> Node:
        return self.graph.extract(state.values[cell.side][cell.variable], cell.low, cell.width)

    def enter(self, state: State, turns: Callable[[], Iterable[State]]) -> State:
        """The state at the start of any turn. `turns` will give those at the ends of turns."""
        graph = self.graph
        self._entry = state
        self._reconcile(state, self._assigned_again())
        self._classes: dict[tuple[int, Node], list[_Cell]] = defaultdict(list)
        """By label and value on entry."""
        self._symbols: dict[tuple[int, Node], Node] = {}
        self._turn = graph.symbol((self.site, "turn"), 64)
        values = [each.copy() for each in state.values]
        for side in SIDES:
            for variable, step in self._steps[side].items():
                values[side][variable] = self._counted(state.values[side][variable], step, 0)
            for variable, first_label in self._varying[side].items():
                parts: list[Node] = []
                for cell in self._cells(side, variable):
                    key = (self._labels.get(cell, first_label), self._part(state, cell))
                    self._classes[key].append(cell)
                    parts.append(self._symbol(*key))
                values[side][variable] = graph.concat(parts)
        known = state.context
        if self._most_depth is not None:
            known = known.ancestor(self._most_depth)
        self._known = known
        self._head = State(values, Context(known))
        add_guesses(self.attempt, self.site, self._head, self._varying, lambda: (state, *turns()))
        return self._head.copy()

    def _symbol(self, label: int, entered: Node) -> Node:
        if (label, entered) not in self._symbols:
            key = (self.site, len(self._symbols))
            if label == _KEPT:
                node = entered
            elif entered.width == MEMORY and self._writes is not None:
                node = self.graph.make(Kind.LOOP, MEMORY, (entered,), (key, self._writes))
            else:
                node = self.graph.symbol(key, entered.width)
            self._symbols[label, entered] = node
        return self._symbols[label, entered]

    def _counted(self, entered: Node, step: int, further_turns: int) -> Node:
        turn = self.graph.extract(self._turn, 0, entered.width)
        return self.graph.sum(entered.width, ((entered, 1), (turn, step)), step * further_turns)

    def _assigned_again(self) -> Live:
        flows = self.attempt.flows
        return [[v for v in self.live[side] if flows[side].assignments[v] > 1] for side in SIDES]

    def admits(self, state: State) -> bool:
        """Whether the end of a turn keeps the relation. If not, that is weakened."""
        head, cuts = self._head, len(self._cuts)
        changed = [
            [v for v, value in state.values[side].items() if value is not head.values[side][v]]
            for side in SIDES
        ]
        self._reconcile(state, changed, head)
        if len(self._cuts) > cuts:
            self._labels.clear()
            return False
        weakened = [
            self._weaken_context(state),
            self._weaken_kept(state),
            self._weaken_classes(state),
            self._weaken_writes(state),
        ]
        return not any(weakened)

    def _weaken_context(self, state: State) -> bool:
        """An edge into the middle of a loop need not have passed the branches before its head."""
        if state.context.ancestor(self._known.depth) is self._known:
            return False
        self._most_depth = common_ancestor((state.context, self._known)).depth
        return True

    def _weaken_kept(self, state: State) -> bool:
        is_weakened = False
        for side in SIDES:
            steps, varying = self._steps[side], self._varying[side]
            for variable, entered in self._entry.values[side].items():
                value, step = state.values[side][variable], steps.get(variable)
                expected = entered if step is None else self._counted(entered, step, 1)
                if value is expected or variable in varying:
                    continue
                is_weakened = True
                if step is None and (found := self._step(entered, value)):
                    steps[variable] = found
                    continue
                steps.pop(variable, None)
                varying[variable] = _KEPT if step is None else _FIRST_CLASS
                for cell in self._cells(side, variable) if step is None else ():
                    self._classes[_KEPT, self._part(self._entry, cell)].append(cell)
        return is_weakened

    def _step(self, entered: Node, value: Node) -> int | None:
        if not self.attempt.strategy.counts_turns or not 0 < value.width <= 64:
            return None
        difference = self.graph.sum(value.width, ((value, 1), (entered, -1)))
        return difference.data if difference.kind is Kind.CONSTANT else None

    def _weaken_classes(self, state: State) -> bool:
        is_weakened = False
        for (label, entered), cells in self._classes.items():
            parts = [self._part(state, cell) for cell in cells]
            expected = entered if label == _KEPT else parts[0]
            if parts.count(expected) < len(parts):
                is_weakened = True
                labels = {part: next(self._new_labels) for part in dict.fromkeys(parts)}
                if label == _KEPT:
                    labels[entered] = _KEPT
                self._labels.update(zip(cells, map(labels.__getitem__, parts), strict=True))
        return is_weakened

    def _weaken_writes(self, state: State) -> bool:
        if self._writes is None:
            return False
        places, variable = set(self._writes), self.graph.memory
        for side in SIDES:
            start, end = self._head.values[side][variable], state.values[side][variable]
            if variable not in self._varying[side] or start.kind is not Kind.LOOP:
                continue
            writes = self.attempt.memory.writes_before((start, end))
            if writes is None or writes.start is not start:
                self._writes = None
                return True
            entered = self._entry.values[side].values()
            steady = {self.graph.split(each)[0] for each in entered if each.width == POINTER}
            places.update(_in_any_turn(place, steady) for place in writes.places)
        is_weakened, self._writes = len(places) > len(self._writes), frozenset(places)
        return is_weakened

    def _reconcile(self, state: State, changing: Live, head: State | None = None) -> None:
        """Give one node to values, or to their low bits, that z3 finds to be equal."""
        if not self.attempt.strategy.uses_hints:
            return
        before, after = state.values
        for old, new in candidates(state, changing):
            if before[old] is after[new]:
                continue
            if old is not new or old.width <= _WORD:
                if head is None or head.values[BEFORE][old] is head.values[AFTER][new]:
                    unify(self.attempt, state, old, new)
                continue
            bits = self._shared_bits.get(old, old.width)
            if bits == old.width and unify(self.attempt, state, old, new):
                continue
            bits = self._common_bits(before[old], after[new], state.context, bits)
            self._shared_bits[old] = bits
            if bits:
                self._cuts.add(bits)
                after[new] = self.graph.insert(after[new], 0, self.graph.resize(before[old], bits))

    def _common_bits(self, old: Node, new: Node, context: Context, most: int) -> int:
        enough, too_many = 0, min(most + 1, old.width)
        probes = [most, _WORD, _WORD + 1, 1]
        while too_many - enough > 1:
            bits = probes.pop(0) if probes else (enough + too_many) // 2
            if enough < bits < too_many:
                was, now = (self.graph.resize(each, bits) for each in (old, new))
                if self.attempt.prover.equal(was, now, context, is_hint=bits != _WORD):
                    enough = bits
                else:
                    too_many = bits
        return enough


def _in_any_turn(place: Place, steady: set[Node]) -> Place:
    base = place.base
    if base is not None and (base in steady or base.kind is Kind.ADDRESS):
        return place._replace(is_same_turn=False)
    return Place(None, 0, 0, place.owner, place.tag, is_same_turn=False)
