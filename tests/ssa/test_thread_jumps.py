"""Jump threading at size: through a very large block, and down a long ladder."""

import sys

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes, verify
from lowerdeck.transforms.ssa.thread import ThreadJumpsPass
from support.interpreter import Interpreter
from xdsl.parser import Parser


@pytest.mark.parametrize("length", [64, 2000])
def test_a_long_chain_of_shared_operands_is_folded(length):
    """Each op uses the last twice, so there are `2 ** length` paths to the block's argument."""
    chain = "\n".join(f"%x{n + 1} = llvm.and %x{n}, %x{n} : i32" for n in range(length))
    text = f"""llvm.func @f(%c: i1) -> i32 {{
      %zero = llvm.mlir.constant(0 : i32) : i32
      %five = llvm.mlir.constant(5 : i32) : i32
      llvm.cond_br %c, ^join(%five : i32), ^other
    ^other:
      llvm.br ^join(%zero : i32)
    ^join(%x0: i32):
      {chain}
      %set = llvm.icmp "ne" %x{length}, %zero : i32
      llvm.cond_br %set, ^yes, ^no
    ^yes:
      llvm.return %five : i32
    ^no:
      llvm.return %zero : i32
    }}"""
    module = Parser(new_context(), text).parse_module()
    run_passes(new_context(), module, "ssa-thread-jumps{size=5000}", verify_each=True)
    assert str(module).count("cond_br") == 1
    assert [Interpreter(module).call("f", flag) for flag in (-1, 0)] == [[5], [0]]


def ladder(rungs, test):
    """`if (test) s -= step` for rising n."""
    lines = ["llvm.func @f(%s: i32, %step: i32) -> i32 {", "llvm.br ^rung0(%s : i32)"]
    for n in range(rungs):
        lines += [
            f"^rung{n}(%s{n}: i32):",
            f"%bound{n} = llvm.mlir.constant({n} : i32) : i32",
            f"%twice{n} = llvm.add %s{n}, %s{n} : i32",
            f"%above{n} = llvm.icmp {test.format(n=n)}, %bound{n} : i32",
            f"llvm.cond_br %above{n}, ^then{n}, ^rung{n + 1}(%s{n} : i32)",
            f"^then{n}:",
            f"%less{n} = llvm.sub %s{n}, %step : i32",
            f"llvm.br ^rung{n + 1}(%less{n} : i32)",
        ]
    end = [f"^rung{rungs}(%last: i32):", "%sum = llvm.add %last, %twice1 : i32"]
    text = "\n".join([*lines, *end, "llvm.return %sum : i32", "}"])
    return Parser(new_context(), text).parse_module()


@pytest.mark.parametrize("test", ['"sgt" %s{n}', '"eq" %step'])
def test_a_ladder_is_threaded_with_work_in_step_with_its_length(test):
    """Once `s > n` fails, so do all that follow. Where `step == n` holds, the next one fails."""

    def lines_run(module):
        """Counted, since times are noisy."""
        count = 0

        def trace(*_):
            nonlocal count
            count += 1
            return trace

        outer = sys.gettrace()
        sys.settrace(trace)
        try:
            ThreadJumpsPass().apply(new_context(), module)
        finally:
            sys.settrace(outer)
        return count

    short, long = ladder(40, test), ladder(160, test)
    assert lines_run(long) < 4.4 * lines_run(short)
    verify(long)
    inputs = [(-5, 1), (1, 0), (100, 1), (1000, 2)]
    before, after = Interpreter(ladder(160, test)), Interpreter(long)
    assert [after.call("f", *each) for each in inputs] == [before.call("f", *e) for e in inputs]
