"""Unrolling of rotated innermost loops: entirely, or by a factor."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.induction import Evolution
from ...analysis.trip_count import Counter, latch_counter
from ...dialects.interfaces import (
    OFFSET,
    constant_of,
    effects_of,
    is_jump,
    operator_of,
)
from ...ir import operands_of
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import redirect, replace_with_jump
from .copying import Copier, is_brief, mark_brief, retested, twin
from .expansion import groups_of
from .loop_pass import Change, LoopPass, Workspace, ops_in_loop

_CALL_COST = 12
_OVERHEAD = 6
"""How many ops full unrolling may copy for each that its budget allows to remain."""


@dataclass(frozen=True)
class UnrollFullyPass(LoopPass):
    """Replace a loop of a known, small number of iterations with that many copies of its body.

    `trips` is the most iterations, and `budget` how many ops may remain of the loop once its
    counters are constants.
    """

    name = "ssa-unroll-fully"
    rounds = 3

    trips: int = 32
    budget: int = 220

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        counter = None if evolution.loop.children else latch_counter(evolution)
        if counter is None or counter.passes is None:
            return None
        ops, trips = ops_in_loop(evolution.loop), counter.passes + 1
        if trips > 1 and (
            trips > self.trips
            or trips * len(ops) > _OVERHEAD * self.budget
            or trips * _size_with_constant_counters(counter, ops) > self.budget
            or not workspace.afford(counter.passes * len(ops))
        ):
            return None
        copier = Copier(evolution)

        def change() -> list[Copy]:
            copier.skip_tests(copier.iterations(evolution.entry, trips - 1))
            replace_with_jump(counter.exit)
            return copier.finished()

        return change


def _size_with_constant_counters(counter: Counter, ops: list[Operation]) -> int:
    known = {
        value
        for value, affine in counter.evolution.inductions.items()
        if affine.first.constant is not None and affine.step.constant is not None
    }
    size = 0
    for op in ops:
        is_address = OFFSET[type(op)] is not None
        inputs = [*operands_of(op)][is_address:]
        if op is counter.branch or is_jump(op):
            continue
        if effects_of(op).observable:
            size += _CALL_COST
        elif not all(each in known or constant_of(each) is not None for each in inputs):
            size += 1
        elif not is_address:
            known.update(op.results if operator_of(op) else ())
            size += operator_of(op) is None
    return size


@dataclass(frozen=True)
class UnrollPass(LoopPass):
    """Run several iterations of a small counted loop for each test of its counter.

    The original loop stays behind the new one for the iterations that are left over. `factor` is
    the most iterations in one, and `budget` the most ops that they may have together.
    """

    name = "ssa-unroll"

    factor: int = 8
    budget: int = 100

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        counter = None if evolution.loop.children else latch_counter(evolution)
        if counter is None or is_brief(evolution):
            return None
        ops = ops_in_loop(evolution.loop)
        if any(effects_of(op).observable for op in ops):
            return None
        factor = self._factor(counter, ops)
        if factor < 2 or not workspace.afford(factor * len(ops)):
            return None
        if counter.passes is not None:
            return _unroll_exactly(evolution, counter.passes + 1, factor)
        return _unroll_with_rest(counter, factor, workspace.before_loop(evolution))

    def _factor(self, counter: Counter, ops: list[Operation]) -> int:
        size = sum(not is_jump(op) for op in ops)
        most = min(self.factor, self.budget // size)
        if counter.most_passes is not None:
            most = min(most, (counter.most_passes + 1) // 2)
        if abs(counter.step) * most >= 1 << (counter.first.width - 2):
            return 1
        if counter.passes is not None:
            trips = counter.passes + 1
            return next((f for f in range(most, most // 2, -1) if trips % f == 0), most)
        # The larger the factor, the more of a short loop's iterations are left over.
        return most if most == self.factor and size <= most else min(most, 4)


def _unroll_exactly(evolution: Evolution, trips: int, factor: int) -> Change:
    """The iterations left over go first, so the counter's own test ends the loop."""
    copier = Copier(evolution)

    def change() -> list[Copy]:
        odd = trips % factor
        copies = copier.iterations(evolution.entry, odd + factor)
        copier.skip_tests(copies[:-1])
        header = copies[odd].blocks[evolution.loop.header]
        redirect(twin(evolution.back_edge, copies[-1]), header)
        return copier.finished()

    return change


def _unroll_with_rest(counter: Counter, factor: int, builder: Builder) -> Change | None:
    if not counter.order.direction:
        return None
    enter, bound = groups_of(builder, counter, factor)
    copier = Copier(counter.evolution)

    def change() -> list[Copy]:
        copier.run_ahead(counter, enter, factor, lambda copy: retested(counter, copy, bound))
        mark_brief(counter)
        return copier.finished()

    return change
