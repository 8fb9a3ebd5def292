"""Kernels through `jit`, through MLIR and `clang -O3 -march=native`, and in NumPy, on one thread.

Each time is the least of several runs, in the thread's CPU time. The three take turns, on the same
memory, and their results are compared.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Before NumPy starts its threads.

import argparse
import ctypes
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from lowerdeck.plugins.jit import jit
from numpy.lib.stride_tricks import sliding_window_view

HERE = Path(__file__).parent
SHARED = Path(os.environ.get("LOWERDECK_SHARED", HERE.parent.parent / "shared"))
SUITES = {
    "kernels.mlir": SHARED / "inputs/mlir/kernels.mlir",
    "More linalg": HERE / "kernels/linalg.mlir",
    "Affine nests": HERE / "kernels/nests.mlir",
}
LOWERING = """--convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf
    --arith-expand --convert-math-to-llvm --convert-to-llvm --reconcile-unrealized-casts"""
DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32}
FLOOR = 0.25
"""No ratio counts for less in a mean, so that one kernel cannot carry the rest."""
LEAST_SAMPLE = 1e-3
"""Seconds. A shorter call is repeated."""


def _product(a: Any, b: Any, c: Any) -> None:
    c += a @ b


def _convolution(image: Any, filter_: Any, out: Any) -> None:
    windows = sliding_window_view(image, (3, 3), (2, 3))
    out += np.einsum("nchwyx,fcyx->nfhw", windows, filter_, optimize=True)


def _convolution_nhwc(image: Any, filter_: Any, out: Any) -> None:
    out += np.tensordot(sliding_window_view(image, (3, 3), (1, 2)), filter_, ([4, 5, 3], [0, 1, 2]))


def _jacobi(a: Any, b: Any) -> None:
    b[1:-1, 1:-1] = (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]) * 0.25


def _softmax(x: Any, sums: Any, out: Any) -> None:
    np.sum(np.exp(x, out), 1, out=sums)
    out /= sums[:, None]


def _blend(a: Any, b: Any, out: Any, weight: int) -> None:
    x, y = (each.view(np.uint8).astype(np.uint16) for each in (a, b))
    out[:] = (x * weight + y * (256 - weight)) >> 8


def _max_pool(image: Any, window: Any, out: Any) -> None:
    for y, x in np.ndindex(window.shape):
        np.maximum(out, image[:, y::2, x::2], out=out)


IN_NUMPY: dict[str, Callable[..., object]] = {
    **dict.fromkeys(("matmul_f32", "matmul_f64", "matmul_1024", "batch_matmul"), _product),
    "matvec": _product,
    "matmul_i8": lambda a, b, c: _product(a.astype(np.int32), b.astype(np.int32), c),
    "times_transpose": lambda a, b, c: _product(a, b.T, c),
    "convolution": _convolution,
    "convolution_nhwc": _convolution_nhwc,
    "jacobi": _jacobi,
    "dot": lambda a, b, out: out.fill(a @ b),
    "bias_relu": lambda x, bias, out: np.maximum(np.add(x, bias, out), 0, out=out),
    "softmax": _softmax,
    "blend": _blend,
    "column_sums": lambda a, sums: np.add(sums, a.sum(0), sums),
    "row_maxima": lambda a, maxima: np.maximum(maxima, a.max(1), out=maxima),
    "max_pool": _max_pool,
    "transpose": lambda a, b: np.copyto(b, a.T),
    "squared_distances": lambda a, b, out: np.add(out, np.square(a - b).sum(1), out),
}


@dataclass(frozen=True)
class Row:
    name: str
    ours: float
    mlir: float
    numpy: float | None = None


def _aligned(values: Any) -> Any:
    """At the start of a cache line, or each run would have luck of its own."""
    memory = np.empty(values.nbytes + 64, np.uint8)
    array = memory[-memory.ctypes.data % 64 :][: values.nbytes].view(values.dtype)
    array[:] = values.ravel()
    return array.reshape(values.shape)


def arguments(call: str) -> Iterator[Any]:
    """A square matrix of doubles gets a large diagonal, so that solvers are stable on it."""
    generator = np.random.default_rng(1)
    for word in call.split():
        if word.isdigit():
            yield int(word)
            continue
        type_, *sizes = re.findall(r"\w+", word)
        shape = [*map(int, sizes)]
        values = generator.uniform(-1, 1, shape) * (127 if type_[0] == "i" else 1)
        if type_ == "f64" and shape == [shape[0]] * 2:
            values += shape[0] * np.eye(shape[0])
        yield _aligned(values.astype(DTYPES[type_]))


def by_mlir(text: str, folder: Path) -> ctypes.CDLL:
    library = folder / "kernels.so"
    for command in (
        ["mlir-opt-22", *LOWERING.split()],
        ["mlir-translate-22", "--mlir-to-llvmir"],
        [*"clang-22 -O3 -march=native -w -shared -fPIC -xir - -lm -o".split(), library],  # noqa: SIM905
    ):
        text = subprocess.check_output(command, input=text, text=True)
    return ctypes.CDLL(str(library))


def _words(value: Any) -> list[int]:
    """An argument as MLIR passes it."""
    if isinstance(value, int):
        return [value]
    strides = (stride // value.itemsize for stride in value.strides)
    return [value.ctypes.data, value.ctypes.data, 0, *value.shape, *strides]


def measure(name: str, call: str, ours: Any, mlirs: Any, runs: int) -> Row:
    values = list(arguments(call))
    arrays = [each for each in values if not isinstance(each, int)]
    originals = [each.copy() for each in arrays]
    words = [ctypes.c_int64(word) for each in values for word in _words(each)]
    contestants = [lambda: ours(*values), lambda: mlirs(*words)]
    if name in IN_NUMPY:
        contestants.append(lambda: IN_NUMPY[name](*values))

    def seconds(contestant: Callable[[], object], repeats: int) -> float:
        total = 0.0
        for _ in range(repeats):
            for array, original in zip(arrays, originals, strict=True):
                array[...] = original
            start = time.thread_time()
            contestant()
            total += time.thread_time() - start
        return total / repeats

    best, results = list[float](), list[list[Any]]()
    for contestant in contestants:
        best.append(seconds(contestant, 1))
        results.append([each.copy() for each in arrays])
    for others in results[1:]:
        for found, expected in zip(results[0], others, strict=True):
            assert np.isfinite(found).all(), name
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3, err_msg=name)
    for _ in range(runs):
        for at, contestant in enumerate(contestants):
            if best[at] < 1:
                best[at] = min(best[at], seconds(contestant, int(LEAST_SAMPLE / best[at]) + 1))
    return Row(name, *best)


def run_suite(path: Path, only: Sequence[str], runs: int) -> list[Row]:
    head, *functions = re.split(r"(?m)^(?=// call: )", path.read_text())
    calls = {re.findall(r"@(\w+)", each)[0]: each for each in functions}
    calls = {name: text for name, text in calls.items() if not only or name in only}
    if not calls:
        return []
    text = head + "".join(calls.values())
    with tempfile.TemporaryDirectory() as folder:
        ours, mlirs = jit(text), by_mlir(text, Path(folder))
    return [
        measure(name, each.splitlines()[0].removeprefix("// call:"), ours[name], mlirs[name], runs)
        for name, each in calls.items()
    ]


def print_table(suite: str, rows: Sequence[Row]) -> None:
    print(f"\n| {suite} | lowerdeck, µs | MLIR, µs | NumPy, µs | Of MLIR | Of NumPy |")
    print("|---|---|---|---|---|---|")
    for row in rows:
        times = (f"{each * 1e6:,.0f}" if each else "" for each in (row.ours, row.mlir, row.numpy))
        ratios = (f"{row.ours / each:.2f}" if each else "" for each in (row.mlir, row.numpy))
        print(f"| `{row.name}` | {' | '.join((*times, *ratios))} |")
    mean = geometric_mean(max(row.ours / row.mlir, FLOOR) for row in rows)
    print(f"| Geometric mean, each ratio at least {FLOOR} | | | | {mean:.2f} | |")


def plot(suites: dict[str, list[Row]], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kernels", "font.size": 9})
    heights = [len(rows) for rows in suites.values()]
    size = (7.5, 0.21 * sum(heights) + 1.6)
    figure, axes = plt.subplots(
        len(suites), squeeze=False, sharex=True, height_ratios=heights, figsize=size, layout="tight"
    )
    for (suite, rows), axis in zip(suites.items(), axes[:, 0], strict=True):
        ours = [row.mlir / row.ours for row in rows]
        names = [row.name for row in rows]
        axis.barh(names, [each - 1 for each in ours], 0.6, 1, color="#2a6fb0", label="lowerdeck")
        known = [row for row in rows if row.numpy]
        numpy = [row.mlir / (row.numpy or 1) for row in known]
        axis.plot(numpy, [row.name for row in known], "D", color="#e08a1e", ms=4, label="NumPy")
        axis.axvline(1, color="black", linewidth=0.8)
        axis.set(xscale="log", ylim=(len(rows) - 0.4, -0.6))
        axis.set_title(suite, loc="left", fontweight="bold")
        axis.grid(axis="x", alpha=0.3)
        axis.spines[["top", "right"]].set_visible(False)
    axes[-1, 0].xaxis.set_major_formatter("{x:g}×")
    axes[-1, 0].set_xlabel("Speed, over that of MLIR with clang -O3 -march=native")
    axes[0, 0].legend(loc="lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="by default, all")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--plot", type=Path, action="append", default=[], metavar="FILE")
    options = parser.parse_args()
    suites: dict[str, list[Row]] = {}
    for suite, path in SUITES.items():
        if not path.exists():
            print(f"Left out, since there is no {path}")
        elif rows := run_suite(path, options.kernels, options.runs):
            print_table(suite, suites.setdefault(suite, rows))
    for path in options.plot:
        plot(suites, path)


if __name__ == "__main__":
    main()
