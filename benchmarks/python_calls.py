"""`jit` beside Numba: the CPU time of a compilation, and of a call on tiny arrays.

Each compiler has compiled once before it is timed. Numba is given the
signature, so that it too compiles at once, and `nogil`, so that it too releases the GIL.
"""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

ADD = """
func.func @f(%a: f64, %b: f64) -> f64 {
  %sum = arith.addf %a, %b : f64
  return %sum : f64
}"""
DOT = """
func.func @f(%a: memref<?xf32>, %b: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %size = memref.dim %a, %c0 : memref<?xf32>
  %total = scf.for %i = %c0 to %size step %c1 iter_args(%sum = %zero) -> f32 {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = memref.load %b[%i] : memref<?xf32>
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    scf.yield %next : f32
  }
  return %total : f32
}"""
MATMUL = """
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}"""
DOUBLE = """
func.func @f(%a: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %size = memref.dim %a, %c0 : memref<?xf32>
  %new = memref.alloc(%size) : memref<?xf32>
  linalg.add ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%new : memref<?xf32>)
  return %new : memref<?xf32>
}"""


def add(a: float, b: float) -> float:
    return a + b


def dot(a: Any, b: Any) -> Any:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def matmul(a: Any, b: Any, c: Any) -> None:
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            for k in range(a.shape[1]):
                c[i, j] += a[i, k] * b[k, j]


def double(a: Any) -> Any:
    new = np.empty(len(a), np.float32)
    for i in range(len(a)):
        new[i] = a[i] + a[i]
    return new


class Kernel(NamedTuple):
    text: str
    python: Callable[..., Any]
    signature: str
    arguments: tuple[Any, ...]


ROW, SQUARE = np.ones(4, "f"), np.zeros((2, 2), "f")
KERNELS = {
    "Add two scalars": Kernel(ADD, add, "f8(f8, f8)", (1.0, 2.0)),
    "Dot product": Kernel(DOT, dot, "f4(f4[::1], f4[::1])", (ROW, ROW)),
    "Matrix product": Kernel(MATMUL, matmul, f"void({'f4[:, ::1], ' * 3})", (SQUARE,) * 3),
    "Return a new array": Kernel(DOUBLE, double, "f4[::1](f4[::1])", (ROW,)),
}


def by_lowerdeck(kernel: Kernel) -> Callable[..., Any]:
    from lowerdeck.plugins.jit import jit

    return jit(kernel.text).f


def by_numba(kernel: Kernel) -> Callable[..., Any]:
    import numba

    return numba.njit(kernel.signature, nogil=True)(kernel.python)


Compiler = Callable[[Kernel], Callable[..., Any]]
COMPILERS: dict[str, Compiler] = {"lowerdeck": by_lowerdeck, "Numba": by_numba}


def compile_seconds(compiler: Compiler, kernel: Kernel, count: int = 8) -> float:
    """The mean, with the collector on, as it is in a user's process."""
    start = time.process_time()
    for _ in range(count):
        compiler(kernel)
    return (time.process_time() - start) / count


def call_seconds(function: Callable[..., Any], arguments: tuple[Any, ...]) -> float:
    """The best of several runs."""
    timer = timeit.Timer(lambda: function(*arguments), timer=time.process_time)
    return min(timer.repeat(20, 2000)) / 2000


def measure(compiler: Compiler, kernel: Kernel) -> tuple[float, float]:
    function = compiler(kernel)
    np.testing.assert_equal(function(*kernel.arguments), kernel.python(*kernel.arguments))
    return compile_seconds(compiler, kernel), call_seconds(function, kernel.arguments)


def first_large_call_seconds(count: int = 8) -> float:
    """The mean time of the call that compiles the tiles of a matrix product."""
    functions = [by_lowerdeck(KERNELS["Matrix product"]) for _ in range(count)]
    arrays = [np.zeros((16, 16), "f") for _ in range(3)]
    start = time.process_time()
    for function in functions:
        function(*arrays)
    return (time.process_time() - start) / count


def main() -> None:
    if len(sys.argv) > 1:
        print(f"{compile_seconds(COMPILERS[sys.argv[1]], KERNELS['Dot product'], count=1):.2f}")
        return
    print("| Kernel | Compile | Numba | Call | Numba |\n|---|---|---|---|---|")
    for name, kernel in KERNELS.items():
        compiles, calls = zip(*(measure(each, kernel) for each in COMPILERS.values()), strict=True)
        cells = [*(f"{t * 1e3:.0f} ms" for t in compiles), *(f"{t * 1e6:.2f} µs" for t in calls)]
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"The first large matrix product: {first_large_call_seconds() * 1e3:.0f} ms")
    for name in COMPILERS:
        first = subprocess.check_output([sys.executable, __file__, name], text=True).strip()
        print(f"{name}: {first} s to import and to compile the first dot product")


if __name__ == "__main__":
    main()
