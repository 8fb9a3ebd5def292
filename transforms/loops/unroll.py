"""Unrolling of rotated innermost loops: entirely, or by a factor."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, OpResult

from ...analysis.addresses import address_of
from ...analysis.cfg import Edge
from ...analysis.code_size import size_of_blocks
from ...analysis.heat import Temperature
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.trip_count import Counter, latch_counter
from ...dialects.interfaces import (
    ACCESS,
    OFFSET,
    SLOT,
    constant_of,
    effects_of,
    is_jump,
    operator_of,
)
from ...ir import operands_of
from ...rewriting import Rewriter
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import redirect, replace_with_jump
from .copying import Copier, is_brief, mark_brief, retested, twin
from .expansion import groups_of
from .loop_pass import (
    ROUND_PATTERNS,
    Change,
    LoopChange,
    LoopPass,
    Workspace,
    ops_in_loop,
)

_CALL_COST = 12
_LOOP_SETUP = 2
_OVERHEAD = 6
"""How many ops full unrolling may copy for each that its budget allows to remain."""


@dataclass(eq=False, repr=False)
class UnrollFully(LoopChange):
    """Replaces a loop with a copy of its body for each iteration."""

    exit: Edge
    trips: int

    def change(self, rewriter: Rewriter) -> list[Copy]:
        copier = Copier(self.evolution)
        copier.skip_tests(copier.iterations(self.evolution.entry, self.trips - 1))
        replace_with_jump(self.exit)
        return copier.finished()


@dataclass(eq=False, repr=False)
class UnrollExactly(LoopChange):
    """The iterations left over go first, so the counter's own test ends the loop."""

    trips: int
    factor: int

    def change(self, rewriter: Rewriter) -> list[Copy]:
        evolution, odd = self.evolution, self.trips % self.factor
        copier = Copier(evolution)
        copies = copier.iterations(evolution.entry, odd + self.factor)
        copier.skip_tests(copies[:-1])
        header = copies[odd].blocks[evolution.loop.header]
        redirect(twin(evolution.back_edge, copies[-1]), header)
        return copier.finished()


@dataclass(eq=False, repr=False)
class UnrollWithRest(LoopChange):
    """Puts an unrolled loop before the original, which does the iterations left over."""

    counter: Counter
    factor: int

    def change(self, rewriter: Rewriter) -> list[Copy]:
        counter, factor = self.counter, self.factor
        enter, bound = groups_of(self.before_loop(), counter, factor)
        copier = Copier(self.evolution)
        copier.run_ahead(counter, enter, factor, lambda copy: retested(counter, copy, bound))
        mark_brief(counter.branch)
        return copier.finished()


@dataclass(frozen=True)
class UnrollFullyPass(LoopPass):
    """Replace a loop of a known, small number of iterations with that many copies of its body.

    `trips` is the most iterations, and `budget` how many ops may remain of the loop once its
    counters are constants. That is for a hot loop: others get a part of it, and cold ones none.
    """

    name = "ssa-unroll-fully"
    patterns = (UnrollFully, *ROUND_PATTERNS)
    rounds = 3

    trips: int = 32
    budget: int = 220

    def suits(self, loop: Loop) -> bool:
        return not loop.children and loop.is_rotated

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        counter = latch_counter(evolution)
        if counter is None or counter.passes is None:
            return None
        ops, trips = ops_in_loop(evolution.loop), counter.passes + 1
        if trips > 1:
            if trips > self.trips or trips * len(ops) > _OVERHEAD * self.budget:
                return None
            size = trips * _size_with_constant_counters(counter, ops)
            if size > self.budget or size > self._room(evolution, workspace, ops):
                return None
            if not workspace.afford(counter.passes * len(ops)):
                return None
        return UnrollFully(evolution, workspace, counter.exit, trips)

    def _room(self, evolution: Evolution, workspace: Workspace, ops: list[Operation]) -> int:
        temperature = workspace.temperature(evolution.loop)
        if temperature is Temperature.COLD:
            return size_of_blocks(evolution.loop.blocks) + _LOOP_SETUP
        if temperature is Temperature.HOT:
            return self.budget
        if evolution.loop.parent is not None:  # What it loads and stores may leave that loop too.
            return self.budget * 2 // 3
        return self.budget // (2 if any(map(_accesses_slot, ops)) else 3)


def _accesses_slot(op: Operation) -> bool:
    """With constant subscripts, the local array might live in registers."""
    if (access := ACCESS[type(op)]) is None:
        return False
    base = address_of(op.operands[access.address]).base
    return isinstance(base, OpResult) and SLOT[type(base.op)] is not None


def _size_with_constant_counters(counter: Counter, ops: list[Operation]) -> int:
    known = {
        value
        for value, affine in counter.evolution.inductions.items()
        if affine.first.constant is not None and affine.step.constant is not None
    }
    size = 0
    for op in ops:
        is_address = OFFSET[type(op)] is not None
        inputs = [*operands_of(op)][1:] if is_address else operands_of(op)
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
    """Run several iterations of a small, hot, counted loop for each test of its counter.

    The original loop stays behind the new one for the iterations that are left over. `factor` is
    the most iterations in one, and `budget` the most ops that they may have together.
    """

    name = "ssa-unroll"
    patterns = (UnrollExactly, UnrollWithRest, *ROUND_PATTERNS)

    factor: int = 8
    budget: int = 100

    def suits(self, loop: Loop) -> bool:
        return not loop.children and loop.is_rotated

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if is_brief(evolution) or not workspace.is_hot(evolution.loop):
            return None
        ops = ops_in_loop(evolution.loop)
        if any(effects_of(op).observable for op in ops):
            return None
        if (counter := latch_counter(evolution)) is None:
            return None
        factor = self._factor(counter, ops)
        if factor < 2 or not workspace.afford(factor * len(ops)):
            return None
        if counter.passes is not None:
            return UnrollExactly(evolution, workspace, counter.passes + 1, factor)
        if not counter.order.direction:
            factor = 1 << factor.bit_length() - 1
            # A vector loop has been given its length already.
            has_vectors = any(type(each) is VectorType for op in ops for each in op.operand_types)
            if has_vectors or abs(counter.step).bit_count() > 1:
                return None
        counter.guards.read_now()
        return UnrollWithRest(evolution, workspace, counter, factor)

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
