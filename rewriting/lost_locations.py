"""Locations for the ops of a pass that edits with xDSL's own rewriter, which gives them none."""

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Operation

from ..ir import ops_of


@contextmanager
def restoring_locations(module: Operation) -> Iterator[None]:
    """Afterwards, new ops get the locations of those that have gone from their place."""
    before = {block: ops_of(block) for block in module.walk_blocks()}
    yield
    for block, old in before.items():
        kept = {op for op in old if op.parent is block}
        gone = _gaps(old, kept)
        for following, new in _gaps(ops_of(block), kept).items():
            models = gone[following] or ([following] if following else [])
            for index, op in enumerate(new if models else ()):
                if type(op.location) is UnknownLoc:
                    op.location = models[index * len(models) // len(new)].location


def _gaps(ops: list[Operation], kept: set[Operation]) -> dict[Operation | None, list[Operation]]:
    """The other ops, by the kept one that follows them."""
    gaps: dict[Operation | None, list[Operation]] = {}
    run: list[Operation] = []
    for op in ops:
        if op in kept:
            gaps[op], run = run, []
        else:
            run.append(op)
    return gaps | {None: run}
