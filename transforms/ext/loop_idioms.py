"""Loops that the C library does better: those that fill memory, and those that copy it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i8, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.addresses import address_of
from ...analysis.induction import Evolution
from ...analysis.strides import Walk, pointer_steps, walks
from ...analysis.trip_count import Counter, latch_counter
from ...dialects import ext
from ...dialects.ext import abi
from ...dialects.interfaces import (
    ACCESS,
    Load,
    Operator,
    Store,
    constant_of,
    effects_of,
    size_of,
    width_of,
)
from ...ir import operands_of, ops_of, users_of
from ...rewriting import PatternPass, Rewriter
from ..loops.copying import is_brief
from ..loops.expansion import expand, expand_passes, first_address
from ..loops.loop_pass import LoopRewrite, NormalizeLoop
from ..loops.memory import LoopMemory, loops_with_memory
from ..ssa.edit.builder import Builder

_FEWEST_BYTES = 96
"""A loop that is known to do fewer is as quick as a call."""
_MOST_ACCESSES = 6


class _Sweep(NamedTuple):
    """An access that takes the elements of an array one after the other."""

    start: Walk | SSAValue
    """How it moves, or the first value of the pointer that it steps."""
    offset: int
    stride: int


@dataclass(eq=False, repr=False)
class UseLibrary(LoopRewrite):
    """Replaces all the stores of a loop with a `memset` or a `memcpy` each, before it."""

    counter: Counter
    sweeps: dict[Operation, _Sweep]

    def carry_out(self, rewriter: Rewriter) -> None:
        builder = self.before_loop()
        trips = self._trips(builder)
        lowest = partial(self._lowest_address, builder, trips)
        for store in [op for op in self.sweeps if not op.results]:
            value = _stored(store)
            length = builder.compute(Operator.MUL, trips, abs(self.sweeps[store].stride))
            if isinstance(load := value.owner, Operation) and load in self.sweeps:
                builder.insert(ext.MemMoveOp(lowest(store), lowest(load), length, disjoint=True))
            else:
                byte = _repeated_byte(value)
                fill = value if byte is None else builder.constant(byte, i8)
                builder.insert(ext.MemSetOp(lowest(store), fill, length))
            operands = operands_of(store)
            rewriter.erase(store)
            rewriter.erase_if_dead(operands)

    def _trips(self, builder: Builder) -> SSAValue:
        passes = expand_passes(builder, self.counter)
        fits = (self.counter.most_passes or 0) + 1 < 1 << passes.width
        narrow = expand(builder, self.evolution, passes + 1 if fits else passes)
        wide = builder.resize(narrow, i64, Operator.ZEXT)
        return wide if fits else builder.compute(Operator.ADD, wide, 1)

    def _lowest_address(self, builder: Builder, trips: SSAValue, access: Operation) -> SSAValue:
        start, offset, stride = self.sweeps[access]
        if isinstance(start, Walk):
            first = first_address(builder, self.evolution, start, offset)
        else:
            first = builder.offset(start, offset)
        if stride > 0:
            return first
        below = builder.offset(first, builder.compute(Operator.MUL, trips, stride))
        return builder.offset(below, -stride)


class LoopIdiomsPass(PatternPass):
    """Make a rotated loop that only fills or copies arrays into calls of `memset` and `memcpy`.

    It is for modules with a target triple, which have a C library, and leaves out the functions
    that are marked `ext.no_builtins`. `ssa-final-values` removes what is left of the loop.
    """

    name = "ext-loop-idioms"
    patterns = (UseLibrary, NormalizeLoop)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for workspace, loops in loops_with_memory(op, self.name):
            if abi.TRIPLE in op.attributes and abi.NO_BUILTINS not in workspace.function.attributes:
                for memory in loops:
                    if (found := _plan(memory)) is not None:
                        UseLibrary(memory.evolution, workspace, *found).apply()


def _plan(memory: LoopMemory) -> tuple[Counter, dict[Operation, _Sweep]] | None:
    if len(memory.loop.nodes) > 1 or is_brief(evolution := memory.evolution):
        return None
    ops = [op for op in ops_of(evolution.loop.header) if not effects_of(op).speculatable]
    if not 0 < len(ops) <= _MOST_ACCESSES or not all(_fills_or_copies(o, evolution) for o in ops):
        return None
    if (counter := latch_counter(evolution)) is None or not counter.is_finite:
        return None
    sweeps = _sweeps(ops, counter)
    if len(sweeps) < len(ops) or counter.first.width > 64:
        return None
    most_trips = (counter.most_passes or 0) + 1
    for op, sweep in sweeps.items():
        if op.results and sweep.stride != sweeps[users_of(op.results[0])[0]].stride:
            return None
        if most_trips * abs(sweep.stride) < _FEWEST_BYTES:
            return None
    is_apart = all(a.results or _commute(a, b, memory) for a, b in permutations(ops, 2))
    return (counter, sweeps) if is_apart else None


def _fills_or_copies(op: Operation, evolution: Evolution) -> bool:
    access = None if effects_of(op).observable else ACCESS[type(op)]
    if isinstance(access, Load):
        users = users_of(op.results[0])
        is_stored = len(users) == 1 and isinstance(ACCESS[type(users[0])], Store)
        return is_stored and users[0].parent is op.parent and _stored(users[0]) is op.results[0]
    if not isinstance(access, Store):
        return False
    value = _stored(op)
    if evolution.is_invariant(value):
        return value.type == i8 or _repeated_byte(value) is not None
    return isinstance(ACCESS[type(value.owner)], Load)


def _sweeps(accesses: list[Operation], counter: Counter) -> dict[Operation, _Sweep]:
    evolution, found = counter.evolution, dict[Operation, _Sweep]()
    for walk in walks(evolution, counter):
        for reference in walk.references:
            found[reference.op] = _Sweep(walk, reference.offset, walk.stride or 0)
    steps = pointer_steps(evolution)
    for op in accesses:
        access = ACCESS[type(op)]
        assert access is not None
        address = address_of(operands_of(op)[access.address])
        if not isinstance(base := address.base, str) and base in steps and not address.terms:
            found[op] = _Sweep(evolution.initial[base], address.constant, steps[base])
    sizes = {op: size_of((op.results[0] if op.results else _stored(op)).type) for op in accesses}
    return {op: found[op] for op in accesses if op in found and abs(found[op].stride) == sizes[op]}


def _commute(store: Operation, other: Operation, memory: LoopMemory) -> bool:
    """Whether all the runs of a store may go before or after all those of another access."""
    if not other.results and (byte := _repeated_byte(_stored(store))) is not None:
        if byte == _repeated_byte(_stored(other)):
            return True
    written, touched = (memory.aliasing.location(each) for each in (store, other))
    assert written is not None and touched is not None
    return not memory.aliasing.may_alias(replace(written, size=None), touched)


def _stored(store: Operation) -> SSAValue:
    access = ACCESS[type(store)]
    assert isinstance(access, Store)
    return operands_of(store)[access.value]


def _repeated_byte(value: SSAValue) -> int | None:
    """Of a constant whose bytes are all alike."""
    number, width = constant_of(value), width_of(value.type) or 64
    if not isinstance(number, int):
        return 0 if repr(number) == "0.0" else None
    if width % 8:
        return None
    found = set(number.to_bytes(width // 8, signed=True))
    return found.pop() if len(found) == 1 else None
