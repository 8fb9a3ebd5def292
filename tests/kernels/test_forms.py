"""The common forms, at the shapes where tiles, blocks and panels end, against NumPy."""

import re

import numpy as np
import pytest
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.jit import jit
from lowerdeck.transforms.insertion import Insertion
from lowerdeck.transforms.ssa.dce import DeadCodePass
from lowerdeck.transforms.ssa.pipeline import Optimize
from numpy.lib.stride_tricks import sliding_window_view
from support.mlir import lines_of

ANY_STRIDES = "memref<?x?xf32, strided<[?, ?], offset: ?>>"


def function(op, *types):
    parameters = ", ".join(f"%{name}: {type_}" for name, type_ in zip("abc", types, strict=True))
    return f"""func.func @f({parameters}) {{
      linalg.{op} ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]})
      return
    }}"""


def whole_numbers(*shape, dtype="f"):
    """No sum of their products rounds."""
    return np.random.default_rng(sum(shape)).integers(-9, 10, shape).astype(dtype)


@pytest.fixture(scope="module")
def product():
    return jit(function("matmul", *[ANY_STRIDES] * 3)).f


def test_a_product_of_every_small_shape_and_across_blocks(product):
    shapes = [(m, n, k) for m in range(14) for n in range(36) for k in (0, 1, 19)]
    for m, n, k in [*shapes, (241, 17, 257), (487, 9, 1030), (5, 300, 513)]:
        a, b, frame = whole_numbers(m, k), whole_numbers(k, n), whole_numbers(m + 2, n + 2)
        expected = frame.copy()
        expected[1:-1, 1:-1] += a @ b
        product(a, b, frame[1:-1, 1:-1])
        assert np.array_equal(frame, expected), (m, n, k)


@pytest.mark.parametrize("operand", range(3))
@pytest.mark.parametrize("view", [np.transpose, np.flipud, np.fliplr, lambda x: x[::2, ::2]])
def test_a_product_of_views(product, operand, view):
    arrays = [whole_numbers(21, 21) + at for at in range(3)]
    arrays[operand] = view(whole_numbers(42, 42))[:21, :21]
    expected = arrays[2] + arrays[0] @ arrays[1]
    product(*arrays)
    assert np.array_equal(arrays[2], expected)


def test_a_product_into_its_own_operand_follows_the_loops(product):
    a, b = whole_numbers(9, 9) / 64, whole_numbers(9, 9) / 32
    expected = a.copy()
    for i, j, k in np.ndindex(9, 9, 9):
        expected[i, j] += expected[i, k] * b[k, j]
    product(a, b, a)
    assert np.array_equal(a, expected)


@pytest.mark.parametrize(
    ("element", "dtype"), [("complex<f32>", "c8"), ("f16", "f2"), ("i1", "?"), ("index", "i8")]
)
def test_a_product_of_unusual_elements(element, dtype):
    multiply = jit(function("matvec", *(f"memref<{s}x{element}>" for s in ("?x?", "?", "?")))).f
    a, x = whole_numbers(19, 9, dtype=dtype), whole_numbers(9, dtype=dtype)
    multiply(a, x, y := np.zeros(19, dtype))
    assert np.array_equal(y, a @ x)


def test_an_alloca_in_a_loop_still_has_one_slot():
    repeat = jit("""func.func @f(%a: memref<16x16xf32>, %sums: memref<16xf32>, %n: index) {
      %zero = arith.constant 0.0 : f32
      affine.for %i = 0 to %n {
        %t = memref.alloca() : memref<16xf32>
        linalg.fill ins(%zero : f32) outs(%t : memref<16xf32>)
        linalg.reduce { arith.addf } ins(%a : memref<16x16xf32>) outs(%t : memref<16xf32>)
          dimensions = [0]
        memref.copy %t, %sums : memref<16xf32> to memref<16xf32>
      }
      return
    }""").f
    repeat(a := whole_numbers(16, 16), sums := np.zeros(16, "f"), 300_000)
    assert np.array_equal(sums, a.sum(0))


def test_a_strided_convolution_is_packed():
    types = "memref<?x?x?x?xi8>", "memref<?x?x3x3xi8>", "memref<?x?x?x?xi32>"
    convolve = jit(function("conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}", *types)).f
    for channels, filters, width in [(1, 1, 17), (3, 7, 23), (70, 13, 41)]:
        image = whole_numbers(2, channels, 7, width, dtype="i1")
        weights = whole_numbers(filters, channels, 3, 3, dtype="i1")
        windows = sliding_window_view(image, (3, 3), (2, 3))[:, :, ::2, ::2]
        expected = np.einsum("nchwyx,fcyx->nfhw", windows, weights, dtype="i4", order="C")
        convolve(image, weights, found := np.zeros_like(expected))
        assert np.array_equal(found, expected)


def test_a_fused_producer_still_rounds_its_product():
    sum_of_squares = jit("""func.func @f(%x: tensor<?x?xf32>, %s: tensor<?xf32>) -> tensor<?xf32> {
      %squares = arith.mulf %x, %x : tensor<?x?xf32>
      %sums = linalg.reduce { arith.addf } ins(%squares : tensor<?x?xf32>)
        outs(%s : tensor<?xf32>) dimensions = [0]
      return %sums : tensor<?xf32>
    }""").f
    x = np.random.default_rng(0).random((1, 300), "f")
    assert not sum_of_squares(x, -(x[0] * x[0])).any()


def test_a_pass_before_the_lowering_meets_the_module_as_it_was_written():
    insertion = Insertion("convert-core-to-llvm", (DeadCodePass(),), is_after=False)
    names = [each.name for each in Build(insertions=[insertion]).passes("convert-core-to-llvm")]
    at = names.index("ssa-dce")
    assert names[at + 1 : at + 4] == ["kernel-fuse", "kernel-tile", "convert-core-to-llvm"]


def test_loops_that_are_to_stay_regions_are_not_tiled():
    steps = Optimize("x86_64", disable=("core-lower-regions",)).passes()
    assert not any(each.name.startswith("kernel-") for each in steps)


CALLER = r"""
#include <stdio.h>
void f(float a[13][300], float b[300][27], float c[13][27]);
float a[13][300], b[300][27], c[13][27];
int main(void) {
  int wrong = 0;
  for (int k = 0; k < 300; k++)
    for (int i = 0; i < 27; i++) a[i % 13][k] = (i + k) % 7 - 3, b[k][i] = i * k % 5 - 2;
  f(a, b, c);
  for (int i = 0; i < 13; i++)
    for (int j = 0; j < 27; j++) {
      for (int k = 0; k < 300; k++) c[i][j] -= a[i][k] * b[k][j];
      wrong += c[i][j] != 0;
    }
  printf("%d\n", wrong);
}
"""


@pytest.mark.parametrize(
    ("target", "instruction"), [("aarch64", "fmla"), ("x86_64", "mulps"), ("riscv64", "fmadd.s")]
)
def test_a_product_on_each_cpu(target, instruction, tmp_path):
    types = (f"memref<{shape}xf32>" for shape in ("13x300", "300x27", "13x27"))
    (path := tmp_path / "f.mlir").write_text(function("matmul", *types))
    assembly = Build(target, check=True).compile_file(path)
    assert len(re.findall(instruction, assembly)) >= 8
    assert lines_of(assembly, tmp_path, target, CALLER) == ["0"]
