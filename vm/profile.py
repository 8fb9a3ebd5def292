"""The counters that JET's code keeps, and what OPT learns from them.

JET counts a method's entries, the turns of each loop, how often each `if` falls through, and the
arrivals at handlers and at the cases of switches. All other counts follow from these. Threads
update them without locks, and an exception may leave a block half way, so they are approximate.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cache, cached_property

from ..frontends.java.classes import ClassFile, Method
from ..frontends.java.flow import BasicBlock, Flow, analyse
from ..frontends.java.opcodes import Family
from ..frontends.java.profile import Profile
from ..frontends.java.program import MOST_GUESSES
from .installing import Installer, Tally
from .native import read_longs
from .restoring import GUESSED, Restorer
from .symbols import method_symbol


def _rung(left: int, granted: int) -> int:
    return max(granted - left, 0)


class Counts:
    """How often each block of a method had run in JET's code, at one moment."""

    def __init__(self, tally: Tally, flow: Flow) -> None:
        counters, self.flow = tally.counters, flow
        self._words = read_longs(tally.start, counters.size // 8)
        self.entries = self._alarm(counters.entries)
        self.blocks: dict[BasicBlock, int] = {}
        self.branches: dict[int, tuple[int, int]] = {}
        """By the offset of an `if`, how often it jumped and how often it did not."""
        self.from_before: dict[BasicBlock, int] = {}
        """For a loop's header, how often the loop was entered."""
        inflow: dict[int, int] = defaultdict(int, {0: self.entries})
        for offset, alarm in tally.resumptions:
            inflow[offset] += _rung(*read_longs(alarm, 2))
        for block in self.flow.blocks:
            count, last = inflow[block.offset], block.instructions[-1]
            if block.is_loop_header:
                self.from_before[block], count = count, self._alarm(counters.loops[block.offset])
            elif block.offset in counters.arrivals:
                count = self._word(counters.arrivals[block.offset])
            self.blocks[block] = count
            if last.opcode.family is Family.IF:
                fell = self._word(counters.falls[last.offset])
                shares = self.branches[last.offset] = max(count - fell, 0), fell
                for successor, share in zip(block.successors, shares, strict=True):
                    inflow[successor.offset] += share
            elif len(block.successors) == 1:
                inflow[block.successors[0].offset] += count

    def _word(self, offset: int) -> int:
        return self._words[offset // 8]

    def _alarm(self, offset: int) -> int:
        return _rung(self._word(offset), self._word(offset + 8))

    @cached_property
    def _in_order(self) -> list[BasicBlock]:
        return sorted(self.blocks, key=lambda block: block.offset)

    def at(self, offset: int) -> int:
        """Of the block that holds this instruction."""
        index = bisect_right(self._in_order, offset, key=lambda block: block.offset)
        return self.blocks[self._in_order[index - 1]]


class RunningProfile(Profile):
    def __init__(self, installer: Installer, restorer: Restorer) -> None:
        self._installer = installer
        self._linker = installer.linker
        self._restorer = restorer
        self._flow = cache(analyse)
        """Found again, since few methods get hot and flows are large."""
        self._snapshots: dict[Method, Counts] = {}

    def refresh(self) -> None:
        """Counts are read once, so that those of one compilation fit together."""
        self._snapshots = {}

    def counts(self, method: Method) -> Counts | None:
        snapshots = self._snapshots
        if method not in snapshots:
            linked = self._linker.linked.get(method_symbol(method))
            if tally := linked and self._installer.tallies.get(linked):
                snapshots[method] = self.fresh_counts(tally)
        return snapshots.get(method)

    def fresh_counts(self, tally: Tally) -> Counts:
        return Counts(tally, self._flow(tally.linked.method))

    def is_initialised(self, cls: ClassFile) -> bool:
        return self._linker.is_initialised(cls)

    def branch(self, method: Method, offset: int) -> tuple[int, int] | None:
        counts = self.counts(method)
        shares = counts and counts.branches.get(offset)
        return shares if shares and any(shares) else None

    def calls(self, method: Method, offset: int) -> int | None:
        counts = self.counts(method)
        return counts and counts.at(offset)

    def receivers(self, method: Method, offset: int) -> list[ClassFile]:
        symbol, hierarchy = method_symbol(method), self._linker.classes.hierarchy
        samples = Counter(self._installer.receivers(self._linker.linked.get(symbol), offset))
        names = tuple(name for name, _ in samples.most_common(MOST_GUESSES))
        if names:
            hierarchy.note((GUESSED, symbol, offset), (self._restorer.command, names))
        return [*map(hierarchy.load, names)]
