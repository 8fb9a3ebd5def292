"""Seeded random affine nests give, bit for bit, what Python gives for the same loops."""

import random

import numpy as np
import pytest
from lowerdeck.plugins.jit import jit
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from support.nests import as_mlir, as_python

SIDE = 44
SIZES = [(0, 3), (1, 1), (5, 9), (8, 17), (19, 12), (13, 37)]
DTYPES = {"f64": np.float64, "f32": np.float32, "i32": np.int32}


class RandomNest:
    """Most stores accumulate, and most loads are of arrays that are not written, so that there is
    often something to gain, and now and then a dependence in the way."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.written = self.rng.sample("ABCxy", self.rng.randint(1, 2))
        lines = self.loop([], self.rng.choice([2, 2, 3, 3, 3]))
        # The last line gives each array its rank, and is outside the nest.
        lines.append("x[0] += A[0,0] + B[0,0] + C[0,0] + y[0]")
        self.source = f"def f{seed}(A, B, C, x, y, m, n):\n" + "".join(f" {e}\n" for e in lines)

    def loop(self, counters, depth):
        rng, counter = self.rng, "ijk"[len(counters)]
        start, end = rng.choice(["1", "1", "2"]), rng.choice("mn")
        if counters and rng.random() < 0.3:
            outer = rng.choice(counters)
            start, end = rng.choice(
                [(f"{outer} + 1", end), (start, outer), (start, f"min({outer} + 9, n)")]
            )
        step = ", 2" if rng.random() < 0.05 else ""
        inside = [*counters, counter]
        if len(inside) == depth:
            body = [self.statement(inside) for _ in range(rng.choice([1, 1, 2]))]
        elif len(inside) == depth - 1 and rng.random() < 0.2:
            inner = "ijk"[len(inside)]
            body = [f"s = {self.operand(inside)}", f"for {inner} in range(1, {rng.choice('mn')}):"]
            body += [f" s += {self.term([*inside, inner])}", f"{self.target(inside)} = s"]
        else:
            body = [self.statement(inside)] if rng.random() < 0.3 else []
            for _ in range(rng.choice([1, 1, 1, 2])):
                body += self.loop(inside, depth)
            body += [self.statement(inside)] if rng.random() < 0.2 else []
        return [f"for {counter} in range({start}, {end}{step}):", *(f" {each}" for each in body)]

    def element(self, array, counters):
        rng, rank = self.rng, 2 if array.isupper() else 1
        chosen = rng.sample(counters, rank) if len(counters) >= rank else [*counters, "1"]
        shifted = (each + rng.choice([""] * 8 + [" - 1", " + 1"]) for each in chosen)
        return f"{array}[{', '.join(shifted)}]"

    def target(self, counters):
        return self.element(self.rng.choice(self.written), counters)

    def operand(self, counters):
        others = [each for each in "ABCxy" if each not in self.written]
        return self.element(self.rng.choice(others * 3 + self.written), counters)

    def term(self, counters):
        first, second = self.operand(counters), self.operand(counters)
        return self.rng.choice(
            [f"{first} * {second}", f"{first} - {second}", f"{first} * {counters[0]}"]
        )

    def statement(self, counters):
        operator = self.rng.choice(["+=", "+=", "+=", "-=", "="])
        return f"{self.target(counters)} {operator} {self.term(counters)}"


def views(pool, starts):
    matrices = [pool[at : at + SIDE * SIDE].reshape(SIDE, SIDE) for at in starts[:3]]
    return [*matrices, *(pool[at : at + SIDE] for at in starts[3:])]


def mismatch(function, source, element, sizes, starts):
    values = np.random.default_rng(0).uniform(-1, 1, 5 * SIDE * SIDE)
    found = (values * (1000 if element == "i32" else 0.3)).astype(DTYPES[element])
    expected = found.copy()
    function(*views(found, starts), *sizes)
    with np.errstate(all="ignore"):
        as_python(source)(*views(expected, starts), *sizes)
    return not np.array_equal(found, expected, equal_nan=element != "i32")


@pytest.mark.parametrize("element", DTYPES)
def test_random_nests_agree_with_python(element, sweep):
    first = 1000 * list(DTYPES).index(element)
    seeds, monitor = range(first, first + (70 if sweep else 3)), Monitor()
    for seed in seeds:
        source, rng = RandomNest(seed).source, random.Random(seed)
        with monitored_by(monitor):
            function = jit(as_mlir(source, element), check_bounds=seed % 4 == 0)[f"f{seed}"]
        apart = [at * SIDE * SIDE for at in range(5)]
        overlapping = [rng.choice([0, 1, SIDE, SIDE * SIDE - 50]) for _ in range(5)]
        for sizes, starts in (*((each, apart) for each in SIZES), (SIZES[3], overlapping)):
            assert not mismatch(function, source, element, sizes, starts), (source, sizes, starts)
    assert (
        sum(n for (name, _), n in monitor.counts.items() if name == "kernel-tile") >= len(seeds) / 3
    )


def test_a_dependence_that_is_overlooked_is_caught(monkeypatch):
    source = """def f(A, B, C, x, y, m, n):
      for i in range(1, m):
        for j in range(1, n):
          for k in range(n):
            A[i, j] += A[i, j - 1] * B[k, j] + C[i, k] * x[k] * y[k]"""
    case = source, "f64", (6, 20), [at * SIDE * SIDE for at in range(5)]
    assert not mismatch(jit(as_mlir(source)).f, *case)
    monkeypatch.setattr("lowerdeck.analysis.nests.dependences.may_meet", lambda *_: False)
    assert mismatch(jit(as_mlir(source)).f, *case)
