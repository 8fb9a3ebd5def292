"""Decides claims with z3, which sees only the part of the function that is near to each."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import combinations, islice
from typing import NamedTuple

from ....dialects.interfaces import Operator as Op
from ...smt import Expression, z3
from ..graph import Graph
from ..nodes import MEMORY, Kind, Node
from ..poison import is_about_poison
from ..smt import COSTLY, Solver, Translation
from .context import Context, Guess
from .sampling import samples


class Effort(NamedTuple):
    differing: int
    """How deep z3 sees into what only one side of an equation has."""
    shared: int
    """How deep it sees into the rest, and into facts."""
    most_nodes: int
    most_facts: int
    is_exact: bool
    resources: int
    cost: int
    """Of a query that fails, against the prover's `patience`."""


LIGHT = Effort(8, 3, 150, 16, False, 100_000, 1)
WIDE = Effort(40, 10, 500, 48, False, 500_000, 6)
EXACT = Effort(200, 4, 500, 32, True, 2_000_000, 25)

_FREE = frozenset((Kind.EXTRACT, Kind.CONCAT, Op.SEXT))
"""These do not count towards a depth, since they hold what is known of single bits."""
_CONTEXTS_SEARCHED = 400
_ACCESSES = (Kind.LOAD, Kind.STORE)
_MOST_MEMORIES = 16


class _Guard(NamedTuple):
    """That control came to a join along one arm."""

    join: Context
    arm: int


class _Fact(NamedTuple):
    node: Node
    guards: tuple[_Guard, ...]
    guess: Guess | None = None


class _Slice:
    """The nodes and the facts that one query is about."""

    def __init__(self, prover: Prover, effort: Effort) -> None:
        self.prover = prover
        self.effort = effort
        self.nodes: set[Node] = set()
        self.expanded: set[Node] = set()
        self.facts: dict[_Fact, None] = {}
        self._mentioned: set[Node] = set()
        self._differs_in_memory = False
        """Until it does, a load that both sides share is as good as any other unknown value."""
        self._memories = 0

    def add(self, *roots: Node, depth: int) -> None:
        """Newest first, so that it is known of each node whether both roots have it."""
        depths = dict.fromkeys(roots, depth)
        sides = {root: 1 << number for number, root in enumerate(roots)}
        heap = sorted((-root.serial, root) for root in depths)
        room = self.effort.most_nodes
        while heap:
            _, node = heappop(heap)
            self.nodes.add(node)
            if node.kind is not Kind.CONSTANT:
                self._mentioned.update((node, *self.prover.graph.wider.get(node, ())))
            left = min(depths[node], self.effort.shared) if sides[node] == 3 else depths[node]
            if node.kind not in _FREE:
                left, room = left - (2 if node.kind is Kind.JOIN else 1), room - 1
                if left < 0 or room < 0 or not self._has_room_for(node, len(roots), sides[node]):
                    continue
            self.expanded.add(node)
            for operand in node.operands:
                if operand not in depths:
                    heappush(heap, (-operand.serial, operand))
                depths[operand] = max(depths.get(operand, 0), left)
                sides[operand] = sides.get(operand, 0) | sides[node]

    def _has_room_for(self, node: Node, roots: int, sides: int) -> bool:
        if node.kind is not Kind.LOAD and node.width != MEMORY:
            return True
        if roots == 2 and sides != 3:
            self._differs_in_memory = True
        elif not (self._differs_in_memory and self.effort.is_exact):
            return False
        self._memories += node.width == MEMORY
        return self._memories <= _MOST_MEMORIES or node.kind is Kind.LOAD

    def has_approximations(self) -> bool:
        """Whether an exact translation says more of it."""
        return any(node.kind in COSTLY or node.kind in _ACCESSES for node in self.expanded)

    def gather_facts(self, context: Context) -> None:
        """Those that speak of its nodes, and then those that speak of theirs."""
        for _ in range(2):
            found = (each for each in self._relevant(context) if each not in self.facts)
            if not (facts := [*islice(found, self.effort.most_facts)]):
                return
            for fact in facts:
                self.facts[fact] = None
                self.nodes.update(join.selector for join, _ in fact.guards if join.selector)
                self.add(fact.node, depth=self.effort.shared + 1)

    def _has_relevant_arms(self, join: Context) -> bool:
        """Whether each way into it says something of the nodes, as the cases of a switch do."""
        if self.effort is LIGHT or not join.arms:
            return False
        subjects = (arm.condition and self.prover.subjects(arm.condition) for arm in join.arms)
        return all(each and not self._mentioned.isdisjoint(each) for each in subjects)

    def _relevant(self, start: Context) -> Iterator[_Fact]:
        prover, mentioned = self.prover, self._mentioned
        chains: list[tuple[Iterator[Context], tuple[_Guard, ...]]] = [(start.chain(), ())]
        for chain, guards in chains:
            for context in islice(chain, _CONTEXTS_SEARCHED):
                if (condition := context.condition) is not None:
                    if not mentioned.isdisjoint(prover.subjects(condition)):
                        yield _Fact(condition, guards)
                for node, makers in context.guesses.items():
                    for make in makers if node in mentioned else ():
                        guesses = (each for each in make() if each.key not in prover.dropped)
                        yield from (_Fact(each.fact, guards, each) for each in guesses)
                if context.selector in self.nodes or self._has_relevant_arms(context):
                    for number, arm in enumerate(context.arms):
                        guard = _Guard(context, number)
                        chains.append((arm.chain(context.parent), (*guards, guard)))


