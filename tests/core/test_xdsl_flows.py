"""What xDSL's own passes make of stencils and of memrefs, checked against NumPy."""

import ctypes

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import compile_module
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import mlir, need, run

numpy = pytest.importorskip("numpy")

# MLIR has no such dialect. xDSL's pass makes these of `memref` ops, and NumPy is the oracle.
COMPARED = {
    f"ptr_xdsl.{name}" for name in ["ptradd", "type_offset", "load", "store", "to_ptr", "from_ptr"]
}


def loaded(text, passes, folder):
    need("cc")
    run_passes(new_context(), module := mlir.parsed_by_xdsl(text), passes)
    names = {op.name for op in module.walk()}
    (folder / "code.s").write_text(compile_module(module))
    run("cc", "-shared", folder / "code.s", "-o", folder / "code.so")
    return ctypes.CDLL(str(folder / "code.so")), names


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


def descriptor(array):
    numbers = [0, *array.shape, *(stride // array.itemsize for stride in array.strides)]
    return [address(array), address(array), *map(ctypes.c_long, numbers)]


STENCILS = """
!field = !stencil.field<[-2,10]x[-2,8]xf64>
!temp = !stencil.temp<?x?xf64>
func.func @smooth_twice(%from: !stencil.field<?x?xf64>, %to: !field) {
  %field = stencil.cast %from : !stencil.field<?x?xf64> -> !field
  %0 = stencil.load %field : !field -> !temp
  %1 = stencil.apply(%t = %0 : !temp) -> (!temp) {
    %up = stencil.access %t[-1, 0] : !temp
    %right = stencil.access %t[0, 1] : !temp
    %sum = arith.addf %up, %right : f64
    stencil.return %sum : f64
  }
  %2 = stencil.apply(%t = %1 : !temp) -> (!temp) {
    %down = stencil.access %t[1, 0] : !temp
    %left = stencil.access %t[0, -1] : !temp
    %product = arith.mulf %down, %left : f64
    stencil.return %product : f64
  }
  stencil.store %2 to %to(<[0, 0], [8, 6]>) : !temp to !field
  func.return
}
func.func @step(%a: !field, %b: !field, %times: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %c, %d = scf.for %i = %zero to %times step %one
      iter_args(%old = %a, %new = %b) -> (!field, !field) {
    %0 = stencil.load %old : !field -> !temp
    %1 = stencil.apply(%t = %0 : !temp) -> (!temp) {
      %x = stencil.access %t[-2, -2] : !temp
      %y = stencil.access %t[2, 1] : !temp
      %difference = arith.subf %x, %y : f64
      stencil.return %difference : f64
    }
    stencil.store %1 to %new(<[0, 0], [8, 6]>) : !temp to !field
    scf.yield %new, %old : !field, !field
  }
  func.return
}"""


def test_stencils(tmp_path):
    passes = "stencil-storage-materialization,shape-inference,convert-stencil-to-ll-mlir"
    kernels, _ = loaded(STENCILS, passes, tmp_path)
    a, b = numpy.random.default_rng(1).random((2, 12, 10))
    first, expected = numpy.roll(a, 1, 0) + numpy.roll(a, -1, 1), b.copy()
    expected[2:10, 2:8] = first[3:11, 2:8] * first[2:10, 1:7]
    kernels.smooth_twice(*descriptor(a), address(b))
    assert (b == expected).all()

    old, new = a.copy(), b.copy()
    for _ in range(3):
        new[2:10, 2:8] = old[0:8, 0:6] - old[4:12, 3:9]
        old, new = new, old
    kernels.step(address(a), address(b), ctypes.c_long(3))
    assert (b == old).all() and (a == new).all()


POINTERS = """
!part = memref<?x2xi16, strided<[5, 1], offset: ?>>
func.func @move(%m: memref<4x5xi16>, %i: index, %j: index) {
  %part = memref.subview %m[%i, 1] [%j, 2] [1, 1] : memref<4x5xi16> to !part
  %x = memref.load %part[%i, %i] : !part
  memref.store %x, %m[%j, %i] : memref<4x5xi16>
  func.return
}
func.func @around(%p: !ptr_xdsl.ptr, %back: i8) {
  %before = ptr_xdsl.ptradd %p, %back : (!ptr_xdsl.ptr, i8) -> !ptr_xdsl.ptr
  %x = "ptr_xdsl.load"(%before) <{volatile}> : (!ptr_xdsl.ptr) -> i16
  %y = "ptr_xdsl.load"(%p) <{ordering}> : (!ptr_xdsl.ptr) -> i16
  "ptr_xdsl.store"(%p, %x) <{ordering}> : (!ptr_xdsl.ptr, i16) -> ()
  "ptr_xdsl.store"(%before, %y) <{volatile}> : (!ptr_xdsl.ptr, i16) -> ()
  func.return
}"""


def test_pointers(tmp_path):
    kernels, names = loaded(POINTERS, "convert-memref-to-ptr", tmp_path)
    assert names >= COMPARED
    items = numpy.arange(20, dtype=numpy.int16).reshape(4, 5)
    expected = items.copy()
    kernels.move(address(items), ctypes.c_long(1), ctypes.c_long(3))
    kernels.around(address(items[1:]), ctypes.c_byte(-4))
    expected[3, 1] = expected[1:, 1:][1, 1]
    expected[0, 3], expected[1, 0] = expected[1, 0], expected[0, 3]
    assert (items == expected).all()


def test_a_pointer_has_no_sizes():
    text = """func.func @f(%p: !ptr_xdsl.ptr) -> memref<?xi8> {
      %m = ptr_xdsl.from_ptr %p : !ptr_xdsl.ptr -> memref<?xi8>
      func.return %m : memref<?xi8>
    }"""
    with pytest.raises(Error, match="a pointer does not give the sizes"):
        mlir.by_api(text)
