"""Each rewrite of a small expression is checked on every input, at four bits."""

import itertools
import random

import pytest
from lowerdeck.analysis.folding import INTEGER_COMPARISONS
from lowerdeck.dialects.ext import build
from lowerdeck.dialects.interfaces import Operator as Op
from lowerdeck.dialects.interfaces import integer_type, promise_no_signed_wrap, vocabulary_of
from lowerdeck.rewriting import PatternSet
from lowerdeck.rewriting.rules import or_, rule, x, xor, y
from lowerdeck.transforms.ssa import simplify
from support.interpreter import POISON, Interpreter, Undefined
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Block, Region

I4 = integer_type(4)
NUMBERS = range(-8, 8)
FAMILIES = (
    (Op.ADD, Op.SUB, Op.XOR),
    (Op.MUL, Op.SHL, Op.SDIV, Op.SREM, Op.SUB),
    (Op.AND, Op.OR, Op.XOR),
    (Op.SHL, Op.LSHR, Op.ASHR, Op.UDIV, Op.UREM, Op.MUL),
    (Op.ADD, Op.SUB, Op.XOR, Op.SELECT, Op.ZEXT, Op.SEXT),
)
"""Operators that rules tend to combine."""


def random_expression(rng):
    block = Block(arg_types=(I4, I4))
    function = build.function("f", llvm.LLVMFunctionType((I4, I4), I4), body=Region(block))
    vocabulary, emit, family = vocabulary_of(function), build.Emitter(block), rng.choice(FAMILIES)
    favourite = rng.choice(NUMBERS)

    def leaf():
        number = rng.choice((0, 1, -1, 2, favourite, favourite, rng.choice(NUMBERS)))
        return rng.choice(block.args) if rng.random() < 0.5 else emit.constant(number, I4)

    def operands(value):
        return (value, leaf()) if rng.random() < 0.7 else (leaf(), value)

    def comparison(value):
        operator = rng.choice([Op.EQ, Op.NE, *sorted(INTEGER_COMPARISONS)])
        return emit(vocabulary.compute(operator, operands(value), i1))

    value = block.args[0]
    for operator in rng.choices(family, k=rng.choice((2, 2, 3))):
        if operator is Op.SELECT:
            inputs = (comparison(rng.choice((value, block.args[0]))), *operands(value))
        else:
            inputs = (comparison(value),) if operator in (Op.ZEXT, Op.SEXT) else operands(value)
        value = emit(vocabulary.compute(operator, inputs, I4))
        if rng.random() < 0.3:
            promise_no_signed_wrap(value.op)
    emit.insert(build.ret(value))
    return ModuleOp([function])


def table(module):
    interpreter, results = Interpreter(module), {}
    function = module.ops.first
    seconds = NUMBERS if function.body.block.args[1].uses else (0,)
    for case in itertools.product(NUMBERS, seconds):
        try:
            (results[case],) = interpreter.call("f", *case)
        except Undefined:
            results[case] = POISON
    return {case: result for case, result in results.items() if result is not POISON}


def check(seed):
    module = random_expression(random.Random(seed))
    original = module.clone()
    simplify.simplify(module.ops.first.body)
    interpreter = Interpreter(module)
    for case, result in table(original).items():
        assert interpreter.call("f", *case) == [result], f"{case}\n{original}\n{module}"


def test_rules_keep_each_result(sweep):
    for seed in range(50_000 if sweep else 700):
        check(seed)


def test_a_wrong_rule_is_caught(monkeypatch):
    wrong = PatternSet([rule("xor-is-or", xor(x, y), or_(x, y))])
    monkeypatch.setattr(simplify, "SIMPLIFICATIONS", wrong)
    with pytest.raises(AssertionError):
        for seed in range(200):
            check(seed)
