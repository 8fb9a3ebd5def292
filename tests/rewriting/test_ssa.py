"""Where blocks get arguments, in a CFG that grows and in one that is finished."""

from random import Random

import pytest
from lowerdeck.analysis.cfg import edges_from, edges_into
from lowerdeck.analysis.dominators import DominatorTree
from lowerdeck.dialects.ext import build
from lowerdeck.rewriting.ssa import Join, NewArguments, SSABuilder
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Block, Region


def passed_to(block):
    return {edge.source: edge.arguments for edge in edges_into(block)}


def test_a_join_takes_the_slots_that_differ_or_may_change():
    left, right, latch = Block(arg_types=[i32, i32]), Block(), Block()
    a, b = left.args
    join, arguments = Join(), NewArguments()

    def arrive(block, *slots):
        block.add_op(build.br(join.block))
        join.incoming[block] = slots

    arrive(left, a, a, None, a)
    arrive(right, a, b, None, a)
    taken = join.open(arguments, changing=[2, 3])
    arrive(latch, a, taken[1], None, b)
    arguments.finish()

    assert list(taken) == [1, 3]
    assert join.block.args == (taken[1], taken[3])
    assert passed_to(join.block) == {left: [a, a], right: [b, a], latch: [taken[1], b]}


def test_a_variable_gets_an_argument_only_where_it_is_read():
    entry, then, join = Block(arg_types=[i1, i32, i32]), Block(), Block()
    flag, a, b = entry.args
    entry.add_op(build.cond_br(flag, then, join))
    then.add_op(build.br(join))
    join.add_op(build.ret())
    ssa = SSABuilder(DominatorTree(Region([entry, then, join])))
    read = ssa.variable(i32, {entry: a, then: b})
    unread = ssa.variable(i32, {entry: b, then: a})

    assert unread.on_entry(then) is b
    value = read.on_entry(join)
    ssa.finish()

    assert join.args == (value,)
    assert passed_to(join) == {entry: [a], then: [b]}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("has_frontiers", [True, False])
def test_each_path_carries_the_last_definition(seed, has_frontiers):
    """In a random graph, which may be irreducible, by frontiers and by live ranges."""
    random = Random(seed)
    entry, blocks = Block(arg_types=[i1, *[i32] * 12]), [Block() for _ in range(11)]
    flag, *values = entry.args
    for block, following in zip([entry, *blocks], blocks, strict=False):
        block.add_op(build.cond_br(flag, following, random.choice(blocks)))
    blocks[-1].add_op(build.ret())
    final = {entry: values[0], **dict(random.sample(list(zip(blocks, values[1:], strict=True)), 3))}
    tree = DominatorTree(Region([entry, *blocks]))
    if not has_frontiers:
        tree.frontiers = None
    ssa = SSABuilder(tree)
    variable = ssa.variable(i32, final)
    entering = {block: variable.on_entry(block) for block in blocks}
    ssa.finish()

    for _ in range(20):
        block, expected, held = entry, None, {value: value for value in values}
        while edges := edges_from(block):
            expected, edge = final.get(block, expected), random.choice(edges)
            block = edge.target
            held |= dict(zip(block.args, [held[each] for each in edge.arguments], strict=True))
            assert held[entering[block]] is expected
