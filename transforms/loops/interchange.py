"""Swapping the two loops of a nest, so that the inner one walks along rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ...analysis.induction import Evolution
from ...analysis.strides import Reference, reference_of
from ...analysis.trip_count import Counter, counter_at
from ...dialects.interfaces import (
    PURE,
    Operator,
    branch_condition,
    effects_of,
    has_subscripts_in_range,
    is_jump,
    size_of,
)
from ...ir import operands_of, ops_of, users_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import PlannedRewrite
from ..ssa.edit.builder import Builder
from ..ssa.edit.edges import redirect
from ..ssa.edit.ops import move_before
from .loop_pass import NormalizeLoop, values_used_after
from .memory import LoopMemory, loops_with_memory

_CACHE_LINE = 64
_NARROW_ROW = 16
"""Bytes. A swap gains nothing on such rows, of which several share a cache line."""


class _Level(NamedTuple):
    """A loop that is tested at its top, and whose only variable is its counter."""

    counter: Counter
    variable: BlockArgument

    @property
    def evolution(self) -> Evolution:
        return self.counter.evolution

    @property
    def test(self) -> Operation:
        condition = branch_condition(self.counter.branch)
        assert isinstance(condition, OpResult)
        return condition.op


@dataclass(eq=False, repr=False)
class SwapLoops(PlannedRewrite):
    """The blocks stay; each loop takes the other's start, test and step."""

    outer: _Level
    inner: _Level
    builder: Builder

    @property
    def root(self) -> Operation:
        return self.outer.counter.branch

    def carry_out(self, rewriter: Rewriter) -> None:
        outer, inner = self.outer, self.inner
        pairs = ((outer, inner), (inner, outer))
        steps = [self._stepped(level, other.counter.step) for level, other in pairs]
        body = ops_of(inner.evolution.loop.blocks[1])[0]
        for op in _between(outer):
            if op is not steps[0].owner:
                move_before(op, body)
        tests = [other.test for _, other in pairs]
        uses = [(use, other.variable) for level, other in pairs for use in level.variable.uses]
        for use, variable in uses:
            if not any(use.operation is step.owner for step in steps):
                rewriter.set_operand(use.operation, use.index, variable)
        for (level, other), test, step in zip(pairs, tests, steps, strict=True):
            evolution, start = level.evolution, other.evolution.initial[other.variable]
            move_before(test, level.counter.branch)
            rewriter.set_operand(level.counter.branch, 0, test.results[0])
            redirect(evolution.entry, evolution.loop.header, [start])
            redirect(evolution.back_edge, evolution.loop.header, [step])

    def _stepped(self, level: _Level, step: int) -> SSAValue:
        builder = self.builder.before(level.evolution.back_edge.terminator)
        return builder.compute(Operator.ADD, level.variable, step)


class InterchangePass(PatternPass):
    """Swap a perfect nest of two counted loops whose accesses mostly walk down columns.

    The loops must not be rotated yet, and their bounds must not depend on each other. What is
    written may be touched only at the same subscripts, one element for each iteration. That
    rows do not overlap must follow from the bounds, or from `ext.subscripts_in_range`.
    """

    name = "ssa-interchange"
    patterns = (SwapLoops, NormalizeLoop)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for workspace, loops in loops_with_memory(op, self.name):
            for outer, inner in _nests_to_swap(loops):
                SwapLoops(outer, inner, workspace.builder).apply()


def _nests_to_swap(loops: list[LoopMemory]) -> Iterator[tuple[_Level, _Level]]:
    by_loop = {memory.loop: memory for memory in loops}
    for loop, memory in by_loop.items():
        if len(loop.children) != 1 or loop.children[0].children or len(loop.header.args) != 1:
            continue
        if (inside := by_loop.get(loop.children[0])) is None:
            continue
        outer, inner = _level(memory.evolution), _level(inside.evolution)
        if outer and inner and _is_rectangle(outer, inner) and _is_better(outer, inner, memory):
            yield outer, inner


