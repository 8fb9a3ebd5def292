"""Arguments and scalar results: what is taken, and what is refused before any code runs."""

import array
import ctypes
import sys

import numpy as np
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.jit import jit
from support import ROOT
from support.mlir import parsed_by_xdsl

SCALARS = ["i1", "i8", "i17", "i32", "i64", "i128", "index", "ui8", "si8"]
SCALARS += ["f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"]
SCALARS += ["vector<2x3xf32>", "vector<3xi1>"]
ELEMENTS = {
    **{"i1": bool, "i8": np.uint8, "i16": np.int16, "i32": np.int32, "index": np.int64},
    **{"f16": np.float16, "bf16": np.uint16, "f32": np.float32, "f64": np.float64},
    **{"complex<f32>": np.complex64, "complex<f64>": np.complex128},
}
LAYOUTS = {
    "dense": "memref<?x?xf64>",
    "fixed": "memref<2x3xf64>",
    "strided": "memref<?x?xf64, strided<[?, ?], offset: ?>>",
    "rows": "memref<?x?xf64, strided<[?, 1], offset: 5>>",
    "columns": "memref<2x3xf64, strided<[1, 2], offset: 7>>",
}
OTHERS = """
func.func @several(%a: i8, %b: f32, %c: i64, %d: f64) -> (f64, i64, f32, i8) {
  return %d, %c, %b, %a : f64, i64, f32, i8
}
func.func @rank(%a: memref<*xf32>) -> index {
  %rank = memref.rank %a : memref<*xf32>
  return %rank : index
}
func.func private @set(%a: memref<?xi32, strided<[1], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  memref.store %one, %a[%c0] : memref<?xi32, strided<[1], offset: ?>>
  return
}
func.func private @same(%a: memref<?xi32>) -> memref<?xi32> {
  return %a : memref<?xi32>
}
func.func @through(%read: memref<?xi32>, %first: memref<?xi32>, %second: memref<?xi32>, %up: i1) {
  %c0 = arith.constant 0 : index
  %input = call @same(%read) : (memref<?xi32>) -> memref<?xi32>
  %start = memref.load %input[%c0] : memref<?xi32>
  %offset = arith.index_cast %start : i32 to index
  %kept, %chosen = scf.if %up -> (memref<?xi32>, memref<?xi32>) {
    scf.yield %read, %first : memref<?xi32>, memref<?xi32>
  } else {
    %other = func.call @same(%second) : (memref<?xi32>) -> memref<?xi32>
    scf.yield %read, %other : memref<?xi32>, memref<?xi32>
  }
  %size = arith.constant 1 : index
  %view = memref.subview %chosen[%offset] [%size] [1]
    : memref<?xi32> to memref<?xi32, strided<[1], offset: ?>>
  call @set(%view) : (memref<?xi32, strided<[1], offset: ?>>) -> ()
  return
}
func.func @aligned(%a: memref<?xf32>) {
  %same = memref.assume_alignment %a, 64 : memref<?xf32>
  return
}
func.func @nested(%a: memref<2xmemref<2xf32>>) {
  return
}
func.func @"odd.name"() {
  return
}
llvm.func @first(%p: !llvm.ptr) -> i32 {
  %value = llvm.load %p : !llvm.ptr -> i32
  llvm.return %value : i32
}
"""


@pytest.fixture(scope="module")
def kernels():
    text = OTHERS
    for type_ in SCALARS:
        text += f'func.func @"same {type_}"(%x: {type_}) -> {type_} {{ return %x : {type_} }}\n'
    for type_ in ELEMENTS:
        text += f"""func.func @"move {type_}"(%from: memref<{type_}>, %to: memref<2x{type_}>) {{
          %c1 = arith.constant 1 : index
          %x = memref.load %from[] : memref<{type_}>
          memref.store %x, %to[%c1] : memref<2x{type_}>
          return
        }}\n"""
    for name, type_ in LAYOUTS.items():
        text += f"""func.func @{name}(%a: {type_}, %i: index, %j: index) -> f64 {{
          %x = memref.load %a[%i, %j] : {type_}
          return %x : f64
        }}\n"""
    return jit(text)


