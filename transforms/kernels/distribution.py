"""Splitting a loop into several, each with a part of its body, to make nests perfect."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from xdsl.ir import SSAValue

from ...analysis.nests.dependences import (
    Direction,
    Site,
    any_meet,
    is_written,
    same_iteration,
    sites,
)
from ...analysis.nests.tree import (
    Access,
    Assign,
    Compute,
    Loop,
    Loops,
    Node,
    defined,
    needed,
    operands,
    used,
)


def distributed(loop: Loop, outer: Loops, spare: Sequence[Node] = ()) -> list[Loop]:
    """Loops that do, one after another, what `loop` does. Its inner loops are split first.

    A value that is the same wherever it is computed is *spare*: it goes to each innermost place
    that needs it. `spare` holds those from the loops around.
    """
    if loop.carried:
        return [loop]
    spare, statements, inner = list(spare), list[Node](), (*outer, loop)
    fixed: set[SSAValue] = set()
    for node in loop.body:
        if _is_spare(node, fixed, loop, outer):
            spare.append(node)
        else:
            fixed.update(defined(node))
            statements += distributed(node, inner, spare) if isinstance(node, Loop) else [node]
    cuts = [0, *_cuts(statements, loop, outer), len(statements)]
    parts = (statements[start:end] for start, end in pairwise(cuts))
    return [loop.around([*needed(spare, used(part)), *part]) for part in parts]


def _is_spare(node: Node, fixed: set[SSAValue], loop: Loop, outer: Loops) -> bool:
    if isinstance(node, Compute | Assign):
        return fixed.isdisjoint(operands(node))
    if isinstance(node, Access) and not node.is_store:
        return not is_written(Site(node, (*outer, loop)), loop, outer)
    return False


def _cuts(statements: list[Node], loop: Loop, outer: Loops) -> Iterator[int]:
    """Where no value crosses, and no dependence goes back from one iteration to a later one."""
    inner, backwards = (*outer, loop), same_iteration(outer) | {loop.counter: Direction.LATER}
    for cut in range(1, len(statements)):
        before, after = statements[:cut], statements[cut:]
        if _is_worth_a_cut(before[-1], after):
            values = {value for node in before for value in defined(node)}
            if values.isdisjoint(used(after)) and not any_meet(
                sites(after, inner), sites(before, inner), backwards
            ):
                yield cut


def _is_worth_a_cut(last: Node, after: list[Node]) -> bool:
    """Two stores that move with the same loops are best done together."""
    following = next(filter(_has_effect, after), None)
    if isinstance(last, Access) and isinstance(following, Access):
        return last.is_store and last.variables != following.variables
    return _has_effect(last) and following is not None


def _has_effect(node: Node) -> bool:
    return isinstance(node, Loop) or (isinstance(node, Access) and node.is_store)
