"""Tries a claim on a few numbers, which is much cheaper than to let z3 find that it fails."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator
from random import Random

from ....analysis.folding import signed
from ..graph import Graph
from ..nodes import MEMORY, Kind, Node, by_age, value_of

_SAMPLES = 8
_UNKNOWN_FUNCTIONS = (Kind.CALL, Kind.LOAD, Kind.STORE)


def samples(
    graph: Graph, nodes: Collection[Node], expanded: Container[Node]
) -> Iterator[dict[Node, int | None]]:
    """Values for the nodes. They only ever stop a proof, so they need not be those of any run."""
    order, random = sorted(nodes, key=by_age), Random(len(nodes))
    for sample in range(_SAMPLES):
        values: dict[Node, int | None] = {}
        results: dict[object, int] = {}
        for node in order:
            wider = [values[each] for each in graph.wider.get(node, ()) if each in values]
            low_parts = {each % (1 << node.width) for each in wider if each is not None}
            if node.kind is Kind.CONSTANT:
                value = node.data
            elif node.kind is Kind.ADDRESS:
                value = (node.serial + 1) << 32
            elif not node.operands or node not in expanded or node.kind is Kind.LOOP:
                value = min(low_parts) if low_parts else _draw(random, node.width, sample)
            elif node.kind in _UNKNOWN_FUNCTIONS:
                operands = sorted(values[each] or 0 for each in node.operands)
                key = (node.kind, node.data, node.width, *operands)
                drawn = min(low_parts) if low_parts else _draw(random, node.width, sample)
                value = results.setdefault(key, drawn)
            else:
                value = value_of(node, [values[each] for each in node.operands])
            if value is None or (low_parts - {value} and node in expanded):
                break
            values[node] = value
        else:
            yield values


def _draw(random: Random, width: int, sample: int) -> int:
    """Mostly extended words, as what is guessed of a value requires."""
    if width == MEMORY:
        return random.getrandbits(64)
    bits = random.choice((2, 8, 31, 32, 32, 64) if sample % 2 else (2, 31, 32))
    number = random.getrandbits(bits)
    return (signed(number, 32) if bits == 32 else number) % (1 << width)
