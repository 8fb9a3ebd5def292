"""How a proof holds poison: as a bit beside each value, and in memory as one unknown number.

That number is arbitrary, so a proof cannot depend on a real value's being equal to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...dialects.interfaces import Operator as Op
from .graph import Graph
from .nodes import Function, Kind, Node

OUTSIDE = Function("it lies outside its object")
"""Of an address."""
IS_POISON = "is poison"
"""How the name of an input ends that says so of another."""
_IN_MEMORY = "poison in memory"


class _PoisonOf(NamedTuple):
    variable: Node


def poison_of(graph: Graph, variable: Node) -> Node:
    """The variable that says whether this one is poison."""
    return graph.variable(_PoisonOf(variable), 1)


def is_poison_bit(variable: Node) -> bool:
    return type(variable.data) is _PoisonOf


def any_of(graph: Graph, *bits: Node) -> Node:
    return graph.apply(Op.OR, graph.false, *bits)


def causes(poison: Node) -> Iterator[Node]:
    """The bits of which any sets this one."""
    pending, seen = [poison], {poison}
    for bit in pending:
        if bit.kind is Op.OR:
            pending += [each for each in bit.operands if each not in seen]
            seen.update(bit.operands)
        elif bit.kind is not Kind.CONSTANT or bit.data:
            yield bit


def conjuncts(graph: Graph, condition: Node) -> list[Node]:
    """`condition`, but with a claim of its own for each cause of poison that it rules out."""
    if condition.kind is Op.XOR and condition.operands[0].kind is Op.OR:
        return [graph.negate(each) for each in causes(graph.negate(condition))]
    return [condition]


def is_about_poison(condition: Node) -> bool:
    """Whether it only asks if a load gave poison, or if an address is outside its object."""
    test = condition.operands[0] if condition.kind is Op.XOR else condition
    if len(condition.operands) > 2:
        return False
    if test.kind is Op.EQ:
        return any(each.data is _IN_MEMORY for each in test.operands)
    return test.data is OUTSIDE


def as_stored(graph: Graph, value: Node, poison: Node) -> Node:
    mark = graph.symbol(_IN_MEMORY, value.width)
    is_copy = poison.kind is Op.EQ and {*poison.operands} == {value, mark}
    return value if is_copy else graph.select(poison, mark, value)


def as_loaded(graph: Graph, stored: Node) -> tuple[Node, Node]:
    """The value, and whether it is poison."""
    mark = graph.symbol(_IN_MEMORY, stored.width)
    if stored.kind is Op.SELECT:
        condition, if_set, if_clear = stored.operands
        if if_set is mark:
            return if_clear, condition
        if if_clear is mark:
            return if_set, graph.negate(condition)
    if graph.split(stored)[0].kind in (Kind.CONSTANT, Kind.ADDRESS):
        return stored, graph.false
    return stored, graph.equal(stored, mark)
