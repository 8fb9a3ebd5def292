"""Living in someone's process: loading, symbols, threads, and xDSL's own JIT."""

import ctypes
import math
import platform
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.jit import Backend, jit, native
from support import ROOT, need, run
from xdsl.dialects import arith
from xdsl.jit.context import JITContext, register_builtin_type_maps
from xdsl.utils.exceptions import JITException

CASES = "".join(
    f"case {n} {{\n%r = func.call @exp(%x, %k{n % 3}) : (f64, f64) -> f64\nscf.yield %r : f64\n}}\n"
    for n in range(9)
)
LINKED = f"""
llvm.mlir.global internal constant @text("lowerdeck\\00") : !llvm.array<10 x i8>
llvm.mlir.global @names(#ext.image<16, 0 = @text + 5, 8 = @strlen>) : !llvm.array<2 x !llvm.ptr>
llvm.func @strlen(!llvm.ptr) -> i64
llvm.func @length(%which: i64) -> i64 {{
  %names = llvm.mlir.addressof @names : !llvm.ptr
  %text = llvm.load %names : !llvm.ptr -> !llvm.ptr
  %at = llvm.getelementptr %names[%which] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.ptr
  %function = llvm.load %at : !llvm.ptr -> !llvm.ptr
  %length = llvm.call %function(%text) : !llvm.ptr, (!llvm.ptr) -> i64
  llvm.return %length : i64
}}
func.func @exp(%x: f64, %scale: f64) -> f64 attributes {{no_inline}} {{
  %e = math.exp %x : f64
  %scaled = arith.mulf %e, %scale : f64
  return %scaled : f64
}}
func.func @choose(%n: index, %x: f64) -> f64 {{
  %k0 = arith.constant 1.5 : f64
  %k1 = arith.constant 2.5 : f64
  %k2 = arith.constant 3.5 : f64
  %chosen = scf.index_switch %n -> f64
  {CASES} default {{
    scf.yield %x : f64
  }}
  return %chosen : f64
}}
func.func @wide(%a: i128, %b: i128) -> i128 {{
  %q = arith.divsi %a, %b : i128
  return %q : i128
}}
"""
COUNTER = """
llvm.mlir.global internal thread_local @count(0 : i32) : i32
llvm.func @next() -> i32 {
  %at = llvm.mlir.addressof @count : !llvm.ptr
  %old = llvm.load %at : !llvm.ptr -> i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %new = llvm.add %old, %one : i32
  llvm.store %new, %at : i32, !llvm.ptr
  llvm.return %new : i32
}
"""
RELAY = """
func.func private @outside(i32) -> i32
func.func @relay(%x: i32) -> i32 {
  %y = call @outside(%x) : (i32) -> i32
  %q = arith.divsi %x, %y : i32
  return %q : i32
}
"""
in_memory = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")


def check_linked(kernels):
    assert kernels.length(1) == 4
    expected = [math.exp(0.5) * (1.5 + n % 3) for n in range(9)]
    assert [kernels.choose(n, 0.5) for n in range(10)] == [*expected, 0.5]
    assert kernels.wide(10**30, 7) == 10**30 // 7


@in_memory
def test_data_tables_and_library_calls_need_no_tool(monkeypatch):
    monkeypatch.setenv("PATH", "")
    native.runtime.cache_clear()
    check_linked(jit(LINKED))


def test_other_hosts_go_through_the_toolchain(monkeypatch):
    need("cc")
    monkeypatch.setattr(native, "needs_system_linker", lambda module: True)
    monkeypatch.setattr(native, "runtime", native.Runtime)
    check_linked(kernels := jit(LINKED))
    with pytest.raises(ZeroDivisionError):
        kernels.wide(1, 0)


def test_each_thread_has_its_own_variable():
    need("cc")
    count = jit(COUNTER).next
    with ThreadPoolExecutor(1) as pool:
        assert [count(), count(), pool.submit(count).result(), count()] == [1, 2, 1, 3]


def permissions(address):
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(each, 16) for each in line.split()[0].split("-"))
        if start <= address < end:
            return line.split()[1]
    return None


@in_memory
def test_code_cannot_be_written_and_goes_with_its_last_function():
    gcd = jit(ROOT / "examples/gcd.mlir").gcd
    address = gcd._code.loaded.address("lowerdeck.entry.0")
    assert (gcd(12, 18), permissions(address)) == (6, "r-xp")
    del gcd
    assert permissions(address) != "r-xp"


def test_an_unknown_symbol_is_refused_at_its_declaration():
    with pytest.raises(Error, match=r"<text>:2:1: .*'outside' is defined neither"):
        jit(RELAY)
    with pytest.raises(TypeError, match="'outside' must be a ctypes function"):
        jit(RELAY, symbols={"outside": abs})


def test_a_callback_may_call_again_and_fail_there():
    def outside(x):
        if x == 2:
            with pytest.raises(ZeroDivisionError):
                relay(0)
        return 0 if x < 3 else 2

    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(outside)
    relay = jit(RELAY, symbols={"outside": callback}).relay
    del callback
    assert relay(8) == 4
    with pytest.raises(ZeroDivisionError):
        relay(2)


def test_the_gil_is_released():
    """The kernel waits for a flag that only another Python thread can set, or else gives up."""
    wait = jit("""
      llvm.func @usleep(i32) -> i32
      func.func @wait(%flags: memref<2xi32>) -> i32 {
        %one = arith.constant 1 : i32
        %limit = arith.constant 20000 : i32
        affine.store %one, %flags[0] : memref<2xi32>
        %left = scf.while (%tries = %limit) : (i32) -> i32 {
          %flag = affine.load %flags[1] : memref<2xi32>
          %goes_on = arith.cmpi sgt, %tries, %flag : i32
          scf.condition(%goes_on) %tries : i32
        } do {
        ^bb0(%tries: i32):
          %error = llvm.call @usleep(%one) : (i32) -> i32
          %fewer = arith.subi %tries, %one : i32
          scf.yield %fewer : i32
        }
        return %left : i32
      }""").wait
    flags = np.zeros(2, "i4")
    with ThreadPoolExecutor(1) as pool:
        tries_left = pool.submit(wait, flags)
        while not flags[0]:
            threading.Event().wait(0.001)
        flags[1] = 1 << 30
        assert tries_left.result() > 0


def test_threads_compile_call_and_fail_at_once():
    def work(number):
        divide = jit(f"""func.func @f(%x: i32) -> i32 {{
          %n = arith.constant {number * 60} : i32
          %q = arith.divsi %n, %x : i32
          return %q : i32
        }}""").f
        for _ in range(50):
            with pytest.raises(ZeroDivisionError):
                divide(0)
        return divide(60)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(8))) == list(range(8))
    finally:
        sys.setswitchinterval(interval)


def test_xdsls_jit_uses_our_back_end():
    context = JITContext(Backend())
    register_builtin_type_maps(context)
    context.pyast_ctx.register_function(float.__add__, arith.AddfOp)

    @context.jit(Callable[[float, float], float])
    def plus(a: float, b: float) -> float:
        return a + b

    assert plus(2.0, 0.5) == 2.5
    module = context.pyast_ctx.parse_program(plus.original_func).module
    with pytest.raises(JITException, match="no function 'minus'"):
        Backend().jit(module, "minus", context.pyast_ctx.ir_context)


def test_the_example_of_a_users_dialect():
    example = ROOT / "examples/own_dialect.py"
    assert run(sys.executable, example).stdout == "[1.  1.5 3.  9. ]\n"
    assert len(example.read_text().splitlines()) < 100
