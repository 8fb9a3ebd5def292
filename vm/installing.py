"""Puts compiled code to work, be it fresh or from the cache, and keeps JET's counters."""

from __future__ import annotations

from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from .compiled import ALARM_SIZE, RECEIVER_SAMPLES, Counters, LoopCode, MethodCode
from .linker import Linked, Linker
from .native import read_words, write_longs
from .options import Options, Tier
from .pieces import BASELINE, COUNTERS, EXIT_ALARMS, LOOP_FUNCTION, ROUTINE, WAYS_OUT, Piece

if TYPE_CHECKING:
    from .jni import JdkNative, JdkNatives


class Tally:
    """One method's counters, and the code of JET's that keeps them."""

    def __init__(self, linked: Linked, counters: Counters, piece: Piece, start: int) -> None:
        self.linked = linked
        self.counters = counters
        self.start = start
        self.code = 0
        self.resumptions: list[tuple[int, int]] = []
        """Each block at which OPT's code of a loop hands back to JET's, with its alarm."""
        self.loops: dict[int, frozenset[int]] = {}
        """By a header's offset, those of the blocks that OPT's code has taken over."""
        self._piece = piece

    @cached_property
    def code_digest(self) -> bytes:
        return sha256(self._piece.data + self._piece.holes).digest()


class Spot(NamedTuple):
    """What an alarm is about: a method's entry, or the loop whose header is at an offset."""

    tally: Tally
    loop: int | None = None


class Installer:
    """Whoever installs holds the linker's lock."""

    def __init__(self, linker: Linker, options: Options) -> None:
        self.linker = linker
        self._options = options
        self.tallies: dict[Linked, Tally] = {}
        self.spots: dict[int, Spot] = {}
        """By the address of an alarm."""

    def install_method(self, linked: Linked, code: MethodCode, tier: Tier) -> int:
        linker, counters = self.linker, code.counters
        if counters is None:
            address = linker.add_code(code.piece)
        else:
            tally = Tally(linked, counters, code.piece, linker.runtime.allocate(counters.size))
            self._set(tally.start + counters.entries, Spot(tally))
            for offset, alarm in counters.loops.items():
                self._set(tally.start + alarm, Spot(tally, offset))
            address = tally.code = linker.add_code(code.piece, {COUNTERS: tally.start})
            self.tallies[linked] = tally
        linker.install(linked, address, tier)
        return address

    def install_loop(self, tally: Tally, code: LoopCode) -> int:
        """Place the ways out, the function and the way in, and then send JET's code there."""
        linker, given = self.linker, {COUNTERS: tally.start, BASELINE: tally.code}
        if code.ways_out is not None:
            first = given[EXIT_ALARMS] = linker.runtime.allocate(ALARM_SIZE * len(code.exits))
            for index, offset in enumerate(code.exits):
                self._set(alarm := first + ALARM_SIZE * index, Spot(tally, code.header))
                tally.resumptions.append((offset, alarm))
            given[WAYS_OUT] = linker.add_code(code.ways_out, given)
        address = given[LOOP_FUNCTION] = linker.add_code(code.piece, given)
        hook = tally.code + tally.counters.hooks[code.header].start
        linker.cache.redirect(hook, linker.add_code(code.way_in, given))
        tally.loops[code.header] = code.blocks
        return address

    def install_native(self, linked: Linked, native: str | JdkNative) -> bool:
        """A routine of the runtime, or a function of the JDK's if it is there. See `bind`."""
        if isinstance(native, str):
            address = self.linker.address((ROUTINE, native))
        elif (address := self._jdk_natives.bind(linked, native)) is None:
            return False
        self.linker.install(linked, address, Tier.OPT)
        return True

    @cached_property
    def _jdk_natives(self) -> JdkNatives:
        from .jni import JdkNatives

        return JdkNatives(self.linker)

    def _set(self, alarm: int, spot: Spot) -> None:
        count = self._options.first_alarm(is_loop=spot.loop is not None)
        write_longs(alarm, (count, count))
        self.spots[alarm] = spot

    def receivers(self, linked: Linked | None, offset: int) -> list[str]:
        """The classes on which the last few calls at this offset were made."""
        tally, names = linked and self.tallies.get(linked), self.linker.class_names
        if not tally or offset not in tally.counters.receivers:
            return []
        ring = read_words(tally.start + tally.counters.receivers[offset] + 4, RECEIVER_SAMPLES)
        return [names[address] for address in ring if address in names]
