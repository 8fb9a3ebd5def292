"""What taking blocks out of a graph leaves of its edges."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Detour(NamedTuple, Generic[Node]):
    target: Node
    """The nearest block that stays."""
    last: Node
    """The removed block from which the way enters it."""


def detours(
    removed: Collection[Node], successors: Callable[[Node], Iterable[Node]]
) -> dict[Node, Detour[Node]]:
    """Where an edge into each removed block can go instead, if it leads to any that stays.

    Each new edge stands for an old path, so a block that dominated another still does.
    """
    found: dict[Node, Detour[Node]] = {}
    predecessors: dict[Node, list[Node]] = {node: [] for node in removed}
    for node in removed:
        for successor in successors(node):
            if successor in predecessors:
                predecessors[successor].append(node)
            else:
                found.setdefault(node, Detour(successor, node))
    pending = deque(found)
    while pending:
        node = pending.popleft()
        for predecessor in predecessors[node]:
            if predecessor not in found:
                found[predecessor] = found[node]
                pending.append(predecessor)
    return found


def reachable(entry: Node, successors: Callable[[Node], Iterable[Node]]) -> set[Node]:
    seen, pending = {entry}, [entry]
    while pending:
        fresh = set(successors(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen
