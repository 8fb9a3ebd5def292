"""What is known at a place: the branches that lead there, and what is guessed of its values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ....analysis.terms import Term
from ..graph import Graph
from ..nodes import Node


@dataclass(eq=False, slots=True)
class Context:
    """All that its parent knows, and a little more. The parents form the tree of dominators."""

    parent: Context | None = None
    condition: Node | None = None
    selector: Node | None = None
    """Of a join: it counts which of the `arms` control came along."""
    arms: Sequence[Context] = ()
    guesses: Mapping[Node, Sequence[Callable[[], Sequence[Guess]]]] = field(default_factory=dict)
    """By a node that they speak of. They are only made once a proof comes to need them."""
    depth: int = 0

    def __post_init__(self) -> None:
        self.depth = self.parent.depth + 1 if self.parent else 0

    def given(self, condition: Node) -> Context:
        return Context(self, condition)

    def chain(self, end: Context | None = None) -> Iterator[Context]:
        """Itself and its ancestors, until before `end`."""
        context: Context | None = self
        while context is not None and context is not end:
            yield context
            context = context.parent

    def ancestor(self, depth: int) -> Context:
        context = self
        while context.depth > depth and context.parent is not None:
            context = context.parent
        return context


def common_ancestor(contexts: Iterable[Context]) -> Context:
    first, *rest = contexts
    for other in rest:
        first, other = first.ancestor(other.depth), other.ancestor(first.depth)
        while first is not other and first.parent and other.parent:
            first, other = first.parent, other.parent
    return first


class Supply(NamedTuple):
    """A value that a guess must be proved of, and where."""

    prover: Any
    """The `Prover` of the function that it is in."""
    value: Node
    context: Context


@dataclass(eq=False)
class Guess:
    """It is trusted for nothing. If a proof uses it, it must be proved of each value supplied."""

    key: Hashable
    """The same in each attempt at a function, so that it stays dropped."""
    predicate: Term
    fact: Node
    supplies: Callable[[], Iterable[Supply] | None]
    """None if some are not known."""


def guessing(
    graph: Graph,
    key: Hashable,
    value: Node,
    predicates: Callable[[], Sequence[Term]],
    supplies: Callable[[], Iterable[Supply] | None],
) -> Callable[[], Sequence[Guess]]:
    @cache
    def guesses() -> Sequence[Guess]:
        return [
            Guess((key, number), predicate, graph.term(predicate, [value]), supplies)
            for number, predicate in enumerate(predicates())
        ]

    return guesses
