"""What is checked while the code runs: shapes, indices, assertions and divisions."""

import itertools
import random
import re

import numpy as np
import pytest
from lowerdeck.plugins.jit import OutOfBounds, jit
from lowerdeck.transforms.guards.placement import Placement
from support.mlir import parsed_by_xdsl

TEXT = """
!row = memref<?xf32>
!grid = memref<?x?xf32>
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func private @product(%x: !grid, %y: !grid, %z: !grid) {
  linalg.matmul ins(%x, %y : !grid, !grid) outs(%z : !grid)
  return
}
func.func @matmul(%c: !grid, %a: !grid, %b: !grid) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : !grid)
  call @product(%a, %b, %c) : (!grid, !grid, !grid) -> ()
  return
}
func.func @convolve(%signal: !row, %taps: !row, %out: !row) {
  linalg.generic {
    indexing_maps = [affine_map<(i, k) -> (2 * i + k)>, affine_map<(i, k) -> (k)>,
                     affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%signal, %taps : !row, !row) outs(%out : !row) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %next = arith.addf %sum, %x : f32
    linalg.yield %next : f32
  }
  return
}
func.func @copy_if(%do: i1, %from: !row, %to: !row) {
  scf.if %do {
    memref.copy %from, %to : !row to !row
  }
  return
}
func.func @copy_unranked(%from: memref<*xf32>, %to: memref<*xf32>) {
  memref.copy %from, %to : memref<*xf32> to memref<*xf32>
  return
}
func.func @corner(%a: memref<*xf32>) -> f32 {
  %fixed = memref.cast %a : memref<*xf32> to memref<?x3xf32>
  %x = affine.load %fixed[1, 2] : memref<?x3xf32>
  return %x : f32
}
func.func @slice(%a: !row, %start: index, %count: index, %step: index) {
  %one = arith.constant 1.0 : f32
  %view = memref.subview %a[%start] [%count] [%step]
    : !row to memref<?xf32, strided<[?], offset: ?>>
  linalg.fill ins(%one : f32) outs(%view : memref<?xf32, strided<[?], offset: ?>>)
  return
}
func.func @fold(%a: !row, %rows: index) -> !grid {
  %grid = memref.expand_shape %a [[0, 1]] output_shape [%rows, %rows] : !row into !grid
  return %grid : !grid
}
func.func @flatten(%a: !any) -> memref<?xf32, strided<[?], offset: ?>> {
  %flat = memref.collapse_shape %a [[0, 1]] : !any into memref<?xf32, strided<[?], offset: ?>>
  return %flat : memref<?xf32, strided<[?], offset: ?>>
}
func.func @reinterpret(%a: !row, %rows: index) -> memref<?x4xf32> {
  %grid = memref.reinterpret_cast %a to offset: [0], sizes: [%rows, 4], strides: [4, 1]
    : !row to memref<?x4xf32>
  return %grid : memref<?x4xf32>
}
func.func @every_eighth(%a: !row, %count: index, %step: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1.0 : f32
  scf.for %i = %c0 to %count step %step {
    %at = arith.muli %i, %c8 : index
    memref.store %one, %a[%at] : !row
  }
  return
}
func.func @allocate(%rows: index, %columns: index) -> !grid {
  %new = memref.alloc(%rows, %columns) : !grid
  return %new : !grid
}
func.func @scratch(%size: index, %at: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %room = memref.alloca(%size) : !row
  linalg.fill ins(%one : f32) outs(%room : !row)
  %x = memref.load %room[%at] : !row
  return %x : f32
}
func.func @scratch_in_loop(%size: index, %at: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %total = affine.for %i = 0 to 2 iter_args(%sum = %one) -> f32 {
    %room = memref.alloca(%size) : !row
    linalg.fill ins(%sum : f32) outs(%room : !row)
    %x = memref.load %room[%at] : !row
    %next = arith.addf %sum, %x : f32
    affine.yield %next : f32
  }
  return %total : f32
}
func.func @asserted(%a: !row, %at: index) -> f32 {
  %c0 = arith.constant 0 : index
  %size = memref.dim %a, %c0 : !row
  %fits = arith.cmpi ult, %at, %size : index
  cf.assert %fits, "too {far}"
  %x = memref.load %a[%at] : !row
  return %x : f32
}
func.func @divide(%a: i32, %b: i32) -> i32 {
  %q = arith.divsi %a, %b : i32
  return %q : i32
}
func.func @remainder(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
func.func @load4(%a: !row, %at: index) -> vector<4xf32> {
  %v = vector.load %a[%at] : !row, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @named(%a: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %product = linalg.matmul ins(%a, %a : tensor<?x?xf32>, tensor<?x?xf32>)
    outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %product : tensor<?x?xf32>
}
func.func @read4(%a: !row, %at: index) -> vector<4xf32> {
  %pad = arith.constant -1.0 : f32
  %v = vector.transfer_read %a[%at], %pad : !row, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @gather(%a: !row, %offsets: vector<2xi32>, %mask: vector<2xi1>) -> vector<2xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant dense<-1.0> : vector<2xf32>
  %v = vector.gather %a[%c0][%offsets], %mask, %pad
    : !row, vector<2xi32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  return %v : vector<2xf32>
}
func.func @compress(%a: !row, %mask: vector<4xi1>) {
  %c0 = arith.constant 0 : index
  %v = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
  vector.compressstore %a[%c0], %mask, %v : !row, vector<4xi1>, vector<4xf32>
  return
}
"""