@pytest.mark.parametrize(
    ("type_", "given", "expected"),
    [
        ("i1", np.True_, True),
        ("i1", 0, False),
        ("i8", 255, -1),
        ("i17", -65536, -65536),
        ("i32", np.int16(-7), -7),
        ("i64", 2**63, -(2**63)),
        ("i128", -(10**30), -(10**30)),
        ("index", -1, -1),
        ("ui8", 200, 200),
        ("f16", 0.1, float(np.float16(0.1))),
        ("bf16", 1.01, 1.0078125),
        ("f32", 0.1, float(np.float32(0.1))),
        ("f64", 3, 3.0),
        ("complex<f32>", 1 - 2j, 1 - 2j),
        ("complex<f64>", 0.1, 0.1 + 0j),
    ],
)
def test_scalars_go_in_and_come_back(kernels, type_, given, expected):
    found = kernels[f"same {type_}"](given)
    assert (found, type(found)) == (expected, type(expected))


def test_vectors_are_arrays(kernels):
    assert kernels["same vector<2x3xf32>"]([[1, 2, 3], [4, 5, 6]]).tolist() == [
        [1, 2, 3],
        [4, 5, 6],
    ]
    assert kernels["same vector<3xi1>"]([True, False, True]).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("type_", "given", "error"),
    [
        ("i1", 2, ValueError),
        ("i8", 256, ValueError),
        ("i8", -129, ValueError),
        ("si8", 128, ValueError),
        ("ui8", -1, ValueError),
        ("i32", 1.0, TypeError),
        ("f32", "1", TypeError),
        ("f32", 1e300, ValueError),
        ("f64", None, TypeError),
        ("complex<f64>", "1", TypeError),
        ("vector<2x3xf32>", [1, 2], ValueError),
    ],
)
def test_a_wrong_scalar_is_named(kernels, type_, given, error):
    with pytest.raises(error, match=r"argument 1 \(%x\)"):
        kernels[f"same {type_}"](given)


def test_several_results_and_keywords(kernels):
    assert kernels.several(-1, 2.5, d=4.0, c=3) == (4.0, 3, 2.5, -1)
    with pytest.raises(TypeError, match="takes 4 arguments, not 1"):
        kernels.several(1)
    with pytest.raises(TypeError, match="unexpected argument 'a'"):
        kernels.several(1, 2, 3, a=4)


@pytest.mark.parametrize("type_", ELEMENTS)
def test_each_element_type_takes_its_own_dtype_only(kernels, type_):
    move, dtype = kernels[f"move {type_}"], np.dtype(ELEMENTS[type_])
    target = np.zeros(2, dtype)
    move(np.array(1, dtype), target)
    assert target.tolist() == [0, 1]
    for other in map(np.dtype, ELEMENTS.values()):
        if (other.itemsize, other.kind.replace("u", "i")) != (
            dtype.itemsize,
            dtype.kind.replace("u", "i"),
        ):
            with pytest.raises(TypeError, match=rf"argument 2 \(%to\).*dtype {other}"):
                move(np.array(1, dtype), np.zeros(2, other))


