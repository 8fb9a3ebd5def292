"""Real kernels in the interpreter match NumPy, before allocation and after it."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.dialects import mach
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, shared
from support.wavefront import GPUS, KERNELS, OTHER_GPUS, STAGES, compiled

TYPICAL = {}


def typical(check):
    """`check` is given what launches the kernel of its name in `typical.hip`."""
    TYPICAL[check.__name__] = check
    return check


def floats(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).uniform(-2, 2, shape).astype(dtype)


def integers(low, high, *shape, dtype=np.int32):
    return np.random.default_rng(high).integers(low, high, shape).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


@typical
def saxpy(launch):
    x, y = floats(2, 300)
    expected = 1.5 * x + y
    launch([1.5, x, y, 300], threads=70, groups=2)
    assert_allclose(y, expected, atol=1e-6)


@typical
def reduce(launch):
    x, total = floats(256), zeros(1)
    launch([x, total], threads=128, groups=2, dynamic_lds=512)
    assert_allclose(total, x.sum(), rtol=1e-5)


@typical
def histogram(launch):
    data, bins = integers(0, 256, 500, dtype=np.uint8), zeros(64, dtype=np.uint32)
    launch([data, bins, 500], threads=128, groups=2)
    assert_array_equal(bins, np.bincount(data // 4, minlength=64))


@typical
def transpose(launch):
    matrix, out = integers(-999, 999, 16, 32, dtype=np.int16), zeros(32, 16, dtype=np.int16)
    launch([matrix, out, 16, 32], threads=(16, 8), groups=(2, 2))
    assert_array_equal(out, matrix.T)


def normalized(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


@typical
def layer_norm(launch):
    x, y = floats(2, 50, dtype=np.float16), zeros(2, 50, dtype=np.float16)
    launch([x, y, 50, 1e-5])
    assert_allclose(y, normalized(x.astype(np.float64)), rtol=1e-3)


@typical
def layer_norm_bf16(launch):
    def widened(halves):
        return (halves.astype(np.uint32) << 16).view(np.float32)

    x, y = (floats(2, 50).view(np.uint32) >> 16).astype(np.uint16), zeros(2, 50, dtype=np.uint16)
    launch([x, y, np.int32(50), np.float32(1e-5)])
    assert_allclose(widened(y), normalized(widened(x)), rtol=2**-8)


@typical
def stencil(launch):
    grid, out = floats(3, 3, 9, dtype=np.float64), zeros(3, 3, 9, dtype=np.float64)
    stencil = partial(launch, [grid, out, 9, 3, 3], threads=(10, 2, 2), groups=(1, 2, 2))
    stencil()
    assert_allclose(out[..., 1:-1], (grid[..., :-2] + 2 * grid[..., 1:-1] + grid[..., 2:]) / 4)
    assert not out[..., [0, -1]].any()
    stencil(variables={"weights": np.array([-1.0, 0, 1])})
    assert_array_equal(out[..., 1:-1], grid[..., 2:] - grid[..., :-2])


@typical
def half_gemm(launch):
    (a, b), c = integers(-9, 9, 2, 8, 8, dtype=np.float16), zeros(8, 8, dtype=np.float16)
    launch([a, b, c, 8], threads=(4, 8))
    assert_array_equal(c, a @ b)


@typical
def gravity(launch):
    bodies, pull = floats(6, 2, dtype=np.float64), zeros(6, dtype=np.float64)
    launch([bodies, pull, 6], threads=6)
    apart = bodies - bodies[:, None]
    distances = np.hypot(apart[..., 0], apart[..., 1]) + np.eye(6)
    assert_allclose(pull, (apart[..., 0] / distances).sum(1), rtol=1e-14)


@typical
def gelu(launch):
    x, y = floats(64), zeros(64)
    launch([x, y], threads=16)
    assert_allclose(y, x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3))), rtol=1e-5)


@typical
def quantize(launch):
    x, y = floats(128), zeros(128, dtype=np.int8)
    launch([x, y, 80], threads=32)
    assert_array_equal(y, np.clip(np.rint(x * 80), -128, 127))


@typical
def compact(launch):
    x, kept = integers(-99999, 99999, 80), zeros(80, dtype=np.int32)
    count, largest = zeros(1, dtype=np.int32), zeros(1, dtype=np.int64)
    launch([x, kept, count, largest], threads=40, groups=2)
    assert sorted(kept[: count[0]]) == sorted(x[x > 0])
    assert largest[0] == int(x.max()) << 20


@typical
def vote(launch):
    x, below = integers(-5, 5, 2, 32), zeros(2, 32, dtype=np.int32)
    launch([x, below])
    assert_array_equal(below, np.cumsum(x > 0, 1) - (x > 0))


@typical
def prefix_sum(launch):
    x = integers(-99, 99, 2, 32)
    expected = np.cumsum(x, 1)
    launch([x])
    assert_array_equal(x, expected)


@typical
def sort_rows(launch):
    x = integers(-99, 99, 5, 7)
    expected = np.sort(x)
    launch([x, 7], threads=5)
    assert_array_equal(x, expected)


@typical
def pick(launch):
    rows, places, out = floats(8, 16), integers(0, 16, 8), zeros(8)
    launch([rows, places, out, int(places[0])], threads=8)
    rows[:, places[0]] = -1
    assert_array_equal(out, rows[range(8), places] + rows[:, places[0] + 1])


@typical
def calls(launch):
    x = integers(0, 5, 9)
    expected = x + 3 * np.arange(9) + 2 * np.array([1, 1, 2, 3, 5])[x]
    launch([x], threads=9)
    assert_array_equal(x, expected)


@typical
def buffers(launch):
    x, out = integers(1, 99, 12), zeros(16, dtype=np.int32)
    launch([x, out, 10], threads=16)
    assert_array_equal(out, [*x[:10] + 1, 1, 1, 0, 0, 0, 0])


@typical
def by_value(launch):
    line = np.array((-1, 0.5, 300), np.dtype("i1, f8, i2", align=True))
    out = zeros(4, dtype=np.float64)
    launch([-7, line, 0.25, out], threads=4)
    assert_array_equal(out, -(np.arange(4) / 2 + 300) - 7 + 0.25)


@typical
def atomics(launch):
    """Lanes take their turns in order, so each sees a prefix, whether or not llc scans them."""
    for name in ("int32", "uint64", "float32", "float64"):
        values, cells = integers(-99, 99, 20, dtype=name), np.full(6, 5, name)
        seen, expected = zeros(2, 20, 6, dtype=name), np.full((21, 6), 5, name)
        history = np.concatenate([cells[:1], values])
        combiners = {0: np.add, 1: np.minimum, 2: np.maximum}
        if "int" in name:
            combiners |= {4: np.bitwise_xor, 5: np.bitwise_or}
        for column, combiner in combiners.items():
            expected[:, column] = combiner.accumulate(history)
        expected[:, 3] = history
        launch([values, cells, seen], kernel=f"atomics_{name}", threads=20)
        assert_array_equal(cells, expected[-1])
        used = len(combiners) + 1
        assert_array_equal(seen[..., :used], [expected[:-1, :used]] * 2)


@typical
def dot_products(launch):
    halves, bytes_ = (
        integers(-9, 9, 2, 8, 2, dtype=np.float16),
        integers(-128, 128, 2, 8, 4, dtype="i1"),
    )
    out = zeros(8)
    launch([halves, bytes_, out, 1 << 20], threads=8)
    assert_array_equal(out, halves.prod(0).sum(1) + bytes_.astype(int).prod(0).sum(1) + 9)


@typical
def largest_half(launch):
    x, largest = floats(8, dtype=np.float16), zeros(1, dtype=np.float16)
    launch([x, largest], threads=128)
    assert largest[0] == x.max()


@typical
def handshake(launch):
    assert launch([[0, 0]], threads=128) == [[1, 2]]


@typical
def exchanges(launch):
    x, out = integers(1, 9999, 32), zeros(32, 10, dtype=np.int32)
    launch([x, out], threads=32)
    lane, rows = np.arange(32), x.reshape(2, 16)
    expected = [
        x[lane ^ 3],
        np.where(lane % 16 < 13, np.roll(x, -3), -1),
        np.where(lane & 4, -1, np.roll(rows, 5, 1).ravel()),
        np.where(lane < 16, -1, rows[:, ::-1].ravel()),
        x[lane ^ 1],
        np.roll(x, 1),
        np.full(32, x[7] - x[0]),
        x[lane ^ 16],
        x[lane ^ 7],
        np.where(lane % 2, x[lane ^ 2], 0),
    ]
    assert_array_equal(out.T, expected)


def check_typical(*configuration, **options):
    module = compiled(KERNELS / "typical.hip", *configuration, **options)
    for name, check in TYPICAL.items():
        check(partial(run_kernel, module, kernel=name))


def test_typical_kernels_match_numpy(sweep):
    check_typical("gfx908", "before", scan="DPP")
    check_typical("gfx1101", "final", scan="DPP")
    if sweep:
        for gpu, stage in product(GPUS, STAGES):
            check_typical(gpu, stage)
        for gpu in OTHER_GPUS:
            check_typical(gpu, "final", "-mwavefrontsize64", "-fgpu-flush-denormals-to-zero")
        check_typical("gfx90a", "ours", level="0")
        check_typical("gfx1201", "final", level="0")


MATRIX_TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i8": "i1", "i32": "i4"}


def as_float8(numbers, fraction_bits, bias):
    """Of small integers."""
    fractions, exponents = np.frexp(abs(numbers))
    magnitudes = (exponents + bias - 2 + 2 * fractions) * 2**fraction_bits
    return np.where(numbers, magnitudes + 128 * (numbers < 0), 0).astype(np.uint8)


def check_matrices(gpu, stage, wave_size):
    """A kernel's name gives its types and its shape."""
    flags = ["-mwavefrontsize64"] if wave_size == 64 else []
    module = compiled(KERNELS / "matrices.hip", gpu, stage, *flags)
    for function in mach.functions(module):
        output, *shape, kind = (name := function.sym_name.data).split("_")
        blocks, size, depth = map(int, shape)
        a, b = integers(-4, 5, 2, blocks, size, depth, dtype=MATRIX_TYPES.get(kind, "f4"))
        c = integers(-9, 9, blocks, size, size, dtype=MATRIX_TYPES[output])
        expected = c + np.einsum("nik,njk->nij", a, b, dtype=np.float64)
        if kind == "bf16":
            a, b = (each.view(np.uint16)[..., 1::2].copy() for each in (a, b))
        if kind == "fp8bf8":
            more = 1 if gpu == "gfx942" else 0
            a, b = as_float8(a, 3, bias=7 + more), as_float8(b, 2, bias=15 + more)
        run_kernel(module, [a, b, c], name, wave_size)
        assert_array_equal(c, expected, name)


