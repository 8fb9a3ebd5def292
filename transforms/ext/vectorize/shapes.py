"""How many lanes and how many copies suit a loop, if any."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Attribute, Block

from ....dialects.ext import build
from ....dialects.ext.lanes import lane_bits
from ....dialects.interfaces import is_conditional
from ....ir import terminator_of
from .body import Obstacle, lane_for
from .carried import Accumulator, OrderedSum
from .costs import Price, cost_of, price_of
from .invariants import StandIns
from .plan import Plan
from .vector_loop import Shape, VectorLoop

_USUAL_TRIPS = 256
_WORTHWHILE = 0.85
"""The share of the scalar cost that the vector code must stay below, to be worth its size."""
_COUNTING = 0.5
_BRANCH = 2
_SUM_LATENCY = 10
"""How much else a CPU can do while it waits for a sum of floats."""
_SETUP, _CHECK, _REDUCTION = 4, 4, 6
_MOST_COPIES = 4
_UNROLLED_COST = 40
"""Copies are added up to this cost; twice as far where they shorten a chain of sums."""


class Choice(NamedTuple):
    shape: Shape
    price: Price
    """Of one copy."""
    scalar_cost: float


def _scalar_cost(plan: Plan) -> float:
    """Arithmetic on counters is taken to be for addresses, and so free."""
    body, unit = plan.body, plan.setting.capabilities.unit
    forks = sum(is_conditional(terminator_of(block)) for block in body.loop.blocks) - 1
    total: float = _COUNTING + _BRANCH * forks
    indices = {index for each in plan.moving if each.path for index, _ in each.terms}
    for op in body.ops:
        result = next(iter(op.results), None)
        if result and (result in indices or body.is_invariant(result) or body.affine(result)):
            continue
        if result is not plan.counter.branch.operands[0]:
            total += cost_of(op, unit) * (1 if body.is_steady(op) else 0.5)
    return total


def _trial(plan: Plan, lanes: int) -> Price:
    entry, block, end = Block(), Block(), Block([build.ret()])
    outside = StandIns(entry)
    emit = outside.emit
    loop = VectorLoop(plan, Shape(lanes), outside, emit, build.Emitter(block), outside.unknown(i64))
    loop.fill([each.start(emit, outside.value(each.initial), lanes) for each in plan.carried])
    block.add_op(build.cond_br(outside.unknown(i1), block, end, loop.nexts))
    entry.add_op(build.br(block, loop.starts))
    return price_of([entry, block, end], block, plan.setting.capabilities.unit)


def _lanes_of(plan: Plan) -> set[Attribute]:
    values = [*(each.value for each in plan.moving), *(each.current for each in plan.carried)]
    return {lane_for(each.type) for each in values} - {i1}


def _lane_counts(plan: Plan, most_trips: int) -> list[int]:
    """From what fills a register with the narrowest elements down to what does with the widest."""
    if not (widths := list(map(lane_bits, _lanes_of(plan)))):
        raise Obstacle("it has no work that lanes could share")
    register, most = 8 * plan.setting.capabilities.vector_bytes, plan.dependences.most_lanes
    allowed = [count for count in (32, 16, 8, 4, 2) if count <= min(most, most_trips)]
    if not allowed:
        raise Obstacle("it runs too few iterations")
    fitting = [count for count in allowed if count * min(widths) <= register]
    return [count for count in fitting if count * max(widths) >= register] or fitting[:1]


def choose_shape(plan: Plan) -> Choice:
    counter, scalar = plan.counter, _scalar_cost(plan)
    most_trips = (counter.most_passes or _USUAL_TRIPS) + 1 - plan.leaves_last
    is_ordered = any(isinstance(each, OrderedSum) for each in plan.carried)
    floor = _SUM_LATENCY if is_ordered else 0
    scalar = max(scalar, floor)
    trips = min(most_trips, _USUAL_TRIPS) if counter.passes is None else most_trips
    checks = len(plan.dependences.checks) + len(plan.accesses.unproved)
    setup = _SETUP + _CHECK * checks + _REDUCTION * len(plan.carried)

    def total(lanes: int) -> float:
        rest = (lanes - 1) / 2 if counter.passes is None else trips % lanes
        each = max(prices[lanes].cost / lanes, floor)
        return setup + (trips - rest) * each + rest * scalar

    prices = {lanes: _trial(plan, lanes) for lanes in _lane_counts(plan, most_trips)}
    lanes = min(prices, key=total)
    if not any(plan.setting.capabilities.unit.counts(each) for each in _lanes_of(plan)):
        raise Obstacle("the CPU has no vectors of its types")
    if total(lanes) > _WORTHWHILE * trips * scalar:
        if is_ordered:
            raise Obstacle("it adds floats in order; 'reassoc' would allow another")
        cost = total(lanes) / trips
        raise Obstacle(
            f"no gain: with {lanes} lanes an iteration costs {cost:.1f}, and now {scalar:.1f}"
        )
    return Choice(
        Shape(lanes, _copies(plan, prices[lanes], lanes, most_trips)), prices[lanes], scalar
    )


def _copies(plan: Plan, price: Price, lanes: int, most_trips: int) -> int:
    capabilities = plan.setting.capabilities
    totals = [each.current for each in plan.carried if isinstance(each, Accumulator)]
    each_needs = sum(
        -(-lanes * lane_bits(each.type) // (8 * capabilities.vector_bytes)) for each in totals
    )
    budget, copies = _UNROLLED_COST * (2 if totals else 1), _MOST_COPIES
    while copies > 1 and (
        copies * price.cost > budget
        or copies * lanes > most_trips // 2
        or price.registers + (copies - 1) * each_needs > capabilities.vector_registers
    ):
        copies //= 2
    return copies
