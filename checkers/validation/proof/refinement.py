"""Where the second version may be less poisonous than the first, it takes the first one's value.

That only adds to what the second may do, so a proof still holds of it.
"""

from __future__ import annotations

from ..nodes import Node
from ..poison import any_of, causes
from .context import Context
from .prover import Prover


def adds_no_poison(
    prover: Prover, old: Node, new: Node, context: Context, is_hint: bool = True
) -> bool:
    graph, known = prover.graph, {*causes(old)}
    added = [each for each in causes(new) if each not in known]
    if not added or old is graph.true:
        return True
    return prover.holds(graph.negate(any_of(graph, *added)), unless(prover, old, context), is_hint)


def unless(prover: Prover, poison: Node, context: Context) -> Context:
    for cause in causes(poison):
        context = context.given(prover.graph.negate(cause))
    return context


def refines(
    prover: Prover, old: tuple[Node, Node], new: tuple[Node, Node], context: Context
) -> bool:
    """Each is a value and its poison."""
    (was, was_poison), (now, is_poison) = old, new
    is_equal = prover.equal(was, now, unless(prover, was_poison, context), is_hint=True)
    return is_equal and adds_no_poison(prover, was_poison, is_poison, context)
