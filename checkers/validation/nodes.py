"""Symbolic values. Equal expressions are one object, so most comparisons need no solver."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ...analysis.folding import signed
from ...analysis.rv.semantics import A
from ...analysis.terms import Term
from ..smt import Expression, bit_vector, z3


@dataclass(frozen=True, slots=True)
class Input:
    """A value that comes from outside, or an unknown function of the node's operands."""

    key: Hashable


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    head: int | Term | Input
    operands: tuple[Node, ...] = ()

    @property
    def width(self) -> int:
        return self.head.width if isinstance(self.head, Term) else 64


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Hashable, ...], Node] = {}
        self._expressions: dict[Node, Expression] = {}
        self._names: dict[Input, str] = {}

    def _node(self, head: int | Term | Input, operands: Sequence[Node]) -> Node:
        key = (head, *operands)
        if key not in self._nodes:
            self._nodes[key] = Node(head, tuple(operands))
        return self._nodes[key]

    def constant(self, number: int) -> Node:
        return self._node(signed(number, 64), ())

    def input(self, what: Input, *operands: Node) -> Node:
        return self._node(what, operands)

    def apply(self, term: Term, *sources: Node) -> Node:
        """The term on `sources`. Those that it ignores do not tell two nodes apart."""
        if term is A:
            return sources[0]
        zero, count = self.constant(0), len(sources)
        used = {index % count for index in term.inputs}
        return self._node(term, [each if n in used else zero for n, each in enumerate(sources)])

    def expression(self, root: Node) -> Expression:
        for node in cone([root], self._expressions):
            operands = [self._expressions[operand] for operand in node.operands]
            self._expressions[node] = self._translate(node.head, operands)
        return self._expressions[root]

    def _translate(self, head: int | Term | Input, operands: list[Expression]) -> Expression:
        if isinstance(head, int):
            return z3.BitVecVal(head, 64)
        if isinstance(head, Term):
            return term_expression(head, operands)
        name = self._names.setdefault(head, f"input{len(self._names)}")
        if not operands:
            return z3.BitVec(name, 64)
        sorts = [operand.sort() for operand in operands]
        return z3.Function(name, *sorts, z3.BitVecSort(64))(*operands)


def term_expression(term: Term, inputs: Sequence[Expression]) -> Expression:
    def step(term: Term, operands: list[Expression]) -> Expression:
        assert term.operator is not None
        return bit_vector(term.operator, operands, term.width)

    return term.evaluate(inputs, z3.BitVecVal, step)


def cone(roots: Iterable[Node], skip: Container[Node] = ()) -> list[Node]:
    """The nodes that `roots` are made of, each after its operands."""
    order: dict[Node, None] = {}
    pending = [*roots]
    while pending:
        node = pending[-1]
        if node in order or node in skip:
            pending.pop()
        elif missing := [each for each in node.operands if each not in order and each not in skip]:
            pending += missing
        else:
            order[pending.pop()] = None
    return list(order)


def inputs_of(roots: Iterable[Node]) -> list[Node]:
    return [node for node in cone(roots) if isinstance(node.head, Input)]