@pytest.fixture(scope="module")
def kernels():
    return jit(TEXT)


def ones(*shape):
    return np.ones(shape, "f")


def test_shapes_are_checked_through_a_call_before_anything_is_written(kernels):
    out = ones(4, 4)
    with pytest.raises(ValueError, match=r"1 \(%c\) has the size 4 .* argument 2 \(%a\) has 3"):
        kernels.matmul(out, ones(3, 4), ones(4, 4))
    with pytest.raises(ValueError, match=r"3 \(%b\) has the size 5 .* has 3 in dimension 1"):
        kernels.matmul(out, ones(4, 3), ones(5, 4))
    assert (out == 1).all()
    kernels.matmul(out, ones(4, 3), ones(3, 4))
    assert (out == 3).all()


def test_a_window_stays_within_its_input(kernels):
    for length, taps, count in itertools.product(range(8), range(4), range(4)):
        arrays = ones(length), ones(taps), ones(count)
        if taps and count and 2 * (count - 1) + taps > length:
            with pytest.raises(ValueError, match=r"argument 1 \(%signal\)"):
                kernels.convolve(*arrays)
        else:
            kernels.convolve(*arrays)
            assert (arrays[2] == 1 + taps).all()


def test_an_op_that_does_not_run_requires_nothing(kernels):
    kernels.copy_if(False, ones(2), ones(1))
    with pytest.raises(ValueError, match=r"argument 3 \(%to\) has the size 1.*'memref.copy' at"):
        kernels.copy_if(True, ones(2), ones(1))