def test_matrix_instructions_match_numpy(sweep):
    configurations = product(["gfx942", "gfx1201"], ["before"])
    if sweep:
        configurations = product([*GPUS, "gfx950"], ["before", "ours", "final"])
    for gpu, stage in configurations:
        for size in {wave_size(gpu), 64}:
            check_matrices(gpu, stage, size)


def wave_size(gpu):
    return 64 if gpu.startswith("gfx9") else 32


def sgemm(launch, gpu):
    """The sample works out 64 by 64 elements of `A.T @ B`."""
    (a, b), c = floats(2, 64, 64), zeros(64, 64)
    launch([a, b, c, 64], threads=256)
    assert_allclose(c, a.T.astype(np.float64) @ b, atol=2e-5)


def softmax(launch, gpu):
    x, y, root = floats(150, dtype=np.float16), zeros(150, dtype=np.float16), np.zeros(1)
    launch([x, y, root, 150])
    thread = np.arange(150) % 64
    sums = np.bincount(thread, np.exp(x.astype(np.float64) - x[thread < 32].max()))
    assert_allclose(y, x * (1 / sums[thread]) + 0.5, rtol=2e-3, atol=4e-3)
    assert_allclose(root, np.sqrt(sums).sum() / 150, rtol=1e-6)


def scan(launch, gpu):
    """Threads of one wave all load before any adds."""
    p, q = integers(-999, 999, wave_size(gpu)), zeros(wave_size(gpu))
    v = p.copy()
    launch([p, q], threads=len(v))
    assert p[0] == v[0] + v.sum()
    assert_array_equal(q, v * v + np.where(np.arange(len(v)) % 16, np.roll(v, 1), 0))


