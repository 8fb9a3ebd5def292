"""A loop as the vectoriser sees it: what stays the same, and what moves by equal steps."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....analysis.aliasing import address_of
from ....analysis.induction import Affine, Evolution
from ....analysis.loops import Loop
from ....analysis.polynomial import Polynomial
from ....dialects.ext import build
from ....dialects.interfaces import OFFSET, Operator, effects_of, integer_of, operator_of
from ....ir import operands_of, ops_of

LANES = frozenset[Attribute]((i1, i8, i16, i32, i64, f32, f64))


class Obstacle(Exception):
    """Why a loop stays scalar, in words that follow "the loop is not vectorised:"."""


def lane_for(type_: Attribute) -> Attribute:
    """A pointer goes as its bits."""
    if type_ in LANES:
        return type_
    if type_ == build.PTR:
        return i64
    raise Obstacle(f"it works on values of the type {type_}")


def is_plain_access(op: Operation) -> bool:
    return type(op) in (llvm.LoadOp, llvm.StoreOp) and not effects_of(op).observable


def behind_offsets(pointer: SSAValue) -> tuple[SSAValue, int]:
    """The pointer to which only constants were added, and their sum."""
    total = 0
    while type(pointer) is OpResult and (read := OFFSET[type(pointer.op)]):
        if (step := read(pointer.op)) is None or step.terms:
            break
        pointer, total = step.base, total + step.constant
    return pointer, total


def _place(access: Operation) -> Hashable:
    address = address_of(access.operands[-1])
    return address.variable_part, address.constant


class Body(Evolution):
    """It takes a load from one address for invariant, which holds once `dependences` has kept all
    stores away from it. Pointers that step by a constant count among the inductions."""

    def __init__(
        self,
        loop: Loop,
        marks: tuple[type[Operation], ...],
        never_faults: Callable[[Operation], bool],
    ) -> None:
        super().__init__(loop)
        inside = [op for block in loop.blocks for op in ops_of(block)[:-1]]
        self.ops = [op for op in inside if type(op) not in marks]
        """Without terminators."""
        self.marks = [op for op in inside if type(op) in marks]
        self.hoisted: set[SSAValue] = set()
        self.doubtful: set[SSAValue] = set()
        """Hoisted values that a store may change even in the first iteration. Ahead of the
        overlap checks, nothing may be read through them."""
        self.pointer_steps: dict[SSAValue, int] = {}
        self._find_hoisted(never_faults)
        self._follow_pointers()
        self._find_trailing_inductions()
        self._read_ors_as_sums()

    def is_invariant(self, value: SSAValue) -> bool:
        return value in self.hoisted or super().is_invariant(value)

    def is_steady(self, op: Operation) -> bool:
        """Every iteration runs it."""
        return op.parent in self.unavoidable

    @cached_property
    def inductions(self) -> dict[SSAValue, Affine]:
        pointers = {
            pointer: Affine(
                Polynomial.variable(self.initial[pointer], 64), Polynomial.number(step, 64)
            )
            for pointer, step in self.pointer_steps.items()
        }
        return super().inductions | pointers

    def _find_hoisted(self, never_faults: Callable[[Operation], bool]) -> None:
        written = {_place(op) for op in self.ops if type(op) is llvm.StoreOp}
        has_stored = False
        for op in self.ops:
            effects, operands = effects_of(op), operands_of(op)
            has_stored |= effects.writes
            if not all(map(self.is_invariant, operands)):
                continue
            is_doubtful = not self.doubtful.isdisjoint(operands)
            if type(op) is llvm.LoadOp and is_plain_access(op):
                is_safe = not is_doubtful and (self.is_steady(op) or never_faults(op))
                if not is_safe or _place(op) in written:
                    continue
                is_doubtful = has_stored
            elif not (effects.speculatable and effects.repeatable):
                continue
            self.hoisted.update(op.results)
            self.doubtful.update(op.results if is_doubtful else ())

    def _follow_pointers(self) -> None:
        for argument, following in self.next.items():
            root, step = behind_offsets(following)
            if argument.type == build.PTR and root is argument:
                self.pointer_steps[argument] = step
                self._polynomials[argument] = Polynomial.variable(argument, 64)
                self._polynomials[following] = self._polynomials[argument] + step
        for op in self.ops:
            if type(op) is llvm.PtrToIntOp and op.output.type == i64:
                root, offset = behind_offsets(op.input)
                if root in self.pointer_steps:
                    self._polynomials[op.output] = self._polynomials[root] + offset

    def _find_trailing_inductions(self) -> None:
        """`while (i-- > 0)` leaves an argument that is always one step behind its counter."""
        for argument, following in self.next.items():
            if argument not in self.inductions and (ahead := self.affine(following)) is not None:
                first = self.polynomial(self.initial[argument])
                if first + ahead.step == ahead.first:
                    self.inductions[argument] = Affine(first, ahead.step)

    def _read_ors_as_sums(self) -> None:
        """LLVM writes `2 * i + 1` with an `or`."""
        for op in self.ops:
            if operator_of(op) is not Operator.OR or (number := integer_of(op.operands[1])) is None:
                continue
            if number > 0 and (affine := self.affine(op.operands[0])) is not None:
                coefficients = (*affine.first.terms.values(), *affine.step.terms.values())
                if not any(each % (1 << number.bit_length()) for each in coefficients):
                    total = self.polynomial(op.operands[0]) + number
                    self._polynomials.setdefault(op.results[0], total)
