"""The tiles of a reduction of dynamic shape are compiled by the first call that gains by them."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from lowerdeck.plugins.jit import jit, native

PRODUCT = """
!matrix = memref<?x?xf32>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}"""
QUOTIENTS = """
memref.global "private" @calls : memref<i32> = dense<0>
func.func @f(%a: tensor<?x?xi32>, %by: i32, %negates: i1) -> tensor<?xi32> {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %calls = memref.get_global @calls : memref<i32>
  %old = memref.load %calls[] : memref<i32>
  %new = arith.addi %old, %one : i32
  memref.store %new, %calls[] : memref<i32>
  %n = tensor.dim %a, %c1 : tensor<?x?xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %first = linalg.fill ins(%new : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
  %sums = linalg.reduce ins(%a : tensor<?x?xi32>) outs(%first : tensor<?xi32>) dimensions = [0]
    (%x: i32, %sum: i32) {
      %quotient = arith.divsi %x, %by : i32
      %negated = arith.subi %one, %quotient : i32
      %term = arith.select %negates, %negated, %quotient : i32
      %next = arith.addi %sum, %term : i32
      linalg.yield %next : i32
    }
  return %sums : tensor<?xi32>
}"""


@pytest.fixture
def loads(monkeypatch):
    """A weak reference to each piece of code that is loaded."""
    native.runtime()
    load, found = native.load, []

    def noting(module, **options):
        found.append(weakref.ref(loaded := load(module, **options)))
        return loaded

    monkeypatch.setattr(native, "load", noting)
    return found


def squared(function, size):
    a = np.random.default_rng(size).random((size, size), "f")
    function(a, a, c := np.zeros_like(a))
    np.testing.assert_allclose(c, a @ a, rtol=1e-5)
    return c.tolist()


def test_they_are_compiled_once_change_no_small_result_and_are_freed(loads):
    product = jit(PRODUCT).f
    small = squared(product, 5)
    assert len(loads) == 1
    assert squared(product, 40) == squared(product, 40)
    assert len(loads) == 2 and squared(product, 5) == small
    del product
    gc.collect()
    assert [each() for each in loads] == [None, None]


def test_threads_may_need_them_at_once(loads):
    product = jit(PRODUCT).f
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(squared, [product] * 4, [30] * 4)
    assert others == [first] * 3 and len(loads) == 2


def test_they_take_what_the_op_uses_and_keep_its_checks():
    f, a = jit(QUOTIENTS).f, np.arange(600, dtype="i").reshape(20, 30)
    assert np.array_equal(f(a, 7, False), 1 + (a // 7).sum(0))
    assert np.array_equal(f(a, 3, True), 2 + (1 - a // 3).sum(0))
    with pytest.raises(ZeroDivisionError, match="<text>:15"):
        f(a, 0, False)


def test_a_call_fails_if_their_compilation_does_and_the_next_tries_again(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    product = jit(PRODUCT).f
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="was cut short"):
        patch.setattr(native, "load", interrupted)
        patch.setattr("sys.unraisablehook", lambda _: None)
        squared(product, 20)
    squared(product, 20)