def mma(launch, gpu):
    """Two steps of a product, from and to the layouts that AMD documents."""
    size, depth = (32, 8) if gpu.startswith("gfx9") else (16, 16)
    a, b = floats(2, 2, size, depth, dtype=np.float16)
    sums = np.einsum("sik,sjk->ij", a, b, dtype=np.float64)
    if gpu.startswith("gfx11"):
        lanes = [np.tile(each, (1, 2, 1)) for each in (a, b)]
        expected = sums.reshape(8, 2, 16).transpose(1, 2, 0)
    else:
        lanes = [each.reshape(2, size, 2, -1).transpose(0, 2, 1, 3).copy() for each in (a, b)]
        expected = sums.reshape(-1, 2, depth // 2, size).transpose(1, 3, 0, 2)
    c = zeros(*expected.shape)
    launch([*lanes, c, 2], threads=2 * size)
    assert_allclose(c, expected, atol=1e-5)


@pytest.mark.parametrize("sample", [sgemm, softmax, scan, mma])
def test_a_sample_matches_numpy(sample, sweep):
    source = shared(f"amdgpu/hip/{sample.__name__}.hip")
    quick = {sgemm: "gfx90a", softmax: "gfx1101", scan: "gfx1201", mma: "gfx908"}
    for gpu, stage in product(GPUS if sweep else [quick[sample]], ["before", "LLVM's", "ours"]):
        sample(partial(run_kernel, compiled(source, gpu, stage)), gpu)


CROWDED = {
    "half_filter": ("f2 f2 f2 f2", 64),
    "attention": ("f2 f2 f2 f4", 64),
    "calls": ("f2 f2 f4", 64),
    "crowded_sgemm": ("f4 f4 f4", 384),
    "hgemm": ("f2 f2 f4 f4", 256),
    "layer_norm": ("f2 f2 f2 i1", 128),
    "stencil": ("f8 f8 f8", 64),
    "wide_tiles": ("f2 f2 f4", 64),
}
"""The types of the buffers of the benchmarks' kernels, which are short of registers, and their
threads."""


def test_allocation_changes_no_bit_of_a_result(sweep):
    for name, gpu in product(CROWDED, GPUS) if sweep else [("half_filter", "gfx1101")]:
        types, threads = CROWDED[name]
        inputs, outcomes = [floats(1 << 17, dtype=each) for each in types.split()], []
        for stage in ("before", "ours"):
            module = compiled(ROOT / f"benchmarks/hip/{name}.hip", gpu, stage)
            arguments = [*(bytearray(each) for each in inputs), 2]
            outcomes.append(run_kernel(module, arguments, threads=threads, dynamic_lds=1 << 16))
        assert outcomes[0] == outcomes[1] != [bytearray(each) for each in inputs], (name, gpu)
