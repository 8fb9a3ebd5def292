"""The counters that JET's code keeps, and what OPT learns from them.

JET counts a method's entries, the turns of each loop, how often each `if` falls through, and the
arrivals at handlers and at the cases of switches. All other counts follow from these. Threads
update them without locks, and an exception may leave a block half way, so they are approximate.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ..frontends.java.classes import ClassFile, Method
from ..frontends.java.flow import BasicBlock, Flow, analyse
from ..frontends.java.opcodes import Family
from ..frontends.java.profile import Profile
from .linker import Linker
from .native import read_longs, read_words, write_longs
from .options import Options

RECEIVER_SAMPLES = 8
_ALARM_SIZE = 16


@dataclass(frozen=True)
class Spot:
    """What an alarm is about: a method's entry, or the loop whose header is at an offset."""

    method: Method
    loop: int | None = None


@dataclass(frozen=True)
class LoopHook:
    """The instructions that count a loop's turns. A jump over their start takes the loop over."""

    start: int
    end: int


@dataclass
class Counters:
    """The addresses of one method's counters, by bytecode offset, and of places in JET's code.

    A plain counter has 64 bits. An alarm has two such words: what is left, which counts down, and
    what has been granted in all. When it runs out, `ld_hot` grants half as much again.
    """

    method: Method
    start: int
    size: int
    """Of the counters that JET's own code has, which lie together, the alarms first."""
    loops: dict[int, int]
    falls: dict[int, int]
    """How often an `if` fell through."""
    arrivals: dict[int, int]
    receivers: dict[int, int] = field(default_factory=dict[int, int])
    """A 32-bit position, and then a ring of the last receivers' classes."""
    resumptions: list[tuple[int, int]] = field(default_factory=list[tuple[int, int]])
    """Each block at which OPT's code of a loop hands back to JET's, with its alarm."""
    block_code: dict[int, int] = field(default_factory=dict[int, int])
    hooks: dict[int, LoopHook] = field(default_factory=dict[int, LoopHook])
    unlocking_pad: int | None = None

    @property
    def entries(self) -> int:
        return self.start

    @cached_property
    def flow(self) -> Flow:
        """Found again, since few methods get hot and flows are large."""
        return analyse(self.method)


def _rung(left: int, granted: int) -> int:
    return max(granted - left, 0)


class Counts:
    """How often each block of a method had run in JET's code, at one moment."""

    def __init__(self, counters: Counters) -> None:
        self.flow = counters.flow
        self._start = counters.start
        self._words = read_longs(counters.start, counters.size // 8)
        self.entries = self._alarm(counters.entries)
        self.blocks: dict[BasicBlock, int] = {}
        self.branches: dict[int, tuple[int, int]] = {}
        """By the offset of an `if`, how often it jumped and how often it did not."""
        self.from_before: dict[BasicBlock, int] = {}
        """For a loop's header, how often the loop was entered."""
        inflow: dict[int, int] = defaultdict(int, {0: self.entries})
        for offset, alarm in counters.resumptions:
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

    def _word(self, address: int) -> int:
        return self._words[(address - self._start) // 8]

    def _alarm(self, address: int) -> int:
        return _rung(self._word(address), self._word(address + 8))

    @cached_property
    def _in_order(self) -> list[BasicBlock]:
        return sorted(self.blocks, key=lambda block: block.offset)

    def at(self, offset: int) -> int:
        """Of the block that holds this instruction."""
        index = bisect_right(self._in_order, offset, key=lambda block: block.offset)
        return self.blocks[self._in_order[index - 1]]


class RunningProfile(Profile):
    def __init__(self, linker: Linker, options: Options) -> None:
        self._linker = linker
        self._options = options
        self.counters: dict[Method, Counters] = {}
        self.spots: dict[int, Spot] = {}
        """By the address of an alarm."""
        self._snapshots: dict[Method, Counts] = {}

    def new_counters(self, flow: Flow) -> Counters:
        loops = [block.offset for block in flow.blocks if block.is_loop_header]
        falls: list[int] = []
        arrivals: dict[BasicBlock, None] = {}
        for block in flow.blocks:
            last = block.instructions[-1]
            if last.opcode.family is Family.IF:
                falls.append(last.offset)
            elif last.opcode.family is Family.SWITCH:
                arrivals |= dict.fromkeys(block.successors)
            for _, handler in block.handlers:
                arrivals[handler] = None
        size = _ALARM_SIZE * (1 + len(loops)) + 8 * (len(falls) + len(arrivals))
        start = self._linker.runtime.allocate(size)
        alarms = range(start + _ALARM_SIZE, start + size, _ALARM_SIZE)
        plain = iter(range(start + _ALARM_SIZE * (1 + len(loops)), start + size, 8))
        counters = Counters(
            flow.method,
            start,
            size,
            loops=dict(zip(loops, alarms, strict=False)),
            falls={offset: next(plain) for offset in falls},
            arrivals={block.offset: next(plain) for block in arrivals},
        )
        self._set(counters.entries, Spot(flow.method))
        for offset, alarm in counters.loops.items():
            self._set(alarm, Spot(flow.method, offset))
        self.counters[flow.method] = counters
        return counters

    def new_alarm(self, spot: Spot) -> int:
        address = self._linker.runtime.allocate(_ALARM_SIZE)
        self._set(address, spot)
        return address

    def _set(self, alarm: int, spot: Spot) -> None:
        count = self._options.first_alarm(is_loop=spot.loop is not None)
        write_longs(alarm, (count, count))
        self.spots[alarm] = spot

    def refresh(self) -> None:
        """Counts are read once, so that those of one compilation fit together."""
        self._snapshots = {}

    def counts(self, method: Method) -> Counts | None:
        snapshots = self._snapshots
        if method not in snapshots and method in self.counters:
            snapshots[method] = Counts(self.counters[method])
        return snapshots.get(method)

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
        counters, known = self.counters.get(method), self._linker.classes_by_address
        ring = counters and counters.receivers.get(offset)
        samples = Counter(read_words(ring + 4, RECEIVER_SAMPLES) if ring else ())
        return [known[address] for address, _ in samples.most_common() if address in known]
