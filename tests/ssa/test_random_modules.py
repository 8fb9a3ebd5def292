"""Passes, in random orders, keep what random modules do."""

import random
import sys

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.rewriting import PatternSet, apply_once, current_rewriter
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rewriter import OUTSIDE_PATTERNS
from lowerdeck.transforms import loops, ssa
from lowerdeck.transforms.ssa.pipeline import Optimize
from support.interpreter import Interpreter, Undefined, defined
from support.random_ir import WORDS, interesting, random_module
from xdsl.dialects import llvm
from xdsl.parser import Parser
from xdsl.pattern_rewriter import PatternRewriteWalker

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


def check(seed, spoil=lambda module: None, run=run_passes):
    text, width = random_module(seed)
    ctx, rng = new_context(), random.Random(seed)
    module = Parser(ctx, text).parse_module()
    inputs = {(interesting(rng, width), interesting(rng, width)) for _ in range(12)}
    expected = {case: found for case in inputs if (found := behaviour(module, *case, width))}
    steps = rng.choices(STEPS, k=16) if seed % 4 else [PIPELINE]
    run(ctx, module, ",".join(steps), verify_each=True)
    spoil(module)
    assert {case: behaviour(module, *case, width) for case in expected} == expected, (seed, steps)


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_behaviour_is_kept(first, sweep):
    for seed in range(first, first + 40):
        for more in range(50 if sweep else 1):
            check(seed + 120 * more)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.one_in(2)
def test_any_rewrite_may_be_left_out_or_be_the_last(seed):
    rng = random.Random(seed)
    patterns = [each for step in Optimize().passes() for each in getattr(step, "patterns", ())]
    optional = sorted({each.name for each in patterns if not each.is_required})
    with monitored_by(Monitor(rng.sample(optional, len(optional) // 3), rng.randrange(300))):
        check(seed)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.one_in(2)
def test_the_stock_walker_can_stand_in_for_our_driver(seed, monkeypatch):
    """It tries each pattern on every op of the module, once the analyses have run to their end."""

    def run(ctx, module, passes, **options):
        def walk(patterns, ops):
            if current_rewriter() is not OUTSIDE_PATTERNS:
                return apply_once(patterns, ops)  # A pattern's own use of the driver.
            list(ops)
            if not isinstance(patterns, PatternSet):
                patterns = PatternSet(patterns)
            return PatternRewriteWalker(patterns).rewrite_module(module)

        for name, source in list(sys.modules.items()):
            if name.startswith((ssa.__name__, "lowerdeck.rewriting.planned")) and hasattr(
                source, "apply_once"
            ):
                monkeypatch.setattr(source, "apply_once", walk)
        run_passes(ctx, module, passes, **options)

    check(seed, run=run)


def test_a_changed_result_is_caught():
    def return_the_first_argument(module):
        for op in module.ops.last.walk():
            if isinstance(op, llvm.ReturnOp):
                op.operands = op.parent_region().blocks[0].args[:1]

    with pytest.raises(AssertionError):
        for seed in range(10):
            check(seed, return_the_first_argument)
