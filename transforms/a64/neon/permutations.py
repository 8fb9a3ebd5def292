"""Finding the instructions for any arrangement of the bytes of some registers.

A *goal* says where each byte of the result comes from, or that it does not matter. An instruction
turns a goal into one for each of its operands, and a goal that a register meets as it is needs no
code. What one or two instructions cannot do, or a tree of one kind, is looked up with `tbl`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from ....dialects import a64
from ....dialects.a64.arrangements import ARRANGEMENTS, Arrangement, lower, whole
from ....dialects.mach import Instr

SIZE = 16
_WIDTHS = (64, 32, 16, 8)


class Byte(NamedTuple):
    source: int
    position: int


Goal: TypeAlias = tuple[Byte | None, ...]


class Move(NamedTuple):
    """An instruction. In `bytes`, a source is one of its operands."""

    kind: type[Instr]
    arrangement: Arrangement
    bytes: tuple[Byte, ...]
    numbers: tuple[int, ...] = ()

    @property
    def arity(self) -> int:
        return len(self.kind.opcode.kinds) - 1 - len(self.numbers)


class Step(NamedTuple):
    move: Move
    operands: tuple[Plan, ...]


Plan: TypeAlias = Step | int
"""A number is that source as it is."""


def cost_of(plan: Plan) -> int:
    return 0 if isinstance(plan, int) else 1 + sum(map(cost_of, set(plan.operands)))


def _move(kind: type[Instr], own: Arrangement, picks: Sequence[int], *numbers: int) -> Move:
    """`picks` count the lanes of the first operand, and then those of the second."""
    size, count = own.bits // 8, SIZE * 8 // own.bits
    places = [Byte(pick // count, pick % count * size + at) for pick in picks for at in range(size)]
    return Move(kind, own, tuple(places), numbers)


def _interleavings(own: Arrangement) -> Iterator[Move]:
    half, second = own.lanes // 2, whole(own.bits).lanes
    for part in (0, 1):
        lanes = range(part * half, (part + 1) * half)
        others = range(part, own.lanes, 2)
        for name, picks in (
            ("zip", [side + at for at in lanes for side in (0, second)]),
            ("uzp", [side + at for side in (0, second) for at in others]),
            ("trn", [side + at for at in others for side in (0, second)]),
        ):
            if own.lanes > 2 or name == "zip":  # With two lanes, they are all alike.
                yield _move(a64.PERMUTATIONS[f"{name}{part + 1}"], own, picks)


@cache
def _moves() -> list[Move]:
    """All but the insertions. Of those that serve, the first is taken."""
    moves = [
        _move(a64.TWO_WIDTHS["xtn"].low, whole(bits), range(0, 128 // bits, 2))
        for bits in _WIDTHS[1:]
    ]
    for own in map(whole, _WIDTHS):
        moves += _interleavings(own)
    for own in map(whole, _WIDTHS):
        moves += [_move(a64.DUP_LANE, own, [at] * own.lanes, at) for at in range(own.lanes)]
        for group in (each for each in (16, 32, 64) if each > own.bits):
            picks = [at ^ group // own.bits - 1 for at in range(own.lanes)]
            moves.append(_move(a64.PERMUTATIONS[f"rev{group}"], own, picks))
    for own in (whole(8), lower(8)):
        both = [side + at for side in (0, SIZE) for at in range(own.lanes)]
        for start in range(1, own.lanes):
            moves.append(_move(a64.PERMUTATIONS["ext"], own, both[start:][: own.lanes], start))
    for own in (each for each in ARRANGEMENTS.values() if each.size < SIZE):
        moves += _interleavings(own)
    return moves


def _demands(goal: Goal, move: Move) -> list[Goal] | None:
    """The goal of each operand, if `move` can give this one."""
    if any(goal[len(move.bytes) :]):
        return None
    demands: list[list[Byte | None]] = [[None] * SIZE for _ in range(move.arity)]
    for wanted, origin in zip(goal, move.bytes, strict=False):
        if wanted is not None:
            if demands[origin.source][origin.position] not in (None, wanted):
                return None
            demands[origin.source][origin.position] = wanted
    return [tuple(each) for each in demands]


def sources_of(goal: Goal) -> list[int]:
    return list(dict.fromkeys(each.source for each in goal if each is not None))


def _as_it_is(goal: Goal) -> int | None:
    sources = sources_of(goal)
    is_in_place = all(each is None or each.position == at for at, each in enumerate(goal))
    return sources[0] if len(sources) == 1 and is_in_place else None


def _step(move: Move, plans: Sequence[Plan | None], demands: Sequence[Goal]) -> Step | None:
    """An operand that does not matter repeats the other."""
    needed = [plan for plan, demand in zip(plans, demands, strict=True) if any(demand)]
    if (spare := needed[0]) is None or None in needed:
        return None
    return Step(move, tuple(spare if plan is None else plan for plan in plans))


def _directly(goal: Goal, move: Move) -> Step | None:
    if any(goal[len(move.bytes) :]):
        return None
    sources: dict[int, int] = {}
    for wanted, origin in zip(goal, move.bytes, strict=False):
        if wanted is not None and (
            wanted.position != origin.position
            or sources.setdefault(origin.source, wanted.source) != wanted.source
        ):
            return None
    spare = next(iter(sources.values()))
    return Step(move, tuple(sources.get(side, spare) for side in range(move.arity)))


def _by_insertion(goal: Goal) -> Step | None:
    for kept, own in product(sources_of(goal), map(whole, _WIDTHS)):
        at, wanted = next((at, b) for at, b in enumerate(goal) if b and b != Byte(kept, at))
        lane, taken = at // (own.bits // 8), wanted.position // (own.bits // 8)
        picks = [own.lanes + taken if each == lane else each for each in range(own.lanes)]
        if step := _directly(goal, _move(a64.INS_LANE, own, picks, lane, taken)):
            return step
    return None


@lru_cache(maxsize=4096)
def _at_once(goal: Goal) -> Plan | None:
    """With at most one instruction."""
    if not any(goal):
        return None
    if (source := _as_it_is(goal)) is not None:
        return source
    steps = (_directly(goal, move) for move in _moves())
    return next(filter(None, steps), None) or _by_insertion(goal)


def _in_two(goal: Goal) -> Step | None:
    for move in _moves():
        if (demands := _demands(goal, move)) is None:
            continue
        plans = [_at_once(each) for each in demands]
        if (step := _step(move, plans, demands)) is not None and cost_of(step) <= 2:
            return step
    return None


def _by_tree(goal: Goal, family: Sequence[Move]) -> Plan | None:
    """Each level parts the sources. That is how transpositions and long narrowings go, and the
    results of one then have their inner steps in common."""
    count = len(sources_of(goal))
    if count < 2:
        return _as_it_is(goal)
    for move in family:
        demands = _demands(goal, move)
        if demands is not None and all(len(sources_of(each)) < count for each in demands):
            if step := _step(move, [_by_tree(each, family) for each in demands], demands):
                return step
    return None


@lru_cache(maxsize=1024)
def plan_for(goal: Goal) -> Plan | None:
    """None if a table serves better."""
    if len(sources_of(goal)) <= 2:
        return _in_two(goal) if (plan := _at_once(goal)) is None else plan
    for bits, name in product(_WIDTHS[1:], ("zip", "uzp")):
        family = [each for each in _interleavings(whole(bits)) if name in each.kind.name]
        if (plan := _by_tree(goal, family)) is not None:
            return plan
    return None
