"""Runs two versions of a function in the same world, and looks for a visible difference.

This alone can refute a change. It knows nothing of how the versions correspond, so it cannot
mistake another route to the same behaviour for a fault.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...analysis.rv.values import Values
from ...dialects.mach import FuncOp, Instr
from .interpreter import Kind, Run
from .pairing import block_names
from .world import World


@dataclass(frozen=True)
class Counterexample:
    path: Sequence[str]
    """The blocks that the first version ran."""
    inputs: Sequence[tuple[str, int]]
    op: Instr
    """Where the second version differs."""
    what: str
    before: int | str
    after: int | str


_Difference = tuple[Instr, str, int | str, int | str]


def find_counterexample(
    before: FuncOp, after: FuncOp, analysis: Values, worlds: Iterable[World]
) -> Counterexample | None:
    """`analysis` is of the first version."""
    for world in worlds:
        old, new = Run(before, world, analysis), Run(after, world, None)
        if (difference := next(_differences(old, new), None)) is not None:
            names = block_names(before)
            path = [names[block] for block in old.path]
            return Counterexample(path, [*world.inputs.items()], *difference)
    return None


def _differences(old: Run, new: Run) -> Iterator[_Difference]:
    for was, now in zip(old.observations(), new.observations(), strict=False):
        if was.callee != now.callee:
            # A callee may have no effect, or the effect of the code that stands in its place.
            return
        if was.kind is not now.kind:
            yield now.op, "the next thing to happen", was.kind.value, now.kind.value
        for what, (value, _) in was.numbers.items():
            other, op = now.numbers.get(what, (None, now.op))
            if isinstance(value, int) and isinstance(other, int) and value != other:
                yield op, what, value % 2**64, other % 2**64
        if was.kind in (Kind.CALL, Kind.RETURN):
            for address in old.memory.changed | new.memory.changed:
                byte, other = old.memory.byte(address), new.memory.byte(address)
                if byte is not None and other is not None and byte != other:
                    yield now.op, f"at {now.kind.value}, the byte at {address}", byte, other
            old.memory.changed.clear()
            new.memory.changed.clear()
