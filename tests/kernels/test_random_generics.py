"""Seeded random `linalg.generic` ops, and chains of them, give what their plain loops give."""

import random
from dataclasses import dataclass
from math import prod

import numpy as np
import pytest
from lowerdeck.plugins.jit import jit
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from numpy.lib.stride_tricks import as_strided

DTYPES = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i16": np.int16, "i64": np.int64}
COUNTS = [1, 2, 3, 4, 7, 8, 9, 16, 17, 23, 33, 40]
POOL = 1 << 21


@dataclass
class Operand:
    subscripts: list
    """Each is a factor for some loops."""
    is_strided: bool

    def shape(self, counts):
        return [1 + sum(f * (counts[n] - 1) for n, f in each.items()) for each in self.subscripts]

    def map(self, loops):
        results = (" + ".join(f"d{n} * {f}" for n, f in each.items()) for each in self.subscripts)
        dimensions = ", ".join(f"d{n}" for n in range(loops))
        return f"affine_map<({dimensions}) -> ({', '.join(results).replace(' * 1', '')})>"

    def type(self, static, element):
        sizes = (
            f"{size}x" if all(static[n] for n in each) else "?x"
            for each, size in zip(
                self.subscripts, self.shape([n or 1 for n in static]), strict=True
            )
        )
        layout = f", strided<[{', '.join('?' * len(self.subscripts))}], offset: ?>"
        return f"memref<{''.join(sizes)}{element}{layout if self.is_strided else ''}>"


def generic(names, types, maps, iterators, inputs, element, body):
    def listed(part):
        return f"{', '.join(names[part])} : {', '.join(types[part])}"

    arguments = ", ".join(f"%v{n}: {element}" for n in range(len(names)))
    return f"""  linalg.generic {{indexing_maps = [{", ".join(maps)}],
      iterator_types = [{iterators}]}}
      ins({listed(slice(inputs))}) outs({listed(slice(inputs, None))}) {{
    ^bb0({arguments}):
    {body}
  }}\n"""


class RandomKernel:
    """A contraction, convolution, reduction or elementwise op; with `producers`, one whose first
    input is a temporary that elementwise ops make."""

    def __init__(self, seed, producers=0):
        rng = self.rng = random.Random(seed)
        self.element, loops = rng.choice([*DTYPES, "f32", "f32"]), rng.choice([1, 2, 2, 3, 3, 3, 4])
        every = list(range(loops))
        self.static = [rng.choice(COUNTS) if rng.random() < 0.3 else None for _ in every]
        kept = rng.sample(every, rng.choice([loops, *[loops - 1] * 3, max(loops - 2, 0)]))
        reduced = [n for n in every if n not in kept]
        first = rng.sample(every, loops) if producers else self.some(kept) + reduced
        first = self.operand(first if producers or rng.random() < 0.5 else first[::-1])
        second = self.operand(rng.sample(both := self.some(kept) + self.some(reduced), len(both)))
        if kept and reduced and rng.random() < 0.3:
            second.subscripts.append({kept[-1]: rng.choice([1, 1, 2]), reduced[0]: 1})
        self.operands = [first, second, self.operand(kept)]
        if rng.random() < 0.15:
            self.operands.append(self.operand(rng.sample(every, loops)))

        names = [f"%a{n}" for n in range(len(self.operands))]
        types = [each.type(self.static, self.element) for each in self.operands]
        maps = [each.map(loops) for each in self.operands]
        parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
        self.text, end = f"func.func @f({parameters}) {{\n", "  return\n}"
        if producers:
            names[0], types[0] = "%t", self.produce(types[0], producers)
            end = f"  memref.dealloc %t : {types[0]}\n{end}"
        iterators = ", ".join('"parallel"' if n in kept else '"reduction"' for n in every)
        self.text += generic(names, types, maps, iterators, 2, self.element, self.body(loops)) + end

    def some(self, loops):
        return [n for n in loops if self.rng.random() < 0.6]

    def operand(self, loops):
        return Operand([{n: 1} for n in loops], bool(loops) and self.rng.random() < 0.15)

    def op(self, on_floats, on_integers):
        return "arith." + self.rng.choice(
            (on_floats if self.element[0] == "f" else on_integers).split()
        )

    def term(self, loops):
        element, rng = self.element, self.rng
        if rng.random() < 0.8:
            return f"%p = {self.op('mulf mulf subf', 'muli muli xori')} %v0, %v1 : {element}"
        compare = "cmpf olt" if element[0] == "f" else "cmpi slt"
        cast = f"arith.sitofp %n : i32 to {element}" if element[0] == "f" else "%n"
        narrow = "i32" if element[0] == "f" else element
        return f"""%i = linalg.index {rng.randrange(loops)} : index
    %n = arith.index_cast %i : index to {narrow}
    {f"%x = {cast}" if element[0] == "f" else ""}
    %less = arith.{compare}, %v0, %v1 : {element}
    %p = arith.select %less, {"%x" if element[0] == "f" else "%n"}, %v1 : {element}"""

    def body(self, loops):
        combine = self.op("addf addf addf subf maximumf", "addi addi subi maxsi xori")
        operands = self.rng.choice(["%v2, %p", "%v2, %p", "%p, %v2"])
        results = ["%s", "%p"][: len(self.operands) - 2]
        return f"""{self.term(loops)}
    %s = {combine} {operands} : {self.element}
    linalg.yield {", ".join(results)} : {", ".join([self.element] * len(results))}"""

    def produce(self, source, producers):
        rank = len(self.operands[0].subscripts)
        temporary = Operand(self.operands[0].subscripts, False).type(self.static, self.element)
        sizes = [n for n, each in enumerate(temporary[7:].split("x")[:rank]) if each == "?"]
        for n in sizes:
            self.text += f"  %c{n} = arith.constant {n} : index\n"
            self.text += f"  %n{n} = memref.dim %a0, %c{n} : {source}\n"
        self.text += f"  %t = memref.alloc({', '.join(f'%n{n}' for n in sizes)}) : {temporary}\n"
        maps = [Operand([{n: 1} for n in range(rank)], False).map(rank)] * 3
        parallel = ", ".join(['"parallel"'] * rank)
        for at in range(producers):
            names, types = (
                ["%a0", "%t" if at else "%a0", "%t"],
                [source, temporary if at else source],
            )
            body = f"{self.term(rank)}\n    linalg.yield %p : {self.element}"
            self.text += generic(names, [*types, temporary], maps, parallel, 2, self.element, body)
        return temporary

    def counts(self):
        counts = [each or self.rng.choice(COUNTS) for each in self.static]
        dynamic = [n for n, each in enumerate(self.static) if not each]
        if dynamic and prod(counts) < 2000 and self.rng.random() < 0.5:
            counts[self.rng.choice(dynamic)] = self.rng.choice([67, 259, 531])  # Past a block.
        return counts

    def places(self, counts, overlap):
        """For each operand, where it starts in the pool, its shape and its strides."""
        places, start = [], 0
        for operand in self.operands:
            shape, strides, run = operand.shape(counts), [], 1
            axes = list(reversed(range(len(shape))))
            if operand.is_strided:
                run = self.rng.choice([1, 1, 1, 2, 0 if overlap else 1])
                axes = self.rng.choice([axes, axes, axes[::-1]])
            strides = [0] * len(shape)
            for axis in axes:
                strides[axis], run = run, run * shape[axis] + operand.is_strided
            places.append((self.rng.choice([0, 0, 1, 5]) if overlap else start, shape, strides))
            start += run + 1
        return places, start + 8