@pytest.mark.parametrize(
    ("name", "arguments", "error", "words"),
    [
        ("copy_unranked", (ones(2, 3), ones(6)), ValueError, "has 1 dimensions, not 2"),
        ("copy_unranked", (ones(2, 3), ones(2, 2)), ValueError, "size 2 where argument 1"),
        ("corner", (ones(6),), ValueError, "has 1 dimensions, not 2"),
        ("corner", (ones(2, 2),), ValueError, "size 2 in dimension 1, not 3"),
        ("corner", (ones(3, 2).T,), ValueError, "stride 1 in dimension 0, not 3"),
        ("corner", (ones(1, 3),), OutOfBounds, "index 1 is outside dimension 0 of argument 1"),
        ("slice", (ones(8), 0, -1, 1), ValueError, "size -1"),
        ("slice", (ones(8), 0, 5, 1 << 62), ValueError, "step"),
        ("fold", (ones(8), 3), ValueError, "8 elements where 9 are needed"),
        ("fold", (ones(9), -3), ValueError, "size -3"),
        ("flatten", (ones(4, 4)[:, :3],), ValueError, "stride 4 in dimension 0, not 3"),
        ("reinterpret", (ones(7), 2), OutOfBounds, "element 7 is outside"),
        ("every_eighth", (ones(9), 3, 1), OutOfBounds, "index 16"),
        ("every_eighth", (ones(9), (1 << 61) + 1, 1), OutOfBounds, "argument 1"),
        ("every_eighth", (ones(9), 1, -1), ValueError, "step"),
        ("allocate", (-1, -1), ValueError, "size -1"),
        ("allocate", (1 << 32, 1 << 32), ValueError, "size 4294967296"),
        ("allocate", (1 << 24, 1 << 23), MemoryError, "cannot allocate"),
        ("scratch", (4, 4), OutOfBounds, "of %room"),
        ("scratch_in_loop", (1 << 47, 0), MemoryError, "cannot allocate"),
        ("asserted", (ones(2), 2), AssertionError, "too {far} ('cf.assert' at <text>:"),
        ("divide", (1, 0), ZeroDivisionError, "by zero"),
        ("divide", (-(1 << 31), -1), OverflowError, "divided by -1"),
        ("remainder", (1, 0), ZeroDivisionError, "by zero"),
        ("load4", (ones(5), 2), OutOfBounds, "index 5"),
        ("named", (ones(2, 2), ones(3, 2)), ValueError, "argument 2 (%c) has the size 3"),
        ("read4", (ones(5), -1), OutOfBounds, "negative"),
        ("gather", (ones(5), [0, 5], [True, True]), OutOfBounds, "a lane"),
        ("compress", (ones(1), [False, True, False, True]), OutOfBounds, "a lane"),
    ],
)
def test_a_fault_is_an_exception(kernels, name, arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        kernels[name](*arguments)


def test_right_calls_pass(kernels):
    assert kernels.scratch_in_loop(1 << 22, 5) == 4
    target = np.zeros((2, 3), "f")
    kernels.copy_unranked(ones(3, 2).T, target)
    assert kernels.corner(target) == 1
    assert kernels.fold(ones(9), 3).shape == (3, 3)
    assert kernels.flatten(ones(4, 4)[:, :1]).strides == (16,)
    assert kernels.reinterpret(ones(9), 2).shape == (2, 4)
    kernels.every_eighth(ones(17), 4, 2)
    assert kernels.scratch(4 << 20, 7) == 1  # Twice the usual stack.
    assert (kernels.divide(-7, 2), kernels.remainder(-(1 << 31), -1)) == (-3, 0)
    assert kernels.read4(ones(5), 3).tolist() == [1, 1, -1, -1]
    assert kernels.gather(ones(5), [4, 99], [True, False]).tolist() == [1, -1]
    kernels.compress(packed := ones(2), [False, True, False, True])
    assert packed.tolist() == [2, 4]


def test_a_subview_is_refused_just_if_it_leaves_its_array(kernels):
    for start, count, step in itertools.product(range(-1, 7), range(5), range(-2, 4)):
        given, places = np.zeros(6, "f"), {start + step * at for at in range(count)}
        if places <= set(range(6)):
            kernels.slice(given, start, count, step)
            assert set(np.flatnonzero(given)) == places
        else:
            with pytest.raises(ValueError, match="argument 1"):
                kernels.slice(given, start, count, step)


class Nest:
    """Random loops around a store, as text and as the indices that it reaches."""

    def __init__(self, generator):
        def form(count):
            return [generator.choice([0, 0, 1, 1, -1, 2]) for _ in range(count)], generator.randint(
                -1, 2
            )

        depth = generator.randint(1, 3)
        self.loops = [(form(1 + at), form(1 + at), generator.randint(1, 3)) for at in range(depth)]
        self.indices = [form(1 + depth) for _ in range(2)]

    def text(self, name):
        def affine(form):
            factors, constant = form
            terms = "".join(f"d{at} * {factor} + " for at, factor in enumerate(factors))
            dimensions = ", ".join(f"d{at}" for at in range(len(factors)))
            operands = ", ".join(f"%v{at}" for at in range(len(factors)))
            return f"affine.apply affine_map<({dimensions}) -> ({terms}{constant})> ({operands})"

        lines = [f"func.func @{name}(%a: memref<?xi8>, %v0: index, %mark: i8) {{"]
        for at, (start, stop, step) in enumerate(self.loops, 1):
            lines += [f"%start{at} = {affine(start)}", f"%stop{at} = {affine(stop)}"]
            lines += [f"%step{at} = arith.constant {step} : index"]
            lines += [f"scf.for %v{at} = %start{at} to %stop{at} step %step{at} {{"]
        for at, index in enumerate(self.indices):
            lines += [
                f"%at{at} = {affine(index)}",
                f"memref.store %mark, %a[%at{at}] : memref<?xi8>",
            ]
        return "\n".join([*lines, "}" * len(self.loops), "func.return", "}\n"])

    def reached(self, *values):
        def value(form):
            return form[1] + sum(a * b for a, b in zip(form[0], values, strict=True))

        if len(values) > len(self.loops):
            return set(map(value, self.indices))
        start, stop, step = self.loops[len(values) - 1]
        counters = range(value(start), value(stop), step)
        return {index for counter in counters for index in self.reached(*values, counter)}


def test_loops_fail_just_if_an_index_is_out_of_range(sweep):
    nests = [Nest(random.Random(seed)) for seed in range(400 if sweep else 30)]
    kernels = jit("".join(each.text(f"f{at}") for at, each in enumerate(nests)), optimize=sweep)
    outcomes = set()
    for (number, nest), size, argument in itertools.product(
        enumerate(nests), (0, 3, 7, 20), range(-3, 6)
    ):
        memory, reached = np.zeros(300, "i1"), nest.reached(argument)
        try:
            kernels[f"f{number}"](memory[100 : 100 + size], argument, 1)
            outcomes.add(bool(reached))
            assert set(np.flatnonzero(memory) - 100) == reached
        except OutOfBounds:
            outcomes.add("refused")
            assert not reached <= set(range(size)), nest.text("f")
        assert not memory[:100].any() and not memory[100 + size :].any()
    assert outcomes == {False, True, "refused"}


STENCIL = """
func.func @smooth(%a: memref<?xf32>, %b: memref<?xf32>, %fixed: memref<8x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %size = memref.dim %a, %c0 : memref<?xf32>
  %end = arith.subi %size, %c1 : index
  scf.for %i = %c1 to %end step %c1 {
    %before = arith.subi %i, %c1 : index
    %after = arith.addi %i, %c1 : index
    %x = memref.load %a[%before] : memref<?xf32>
    %y = memref.load %a[%after] : memref<?xf32>
    memref.store %x, %b[%i] : memref<?xf32>
    memref.store %y, %b[%after] : memref<?xf32>
  }
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %i step %c1 {
      %x = memref.load %fixed[%i, %j] : memref<8x8xf32>
      memref.store %x, %fixed[%j, %i] : memref<8x8xf32>
    }
  }
  func.return
}
"""


def test_loops_stay_free_of_checks():
    module = parsed_by_xdsl(STENCIL)
    ((anchor, checks),) = Placement(module).checks.items()
    assert anchor is module.body.block.first_op.body.block.first_op
    assert [check.requirement.complaint.arrays[0].name_hint for check in checks] == ["b"]


def test_index_checks_can_be_switched_off():
    memory = np.zeros(8, "f")
    jit(STENCIL, check_bounds=False).smooth(ones(6), memory[:2], ones(8, 8))
    assert memory.tolist() == [0, 1, 1, 1, 1, 1, 0, 0]
