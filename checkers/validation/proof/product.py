"""Walks both versions together, and notes what must be equal for them to look the same.

A *site* is a place in each version. From one, the versions run their blocks, take branches whose
conditions are equal together, take any other branch alone, and wait for each other at events. So
blocks need not correspond. Each site is visited once, after all the paths into it, with symbols of
its own. An edge to a site that has been visited must keep that site's `Invariant`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

from ..flow import Flow
from ..nodes import Kind, Node
from ..poison import causes
from ..program import Argument, Block, Branch, Edge, Event, Switch
from .context import Context
from .execution import USES_UNDEFINED, Execution, uses_undefined
from .invariants import Invariant
from .joins import Live, join, restricted
from .refinement import unless
from .state import AFTER, BEFORE, SIDES, Arrival, Attempt, Doubt, Obligation, Site, State, Visit

_VISITS_PER_BLOCK = 12
_REPEATS = 40
_MOST_LOCAL_BLOCKS = 12
_PATIENCE = 4
"""How many far-reaching branches without a counterpart a quick attempt follows."""


class _Move(NamedTuple):
    """The edge that each version takes, or None if it waits, and when they do so."""

    before: Edge | None
    after: Edge | None
    condition: Node | None = None


class Product:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.graph = attempt.graph
        self.flows = attempt.flows
        self.prover = attempt.prover
        self.visits: list[Visit] = []
        self.visited: dict[Site, Visit] = {}
        self._waiting: dict[Site, list[Arrival]] = {}
        self._queue: list[Site] = []
        self._invariants: dict[Site, Invariant] = {}
        self._size = sum(len(flow.blocks) for flow in self.flows) + 20
        self._joins_ahead = [_joins_ahead(flow) for flow in self.flows]
        self._lone_branches: set[Site] = set()
        self._first_lone_branch: Block | None = None
        self._is_local = cache(self._rejoins_soon)

    def walk(self) -> None:
        """Raises a `Doubt` if the versions get out of step. Invariants stay for a further walk."""
        memory = {self.graph.memory: self.graph.symbol("memory on entry", self.graph.memory.width)}
        start = State([flow.inputs() | memory for flow in self.flows], Context())
        self.visits, self.visited = [], {}
        self._waiting, self._queue = {(0, 0): [Arrival(None, start)]}, [(0, 0)]
        most_visits = _VISITS_PER_BLOCK * self._size // 2
        for _ in range(_REPEATS * most_visits):
            if not self._queue:
                return
            if len(self.visits) > most_visits:
                break
            self._visit(heappop(self._queue))
        raise Doubt("the control flow differs too much")

    def _block(self, site: Site, side: int) -> Block:
        return self.flows[side].blocks[site[side] // 2]

    def _live(self, site: Site) -> Live:
        return [self.flows[s].live(self._block(site, s), bool(site[s] % 2)) for s in SIDES]

    def _visit(self, site: Site) -> None:
        visit = Visit(site, len(self.visits), self._block(site, BEFORE), self._waiting.pop(site))
        self.visits.append(visit)
        self.visited[site] = visit
        self.prover.used = visit.guesses
        visit.end = state = self._start(visit)
        if site[BEFORE] % 2 and site[AFTER] % 2:
            onward = [self._along(site, state, move) for move in self._decide(visit, state)]
        else:
            onward = [self._run_blocks(visit, state)]
        for target, arriving in onward:
            visit.targets.append(target)
            if not self._arrive(target, Arrival(visit, arriving)):
                return

    def _start(self, visit: Visit) -> State:
        site, states = visit.site, [each.state for each in visit.arrivals]
        blocks = [self._block(site, side) for side in SIDES]
        if site not in self._invariants:
            if all(
                blocks[side] in self.flows[side].headers and not site[side] % 2 for side in SIDES
            ):
                self._new_invariant(site)
            elif len(states) == 1 and visit.index % 16:  # Now and then, dead values must go.
                return states[0].copy()
        state = join(self.attempt, site, states, self._live(site))
        if (invariant := self._invariants.get(site)) is None:
            return state
        return invariant.enter(state, lambda: [each.state for each in visit.returns])

    def _new_invariant(self, site: Site) -> None:
        live = self._live(site)
        invariant = self._invariants[site] = Invariant(self.attempt, site, live)
        if not self.attempt.strategy.counts_turns:
            old, new = (_parameters(self.flows[side], self._block(site, side)) for side in SIDES)
            common = old & new & {*live[AFTER]}
            invariant.expect_to_change(each for each in live[BEFORE] if each in common)

    def _arrive(self, site: Site, arrival: Arrival) -> bool:
        """False if that has undone the visit that it comes from."""
        if (visit := self.visited.get(site)) is None:
            if site not in self._waiting:
                heappush(self._queue, site)
            self._waiting.setdefault(site, []).append(arrival)
            return True
        if (invariant := self._invariants.get(site)) is None:
            self._new_invariant(site)
        elif invariant.admits(state := restricted(self.attempt, arrival.state, invariant.live)):
            visit.returns.append(Arrival(arrival.source, state))
            return True
        self._undo_from(visit.index)
        return False

    def _undo_from(self, index: int) -> None:
        def earlier(arrivals: list[Arrival]) -> list[Arrival]:
            return [each for each in arrivals if each.source is None or each.source.index < index]

        undone, self.visits = self.visits[index:], self.visits[:index]
        for visit in undone:
            del self.visited[visit.site]
            self._waiting[visit.site] = visit.arrivals
        for site in {target for visit in undone for target in visit.targets}:
            if site in self.visited:
                self.visited[site].returns = earlier(self.visited[site].returns)
        waiting = ((site, earlier(arrivals)) for site, arrivals in self._waiting.items())
        self._waiting = {site: arrivals for site, arrivals in waiting if arrivals}
        self._queue = sorted(self._waiting)

    def _run_blocks(self, visit: Visit, state: State) -> tuple[Site, State]:
        """One that has more joins before its next decision runs alone, so that joins line up."""
        site = visit.site
        blocks = [self._block(site, side) for side in SIDES]
        urgency = [-1 if site[s] % 2 else self._joins_ahead[s][blocks[s]] for s in SIDES]
        running = [blocks[side] if urgency[side] == max(urgency) else None for side in SIDES]
        reached, jumps = [*site], list[Edge | None]((None, None))
        for side, block in enumerate(running):
            if block is not None:
                Execution(self.attempt, visit, state, side).run(block, running[1 - side])
                reached[side] += 1
                jumps[side] = block.exit if isinstance(block.exit, Edge) else None
        move = _Move(jumps[BEFORE], jumps[AFTER])
        return self._along((reached[BEFORE], reached[AFTER]), state, move)

    def _along(self, site: Site, state: State, move: _Move) -> tuple[Site, State]:
        reached, values = [*site], [*state.values]
        for side, edge in enumerate((move.before, move.after)):
            if edge is not None:
                reached[side] = 2 * self.flows[side].rank[edge.target]
                if moved := {v: self.graph.substitute(e, values[side]) for v, e in edge.moves}:
                    values[side] = values[side] | moved
        context = state.context.given(move.condition) if move.condition else state.context
        return (reached[BEFORE], reached[AFTER]), State(values, context)

    def _decide(self, visit: Visit, state: State) -> list[_Move]:
        old, new = visit.block.exit, self._block(visit.site, AFTER).exit
        if old is None:
            return []
        if isinstance(old, Branch) or isinstance(new, Branch):
            return self._branch(visit, state)
        if isinstance(old, Switch) and isinstance(new, Switch):
            if old.cases.keys() <= new.cases.keys():
                values = (old.value, new.value)
                first, second = map(self.graph.substitute, values, state.values)
                self._oblige(visit, first, second, state.context, "a jump may go elsewhere")
                moves = (_Move(_frozen(e), _frozen(new.cases[n])) for n, e in old.cases.items())
                return [*dict.fromkeys(moves)]
        if isinstance(old, Event) and isinstance(new, Event) and _outline(old) == _outline(new):
            self._event(visit, state, old, new)
            return [_Move(Edge(old.next), Edge(new.next))] if old.next and new.next else []
        if self.prover.is_infeasible(state.context):
            return []
        if self._first_lone_branch is not None:
            raise Doubt("a branch may go another way", self._first_lone_branch)
        was, now = (_describe(each) for each in (old, new))
        change = f"{was} differs" if was == now else f"{was} may have become {now}"
        raise Doubt(change, visit.block)

    def _branch(self, visit: Visit, state: State) -> list[_Move]:
        graph, context = self.graph, state.context
        exits = [self._block(visit.site, side).exit for side in SIDES]
        branches = {side: each for side, each in enumerate(exits) if isinstance(each, Branch)}
        tests = {
            s: graph.substitute(each.condition, state.values[s]) for s, each in branches.items()
        }
        for side, test in tests.items():
            condition = branches[side].condition
            if test.kind is Kind.CONSTANT and uses_undefined(graph, condition, state.values[side]):
                visit.effects[side].promises.append((USES_UNDEFINED, condition, test))

        def alone(side: int, is_taken: bool, condition: Node | None = None) -> _Move:
            edge = branches[side].taken if is_taken else branches[side].otherwise
            return _Move(None, edge, condition) if side else _Move(edge, None, condition)

        if len(tests) == 2 and (moves := self._together(branches, tests, context)):
            return moves
        for side, test in tests.items():
            if test.kind is Kind.CONSTANT:
                return [alone(side, test is graph.true)]
        for side, test in tests.items():
            for is_taken, claim in ((True, test), (False, graph.negate(test))):
                if self.prover.holds(claim, context, is_hint=True):
                    return [alone(side, is_taken)]
        side = max(branches, key=lambda side: self._is_own(visit.site, side))
        if not self._is_local(side, self._block(visit.site, side)):
            self._lone_branches.add(visit.site)
        patience = _PATIENCE + (_PATIENCE + self._size // 50) * self.attempt.strategy.uses_hints
        if len(self._lone_branches) > patience:
            raise Doubt("a branch may go another way", self._first_lone_branch or visit.block)
        self._first_lone_branch = self._first_lone_branch or visit.block
        return [alone(side, True, tests[side]), alone(side, False, graph.negate(tests[side]))]

    def _together(
        self, branches: dict[int, Branch], tests: dict[int, Node], context: Context
    ) -> list[_Move]:
        graph, old, new, test = self.graph, branches[BEFORE], branches[AFTER], tests[BEFORE]
        ways = [
            (tests[AFTER], new.taken, new.otherwise),
            (graph.negate(tests[AFTER]), new.otherwise, new.taken),
        ]
        if test is ways[1][0] or (
            test is not ways[0][0] and old.taken.target.name == new.otherwise.target.name
        ):
            ways.reverse()
        for other, taken, otherwise in ways:
            is_constant = Kind.CONSTANT in (test.kind, other.kind)
            if test is other or (not is_constant and self.prover.equal(test, other, context)):
                moves = (
                    _Move(old.taken, taken, test),
                    _Move(old.otherwise, otherwise, graph.negate(test)),
                )
                return [move for move in moves if move.condition is not graph.false]
        return []

    def _is_own(self, site: Site, side: int) -> tuple[bool, int]:
        """How likely a branch is to have no counterpart, as when the other version selects."""
        flow = self.flows[side]
        branches = sum(isinstance(block.exit, Branch) for block in flow.blocks)
        return self._is_local(side, self._block(site, side)), branches

    def _rejoins_soon(self, side: int, branching: Block) -> bool:
        flow = self.flows[side]
        frontier = {branching}
        for _ in range(_MOST_LOCAL_BLOCKS):
            frontier.remove(block := min(frontier, key=flow.rank.__getitem__))
            targets = flow.successors[block]
            if isinstance(block.exit, Event) or any(
                flow.rank[t] <= flow.rank[block] for t in targets
            ):
                return False
            frontier.update(targets)
            if len(frontier) <= 1:
                return True
        return False

    def _oblige(self, visit: Visit, old: Node, new: Node, context: Context, reason: str) -> None:
        if old is not new:
            visit.obligations.append(Obligation(old, new, context, reason))

    def _event(self, visit: Visit, state: State, old: Event, new: Event) -> None:
        graph, (before, after) = self.graph, state.values
        visit.event = old
        counterparts = {argument.label: argument for argument in new.arguments}
        for argument in old.arguments:
            self._pass(visit, state, old, argument, counterparts[argument.label])
        if old.reads_memory:
            was, now = before[graph.memory], after[graph.memory]
            if old.next is None and was is not now:
                was, now = map(self.attempt.memory.without_frame, (was, now))
            self._oblige(visit, was, now, state.context, f"memory may differ at {old.what}")
            after[graph.memory] = before[graph.memory]
        visit.end = state.copy()
        if old.writes_memory:
            written = graph.symbol((visit.site, "memory"), graph.memory.width)
            before[graph.memory] = after[graph.memory] = written
        for values, event in ((before, old), (after, new)):
            for variable, label, _ in event.outputs:
                values[variable] = graph.symbol((visit.site, "output", label), variable.width)

    def _pass(self, visit: Visit, state: State, event: Event, old: Argument, new: Argument) -> None:
        graph, context = self.graph, state.context
        was, now = map(graph.substitute, (old.value, new.value), state.values)
        poisons = [graph.false if each is None else each for each in (old.poison, new.poison)]
        was_poison, is_poison = map(graph.substitute, poisons, state.values)
        if was_poison is graph.true:
            return
        if was_poison is not graph.false:
            context = unless(self.prover, was_poison, context)
        if not {*causes(is_poison)} <= {*causes(was_poison)}:
            reason = f"{old.label} may be poison at {event.what}"
            self._oblige(visit, is_poison, graph.false, context, reason)
        reason = f"{old.label} may differ at {event.what}"
        if was.width != now.width:
            raise Doubt(reason, visit.block)
        for low, part in _defined_parts(was):
            self._oblige(visit, part, graph.extract(now, low, part.width), context, reason)


def _frozen(edge: Edge) -> Edge:
    return Edge(edge.target, tuple(edge.moves))


def _defined_parts(value: Node) -> Iterator[tuple[int, Node]]:
    """Each with its lowest bit. The second version may put anything in the rest."""
    parts = value.operands if value.kind is Kind.CONCAT else (value,)
    if all(part.kind is not Kind.UNDEFINED for part in parts):
        parts = (value,)
    low = 0
    for part in parts:
        if part.kind is not Kind.UNDEFINED:
            yield low, part
        low += part.width


def _outline(event: Event) -> object:
    labels = {argument.label for argument in event.arguments}
    effects = (event.reads_memory, event.writes_memory, event.next is None)
    return event.what, event.shape, labels, effects


def _describe(step: object) -> str:
    if isinstance(step, Event):
        return step.what
    return "unreachable code" if step is None else "a jump through a table"


def _parameters(flow: Flow, block: Block) -> set[Node]:
    edges = (edge for each in flow.predecessors[block] for edge in each.edges())
    return {variable for edge in edges if edge.target is block for variable, _ in edge.moves}


def _joins_ahead(flow: Flow) -> dict[Block, int]:
    """How many joins lie between each block's start and its next decision, along forward jumps.

    A block that is no join has more than any, since it need wait for nothing.
    """
    ahead: dict[Block, int] = {}
    for block in reversed(flow.blocks):
        target = block.exit.target if isinstance(block.exit, Edge) else block
        ahead[block] = flow.is_join(block) + ahead.get(target, 0)
    return {block: n if flow.is_join(block) else len(ahead) + 1 for block, n in ahead.items()}