class Prover:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.efforts: Sequence[Effort] = (LIGHT, WIDE, EXACT)
        self.used: list[Guess] = []
        self.dropped: set[Hashable] = set()
        self.patience = 0
        """Once so many queries have failed the change is probably wrong, and z3 is left alone."""
        self._ran_out = False
        """Whether z3 left the last query open."""
        self._left_open: dict[Hashable, float] = {}
        """The resources with which it left each query open."""
        self._subjects: dict[Node, set[Node]] = {}
        self._answers: dict[Hashable, frozenset[Node] | None] = {}

    def subjects(self, condition: Node) -> set[Node]:
        if (found := self._subjects.get(condition)) is None:
            found, layer = {condition}, [condition]
            for _ in range(1 if is_about_poison(condition) else 4):
                layer = [each for node in layer for each in node.operands if each not in found]
                layer = [each for each in layer if each.width != MEMORY][:64]
                found.update(layer)
            found.update([wide for node in found for wide in self.graph.wider.get(node, ())])
            self._subjects[condition] = found
        return found

    def holds(self, claim: Node, context: Context, is_hint: bool = False) -> bool:
        return self.equal(claim, self.graph.true, context, is_hint)

    def equal(self, a: Node, b: Node, context: Context, is_hint: bool = False) -> bool:
        """A hint gets little effort, since it often fails and the proof may do without it."""
        if a is b:
            return True
        if a.width != b.width or self.graph.equal(a, b) is self.graph.false:
            return False
        for effort in self.efforts[:1] if is_hint else self.efforts:
            if self.patience < 0:
                return False
            part = _Slice(self, effort)
            part.add(a, b, depth=effort.differing)
            part.gather_facts(context)
            if effort.is_exact and not (self._ran_out or part.has_approximations()):
                return False
            if (needed := self._answer(a, b, part)) is not None:
                self.used += [f.guess for f in part.facts if f.guess and f.node in needed]
                return True
        return False

    def is_infeasible(self, context: Context) -> bool:
        """Whether one of the last branches contradicts what came before it."""
        known = (each for each in context.chain() if each.condition)
        last = islice((c for c in known if c.condition and not is_about_poison(c.condition)), 3)
        return any(
            self.holds(self.graph.negate(each.condition), each.parent, is_hint=True)
            for each in last
            if each.condition and each.parent
        )

    def _answer(self, a: Node, b: Node, part: _Slice) -> frozenset[Node] | None:
        """The facts of those guesses that the proof needs, or None if there is no proof."""
        facts = frozenset(
            (fact.node, fact.guess is None, *((join.selector, len(join.arms), arm)
             for join, arm in fact.guards))
            for fact in part.facts
        )  # fmt: skip
        key = (a, b, facts, frozenset(part.expanded), part.effort.is_exact)
        self._ran_out = key in self._left_open
        if key not in self._answers or self._left_open.get(key, math.inf) < part.effort.resources:
            self._answers[key] = None
            if not self._differ_in_a_sample(a, b, part):
                self._answers[key] = answer = self._solve(a, b, part)
                self.patience -= part.effort.cost * (answer is None)
                self._left_open.pop(key, None)
                if self._ran_out:
                    self._left_open[key] = part.effort.resources
        return self._answers[key]

    def _differ_in_a_sample(self, a: Node, b: Node, part: _Slice) -> bool:
        def is_met(fact: _Fact, values: Mapping[Node, int | None]) -> bool:
            return values[fact.node] == 1 or any(
                join.selector and min(values[join.selector] or 0, len(join.arms) - 1) != arm
                for join, arm in fact.guards
            )

        if part.effort.is_exact and any(node.kind in _ACCESSES for node in part.expanded):
            return False  # Accesses may overlap, which numbers for them do not show.
        return any(
            values[a] != values[b] and all(is_met(fact, values) for fact in part.facts)
            for values in samples(self.graph, part.nodes, part.expanded)
        )

    def _solve(self, a: Node, b: Node, part: _Slice) -> frozenset[Node] | None:
        translation = Translation(part.expanded, part.effort.is_exact)
        translation.add(part.nodes)
        expressions = translation.expressions
        is_pure = part.effort.is_exact and all(node.width != MEMORY for node in part.nodes)
        solver = Solver(part.effort.resources, "QF_UFBV" if is_pure else None)
        left, right = expressions[a], expressions[b]
        if a.width == MEMORY and part.effort.is_exact:
            address = z3.Const("address", left.domain())
            left, right = left[address], right[address]
        solver.add(left != right, *translation.axioms, *self._lemmas(expressions))
        switches: dict[Node, Expression] = {}
        for fact in part.facts:
            guards = [_came_along(guard, expressions) for guard in fact.guards]
            if fact.guess is not None:
                guards.append(switches.setdefault(fact.node, z3.Bool(f"g{fact.node.serial}")))
            claim = translation.holds(fact.node)
            solver.add(z3.Implies(z3.And(guards), claim) if guards else claim)
        answer = solver.check(*switches.values())
        self._ran_out = answer == z3.unknown
        if answer != z3.unsat:
            return None
        core = solver.core() if switches else ()
        return frozenset(node for node, switch in switches.items() if switch.get_id() in core)

    def _lemmas(self, expressions: dict[Node, Expression]) -> Iterator[Expression]:
        for node, expression in expressions.items():
            for wide in self.graph.wider.get(node, ()):
                if wide in expressions:
                    yield z3.Extract(node.width - 1, 0, expressions[wide]) == expression
        objects = [(n.data, each) for n, each in expressions.items() if n.kind is Kind.ADDRESS]
        for target, address in objects:
            yield address & (target.alignment - 1) == 0
        for (first, low), (second, high) in combinations(objects, 2):
            if first.size and second.size:
                yield z3.And(z3.UGE(high - low, first.size), z3.UGE(low - high, second.size))

    def confirm(self, guesses: Iterable[Guess]) -> bool:
        """Prove these, and those that this needs in turn. False if one had to be dropped."""
        wanted = [*dict.fromkeys(guesses)]
        while not any(guess.key in self.dropped for guess in wanted):
            pending: list[tuple[Prover, Guess]] = [(self, guess) for guess in wanted]
            seen, wrong = {*wanted}, list[tuple[Prover, Guess]]()
            for owner, guess in pending:
                if (needed := _grounds_for(guess)) is None:
                    wrong.append((owner, guess))
                for prover, other in needed or ():
                    if other not in seen:
                        seen.add(other)
                        pending.append((prover, other))
            if not wrong:
                return True
            # Only now, since a walk that used one has made values of which right guesses fail.
            for owner, guess in wrong:
                owner.dropped.add(guess.key)
        return False


def _grounds_for(guess: Guess) -> list[tuple[Prover, Guess]] | None:
    if (supplies := guess.supplies()) is None:
        return None
    grounds: list[tuple[Prover, Guess]] = []
    for prover, value, context in supplies:
        prover.used = []
        patience, prover.patience = prover.patience, EXACT.cost  # Wrong guesses are expected.
        holds = prover.holds(prover.graph.term(guess.predicate, [value]), context)
        prover.patience = patience
        if not holds:
            return None
        grounds += [(prover, each) for each in prover.used]
    return grounds


def _came_along(guard: _Guard, expressions: dict[Node, Expression]) -> Expression:
    assert guard.join.selector is not None
    selector = expressions[guard.join.selector]
    is_last = guard.arm == len(guard.join.arms) - 1
    return z3.UGE(selector, guard.arm) if is_last else selector == guard.arm
