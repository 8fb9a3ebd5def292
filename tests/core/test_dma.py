"""MLIR cannot run DMA, so it runs the program from which it made the transfers."""

import itertools

import numpy as np
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.jit import jit
from support import mlir

COMPARED = {"affine.dma_start", "affine.dma_wait", "memref.dma_start", "memref.dma_wait"}
PROGRAM = """
func.func private @printMemrefI32(memref<*xi32>)
func.func @window(%a: memref<8x16xi32>, %b: memref<8x16xi32>) {
  affine.for %i = 2 to 6 {
    affine.for %j = 4 to 9 {
      %x = affine.load %a[%i + 1, %j] : memref<8x16xi32>
      affine.store %x, %b[%i, %j + 2] : memref<8x16xi32>
    }
  }
  return
}
func.func @main() {
  %a = memref.alloc() : memref<8x16xi32>
  %b = memref.alloc() : memref<8x16xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 16 {
      %at = affine.apply affine_map<(i, j) -> (i * 16 + j)>(%i, %j)
      %x = arith.index_cast %at : index to i32
      %square = arith.muli %x, %x : i32
      affine.store %x, %a[%i, %j] : memref<8x16xi32>
      affine.store %square, %b[%i, %j] : memref<8x16xi32>
    }
  }
  call @window(%a, %b) : (memref<8x16xi32>, memref<8x16xi32>) -> ()
  %any = memref.cast %b : memref<8x16xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}"""
GATHER = """
!slow = memref<?x?xi16>
!fast = memref<?xi16, 1>
func.func @gather(%from: !slow, %to: !fast, %i: index, %n: index, %stride: index, %chunk: index) {
  %tag = memref.alloca() : memref<f32>
  %zero = arith.constant 0 : index
  memref.dma_start %from[%zero, %i], %to[%zero], %n, %tag[], %stride, %chunk
      : !slow, !fast, memref<f32>
  memref.dma_wait %tag[], %n : memref<f32>
  return
}"""
XDSL = """
func.func @move(%a: memref<4xi32>, %b: memref<4xi32, 1>, %tag: memref<i32>, %i: index, %n: index) {
  "memref.dma_start"(%a, %i, %b, %i, %n, %tag)
      {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 0>}
      : (memref<4xi32>, index, memref<4xi32, 1>, index, index, memref<i32>) -> ()
  memref.dma_wait %tag[], %n : memref<i32>
  func.return
}"""


@pytest.mark.parametrize("form", ["custom", "generic"])
@pytest.mark.parametrize("dialect", ["affine", "memref"])
def test_generated_transfers(dialect, form, tmp_path):
    passes = ["--affine-data-copy-generate=generate-dma"]
    text = mlir.in_form(PROGRAM, form, passes + (["--lower-affine"] if dialect == "memref" else []))
    assert {f"{dialect}.dma_start", f"{dialect}.dma_wait"} <= mlir.ops_in(text)
    assert mlir.printed_by_us(text, tmp_path) == mlir.printed_by_mlir(PROGRAM)


def test_strides_are_followed_and_checked():
    gather, source = jit(GATHER).gather, np.arange(12, dtype=np.int16).reshape(3, 4)
    source.flags.writeable = False
    for start, count, stride, chunk in itertools.product((-1, 0, 1, 2, 3, 5, 9, 12), repeat=4):
        target = np.full(8, -1, np.int16)
        places = [start + n // max(chunk, 1) * stride + n % max(chunk, 1) for n in range(count)]
        is_wrong = count > 0 and (chunk < 1 or count > 8 or (stride < 0 and count > chunk))
        if is_wrong or not all(0 <= each < 12 for each in places):
            with pytest.raises(ValueError, match=r"is outside|not positive"):
                gather(source, target, start, count, stride, chunk)
            places = []
        else:
            gather(source, target, start, count, stride, chunk)
        assert target.tolist() == places + [-1] * (8 - len(places))


def test_xdsls_classes():
    move = jit(mlir.parsed_by_xdsl(XDSL)).move
    a, b, tag = np.arange(4, dtype=np.int32), np.zeros(4, np.int32), np.zeros((), np.int32)
    move(a, b, tag, 1, 2)
    assert b.tolist() == [0, 1, 2, 0]
    with pytest.raises(IndexError):
        move(a, b, tag, 1, 4)
    b.flags.writeable = False
    with pytest.raises((TypeError, ValueError), match="read-only"):
        move(a, b, tag, 1, 2)


def test_a_layout_with_gaps_is_refused():
    with pytest.raises(Error, match="may have gaps"):
        jit(GATHER.replace("?xi16, 1", "?xi16, strided<[2]>, 1"))