def result(function, pool, places):
    pool = pool.copy()
    size = pool.itemsize
    function(*(as_strided(pool[at:], shape, [size * s for s in by]) for at, shape, by in places))
    return pool


def check(kernel, is_exact):
    """If sums may be reassociated, the floats are small integers, so that nothing rounds."""
    fast = jit(kernel.text, fp_contract="off" if is_exact else None).f
    plain, generator = jit(kernel.text, optimize=False).f, np.random.default_rng(0)
    for run in range(12):
        overlap = run % 3 == 2
        places, length = kernel.places(kernel.counts(), overlap)
        if length > POOL or (overlap and not is_exact and kernel.element[0] == "f"):
            continue
        is_whole = kernel.element[0] == "i" or not is_exact
        values = generator.integers(-2, 3, length) if is_whole else generator.uniform(-1, 1, length)
        pool = values.astype(DTYPES[kernel.element])
        found, expected = (result(each, pool, places) for each in (fast, plain))
        is_huge = not is_exact and np.abs(expected).max() > 1 << 20
        assert is_huge or np.array_equal(found, expected, equal_nan=True), (kernel.text, places)


def rewrites(monitor, pass_name):
    return sum(count for (name, _), count in monitor.counts.items() if name == pass_name)


@pytest.mark.parametrize("is_exact", [False, True])
def test_random_generics_agree_with_their_loops(is_exact, sweep):
    seeds = range(1000 * is_exact, 1000 * is_exact + (100 if sweep else 4))
    with monitored_by(monitor := Monitor()):
        for seed in seeds:
            check(RandomKernel(seed), is_exact)
    assert rewrites(monitor, "kernel-tile") >= len(seeds) / 2


def test_random_chains_agree_with_their_loops(sweep):
    seeds = range(2000, 2000 + (60 if sweep else 3))
    with monitored_by(monitor := Monitor()):
        for seed in seeds:
            check(RandomKernel(seed, producers=1 + seed % 3), is_exact=seed % 2 == 0)
    assert rewrites(monitor, "kernel-fuse") >= len(seeds) / 2