WHOLE = np.arange(48.0).reshape(6, 8)
ARRAYS = {
    "small": (WHOLE[:2, :3].copy(), {"dense", "fixed", "strided", "rows"}),
    "whole": (WHOLE, {"dense", "strided", "rows"}),
    "window": (WHOLE[1:3, 2:5], {"strided", "rows"}),
    "fortran": (np.asfortranarray(WHOLE[:2, :3]), {"strided", "columns"}),
    "reversed": (WHOLE[::-2, ::-1], {"strided"}),
    "broadcast": (np.broadcast_to(WHOLE[0], (3, 8)), {"strided", "rows"}),
    "one row": (WHOLE[::7], {"dense", "strided", "rows"}),
    "one column": (WHOLE[:, ::9], {"strided", "rows"}),
    "empty": (WHOLE[:0, ::2], {"dense", "strided", "rows"}),
    "field": (np.zeros((2, 3), "f8,i4")["f0"], set()),
    "flat": (WHOLE[0], set()),
    "ctypes": (
        ((ctypes.c_double * 3) * 2)((1, 2, 3), (4, 5, 6)),
        {"dense", "fixed", "strided", "rows"},
    ),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_taken_as_it_lies_or_refused(kernels, name):
    given, takers = ARRAYS[name]
    for layout in LAYOUTS:
        if layout not in takers:
            with pytest.raises(ValueError, match=r"argument 1 \(%a\) must be a memref"):
                kernels[layout](given, 0, 0)
            continue
        expected = np.asarray(given)
        for index, value in np.ndenumerate(expected):
            assert kernels[layout](given, *index) == value
        with pytest.raises(IndexError, match="dimension 0 of argument 1"):
            kernels[layout](given, len(expected), 0)


def test_other_buffers(kernels):
    target = array.array("i", [0, 0])
    kernels["move i32"](ctypes.c_int(7), target)
    assert target.tolist() == [0, 7]
    data = bytearray(2)
    kernels["move i8"](np.uint8(9), data)
    data.append(1)  # No buffer is still held.
    assert data == b"\0\x09\x01"
    assert [kernels.rank(np.zeros((1,) * n, "f")) for n in (0, 3, 32)] == [0, 3, 32]
    assert kernels.first(target) == 0
    assert kernels.first(target.buffer_info()[0] + 4) == 7


def test_a_refusal_holds_no_reference(kernels):
    source = np.zeros((), "i4")
    before = sys.getrefcount(source)
    for wrong in ([0, 0], np.zeros(3, "i4"), np.zeros(2, ">i4"), np.zeros(2, "M8[s]")):
        with pytest.raises((TypeError, ValueError), match=r"argument 2 \(%to\)"):
            kernels["move i32"](source, wrong)
    assert sys.getrefcount(source) == before


def test_alignment(kernels):
    data = np.zeros(256, "u1")
    start = -data.ctypes.data % 64
    with pytest.raises(ValueError, match=r"argument 2 \(%to\) is not aligned to 4"):
        kernels["move i32"](np.int32(0), data[start + 1 : start + 9].view("i4"))
    kernels.aligned(data[start : start + 8].view("f"))
    with pytest.raises(ValueError, match="not aligned to 64"):
        kernels.aligned(data[start + 16 : start + 24].view("f"))


def test_only_what_may_be_written_must_be_writable(kernels):
    fixed, first, second = np.ones(2, "i4"), np.zeros(2, "i4"), np.zeros(2, "i4")
    fixed.flags.writeable = False
    kernels.through(fixed, first, second, False)
    assert (first.tolist(), second.tolist()) == ([0, 0], [0, 1])
    with pytest.raises(ValueError, match=r"argument 2 \(%first\) is read-only"):
        kernels.through(fixed, fixed, second, True)
    with pytest.raises(ValueError, match=r"argument 3 \(%second\) is read-only"):
        kernels.through(fixed, first, fixed, False)


def test_what_cannot_be_called_says_why(kernels):
    assert kernels["odd.name"]() is None
    assert "through" in kernels
    with pytest.raises(AttributeError, match="'set' is private"):
        kernels.set  # noqa: B018
    with pytest.raises(KeyError, match=r"<text>:\d+:1: .* elements of memref<2xf32>"):
        kernels["nested"]


def test_a_module_is_left_as_it_was():
    module = parsed_by_xdsl((ROOT / "examples/gcd.mlir").read_text())
    before = str(module)
    assert jit(module).gcd(1071, 462) == 21
    assert str(module) == before
    assert jit(ROOT / "examples/gcd.mlir", optimize=False).main() == 21


def test_bad_input_has_its_place():
    with pytest.raises(Error, match="<text>:2:"):
        jit("func.func @f() {\n  %x = arith.addi %y, %y : i32\n}")
    with pytest.raises(TypeError, match="not a 'int'"):
        jit(3)
