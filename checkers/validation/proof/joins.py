"""The state where several paths meet.

A variable that differs among the paths becomes a choice among its values. So two variables that
agree on each path, in either version, come out as one node.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial

from ..nodes import MEMORY, Kind, Node
from ..poison import is_poison_bit, poison_of
from .context import Context, Guess, Supply, common_ancestor, guessing
from .refinement import adds_no_poison, refines
from .state import AFTER, BEFORE, SIDES, Attempt, Site, State

_SELECTOR_WIDTH = 24
_MOST_CANDIDATES = 3

Live = Sequence[Sequence[Node]]
"""For each version, its variables that are live."""


def join(attempt: Attempt, site: Site, states: Sequence[State], live: Live) -> State:
    graph = attempt.graph
    states = [restricted(attempt, state, live) for state in states]
    if len(states) == 1:
        return states[0]
    changing = _changing(states)
    _choose_undefined(states, changing)
    if attempt.strategy.uses_hints:
        for state in states:
            for old, new in candidates(state, changing):
                unify(attempt, state, old, new)
    changing = _changing(states)
    selector = graph.symbol((site, "arm"), _SELECTOR_WIDTH)
    values = [each.copy() for each in states[0].values]
    for side in SIDES:
        for each in changing[side]:
            values[side][each] = graph.join(selector, [s.values[side][each] for s in states])
    arms = [state.context for state in states]
    joined = State(values, Context(common_ancestor(arms), selector=selector, arms=arms))
    add_guesses(attempt, site, joined, changing, lambda: states)
    return joined


def _changing(states: Sequence[State]) -> Live:
    changing: list[list[Node]] = []
    for side in SIDES:
        first, *rest = (state.values[side] for state in states)
        differing = {each for other in rest for each, _ in other.items() - first.items()}
        changing.append([each for each in first if each in differing])
    return changing


def restricted(attempt: Attempt, state: State, live: Live) -> State:
    undefined = attempt.graph.undefined
    values = [
        {each: own.get(each) or undefined(each.width) for each in variables}
        for own, variables in zip(state.values, live, strict=True)
    ]
    return State(values, state.context)


def _choose_undefined(states: Sequence[State], changing: Live) -> None:
    """Where the first version's value is undefined, take what the second has in its place."""
    for variable in changing[BEFORE]:
        column = [state.values[BEFORE][variable] for state in states]
        defined = [n for n, value in enumerate(column) if value.kind is not Kind.UNDEFINED]
        if len(defined) == len(column):
            continue
        matches = [
            [state.values[AFTER][other] for state in states]
            for other in states[0].values[AFTER]
            if all(states[n].values[AFTER][other] is column[n] for n in defined)
        ]
        if matches and column not in matches:
            for state, value in zip(states, matches[0], strict=True):
                state.values[BEFORE][variable] = value


def candidates(state: State, changing: Live) -> Iterator[tuple[Node, Node]]:
    """Variables of the two versions that may be equal, though their nodes are not."""
    before, after = state.values
    named = [each for each in dict.fromkeys([*changing[BEFORE], *changing[AFTER]]) if each in after]
    yield from ((each, each) for each in named if each in before)
    held = [{*values.values()} for values in state.values]
    alone = [v for v in changing[BEFORE] if v not in after and before[v] not in held[AFTER]]
    alone = [each for each in alone if not is_poison_bit(each)]
    for new in changing[AFTER] if alone else ():
        if new not in before and after[new] not in held[BEFORE]:
            for old in [each for each in alone if each.width == new.width][:_MOST_CANDIDATES]:
                if after[new] not in held[BEFORE]:
                    yield old, new


def unify(attempt: Attempt, state: State, old: Node, new: Node) -> bool:
    """Give two variables one node, if they are provably equal."""
    before, after = state.values
    if before[old].kind is Kind.UNDEFINED and old is new:
        before[old] = after[new]
    prover, context = attempt.prover, state.context
    if is_poison_bit(old) or is_poison_bit(new):
        is_equal = old is new and adds_no_poison(prover, before[old], after[new], context)
    else:
        is_equal = prover.equal(before[old], after[new], context, is_hint=old.width != MEMORY)
        was, now = poison_of(attempt.graph, old), poison_of(attempt.graph, new)
        if was in before and now in after:
            if is_equal:
                is_refined = adds_no_poison(prover, before[was], after[now], context)
            else:
                lanes = (before[old], before[was]), (after[new], after[now])
                is_refined = before[was].kind is not Kind.CONSTANT and refines(
                    prover, *lanes, context
                )
            if is_refined:
                after[now], is_equal = before[was], True
    if is_equal:
        after[new] = before[old]
    return is_equal


def add_guesses(
    attempt: Attempt,
    site: Site,
    state: State,
    changing: Sequence[Collection[Node]],
    sources: Callable[[], Iterable[State]],
) -> None:
    """Let the state's context guess at the ranges of the variables that got new values in it."""

    def supplies(side: int, variable: Node) -> list[Supply]:
        return [Supply(attempt.prover, s.values[side][variable], s.context) for s in sources()]

    guesses: dict[Node, list[Callable[[], Sequence[Guess]]]] = defaultdict(list)
    for side in SIDES if attempt.strategy.uses_hints else ():
        for variable in changing[side]:
            value = state.values[side][variable]
            predicates = partial(attempt.flows[side].program.guesses, variable)
            key, supply = (site, side, variable), partial(supplies, side, variable)
            make = guessing(attempt.graph, key, value, predicates, supply)
            for subject in value.operands if value.kind is Kind.CONCAT else (value,):
                if subject.kind is not Kind.CONSTANT:
                    guesses[subject].append(make)
    state.context.guesses = guesses
