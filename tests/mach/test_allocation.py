"""The machine passes on random functions, judged by the checker and by running the code."""

import pytest
from lowerdeck.transforms.mach.pipeline import allocation_passes, finishing_passes
from support import toy
from xdsl.context import Context

INPUTS = [(first, 7) for first in range(4)]


def compile_module(module, optimize=True):
    for stage in [*allocation_passes(optimize, check=True), *finishing_passes(optimize)]:
        stage.apply(Context(), module)
        module.verify()


def behaviour(module):
    return [toy.execute(module.body.block.first_op, *each).events for each in INPUTS]


@pytest.mark.parametrize("registers", [4, 5, 8, 16])
def test_random_functions_keep_their_behaviour(registers, sweep):
    for seed in range(1500 if sweep else 60):
        module = toy.random_module(seed, registers, 2 + seed % 13, 3 + seed % 23, 2 + seed % 11)
        expected = behaviour(module)
        compile_module(module, optimize=seed % 5 != 0)
        assert behaviour(module) == expected, seed
