"""Each rule of the algebra fires on some op, with all the others there to get in its way."""

from lowerdeck.checkers.rules.cases import typings, variables_of
from lowerdeck.checkers.rules.trial import examples
from lowerdeck.dialects.ext import build
from lowerdeck.rewriting import apply_once, current_rewriter
from lowerdeck.rewriting.constants import ConstantPool
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rules import add, rule, x
from lowerdeck.rewriting.rules.nodes import AnyValue, Output
from lowerdeck.transforms.ssa.algebra import RULES
from lowerdeck.transforms.ssa.simplify import SIMPLIFICATIONS
from xdsl.dialects import llvm
from xdsl.ir import Block, Region


def function_with_source(compiled, found):
    """The rule's source as ops, on the example's constants and on parameters for its values."""
    values = [node for node in variables_of(compiled.source) if isinstance(node, AnyValue)]
    types = [found.type_of(node.type) for node in values]
    block = Block(arg_types=types)
    signature = llvm.LLVMFunctionType(types, found.type_of(compiled.source.type))
    function = build.function("f", signature, body=Region(block))
    block.add_op(end := build.ret())
    found.values.update(zip([node.key for node in values], block.args, strict=True))
    output = Output(current_rewriter(), end, ConstantPool(function.body))
    end.operands = [compiled.source.build(found, output)]
    return function, end.operands[0].op


def fires(each, patterns=SIMPLIFICATIONS):
    for types in reversed(typings(each.compiled)):
        for found in examples(each.compiled, types):
            _, root = function_with_source(each.compiled, found)
            with monitored_by(monitor := Monitor()):
                apply_once(patterns, [root])
            if monitor.counts["", each.name]:
                return True
    return False


def test_each_rule_fires():
    assert [each.name for each in RULES if not fires(each)] == []


def test_a_rule_that_another_hides_is_caught():
    hidden = rule("add-zero-again", add(x, 0), x)
    assert fires(hidden, [hidden, *RULES]) and not fires(hidden, [*RULES, hidden])
