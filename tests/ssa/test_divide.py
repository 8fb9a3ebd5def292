"""Division by constants gives what division does: for every byte, and at the hard places."""

import random

import pytest
from lowerdeck.analysis.folding import fold_integers, signed
from lowerdeck.dialects.interfaces import Operator, operator_of
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support.interpreter import Interpreter
from xdsl.parser import Parser

DIVISIONS = (Operator.SDIV, Operator.SREM, Operator.UDIV, Operator.UREM)


def expanded(operator, width, divisors, mask):
    text = "".join(
        f"""llvm.func @f{index}(%x: i{width}) -> i{width} {{
              %d = llvm.mlir.constant({divisor} : i{width}) : i{width}
              %mask = llvm.mlir.constant({mask} : i{width}) : i{width}
              %y = llvm.and %x, %mask : i{width}
              %r = llvm.{operator} %y, %d : i{width}
              llvm.return %r : i{width}
            }}"""
        for index, divisor in enumerate(divisors)
    )
    module = Parser(new_context(), text).parse_module()
    run_passes(new_context(), module, "ssa-divide", verify_each=True)
    assert not any(operator_of(op) in DIVISIONS for op in module.walk())
    return Interpreter(module)


def hard_dividends(divisor, width):
    """The error grows with the dividend, and shows first just before a multiple."""
    size, half = abs(divisor), 1 << (width - 1)
    ends = [0, half, -half, 2 * half, half // size * size, -(half // size * size)]
    ends.append((2 * half - 1) // (divisor % (2 * half)) * divisor)
    return {signed(end + step, width) for end in (*ends, size, -size) for step in (-1, 0, 1)}


@pytest.mark.parametrize("operator", DIVISIONS)
@pytest.mark.parametrize(("width", "mask"), [(8, -1), (8, 127), (32, -1), (32, 127), (64, -1)])
def test_expansions_are_exact(operator, width, mask, sweep):
    rng, half = random.Random(width), 1 << (width - 1)
    divisors = [2, 3, 7, 14, 64, 100, -2, -7, half - 1, 1 - half]
    divisors += [rng.getrandbits(rng.randrange(2, width)) | 2 for _ in range(2000 if sweep else 10)]
    functions = expanded(operator, width, divisors, mask)
    for index, divisor in enumerate(divisors):
        for x in range(-128, 128) if width == 8 else hard_dividends(divisor, width):
            expected = fold_integers(operator, (x & mask, divisor), width, width)
            assert functions.call(f"f{index}", x) == [expected], (x, divisor)
