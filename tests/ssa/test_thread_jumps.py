"""Jump threading through a block far larger than the default allows."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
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
