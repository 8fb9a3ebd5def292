"""The dependence test never denies what running the loops shows, and seldom claims more."""

import random
from itertools import permutations, product

import pytest
from lowerdeck.analysis.nests.dependences import (
    Direction,
    allows_order,
    is_parallel,
    may_meet,
    sites,
)
from lowerdeck.analysis.nests.inequalities import Linear, may_have_solution
from lowerdeck.analysis.nests.tree import Access, Loop, fresh_value, nested, number, variable

ARRAY, SIZE = fresh_value(), fresh_value()


def value_of(index, known):
    return sum(factor * (known[m[0]] if m else 1) for m, factor in index.terms.items())


def random_index(rng, variables):
    index = number(rng.randint(-2, 2))
    for each in variables:
        index += variable(each) * rng.choice([0, 0, 0, 1, 1, 1, -1, 2, 3])
    return index


def random_nest(rng, is_rectangular):
    """Its loops, from the outermost."""
    counters, loops = [fresh_value() for _ in range(rng.randint(1, 3))], []
    for depth, counter in enumerate(counters):
        around = [] if is_rectangular else counters[:depth]
        lower = rng.choice([number(0), *(variable(each) + rng.randint(0, 1) for each in around)])
        uppers = [variable(SIZE), number(3), *map(variable, around)]
        loops.append(Loop(counter, (lower,), tuple(rng.sample(uppers, rng.randint(1, 2))), ()))
    rank = rng.randint(1, 2)
    body = [
        Access(ARRAY, tuple(random_index(rng, counters) for _ in range(rank)), ARRAY, is_store)
        for is_store in (False, True)
    ]
    return [nested(loops[depth:], body)[0] for depth in range(len(loops))]


def iterations(loops, known):
    if not loops:
        yield known
        return
    first = max(value_of(each, known) for each in loops[0].lower)
    for at in range(first, min(value_of(each, known) for each in loops[0].upper)):
        yield from iterations(loops[1:], known | {loops[0].counter: at})


def directions_seen(loops, first, second):
    """By running the loops, for each size."""
    seen = set()
    for size in range(7):
        by_element = {}
        for at in (runs := list(iterations(loops, {SIZE: size}))):
            by_element.setdefault(tuple(value_of(s, at) for s in first.subscripts), []).append(at)
        for later in runs:
            for at in by_element.get(tuple(value_of(s, later) for s in second.subscripts), []):
                distances = (later[each.counter] - at[each.counter] for each in loops)
                seen.add(tuple((each > 0) - (each < 0) for each in distances))
    return seen


def test_directions_agree_with_running_the_loops(sweep):
    rng, true, claimed, possible = random.Random(1), 0, 0, 0
    for _ in range(3000 if sweep else 120):
        loops = random_nest(rng, is_rectangular=False)
        load, store = sites(loops[:1], ())
        seen = directions_seen(loops, load.access, store.access)
        for vector in product(Direction, repeat=len(loops)):
            directions = {each.counter: way for each, way in zip(loops, vector, strict=True)}
            answer = may_meet(load, store, directions)
            assert answer or vector not in seen, (loops, vector)
            true, claimed, possible = true + (vector in seen), claimed + answer, possible + 1
    assert possible / 20 < true <= claimed < true * 1.25


def test_orders_and_parallel_loops_agree_with_running_the_loops(sweep):
    rng, verdicts = random.Random(2), []
    for _ in range(1500 if sweep else 50):
        loops = random_nest(rng, is_rectangular=True)
        load, store = loops[-1].body
        pairs = (load, store), (store, load), (store, store)
        seen = set().union(*(directions_seen(loops, *pair) for pair in pairs))
        for depth, loop in enumerate(loops):
            assert not (is_parallel(loop, loops[0], ()) and any(each[depth] for each in seen))
        zero = (0,) * len(loops)
        for order in permutations(range(len(loops))):
            is_legal = all(tuple(each[n] for n in order) > zero for each in seen if each > zero)
            verdict = allows_order(loops, [loops[n] for n in order], ())
            assert is_legal or not verdict
            verdicts.append((is_legal, verdict))
    assert verdicts.count((False, False)) > 10
    assert verdicts.count((True, False)) < verdicts.count((True, True)) / 10


@pytest.mark.parametrize(
    ("zero", "not_negative", "expected"),
    [
        ([Linear({"x": 2, "y": -2}, 1)], [], False),
        ([], [Linear({"x": 3}, -1), Linear({"x": -3}, 2)], False),
        ([], [Linear({"x": 3}, -1), Linear({"x": -3}, 3)], True),
        ([Linear({"x": 2, "y": 3}, -4)], [Linear({"x": 1}, -1), Linear({"y": 1}, -1)], False),
        ([Linear({"x": 2, "y": 3}, -5)], [Linear({"x": 1}, 0), Linear({"y": 1}, 0)], True),
    ],
)
def test_only_integers_count(zero, not_negative, expected):
    assert may_have_solution(zero, not_negative) is expected
