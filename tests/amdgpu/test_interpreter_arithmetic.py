"""Expressions give the same bits in the interpreter as on the host, however llc selects them."""

import ctypes
from functools import cache

import numpy as np
import pytest
from lowerdeck.checkers.wavefront import run_kernel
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
    kind, name = ("per_lane", kernel[9:]) if kernel.startswith("per") else kernel.split("_", 1)
    inputs = operands(np.dtype(name.removesuffix("_pairs")), count)
    ours, expected = np.zeros((2, count, RESULTS), inputs.dtype)
    getattr(host(), f"on_host_{name}")(inputs.ctypes, expected.ctypes, count)
    threads = 64 if kind == "per_lane" else 1
    run_kernel(module, [inputs, ours, count], kernel, threads, groups=-(-count // threads))
    bits = f"u{inputs.itemsize}"
    is_wrong = (ours.view(bits) != expected.view(bits)) & ((ours == ours) | (expected == expected))
    first_rows = {column: row for row, column in np.argwhere(is_wrong)[::-1]}
    return [
        f"{kernel}: result {n} of {inputs[row]} is {ours[row, n]}, not {expected[row, n]}"
        for n, row in first_rows.items()
    ]


QUICK = {"gfx90a": "before", "gfx1201": "final"}


@pytest.mark.parametrize("gpu", GPUS + OTHER_GPUS)
def test_expressions_match_the_host(gpu, sweep):
    for stage in ("before", "ours", "final") if sweep else [QUICK[gpu]] if gpu in QUICK else []:
        module = compiled(SOURCE, gpu, stage, *EXACT, *(["-DALL_TYPES"] if sweep else []))
        for function in mach.functions(module):
            kernel = function.sym_name.data
            count = 128 if kernel.startswith("per_lane") else 6
            assert differences(module, kernel, count * (4 if sweep else 1)) == []
