"""The machine passes on random functions, judged by the checker and by running the code."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import mach
from lowerdeck.transforms.mach.pipeline import allocation_passes, finishing_passes
from support import toy
from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.ir import Block, Region
from xdsl.parser import Parser

INPUTS = [(first, 7) for first in range(4)]


def compile_module(module, optimize=True):
    for stage in [*allocation_passes(optimize, check=True), *finishing_passes(optimize)]:
        stage.apply(Context(), module)
        module.verify()


def behaviour(module):
    return [toy.execute(module.body.block.first_op, *each).events for each in INPUTS]


@pytest.mark.parametrize("registers", [4, 5, 8, 16])
@pytest.mark.one_in(2)
def test_random_functions_keep_their_behaviour(registers, sweep):
    for seed in range(1500 if sweep else 40):
        module = toy.random_module(seed, registers, 2 + seed % 13, 3 + seed % 23, 2 + seed % 11)
        expected = behaviour(module)
        compile_module(module, optimize=seed % 5 != 0)
        assert behaviour(module) == expected, seed


def reread(module):
    ctx = Context()
    for dialect in (Builtin, mach.Mach, toy.Toy):
        ctx.load_dialect(dialect)
    return Parser(ctx, str(module)).parse_module()


def test_large_functions_keep_their_behaviour(sweep):
    for seed in range(40 if sweep else 3):
        module = toy.random_module(seed, 8, blocks=40, variables=40, length=20)
        expected = behaviour(module)
        compile_module(module)
        assert behaviour(module) == expected, seed


def test_every_stage_continues_from_text(sweep):
    for seed in range(200 if sweep else 8):
        direct, through_text = (toy.random_module(seed, 5) for _ in range(2))
        compile_module(direct)
        for stage in [*allocation_passes(), *finishing_passes()]:
            through_text = reread(through_text)
            stage.apply(Context(), through_text)
        assert through_text.is_structurally_equivalent(direct), seed


def test_optimising_pays():
    def executed(optimize):
        modules = [toy.random_module(seed, 8) for seed in range(20)]
        for module in modules:
            compile_module(module, optimize)
        return sum(toy.execute(each.body.block.first_op, 1, 7).instructions for each in modules)

    assert executed(optimize=True) < executed(optimize=False)


def test_an_instruction_that_needs_too_many_registers_is_named():
    block = Block()
    values = [toy.MIX(toy.R, toy.SP, toy.SP) for _ in range(5)]
    block.add_ops([*values, mach.RETURN(*(mach.implicit(op.result) for op in values))])
    with pytest.raises(Error, match=r"mach\.return needs more registers of class `r`"):
        compile_module(ModuleOp([mach.FuncOp("f", "toy4", Region(block))]))
