"""The machine passes' patterns: each application leaves right code, under either driver."""

import pytest
from lowerdeck.dialects import mach
from lowerdeck.rewriting import PatternSet
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.mach import lay_out_blocks, propagate_copies, split_operands, stage
from lowerdeck.transforms.mach.pipeline import allocation_passes, finishing_passes
from support import toy
from xdsl.context import Context
from xdsl.pattern_rewriter import PatternRewriteWalker

PASSES = [*allocation_passes(check=True), *finishing_passes()]
OPTIONAL = sorted({each.name for step in PASSES for each in step.patterns if not each.is_required})


def behaviour(module):
    return [toy.execute(module.body.block.first_op, first, 7).events for first in range(4)]


def keeps_behaviour(seed, monitor=None):
    module = toy.random_module(seed, 5)
    expected = behaviour(module)
    with monitored_by(monitor):
        for step in PASSES:
            step.apply(Context(), module)
            module.verify()
    return behaviour(module) == expected


@pytest.mark.parametrize("name", OPTIONAL)
def test_any_optional_pattern_can_be_disabled(name):
    assert all(keeps_behaviour(seed, Monitor(disabled=[name])) for seed in range(2))


def test_any_rewrite_can_be_the_last():
    whole = Monitor()
    assert keeps_behaviour(3, whole)
    assert whole.optional_rewrites > 5
    for limit in range(0, whole.optional_rewrites, 2):
        assert keeps_behaviour(3, Monitor(max_rewrites=limit)), limit


def walk_with_xdsl(patterns, ops):
    [function] = {op if isinstance(op, mach.FuncOp) else op.parent_op() for op in ops} or [None]
    walker = PatternRewriteWalker(PatternSet(patterns))
    return function is not None and walker.rewrite_module(function.parent_op())


def test_xdsl_can_walk_in_place_of_our_driver(monkeypatch):
    for module in (lay_out_blocks, propagate_copies, split_operands, stage):
        monkeypatch.setattr(module, "apply_once", walk_with_xdsl)
    assert all(keeps_behaviour(seed) for seed in range(6))
