"""Passes, in random orders, keep what random modules do."""

import random

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.transforms import loops, ssa
from support.interpreter import Interpreter, Undefined, defined
from support.random_ir import WORDS, interesting, random_module
from xdsl.dialects import llvm
from xdsl.parser import Parser

STEPS = sorted(name for name in ssa.PASSES | loops.PASSES if name.startswith("ssa-"))
PIPELINE = "lowerdeck-optimize{target=riscv64}"
"""The interpreter has no vectors."""


def behaviour(module, a, b, width):
    interpreter, memory = Interpreter(module), list(range(WORDS * width // 8))
    try:
        (result,) = interpreter.call("f", a, b, (memory, 0), (memory, 0))
        return defined(result), list(map(defined, memory)), interpreter.log
    except Undefined:
        return None


def check(seed, spoil=lambda module: None):
    text, width = random_module(seed)
    ctx, rng = new_context(), random.Random(seed)
    module = Parser(ctx, text).parse_module()
    inputs = {(interesting(rng, width), interesting(rng, width)) for _ in range(12)}
    expected = {case: found for case in inputs if (found := behaviour(module, *case, width))}
    steps = rng.choices(STEPS, k=16) if seed % 4 else [PIPELINE]
    run_passes(ctx, module, ",".join(steps), verify_each=True)
    spoil(module)
    assert {case: behaviour(module, *case, width) for case in expected} == expected, (seed, steps)


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_behaviour_is_kept(first, sweep):
    for seed in range(first, first + 40):
        for more in range(50 if sweep else 1):
            check(seed + 120 * more)


def test_a_changed_result_is_caught():
    def return_the_first_argument(module):
        for op in module.ops.last.walk():
            if isinstance(op, llvm.ReturnOp):
                op.operands = op.parent_region().blocks[0].args[:1]

    with pytest.raises(AssertionError):
        for seed in range(10):
            check(seed, return_the_first_argument)
