"""Chooses what OPT compiles when an alarm rings: a method, a part of a loop, or nothing yet.

OPT takes as long for a method as JET's code does for some hundred million bytecodes. Nobody knows
how long a program will go on, so code is compiled once the time that it has lost in JET would have
paid for that. No program then takes much over twice what it would with hindsight.
"""

from dataclasses import dataclass, field, replace

from ..frontends.java.classes import Method
from ..frontends.java.flow import BasicBlock
from ..frontends.java.loop_region import LoopRegion
from ..frontends.java.opcodes import Family
from .installing import Spot, Tally
from .ledger import Ledger
from .options import Options, Tier
from .profile import Counts

# Estimates, in nanoseconds. Only their proportions matter.
_LOST_BY_INSTRUCTION = 0.08
_LOST_BY_CALL = 3.0
_LOST_BY_TURN = 1.0
"""At the least: however short a loop is, each turn waits for the counters in memory."""
_LOST_BY_TRANSFER = 4.0
"""To enter a loop's function from JET and come back."""
_LOADING_OPT = 400e6
_COMPILING = 6e6
_COMPILING_INSTRUCTION = 0.6e6
_COMPILING_CALL = 8e6
"""One that is made often, and so is likely to be inlined."""

_OFTEN_ENTERED = 4
"""A method that has had so many calls will have more, so its own code is of use."""
_RARE = 1000
"""A block that runs in fewer than one of so many turns of a loop is left to JET."""
_CHEAP_BLOCK = 24
"""Instructions that cost less to compile than a way out, and keep a loop in one piece."""


@dataclass(frozen=True)
class Plan:
    region: LoopRegion | None
    """None for the whole method."""
    lost: float
    """What OPT's code would have saved by now."""
    cost: float


@dataclass
class _History:
    """What OPT has been given of one method."""

    has_tried_method: bool = False
    regions: dict[BasicBlock, LoopRegion] = field(default_factory=dict[BasicBlock, LoopRegion])
    settled: dict[BasicBlock, int] = field(default_factory=dict[BasicBlock, int])
    """The runs of each block that came before its last compilation."""


def _calls_in(block: BasicBlock) -> int:
    return sum(each.opcode.family is Family.INVOKE for each in block.instructions)


def _is_cheap(block: BasicBlock) -> bool:
    is_small = len(block.instructions) <= _CHEAP_BLOCK and block.stack != "L"
    return is_small and not block.is_loop_header and not _calls_in(block)


class Planner:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._histories: dict[Method, _History] = {}
        self._lost_before_loading: dict[Method, float] | None = {}
        """None once OPT is loaded."""

    def plan(self, spot: Spot, counts: Counts, ledger: Ledger) -> Plan | None:
        method = counts.flow.method
        history = self._histories.setdefault(method, _History())
        self._note_cached(spot.tally, counts)
        plans: list[Plan] = []
        is_called = spot.loop is None or counts.entries >= _OFTEN_ENTERED
        if is_called and not history.has_tried_method and self._options.allows_optimizing(method):
            plans.append(self._estimate(None, counts, history))
        if spot.loop is not None:
            regions = self._regions(spot.loop, counts, history)
            plans += (self._estimate(region, counts, history) for region in regions)
        if not plans or self._options.is_eager:
            return next(iter(plans), None)
        for index, plan in enumerate(plans):
            account = str(method), plan.region and plan.region.header.offset
            plans[index] = replace(plan, lost=ledger.total(account, plan.lost))
        best = max(plans, key=lambda plan: plan.lost - plan.cost)
        return best if self._has_paid(method, best) else None

    def note_done(self, method: Method, region: LoopRegion | None, counts: Counts) -> None:
        """Whether or not OPT succeeded. Only what runs in JET from now on calls for more."""
        history = self._histories[method]
        if region is None:
            history.has_tried_method = True
        else:
            history.regions[region.header] = region
        for block in region.blocks if region else counts.blocks:
            history.settled[block] = counts.blocks[block]

    def _note_cached(self, tally: Tally, counts: Counts) -> None:
        """Code from the cache is as good as done."""
        flow, history = counts.flow, self._histories[counts.flow.method]
        if tally.linked.tier is Tier.OPT and not history.has_tried_method:
            self.note_done(flow.method, None, counts)
        for header in (block for block in flow.blocks if block.offset in tally.loops):
            blocks = frozenset(b for b in flow.blocks if b.offset in tally.loops[header.offset])
            if header not in history.regions or not blocks <= history.regions[header].blocks:
                self.note_done(flow.method, LoopRegion(flow, header, blocks), counts)

    def _has_paid(self, method: Method, plan: Plan) -> bool:
        if plan.lost < plan.cost:
            return False
        if (lost := self._lost_before_loading) is not None:
            lost[method] = plan.lost - plan.cost
            if sum(lost.values()) < _LOADING_OPT:
                return False
            self._lost_before_loading = None
        return True

    def _regions(self, offset: int, counts: Counts, history: _History) -> list[LoopRegion]:
        """For the loop at an offset, and then for those around it that are likely to turn again."""
        flow = counts.flow
        inner = next(block for block in flow.blocks if block.offset == offset)
        found: list[LoopRegion] = []
        for header in reversed(flow.blocks[: flow.blocks.index(inner) + 1]):
            turns = counts.blocks[header] - history.settled.get(header, 0)
            known = history.regions.get(header)
            if header is inner:
                is_wanted = known or turns >= self._options.first_alarm(is_loop=True)
            else:
                is_wanted = turns >= _OFTEN_ENTERED and not self._options.is_eager
            if not (header.is_loop_header and is_wanted):
                continue
            region = self._warm_region(header, counts, history)
            is_new = known is None or not region.blocks <= known.blocks
            fits = region.size <= self._options.largest_optimized
            if inner in region.blocks and is_new and fits:
                found.append(region)
        return found

    def _warm_region(self, header: BasicBlock, counts: Counts, history: _History) -> LoopRegion:
        turns = counts.blocks[header]
        usable = {
            block
            for block, count in counts.blocks.items()
            if count * _RARE > turns or _is_cheap(block)
        }
        # These no longer count their runs.
        usable.update(*(region.blocks for region in history.regions.values()))
        return LoopRegion.around(counts.flow, header, usable)

    def _estimate(self, region: LoopRegion | None, counts: Counts, history: _History) -> Plan:
        blocks = region.blocks if region else counts.blocks
        busiest = max(counts.blocks[block] for block in blocks)
        lost, cost, turns = 0.0, _COMPILING, 0
        for block in blocks:
            size, calls, count = len(block.instructions), _calls_in(block), counts.blocks[block]
            runs = max(count - history.settled.get(block, 0), 0)
            lost += runs * (size * _LOST_BY_INSTRUCTION + calls * _LOST_BY_CALL)
            turns += runs if block.is_loop_header else 0
            cost += size * _COMPILING_INSTRUCTION
            cost += calls * _COMPILING_CALL if count * _RARE > busiest else 0
        lost = max(lost, turns * _LOST_BY_TURN)
        if region is not None and region.header not in history.regions:
            lost -= counts.from_before[region.header] * _LOST_BY_TRANSFER
        return Plan(region, lost, cost)
