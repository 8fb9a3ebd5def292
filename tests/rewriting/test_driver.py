"""Our patterns run under xDSL's walker, and xDSL's under our driver."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.interfaces import Inexpressible, Operator
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import Pattern, apply_once, apply_to_fixpoint
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rules import add, c, mul, rule, smulh, x
from lowerdeck.transforms.ssa.algebra import RULES
from lowerdeck.transforms.ssa.simplify import SIMPLIFICATIONS
from xdsl.dialects import arith
from xdsl.parser import Parser
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

TEXT = """
func.func @f(%a: i32, %b: i32) -> i32 {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %same = arith.maxsi %a, %b : i32
  %0 = arith.addi %three, %same : i32
  %1 = arith.addi %0, %five : i32
  %2 = arith.subi %1, %a : i32
  func.return %2 : i32
}"""


class TakeFirstOfMaximum(RewritePattern):
    """Written for xDSL alone. Once it has fired, the algebra can reduce `f` to 8."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.MaxSIOp, rewriter: PatternRewriter):
        rewriter.replace(op, arith.OrIOp(op.lhs, op.lhs))


@pytest.fixture
def module():
    return Parser(new_context(), TEXT).parse_module()


def body(module):
    return list(module.ops.first.body.ops)


def assert_gives_eight(module):
    module.verify()
    constant, _ = body(module)
    assert constant.value.value.data == 8


@pytest.mark.parametrize("ours", [RULES, [SIMPLIFICATIONS]], ids=["rules", "whole-pass"])
def test_the_algebra_runs_under_the_stock_walker(module, ours):
    applier = GreedyRewritePatternApplier([TakeFirstOfMaximum(), *ours])
    assert PatternRewriteWalker(applier).rewrite_module(module)
    assert_gives_eight(module)


def test_a_stock_pattern_runs_under_our_driver(module):
    assert apply_to_fixpoint([TakeFirstOfMaximum(), *SIMPLIFICATIONS.patterns], body(module))
    assert_gives_eight(module)


def test_what_a_dialect_cannot_say_is_taken_back(module):
    before = str(module)
    needs_high_product = rule("high-product", add(x, c), smulh(mul(x, x), c + 1))
    assert not apply_once([needs_high_product], body(module))
    assert not PatternRewriteWalker(needs_high_product).rewrite_module(module)
    assert str(module) == before


def test_rules_that_undo_each_other_are_named(module):
    there, back = rule("there", add(x, c), x - -c), rule("back", x - c, add(x, -c))
    with pytest.raises(Error, match="still firing: 'back', 'there'"):
        apply_to_fixpoint([there, back], body(module))


class StopHalfWay(Pattern):
    roots = (arith.SubiOp,)

    def rewrite(self, op, rewriter):
        rewriter.set_operand(op, 0, op.rhs)
        raise Inexpressible("the rest")


def test_a_rewrite_that_cannot_be_taken_back_is_an_error(module):
    with pytest.raises(Error, match="cannot express the rest"):
        apply_once([StopHalfWay()], body(module))


def test_a_class_is_no_pattern(module):
    with pytest.raises(TypeError, match="StopHalfWay is a class"):
        apply_once([StopHalfWay], body(module))


def simplified(module, monitor):
    with monitored_by(monitor):
        apply_to_fixpoint([TakeFirstOfMaximum(), *RULES], body(module))
    return {name: count for (_, name), count in monitor.counts.items()}


def test_rewrites_are_counted(module):
    fired = simplified(module, Monitor())
    assert fired == {"TakeFirstOfMaximum": 1, "or-self": 1, "add-twice": 1, "sub-addend": 1}


def test_a_pattern_can_be_disabled(module):
    assert "sub-addend" not in simplified(module, Monitor(disabled=["or-self"]))


def test_rewrites_stop_at_the_limit(module):
    assert simplified(module, Monitor(max_rewrites=2)) == {"TakeFirstOfMaximum": 1, "or-self": 1}


class MarkAsLowered(Pattern):
    roots = (arith.SubiOp,)
    is_required = True

    def rewrite(self, op, rewriter):
        rewriter.notify_op_modified(op)


def test_a_required_pattern_always_runs(module):
    with monitored_by(Monitor(max_rewrites=0)):
        assert apply_once([MarkAsLowered()], body(module))
    with monitored_by(Monitor(["MarkAsLowered"])), pytest.raises(Error, match="cannot be disabled"):
        apply_once([MarkAsLowered()], body(module))


@pytest.mark.parametrize("under_xdsl", [False, True])
def test_a_pattern_is_tried_only_on_its_root_operators(module, under_xdsl):
    tried = []

    class OnSums(Pattern):
        root_operators = (Operator.ADD,)

        def rewrite(self, op, rewriter):
            tried.append(op.name)

    if under_xdsl:
        PatternRewriteWalker(OnSums()).rewrite_module(module)
    else:
        apply_once([OnSums()], body(module))
    assert tried == ["arith.addi"] * 2
