"""A loop as the vectoriser sees it: what stays the same, and what moves by equal steps."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....analysis.addresses import address_of
from ....analysis.induction import Affine, Evolution
from ....analysis.lazy import lazy
from ....analysis.loops import Loop
from ....analysis.polynomial import Polynomial
from ....analysis.trip_count import ordering_of
from ....dialects.ext import build
from ....dialects.interfaces import (
    OFFSET,
    Operator,
    branch_condition,
    effects_of,
    integer_of,
    is_conditional,
    operands_if,
    operator_of,
)
from ....ir import operands_of, ops_of

LANES = frozenset[Attribute]((i1, i8, i16, i32, i64, f32, f64))


class Obstacle(Exception):
    """Why a loop stays scalar, in words that follow "the loop is not vectorised:"."""


class NarrowIndex(NamedTuple):
    """32 bits that are extended. They move by equal steps only for as long as they do not wrap."""

    polynomial: Polynomial
    """If it has 64 bits, they are its low half."""
    is_signed: bool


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


def extension_of(value: SSAValue) -> tuple[SSAValue, bool] | None:
    """What a value of 64 bits extends, and whether by its sign. If that has 64 bits too, only its
    low half counts."""
    if value.type != i64:
        return None
    if signed := operands_if(value, Operator.SEXT):
        return signed[0], True
    if unsigned := operands_if(value, Operator.ZEXT):
        return unsigned[0], False
    if (masked := operands_if(value, Operator.AND)) and integer_of(masked[1]) == (1 << 32) - 1:
        return masked[0], False
    down = operands_if(value, Operator.ASHR)
    up = down and operands_if(down[0], Operator.SHL)
    if down and up and integer_of(down[1]) == integer_of(up[1]) == 32:
        return up[0], True
    return None


def untruncated(value: SSAValue) -> SSAValue:
    """The 64 bits that it is cut from, or else itself."""
    (whole,) = operands_if(value, Operator.TRUNC) or (value,)
    return whole if whole.type == i64 else value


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
        self.assumed: list[NarrowIndex] = []
        """What is said here holds only if these do not wrap, which is checked at run time."""
        self._find_hoisted(never_faults)
        self._follow_pointers()
        self._follow_truncations()
        self._follow_extended_counter()
        self._find_trailing_inductions()
        self._read_ors_as_sums()

    def is_invariant(self, value: SSAValue) -> bool:
        return value in self.hoisted or super().is_invariant(value)

    def is_steady(self, op: Operation) -> bool:
        """Every iteration runs it."""
        return op.parent in self.unavoidable

    @lazy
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

    def _follow_truncations(self) -> None:
        for op in self.ops:
            if type(op) is llvm.TruncOp and op.res.type == i32 and (wide := self.affine(op.arg)):
                first, step = self._low_half(wide.first), wide.step.constant
                if first is not None and step:
                    self.inductions[op.res] = Affine(first, Polynomial.number(step, 32))

    def _low_half(self, wide: Polynomial) -> Polynomial | None:
        """If it is made of constants and extended words alone."""
        words: dict[SSAValue, Polynomial] = {}
        for variable in wide.variables():
            source, _ = extension_of(variable) or (None, False)
            if source is None or source.type != i32:
                return None
            words[variable] = self.polynomial(source)
        return Polynomial(32, wide.terms.items()).substituted(words)

    def _follow_extended_counter(self) -> None:
        """C compares an `int` with a `size_t` in 64 bits."""
        latch = self.back_edge.terminator
        comparison = ordering_of(branch_condition(latch)) if is_conditional(latch) else None
        for wide in comparison[1:] if comparison else ():
            source, is_signed = extension_of(wide) or (None, False)
            narrow = self.affine(source) if source and source.type == i32 else None
            if narrow is None or not narrow.step.constant:
                continue
            if (first := self._extended(narrow.first, is_signed)) is not None:
                self.inductions[wide] = Affine(first, Polynomial.number(narrow.step.constant, 64))
                self.assumed.append(NarrowIndex(self.polynomial(wide), is_signed))

    def _extended(self, narrow: Polynomial, is_signed: bool) -> Polynomial | None:
        """An invariant of 64 bits that has `narrow` as its low half."""
        if (number := narrow.constant) is not None:
            return Polynomial.number(number if is_signed else number % (1 << 32), 64)
        halves = {untruncated(each): each for each in narrow.variables()}
        for wide in self.initial.values():
            source, _ = extension_of(wide) or (None, False)
            if source and (half := halves.get(source, source)).type == i32:
                if (gap := (narrow - self.polynomial(half)).constant) is not None:
                    return self.polynomial(wide) + gap
        for whole, half in halves.items():
            if whole is not half and (gap := (narrow - self.polynomial(half)).constant) is not None:
                return self.polynomial(whole) + gap
        return None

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
