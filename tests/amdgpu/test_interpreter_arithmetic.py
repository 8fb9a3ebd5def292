"""Expressions give the same bits in the interpreter as on the host, however llc selects them."""

import ctypes
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.checkers.wavefront.semantics.formats import F32
from lowerdeck.checkers.wavefront.steps.vector import VECTOR
from lowerdeck.dialects import mach
from lowerdeck.runtime.cache import cached
from support import need, run
from support.wavefront import GPUS, KERNELS, OTHER_GPUS, compiled

SOURCE = KERNELS / "expressions.hip"
EXACT = "-ffp-contract=off", "-fwrapv"
RESULTS = 64


@cache
def host():
    need("clang-22")
    flags = "-w", "-O1", "-shared", "-fPIC", "-DALL_TYPES", *EXACT
    narrow = "-fexcess-precision=16", "-x", "c++", SOURCE, "-lm"

    def build(folder):
        run("clang-22", *flags, *narrow, "-o", folder / "host.so")

    return ctypes.CDLL(str(cached("test-host", [SOURCE.read_bytes()], build) / "host.so"))


def operands(dtype, count):
    """A mix of edge cases, of small numbers and of any bits."""
    rng, shape = np.random.default_rng(count), (count, 3)
    anything = rng.integers(0, 256, (count, 3 * dtype.itemsize), np.uint8).view(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2.5, np.inf, np.nan, limits.max, limits.max / 3, limits.tiny]
        edges += [limits.smallest_subnormal, limits.tiny / 3, 1 + limits.eps]
        edges = np.array(edges, dtype)
        edges, small = np.concatenate([edges, -edges]), rng.uniform(-9, 9, shape)
        anything[np.isnan(anything)] = np.nan
    else:
        limits = np.iinfo(dtype)
        edges = np.array([0, 1, limits.min, limits.max, limits.max - 1, limits.max // 2 + 1], dtype)
        small = rng.integers(-99, 99, shape)
    return rng.integers(0, 3, shape).choose(
        [rng.choice(edges, shape), small.astype(dtype), anything]
    )


def differences(module, kernel, count):
    name = kernel.removeprefix("per_lane_").removeprefix("uniform_")
    inputs = operands(np.dtype(name.removesuffix("_pairs")), count)
    ours, expected = np.zeros((2, count, RESULTS), inputs.dtype)
    getattr(host(), f"on_host_{name}")(inputs.ctypes, expected.ctypes, count)
    threads = 64 if kernel.startswith("per_lane") else 1
    run_kernel(module, [inputs, ours, count], kernel, threads, groups=-(-count // threads))
    bits = f"u{inputs.itemsize}"
    is_wrong = (ours.view(bits) != expected.view(bits)) & ((ours == ours) | (expected == expected))
    first_rows = {column: row for row, column in np.argwhere(is_wrong)[::-1]}
    return [
        f"{kernel}: result {n} of {inputs[row]} is {ours[row, n]}, not {expected[row, n]}"
        for n, row in first_rows.items()
    ]


def test_expressions_match_the_host(sweep):
    configurations, flags, scale = [("gfx90a", "before"), ("gfx1201", "final")], EXACT, 1
    if sweep:
        configurations = [*product(GPUS, ["ours"]), *product(OTHER_GPUS, ["final"])]
        flags, scale = (*EXACT, "-DALL_TYPES"), 2
    for gpu, stage in configurations:
        module = compiled(SOURCE, gpu, stage, *flags)
        for function in mach.functions(module):
            kernel = function.sym_name.data
            count = 128 if kernel.startswith("per_lane") else 4
            assert differences(module, kernel, count * scale) == [], (gpu, stage)


def test_a_product_that_is_rounded_before_its_sum_is_noticed(monkeypatch):
    rounded_twice = replace(VECTOR["V_FMA_F32"], compute=lambda a, b, c: F32.rounded(a * b) + c)
    monkeypatch.setitem(VECTOR, "V_FMA_F32", rounded_twice)
    assert differences(compiled(SOURCE, "gfx90a", "before", *EXACT), "per_lane_float32", 64)


def test_a_sum_just_beside_a_tie_is_rounded_once():
    """As a double, this sum is the tie itself."""
    a, b, c = 1 + 2**-23, 2**-24 - 2**-47, 1 + 2**-23
    [[bits]] = VECTOR["V_FMA_F32"].evaluate([F32.encode([each]) for each in (a, b, c)])
    assert F32.decode([bits])[0] == c != np.float32(a * b + c)
