"""Stores that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.aliasing import Aliasing, Location, tags_let_feed
from ...analysis.call_graph import contents_of
from ...analysis.cfg import CFG
from ...analysis.kept import run_unless_idle
from ...analysis.origins import Origin, Unknown, is_slot
from ...analysis.program import Partition, Program
from ...dialects.interfaces import ACCESS, EFFECTS, EXIT, PURE, Exit, Load, effects_of
from ...ir import operands_of, ops_of, terminator_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.edges import pruned_cfg
from .function_pass import plain_functions

_MOST_LOCATIONS = 32
_RETURN, _ANYTHING = Exit.RETURN, Unknown.ANYTHING


@dataclass(eq=False, repr=False)
class EraseDeadStore(Pattern):
    """Erases a store that nothing reads, and then what fed only it."""

    stores: DeadStores

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op in self.stores.found:
            operands = operands_of(op)
            rewriter.erase(op)
            rewriter.erase_if_dead(operands)


class DeadStorePass(PatternPass):
    """Remove stores that are overwritten on every path before anything could read them, stores to
    a slot that is about to die, and stores to an object that the whole program never reads."""

    name = "ssa-stores"
    patterns = (EraseDeadStore,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        stores = DeadStores(Aliasing(Program(op)))

        def run(function: Operation) -> None:
            has_slots = bool(contents_of(function).slots)
            walk = stores.walk(pruned_cfg(function.regions[0]), has_slots=has_slots)
            apply_once([EraseDeadStore(stores)], walk)

        for function in plain_functions(op):
            run_unless_idle(self, function, run, given=stores.surroundings(function))


@dataclass(slots=True)
class _Future:
    """What holds of the rest of the function, from some place on. Blocks share its collections."""

    overwritten: list[Location]
    read_slots: set[Origin] | None = None
    """On a straight way to a return: the private slots that are still read."""


class DeadStores:
    def __init__(self, aliasing: Aliasing) -> None:
        self.found: set[Operation] = set()
        self._aliasing = aliasing
        self._read = aliasing.program.objects_touched(writes=False)

    def surroundings(self, function: Operation) -> object:
        """All that it takes from outside the function."""
        return self._aliasing.program.surroundings(function), self._read

    def walk(self, cfg: CFG, *, has_slots: bool) -> Iterator[Operation]:
        """Finds them backwards, one by one, so that a load which goes with one keeps no other."""
        aliasing = self._aliasing
        futures: dict[int, _Future] = {}
        for node in reversed(range(len(cfg.blocks))):
            block = cfg.blocks[node]
            future = _joined([futures.get(successor) for successor in cfg.succs[node]])
            if has_slots and EXIT[type(terminator_of(block))] is _RETURN:
                future.read_slots = set()
            for op in reversed(ops_of(block)):
                if EFFECTS[type(op)] is PURE or op.parent is None:
                    continue
                effects = effects_of(op)
                is_store = effects.writes and not effects.observable
                if is_store and (written := aliasing.location(op)) is not None:
                    if self._is_never_read(written) or _is_dead(written, future, aliasing):
                        self.found.add(op)
                        yield op
                        continue
                    future.overwritten = [written, *future.overwritten[: _MOST_LOCATIONS - 1]]
                has_prospects = future.overwritten or future.read_slots is not None
                if has_prospects and (effects.reads or effects.observable):
                    _note_reads(op, future, aliasing)
            futures[node] = future

    def _is_never_read(self, location: Location) -> bool:
        read, escapes = self._read, self._aliasing.program.pointers.escapes
        for origin in location.origins:
            if not (type(origin) is str or is_slot(origin)) or origin in read or escapes(origin):
                return False
        return _ANYTHING not in read


def _is_dead(written: Location, future: _Future, aliasing: Aliasing) -> bool:
    if any(later.covers(written) for later in future.overwritten):
        return True
    slots = future.read_slots
    return slots is not None and aliasing.is_private(written) and slots.isdisjoint(written.origins)


def _note_reads(op: Operation, future: _Future, aliasing: Aliasing) -> None:
    is_plain_load = isinstance(ACCESS[type(op)], Load) and not effects_of(op).observable
    if future.overwritten and is_plain_load and (read := aliasing.location(op)) is not None:
        future.overwritten = [
            unread
            for location in future.overwritten
            if (unread := _if_unread(location, read, aliasing)) is not None
        ]
    elif future.overwritten:
        is_observable = aliasing.program.footprint(op).observable
        future.overwritten = [
            location
            for location in future.overwritten
            # Whoever catches a throw, or sees the program stop, may look at any other memory.
            if not is_observable or aliasing.is_private(location)
            if not aliasing.may_read(op, location)
        ]
    if future.read_slots is not None:
        reads = aliasing.program.footprint(op).reads
        origins = {each for each in reads if not isinstance(each, Partition)}
        is_exact = len(origins) == len(reads) and _ANYTHING not in origins
        future.read_slots = future.read_slots | origins if is_exact else None


def _if_unread(location: Location, read: Location, aliasing: Aliasing) -> Location | None:
    """The same, perhaps only for stores with its tags, if a load reads nothing of those."""
    if not aliasing.overlap(location, read):
        return location
    return None if tags_let_feed(location, read) else location.only_as_tagged()


def _joined(futures: list[_Future | None]) -> _Future:
    """A successor that is yet to be visited closes a loop, and promises nothing."""
    if len(futures) == 1 and (only := futures[0]) is not None and not only.read_slots:
        return _Future(only.overwritten, only.read_slots)
    known = [future for future in futures if future is not None]
    if not known or len(known) < len(futures):
        return _Future([])
    if not known[0].overwritten and known[0].read_slots is None:
        return _Future([])
    overwritten: list[Location] = []
    for location in known[0].overwritten if all(f.overwritten for f in known) else ():
        covers = [next((e for e in f.overwritten if e.covers(location)), None) for f in known[1:]]
        if all(covers):
            is_limited = any(each and each.is_only_as_tagged for each in covers)
            overwritten.append(location.only_as_tagged() if is_limited else location)
    slots = [future.read_slots for future in known if future.read_slots is not None]
    is_small = len(slots) == len(known) and sum(map(len, slots)) <= _MOST_LOCATIONS
    return _Future(overwritten, set[Origin]().union(*slots) if is_small else None)
