"""Terms as ops."""

import sys
from itertools import product

from lowerdeck.analysis.cfg import ops_in
from lowerdeck.analysis.folding import fold_integers
from lowerdeck.dialects.ext import build
from lowerdeck.dialects.interfaces import Operator as Op
from lowerdeck.dialects.interfaces import integer_of, operator_of
from lowerdeck.transforms.ssa.edit.builder import Builder
from lowerdeck.transforms.ssa.edit.term_builder import TermBuilder
from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i8
from xdsl.ir import Block, Region


def empty_function():
    block = Block([end := build.ret()], arg_types=[i8])
    function = build.function("f", llvm.LLVMFunctionType([i8]), body=Region(block))
    return function, TermBuilder(Builder(function.body, end)), block.args[0]


def operators(function):
    return [operator for op in ops_in(function.body) if (operator := operator_of(op))]


def test_needed_terms_are_built_once_and_in_the_order_written():
    function, terms, parameter = empty_function()
    x = terms.term(parameter)
    square, _unused, half = x * x, x - 3, x >> 1
    terms.build_all([half ^ square, square])
    assert operators(function) == [Op.MUL, Op.LSHR, Op.XOR]


def test_a_term_may_be_deeper_than_the_stack():
    function, terms, parameter = empty_function()
    total = x = terms.term(parameter)
    for _ in range(depth := 3 * sys.getrecursionlimit()):
        total += x
    terms.build(total)
    assert len(operators(function)) == depth


def test_each_shortcut_keeps_the_value():
    _, terms, x = empty_function()
    zero, shortcuts = terms.builder.constant(0, i8), 0
    for operator, operands in product(Op, [(x, zero), (zero, x), (x, x)]):
        if operator in (Op.ULT, Op.ADD, Op.SUB, Op.MUL, Op.UMULH, Op.OR, Op.XOR, Op.SHL, Op.ASHR):
            type_ = i1 if operator is Op.ULT else i8
            result = terms.compute(operator, operands, type_)
            if result is x or integer_of(result) is not None:
                shortcuts += 1
                for n in range(-128, 128):
                    numbers = [n if each is x else 0 for each in operands]
                    expected = fold_integers(operator, numbers, 8, type_.width.data)
                    assert expected == (n if result is x else integer_of(result))
    assert shortcuts == 14
