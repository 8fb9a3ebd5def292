"""Stores that nothing reads."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region
from xdsl.passes import ModulePass

from ...analysis.aliasing import Aliasing, Location
from ...analysis.pointers import Origin, Unknown
from ...analysis.program import Partition, Program
from ...dialects.interfaces import EXIT, Exit, effects_of
from ...ir import operands_of, ops_of, terminator_of
from .edit.edges import pruned_cfg
from .edit.ops import erase, erase_if_dead
from .function_pass import plain_functions

_MOST_LOCATIONS = 32


@dataclass(frozen=True)
class DeadStorePass(ModulePass):
    """Remove stores that are overwritten on every path before anything could read them, stores to
    a slot that is about to die, and stores to an object that the whole program never reads."""

    name = "ssa-stores"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        aliasing = Aliasing(Program(op))
        read = aliasing.program.objects_touched(writes=False)
        for function in plain_functions(op):
            _remove_dead_stores(function.regions[0], aliasing, read)


@dataclass
class _Future:
    """What holds of the rest of the function, from some place on."""

    overwritten: list[Location]
    read_slots: set[Origin] | None = None
    """On a straight way to a return: the private slots that are still read."""


def _remove_dead_stores(region: Region, aliasing: Aliasing, read: set[Origin | Partition]) -> None:
    cfg = pruned_cfg(region)
    escapes = aliasing.program.pointers.escapes
    futures: dict[int, _Future] = {}

    def is_never_read(location: Location) -> bool:
        return Unknown.ANYTHING not in read and all(
            isinstance(origin, str | Operation) and origin not in read and not escapes(origin)
            for origin in location.origins
        )

    for node in range(len(cfg.blocks) - 1, -1, -1):
        block = cfg.blocks[node]
        future = _joined([futures.get(successor) for successor in cfg.succs[node]])
        if EXIT[type(terminator_of(block))] is Exit.RETURN:
            future.read_slots = set()
        for op in reversed(ops_of(block)):
            effects = effects_of(op)
            if op.parent is None or not (effects.reads or effects.writes or effects.observable):
                continue
            written = aliasing.location(op) if effects.writes and not effects.observable else None
            if written is not None:
                if is_never_read(written) or _is_dead(written, future, aliasing):
                    operands = operands_of(op)
                    erase(op)
                    erase_if_dead(operands)
                    continue
                future.overwritten = [written, *future.overwritten[: _MOST_LOCATIONS - 1]]
            if effects.reads or effects.observable:
                _note_reads(op, future, aliasing)
        futures[node] = future


def _is_dead(written: Location, future: _Future, aliasing: Aliasing) -> bool:
    if any(later.covers(written) for later in future.overwritten):
        return True
    slots = future.read_slots
    return slots is not None and aliasing.is_private(written) and slots.isdisjoint(written.origins)


def _note_reads(op: Operation, future: _Future, aliasing: Aliasing) -> None:
    if not future.overwritten and future.read_slots is None:
        return
    footprint = aliasing.program.footprint(op)
    future.overwritten = [
        location
        for location in future.overwritten
        # Whoever catches a throw, or sees the program stop, may look at any other memory.
        if (not footprint.observable or aliasing.is_private(location))
        and not aliasing.may_read(op, location)
    ]
    if future.read_slots is not None:
        origins = {each for each in footprint.reads if not isinstance(each, Partition)}
        is_exact = len(origins) == len(footprint.reads) and Unknown.ANYTHING not in origins
        future.read_slots = future.read_slots | origins if is_exact else None


def _joined(futures: list[_Future | None]) -> _Future:
    """A successor that is yet to be visited closes a loop, and promises nothing."""
    known = [future for future in futures if future is not None]
    if not known or len(known) < len(futures):
        return _Future([])
    overwritten = [
        location
        for location in known[0].overwritten
        if all(any(each.covers(location) for each in other.overwritten) for other in known[1:])
    ]
    slots = [future.read_slots for future in known if future.read_slots is not None]
    is_small = len(slots) == len(known) and sum(map(len, slots)) <= _MOST_LOCATIONS
    return _Future(overwritten, set[Origin]().union(*slots) if is_small else None)
