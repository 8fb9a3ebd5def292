"""Block frequencies obey the flow equations, and follow profiles and cold paths."""

from random import Random

import pytest
from lowerdeck.analysis.cfg import edges_into
from lowerdeck.analysis.frequency import WEIGHTS, Frequencies, block_frequencies
from xdsl.dialects import cf, func, llvm
from xdsl.dialects.builtin import DenseArrayBase, i1, i32
from xdsl.ir import Block, Region


def graph(*successors):
    """A region in which block i goes to `successors[i]`; None is `unreachable`."""
    blocks = [Block(arg_types=[] if index else [i1]) for index in range(len(successors))]
    for block, targets in zip(blocks, successors, strict=True):
        match targets:
            case None:
                block.add_op(llvm.UnreachableOp())
            case []:
                block.add_op(func.ReturnOp())
            case [only]:
                block.add_op(cf.BranchOp(blocks[only]))
            case [yes, no]:
                block.add_op(
                    cf.ConditionalBranchOp(blocks[0].args[0], blocks[yes], [], blocks[no], [])
                )
    return Region(blocks)


def frequencies(region):
    return list(block_frequencies(region).values())


def test_nested_loops_multiply():
    assert frequencies(graph([1], [2], [2, 3], [1, 4], [])) == pytest.approx([1, 16, 256, 16, 1])


def test_a_path_that_cannot_return_is_cold():
    _, cold, _, warm = frequencies(graph([1, 3], [2], None, []))
    assert 0 < cold < 0.001
    assert warm > 0.999


def test_a_profile_overrides_the_guess():
    region = graph([1], [1, 2], [])
    region.blocks[1].last_op.attributes[WEIGHTS] = DenseArrayBase.from_list(i32, [990, 10])
    assert frequencies(region) == pytest.approx([1, 100, 1], rel=1e-3)


def test_only_unreachable_blocks_never_run():
    entry, endless, unreachable = frequencies(graph([1], [1], [1]))
    assert endless > entry > unreachable == 0


@pytest.mark.parametrize("seed", range(60))
def test_what_enters_a_block_is_what_runs_it(seed):
    random, size = Random(seed), 12
    edges = [[i + 1, random.randrange(1, size)][: random.randint(1, 2)] for i in range(size - 1)]
    region = graph(*edges, [])
    result = Frequencies(region)
    assert result.blocks[region.last_block] == pytest.approx(1)
    if not any(loop.irreducible for loop in result.forest):
        for block in list(region.blocks)[1:]:
            inflow = sum(map(result.of_edge, edges_into(block)))
            assert inflow == pytest.approx(result.blocks[block])
