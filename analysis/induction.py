"""Scalar evolution: how a loop's integers change from one iteration to the next.

An integer in the loop is a polynomial in values from outside it, in the header's arguments, and
in values that it computes in some other way. An argument that grows by an invariant amount is an
induction variable, and a polynomial that is linear in those is affine: `first + k * step` in
iteration k. All of this holds under wrap-around. Order does not, so what an exit test tells of the
number of iterations is in `trip_count.py`.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, OpResult, SSAValue

from ..dialects.interfaces import Operator, integer_of, operator_of, width_of
from ..ir import block_of, operands_of, parameters_of
from .cfg import Edge, edges_into
from .lazy import lazy
from .loops import Loop
from .polynomial import Polynomial

_RING = (Operator.ADD, Operator.SUB, Operator.MUL, Operator.SHL)
_MOST_TERMS = 12
_HIGHEST_DEGREE = 3
_EXACT_WIDTH = 128


class Affine(NamedTuple):
    """`first + k * step` in iteration k, where both are invariant."""

    first: Polynomial
    step: Polynomial


class Evolution:
    """Of a loop with one edge into it and one back edge. It holds until the loop changes."""

    def __init__(self, loop: Loop, width: int | None = None) -> None:
        self.loop = loop
        self._width = width
        first, second = edges_into(loop.header)
        is_swapped = first.terminator.parent in loop
        self.entry, self.back_edge = (second, first) if is_swapped else (first, second)
        self.initial, self.next = _passed_on(self.entry), _passed_on(self.back_edge)
        self.variables: dict[SSAValue, int] = {}
        """Those of all polynomials so far, numbered in an order that is the same on every run."""
        self._polynomials: dict[SSAValue, Polynomial] = {}

    @lazy
    def exact(self) -> Evolution:
        """The same with coefficients that do not wrap. It is true of arithmetic that does not."""
        return Evolution(self.loop, _EXACT_WIDTH)

    def is_invariant(self, value: SSAValue) -> bool:
        return block_of(value) not in self.loop or integer_of(value) is not None

    @property
    def unavoidable(self) -> set[Block]:
        """Blocks that run in every iteration that reaches the back edge."""
        return self.loop.unavoidable

    def increment(self, argument: SSAValue) -> Polynomial:
        """What an iteration adds to an integer argument of the header."""
        return self.polynomial(self.next[argument]) - self.polynomial(argument)

    @lazy
    def inductions(self) -> dict[SSAValue, Affine]:
        found: dict[SSAValue, Affine] = {}
        for argument, initial in self.initial.items():
            if (width_of(argument.type) or 0) > 1:
                step = self.increment(argument)
                if all(map(self.is_invariant, step.variables())):
                    found[argument] = Affine(self.polynomial(initial), step)
        return found

    def affine(self, value: SSAValue | Polynomial) -> Affine | None:
        if not isinstance(value, Polynomial):
            if (width_of(value.type) or 0) <= 1:
                return None
            value = self.polynomial(value)
        firsts: dict[SSAValue, Polynomial] = {}
        step = Polynomial(value.width)
        for monomial, coefficient in value.terms.items():
            varying = [factor for factor in monomial if not self.is_invariant(factor)]
            if not varying:
                continue
            if len(varying) > 1 or (induction := self.inductions.get(varying[0])) is None:
                return None
            firsts[varying[0]] = induction.first
            if len(monomial) == 1 and induction.step.width == value.width:
                step += induction.step * coefficient
            else:
                term = Polynomial(value.width, [(monomial, coefficient)])
                step += term.substituted({varying[0]: induction.step})
        return Affine(value.substituted(firsts), step)

    def polynomial(self, value: SSAValue) -> Polynomial:
        """Of a value of an integer type."""
        known = self._polynomials
        if (result := known.get(value)) is not None:
            return result
        width = self._width or width_of(value.type)
        assert width is not None
        pending, inputs_of = [value], dict[SSAValue, list[SSAValue]]()
        while pending:
            top = pending.pop()
            if top in known:
                continue
            if (inputs := inputs_of.get(top)) is None and (inputs := self._inputs(top)):
                inputs_of[top] = inputs
                pending += (top, *inputs)
            else:
                known[top] = self._from_inputs(top, inputs, width)
        return known[value]

    def _from_inputs(self, value: SSAValue, inputs: list[SSAValue], width: int) -> Polynomial:
        """An input is still unknown if it depends on `value` in turn."""
        parts = [*filter(None, map(self._polynomials.get, inputs))]
        result = _combine(value, parts, width) if len(parts) == len(inputs) else None
        if result is None or len(result.terms) > _MOST_TERMS or result.degree > _HIGHEST_DEGREE:
            self.variables[value] = len(self.variables)
            return Polynomial.variable(value, width)
        return result

    def _is_in_other_loop(self, block: Block | None) -> bool:
        """No polynomial reaches into such a loop, so expanding one adds nothing to its results."""
        around = self.loop.forest.loop_of(block)
        return around is not None and not around.encloses(self.loop)

    def _inputs(self, value: SSAValue) -> list[SSAValue]:
        """What the polynomial of `value` is made from, unless it is a variable or a number."""
        if type(value) is OpResult and operator_of(value.op) not in _RING:
            return []
        is_inside = (block := block_of(value)) in self.loop
        if not is_inside and self._is_in_other_loop(block):
            return []
        if type(value) is OpResult:
            left, right, *_ = operands_of(value.op)
            # Outside, only constants are looked through: the rest is computed already, and shared.
            if is_inside or (integer_of(right) is not None and operator_of(value.op) in _RING[:2]):
                return [left, right]
            return []
        assert isinstance(value, BlockArgument)
        if self.loop.forest.is_header(value.block):
            return []
        edges = edges_into(value.block)
        if not is_inside and (len(edges) != 1 or self._is_in_other_loop(edges[0].source)):
            return []
        return [edge.arguments[value.index] for edge in edges]


def _passed_on(edge: Edge) -> dict[SSAValue, SSAValue]:
    parameters = parameters_of(edge.target)
    return dict(zip(parameters, edge.arguments, strict=True)) if parameters else {}


def _combine(value: SSAValue, inputs: list[Polynomial], width: int) -> Polynomial | None:
    if not inputs:
        number = integer_of(value)
        return None if number is None else Polynomial.number(number, width)
    if type(value) is not OpResult:
        return inputs[0] if all(each == inputs[0] for each in inputs) else None
    left, right = inputs
    match operator_of(value.op):
        case Operator.ADD:
            return left + right
        case Operator.SUB:
            return left - right
        case Operator.MUL:
            return left * right
    count = right.constant
    return left * (1 << count) if count is not None and 0 <= count < width else None