def _level(evolution: Evolution) -> _Level | None:
    loop = evolution.loop
    counter = counter_at(evolution, loop.header)
    if counter is None or len(loop.header.args) != 1 or len(loop.exit_edges) != 1:
        return None
    level = _Level(counter, loop.header.args[0])
    is_plain = (
        counter.tested is level.variable
        and counter.never_wraps
        and ops_of(loop.header) == [level.test, counter.branch]
        and users_of(level.test.results[0]) == [counter.branch]
        and not operands_of(counter.branch)[1:]
        and not values_used_after(loop)
        and len(loop.blocks) > 1
    )
    return level if is_plain else None


def _is_rectangle(outer: _Level, inner: _Level) -> bool:
    inputs = (inner.evolution.initial[inner.variable], inner.counter.bound)
    return (
        outer.variable.type == inner.variable.type
        and outer.counter.exit.position == inner.counter.exit.position
        and all(map(outer.evolution.is_invariant, inputs))
        and all(effects_of(op) == PURE for op in _between(outer))
        and all(is_jump(b.last_op) and not b.args for b in outer.evolution.loop.own_blocks[1:])
    )


def _between(outer: _Level) -> list[Operation]:
    """What the outer loop computes besides its test and the inner loop."""
    return [op for block in outer.evolution.loop.own_blocks[1:] for op in ops_of(block)[:-1]]


def _is_better(outer: _Level, inner: _Level, memory: LoopMemory) -> bool:
    """The swap keeps the order of all accesses that may conflict, and touches fewer cache lines."""
    if memory.is_observable or not memory.affords(len(memory.accesses) * len(memory.writers)):
        return False
    found = [reference_of(op, outer.evolution) for op in memory.accesses]
    references = {each.op: each for each in found if each is not None}
    strides = {op: _strides(each, outer, inner) for op, each in references.items()}
    known = {op: pair for op, pair in strides.items() if pair is not None}
    if len(known) < len(found):
        return False
    lines = [sum(min(abs(pair[n]), _CACHE_LINE) for pair in known.values()) for n in (0, 1)]
    if lines[0] * 2 > lines[1]:
        return False
    aliasing = memory.aliasing
    for writer in memory.writers:
        written = references[writer]
        if not _is_injective(written, known[writer], outer, inner):
            return False
        for other in references.values():
            is_same = (other.path, other.offset) == (written.path, written.offset)
            objects = (aliasing.at(each.base, None) for each in (written, other))
            if not (is_same and other.value.type == written.value.type) and aliasing.may_alias(
                *objects
            ):
                return False
    return True


def _strides(reference: Reference, outer: _Level, inner: _Level) -> tuple[int, int] | None:
    """The bytes by which an iteration of each loop moves the address."""
    totals = [0, 0]
    for subscript in reference.subscripts:
        for monomial, coefficient in subscript.index.terms.items():
            for number, level in enumerate((outer, inner)):
                if monomial == (level.variable,):
                    totals[number] += coefficient * subscript.scale * level.counter.step
                    break
            else:
                if not all(map(outer.evolution.is_invariant, monomial)):
                    return None
    return totals[0], totals[1]


def _is_injective(
    written: Reference, strides: tuple[int, int], outer: _Level, inner: _Level
) -> bool:
    """All of the outer loop's iterations together move less than one of the inner loop's."""
    across, down = map(abs, strides)
    if across < (size_of(written.value.type) or down):
        return False
    passes = outer.counter.most_passes
    if passes is not None and passes * across <= down < 1 << 24:
        return True
    if not has_subscripts_in_range(written.op):
        return False
    rows = [each for each in written.subscripts if inner.variable in each.index.variables()]
    columns = [each for each in written.subscripts if outer.variable in each.index.variables()]
    is_split = len(rows) == len(columns) == 1
    is_split = is_split and rows[0].scale > max(columns[0].scale, _NARROW_ROW)
    return is_split and down < 1 << 24 and rows[0].scale % columns[0].scale == 0
