"""The order of a block that has more values live than the CPU has registers."""

from lowerdeck.plugins.names import new_context
from lowerdeck.transforms.codegen.pressure_order import with_least_pressure
from xdsl.dialects import llvm
from xdsl.parser import Parser

TERMS = 30


def loads_then_sums(between=""):
    loads = [f"%v{n} = llvm.load %p : !llvm.ptr -> i64" for n in range(TERMS)]
    sums = [f"%s{n + 1} = llvm.add %s{n}, %v{n} : i64" for n in range(TERMS)]
    body = "\n".join([*loads, between, *sums, f"llvm.return %s{TERMS} : i64"])
    text = f"llvm.func @f(%p: !llvm.ptr, %s0: i64) -> i64 {{\n{body}\n}}"
    [function] = Parser(new_context(), text).parse_module().ops
    return list(function.body.block.ops)


def test_each_load_waits_for_the_sum_that_needs_it():
    order = with_least_pressure(loads_then_sums(), registers=14)
    assert [type(op) for op in order[:-1]] == [llvm.LoadOp, llvm.AddOp] * TERMS


def test_a_block_that_fits_keeps_its_order():
    ops = loads_then_sums()
    assert with_least_pressure(ops, registers=TERMS + 2) == ops


def test_no_load_passes_a_store():
    order = with_least_pressure(loads_then_sums("llvm.store %s0, %p : i64, !llvm.ptr"), 14)
    kinds = [type(op) for op in order]
    assert llvm.LoadOp not in kinds[kinds.index(llvm.StoreOp) :]
