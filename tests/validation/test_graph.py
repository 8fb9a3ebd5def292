"""The normal form keeps the value of an expression, by Python's arithmetic and by z3's."""

from random import Random

import pytest
from lowerdeck.analysis.terms import Term
from lowerdeck.checkers.smt import z3
from lowerdeck.checkers.validation.graph import Graph
from lowerdeck.checkers.validation.nodes import Kind, cone, value_of
from lowerdeck.checkers.validation.smt import Translation, number
from lowerdeck.dialects.interfaces import Operator as Op

WIDTHS = (1, 8, 13, 16, 32, 48, 64)
BINARY = (Op.ADD, Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.SMIN, Op.UMAX)
TESTS = (Op.EQ, Op.NE, Op.SLT, Op.SLE, Op.SGT, Op.SGE, Op.ULT, Op.ULE, Op.UGT, Op.UGE)


def random_term(random, width, depth):
    def below(width=width):
        return random_term(random, width, depth - 1)

    kind = random.randrange(7) if depth else random.randrange(3) - 2
    if kind < 0:
        return Term(64, index=random.randrange(2)).resize(width)
    if kind == 0:
        mask = (1 << random.randint(0, width)) - 1
        return Term(width).like(
            random.choice((0, 1, -1, mask, mask + 1, random.getrandbits(width)))
        )
    if kind <= 2:
        return below().apply(random.choice(BINARY), below())
    if kind == 3:
        amount = random.choice((random.randrange(width), width // 2))
        return below().apply(random.choice((Op.SHL, Op.LSHR, Op.ASHR)), amount)
    other = random.choice(WIDTHS)
    if kind <= 5:
        return below(other).resize(width, is_signed=kind == 4)
    test = below(other).test(random.choice(TESTS), below(other))
    return test.choose(below(), below()) if width > 1 else test


def evaluated(root, inputs):
    values = dict(inputs)
    for node in cone([root], values):
        is_constant = node.kind is Kind.CONSTANT
        values[node] = (
            node.data if is_constant else value_of(node, [values[o] for o in node.operands])
        )
    return values[root]


def test_random_expressions(sweep):
    random, graph = Random(0), Graph()
    symbols = [graph.symbol(name, 64) for name in "ab"]
    for count in range(100_000 if sweep else 2500):
        term = random_term(random, width := random.choice(WIDTHS), 5)
        node = graph.term(term, symbols)
        cut = random.randrange(width)
        pieces = [(0, cut), (cut, width - cut)][not cut :]
        rejoined = graph.concat(graph.extract(node, *piece) for piece in pieces)
        numbers = [random.choice((0, 2**64 - 1, *[random.getrandbits(64)] * 4)) for _ in symbols]
        expected = term.fold(numbers) % 2**width
        for each in (node, rejoined):
            assert evaluated(each, zip(symbols, numbers, strict=True)) == expected, count
        if count % 25 == 0:
            translation = Translation(nodes := {*cone([node])}, is_exact=True)
            translation.expressions = {
                s: number(n, 64) for s, n in zip(symbols, numbers, strict=True)
            }
            translation.add(nodes)
            assert z3.simplify(translation.expressions[node]).as_long() == expected, count


@pytest.mark.parametrize("operator", [Op.XOR, Op.MUL])
def test_a_long_chain_needs_no_deep_stack(operator):
    graph = Graph()
    node = first = graph.symbol("a", 64)
    for step in range(1500):
        node = graph.offset(graph.apply(operator, node, first), step)
    assert evaluated(graph.extract(node, 0, 8), {first: 77}) == evaluated(node, {first: 77}) % 256
