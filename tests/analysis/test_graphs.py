"""Dominators and loops against their definitions, on random graphs."""

import random

import pytest
from lowerdeck.analysis.cfg import CFG, edges_from, successors
from lowerdeck.analysis.dominators import DominatorTree
from lowerdeck.analysis.loops import LoopForest
from xdsl.dialects.test import TestTermOp as Terminator
from xdsl.ir import Block, Region


def region_of(edges):
    blocks = [Block() for _ in edges]
    for block, targets in zip(blocks, edges, strict=True):
        block.add_op(Terminator(successors=[blocks[target] for target in targets]))
    return Region(blocks)


def random_regions(seed):
    rng = random.Random(seed)
    for _ in range(100):
        count = rng.randint(2, 14)
        yield region_of(
            [rng.choices(range(1, count), k=rng.choice((1, 1, 2, 2, 3))) for _ in range(count)]
        )


def reached(start, allowed=lambda edge: True):
    """The blocks at the end of one or more allowed edges."""
    seen, pending = set(), [start]
    while pending:
        for edge in edges_from(pending.pop()):
            if allowed(edge) and edge.target not in seen:
                seen.add(edge.target)
                pending.append(edge.target)
    return seen


@pytest.mark.parametrize("seed", range(3))
def test_a_dominator_is_on_every_path(seed):
    for region in random_regions(seed):
        tree = DominatorTree(region)
        entry, *others = tree.cfg.blocks
        for block in others:
            around = reached(entry, lambda edge, block=block: edge.target is not block)
            assert {b for b in others if not tree.dominates(block, b)} == around
            for edge in edges_from(block):
                around = reached(entry, lambda other, edge=edge: other != edge)
                assert {b for b in others if not tree.edge_dominates(edge, b)} == around


@pytest.mark.parametrize("seed", range(3))
def test_loops_are_nested_strong_components(seed):
    for region in random_regions(seed):
        forest = LoopForest(region)
        for outer in (None, *forest):
            inside = set(outer.blocks[1:] if outer else forest.cfg.blocks)
            reach = {b: reached(b, lambda e, inside=inside: e.target in inside) for b in inside}
            components = {frozenset(o for o in reach[b] if b in reach[o]) for b in inside}
            children = outer.children if outer else forest.roots
            assert {frozenset(loop.blocks) for loop in children} == components - {frozenset()}
        for loop in forest:
            outside = [block for block in forest.cfg.blocks if block not in loop]
            entered = {s for block in outside for s in successors(block) if s in loop}
            assert loop.irreducible == (entered != {loop.header})


def test_a_deep_graph_needs_no_recursion():
    count = 5000
    cfg = CFG(region_of([[1], *([i + 1, 1, count] for i in range(1, count)), []]))
    assert DominatorTree(cfg).depth[-2] == count - 1
    assert [len(loop.blocks) for loop in LoopForest(cfg)] == [count - 1]
