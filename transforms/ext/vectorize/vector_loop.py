"""One vector loop: its arguments, and several copies of the widened body.

The copies follow each other, each with accumulators of its own. So they need hardly more registers
than one does, and keep the same dependences, while the CPU can still overlap them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ....dialects.ext import build
from ....dialects.ext.lanes import vector_type
from .accesses import Path
from .carried import Accumulator
from .invariants import Invariants, element_of_size
from .plan import Plan
from .widening import Widener


class Shape(NamedTuple):
    lanes: int
    copies: int = 1

    @property
    def iterations(self) -> int:
        return self.lanes * self.copies


class VectorLoop:
    """Fills the block of `emit`, but for its terminator. It starts with the iteration `first`, and
    `before` is where that is known."""

    def __init__(
        self,
        plan: Plan,
        shape: Shape,
        outside: Invariants,
        before: build.Emitter,
        emit: build.Emitter,
        first: SSAValue,
    ) -> None:
        self.plan = plan
        self.shape = shape
        self.outside = outside
        self.before = before
        self.emit = emit
        self.first = first
        self.starts: list[SSAValue] = []
        """For the block's arguments, as `nexts` is."""
        self.nexts: list[SSAValue] = []
        self.index = self._carry(first)
        self.copy = 0
        self.order = range(shape.lanes)[:: -1 if plan.is_reversed else 1]
        """The iteration of each lane."""
        self._pointers: dict[Path, SSAValue] = {}
        self._inductions: dict[tuple[SSAValue, int], _Induction] = {}

    def fill(self, states: Sequence[SSAValue]) -> list[list[SSAValue]]:
        """Takes a state for each carried value, and gives all that each has at the end."""
        plan, (lanes, copies), emit = self.plan, self.shape, self.emit
        arguments = [[self._carry(state)] for state in states]
        for carried, own in zip(plan.carried, arguments, strict=True):
            if isinstance(carried, Accumulator) and copies > 1:
                empty = carried.start(self.before, self.outside.value(carried.initial), lanes)
                own += [self._carry(empty) for _ in range(copies - 1)]
        latest = [list(each) for each in arguments]
        for self.copy in range(copies):
            following = Widener(self, [own[self.copy % len(own)] for own in latest]).widen()
            for own, state in zip(latest, following, strict=True):
                own[self.copy % len(own)] = state
        self.copy = copies
        handed_on = {self.index: emit.binary(llvm.AddOp, self.index, self.shape.iterations)}
        for own, last in zip(arguments, latest, strict=True):
            handed_on.update(zip(own, last, strict=True))
        for key, induction in self._inductions.items():
            handed_on[induction.by_copy[0]] = self.induction(*key)
        self.nexts = [handed_on[each] for each in emit.block.args]
        return latest

    def _carry(self, start: SSAValue) -> SSAValue:
        self.starts.append(start)
        return self.emit.block.insert_arg(start.type, len(self.emit.block.args))

    def address(self, path: Path, offset: int) -> SSAValue:
        """In the first iteration of the current copy."""
        emit = self.emit
        if path not in self._pointers:
            index, size = self.index, path.stride
            if size < 0:
                index, size = emit.binary(llvm.SubOp, emit.constant(0, i64), index), -size
            start = self.outside.start(path)
            pointer = build.gep(start, element_of_size(size), [index], inbounds=False)
            self._pointers[path] = emit(pointer)
        offset += self.copy * self.shape.lanes * path.stride
        return emit.offset(self._pointers[path], offset, inbounds=False)

    def induction(self, argument: SSAValue, bits: int) -> SSAValue:
        """The low bits of an induction, in each lane of the current copy."""
        if (key := (argument, bits)) not in self._inductions:
            self._inductions[key] = self._new_induction(argument, bits)
        step, by_copy = self._inductions[key]
        while len(by_copy) <= self.copy:
            by_copy.append(self.emit.binary(llvm.AddOp, by_copy[-1], step))
        return by_copy[self.copy]

    def _new_induction(self, argument: SSAValue, bits: int) -> _Induction:
        emit, lanes, lane = self.before, self.shape.lanes, build.integer_type(bits)
        affine, type_ = self.plan.body.inductions[argument], vector_type(lane, lanes)
        first, step = (emit.resize(self.outside.integer(each), lane) for each in affine)
        if build.integer_value(self.first) != 0:
            done = emit.binary(llvm.MulOp, emit.resize(self.first, lane), step)
            first = emit.binary(llvm.AddOp, first, done)
        if (known := affine.step.constant) is not None:
            ahead = emit(build.vector_constant([known * each for each in self.order], type_))
            stride = emit.constant(known * lanes, type_)
        else:
            order = emit(build.vector_constant(self.order, type_))
            ahead = emit.binary(llvm.MulOp, emit.splat(step, lanes), order)
            stride = emit.splat(emit.binary(llvm.MulOp, step, lanes), lanes)
        start = emit.binary(llvm.AddOp, emit.splat(first, lanes), ahead)
        return _Induction(stride, [self._carry(start)])


class _Induction(NamedTuple):
    step: SSAValue
    by_copy: list[SSAValue]
