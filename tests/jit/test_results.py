"""Arrays that come back, and who frees what."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from lowerdeck.plugins.jit import jit

TEXT = """
!row = memref<?xf64>
!view = memref<?xf64, strided<[2], offset: 1>>
memref.global "private" constant @primes : memref<3xi32> = dense<[2, 3, 5]>
memref.global "private" @state : memref<i32> = dense<7>
func.func @full(%size: index, %value: f64) -> (!row, index, !view) {
  %c1 = arith.constant 1 : index
  %new = memref.alloc(%size) {alignment = 64} : !row
  %never_freed = memref.alloc(%size) : !row
  linalg.fill ins(%value : f64) outs(%never_freed : !row)
  memref.copy %never_freed, %new : !row to !row
  %half = arith.shrui %size, %c1 : index
  %odd = memref.subview %new[1] [%half] [2] : !row to !view
  return %new, %half, %odd : !row, index, !view
}
func.func @odd(%a: !row) -> !view {
  %c2 = arith.constant 2 : index
  %odd = memref.subview %a[1] [%c2] [2] : !row to !view
  return %odd : !view
}
func.func @globals() -> (memref<3xi32>, memref<i32>) {
  %primes = memref.get_global @primes : memref<3xi32>
  %state = memref.get_global @state : memref<i32>
  return %primes, %state : memref<3xi32>, memref<i32>
}
func.func @unranked(%size: index) -> memref<*xi1> {
  %true = arith.constant true
  %new = memref.alloc(%size) : memref<2x?xi1>
  linalg.fill ins(%true : i1) outs(%new : memref<2x?xi1>)
  %any = memref.cast %new : memref<2x?xi1> to memref<*xi1>
  return %any : memref<*xi1>
}
func.func @fail_late(%size: index, %indices: memref<1xindex>) -> f64 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f64
  %new = memref.alloc(%size) : !row
  linalg.fill ins(%one : f64) outs(%new : !row)
  %at = memref.load %indices[%c0] : memref<1xindex>
  %x = memref.load %new[%at] : !row
  return %x : f64
}
func.func @release(%a: !row) {
  memref.dealloc %a : !row
  return
}
func.func @freed(%size: index, %twice: i1) -> !row {
  %new = memref.alloc(%size) : !row
  memref.dealloc %new : !row
  scf.if %twice {
    memref.dealloc %new : !row
  }
  return %new : !row
}
func.func @double(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %sum = linalg.add ins(%a, %a : tensor<?xf32>, tensor<?xf32>)
    outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %sum, %a : tensor<?xf32>, tensor<?xf32>
}
"""


class MallocInfo(ctypes.Structure):
    names = "arena free_chunks fast_chunks regions mapped unused fast_bytes used free top"
    _fields_ = [(name, ctypes.c_size_t) for name in names.split()]


def bytes_in_use():
    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = MallocInfo
    return ask().used + ask().mapped


@pytest.fixture(scope="module")
def kernels():
    return jit(TEXT)


def test_results_share_a_block_which_goes_with_the_last(kernels):
    size, before = 1 << 20, bytes_in_use()
    whole, half, odd = kernels.full(size, 2.5)
    assert (whole.shape, half, odd.strides) == ((size,), size // 2, (16,))
    assert whole.ctypes.data % 64 == 0
    whole[3] = 4
    del whole
    assert round((bytes_in_use() - before) / (8 * size)) == 1
    assert odd[:3].tolist() == [2.5, 4, 2.5]
    del odd
    assert bytes_in_use() - before < size
    assert kernels.full(0, 1.0)[0].shape == (0,)


def test_a_call_leaks_nothing_whether_it_fails_or_not(kernels):
    size, before = 1 << 20, bytes_in_use()
    assert kernels.fail_late(size, np.array([5])) == 1
    with pytest.raises(IndexError):
        kernels.fail_late(size, np.array([-1]))
    assert kernels.unranked(size).all()
    assert bytes_in_use() - before < size


def test_a_view_keeps_its_argument(kernels):
    given = np.arange(4.0)
    view, alive = kernels.odd(given), weakref.ref(given)
    view[0] = 9
    assert given[1] == 9
    given.flags.writeable = False
    assert not kernels.odd(given).flags.writeable
    del given
    assert alive() is not None and view.tolist() == [9, 3]
    del view
    assert alive() is None


def test_a_global_keeps_its_module():
    start, end = TEXT.index("memref.global"), TEXT.index("func.func")
    function = TEXT[TEXT.index("func.func @globals") : TEXT.index("func.func @unranked")]
    kernels = jit(TEXT[start:end] + function)
    primes, state = kernels.globals()
    state[()] += 1
    assert kernels.globals()[1] == 8
    del kernels
    gc.collect()
    assert primes.tolist() == [2, 3, 5] and not primes.flags.writeable


def test_an_unranked_result(kernels):
    assert kernels.unranked(3).tolist() == [[True] * 3] * 2


def test_wrong_frees_are_refused(kernels):
    with pytest.raises(ValueError, match=r"frees argument 1 \(%a\)"):
        kernels.release(np.zeros(4))
    with pytest.raises(ValueError, match="result 1 lies in memory that has been freed"):
        kernels.freed(4, False)
    with pytest.raises(ValueError, match="frees memory twice"):
        kernels.freed(4, True)


def test_tensors_are_values(kernels):
    given = np.arange(3, dtype="f")
    given.flags.writeable = False
    total, same = kernels.double(given)
    assert (total.tolist(), same.tolist(), given.tolist()) == ([0, 2, 4], [0, 1, 2], [0, 1, 2])
    assert same.flags.writeable and not np.shares_memory(same, given)
