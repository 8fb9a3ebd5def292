"""The vector form of a loop's body, in one block. Branches become masks and selects."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects.builtin import f32, i1, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....analysis.cfg import Edge, edges_into
from ....analysis.folding import SWAPPED
from ....analysis.polynomial import Polynomial
from ....dialects.ext import ExtractElementOp, build
from ....dialects.interfaces import (
    Operator,
    branch_condition,
    integer_of,
    is_conditional,
    no_signed_wrap,
    operands_if,
    operator_of,
    promise_no_signed_wrap,
)
from ....ir import block_of, operands_of, ops_of
from ...loops.expansion import expand, first_address
from ...ssa.edit.builder import Builder
from .legality import LANE_SIZE, Plan
from .operations import COMPARISONS, DIRECT, LANES, SHIFTS, VECTOR_OF, HighProduct, high_product_of

_START_AT_ZERO = (Operator.ADD, Operator.XOR)
"""The reductions in which the first value must not count once for each lane."""


@dataclass(frozen=True)
class _Mask:
    """A condition in each lane. Inverting is put off, since a select can do it for free."""

    bits: SSAValue
    inverted: bool = False

    def __invert__(self) -> _Mask:
        return _Mask(self.bits, not self.inverted)


def _keep_promise(following: SSAValue, old: SSAValue, new: SSAValue) -> None:
    """If a counter never wraps in one small step, it does not in four."""
    match operands_if(following, Operator.ADD), following.owner, new.owner:
        case (counter, step), Operation() as once, Operation() as four_times:
            is_small = 0 < abs(integer_of(step) or 0) < 1 << 20 and old.type == i32
            if counter is old and is_small and no_signed_wrap(once):
                promise_no_signed_wrap(four_times)
        case _:
            pass


class Widener:
    def __init__(self, plan: Plan, builder: Builder, before: Block, body: Block) -> None:
        self.plan = plan
        self.evolution = plan.evolution
        self.builder = builder
        self.before = before
        self.body = body
        self._arguments = dict(zip(self.evolution.initial, body.args, strict=True))
        self._vectors: dict[SSAValue, SSAValue] = {a: self._arguments[a] for a in plan.reductions}
        self._masks: dict[SSAValue, _Mask] = {}
        self._reached: dict[Block, _Mask | None] = {}
        """The lanes that run each block; None for all."""
        self._stepped: dict[SSAValue, SSAValue] = {}

    @staticmethod
    def type_of(plan: Plan, argument: SSAValue) -> Attribute:
        return VECTOR_OF[i32] if argument in plan.reductions else argument.type

    def widen_loop(self) -> tuple[list[SSAValue], list[SSAValue]]:
        """Fill the body. Gives the first and the next values of its arguments."""
        evolution = self.evolution
        for block in evolution.loop.blocks:
            if block is not evolution.loop.header:
                self._merge(block)
            for op in ops_of(block)[:-1]:
                self._widen(op)
        starts: list[SSAValue] = []
        for argument, initial in evolution.initial.items():
            if (operator := self.plan.reductions.get(argument)) is not None:
                starts.append(
                    self._number(0) if operator in _START_AT_ZERO else self._vector(initial)
                )
                self._stepped[argument] = self._vector(evolution.next[argument])
            elif argument in self.plan.sums:
                starts.append(initial)
                terms = self._lanes(self._vector(self.plan.sums[argument]), self.body)
                add = partial(self.builder.compute, Operator.FADD)
                self._stepped[argument] = reduce(add, terms, self._arguments[argument])
            else:
                starts.append(initial)
                step = self._invariant(evolution.inductions[argument].step * LANES)
                builder, old = self.builder.at_end(self.body), self._arguments[argument]
                self._stepped[argument] = builder.compute(Operator.ADD, old, step)
                _keep_promise(evolution.next[argument], old=argument, new=self._stepped[argument])
        return starts, list(self._stepped.values())

    def in_last_iteration(self, value: SSAValue, block: Block) -> SSAValue:
        """An affine value in the last of the four iterations, from the counters that follow it."""
        polynomial = self.evolution.polynomial(value)
        counters = {
            argument: Polynomial.variable(self._stepped[argument], polynomial.width) - affine.step
            for argument, affine in self.evolution.inductions.items()
            if affine.step.width == polynomial.width
        }
        return expand(self.builder.at_end(block), self.evolution, polynomial.substituted(counters))

    def result(self, value: SSAValue, block: Block) -> SSAValue:
        """One of the plan's results, computed in `block` after the loop."""
        for argument, following in self.evolution.next.items():
            if following is value and argument in self.plan.sums:
                return self._stepped[argument]
            if following is value and (operator := self.plan.reductions.get(argument)):
                parts = self._lanes(self._stepped[argument], block)
                parts += [self.evolution.initial[argument]] if operator in _START_AT_ZERO else []
                return reduce(partial(self.builder.compute, operator), parts)
        return self.in_last_iteration(value, block)

    def _lanes(self, vector: SSAValue, block: Block) -> list[SSAValue]:
        """In the order of their iterations."""
        builder = self.builder.at_end(block)
        numbers = [builder.constant(lane, i32) for lane in range(LANES)][:: self.plan.direction]
        return [builder.value(ExtractElementOp(vector, number)) for number in numbers]

    # Values

    def _placed(self, op: Operation) -> SSAValue:
        """In the body, or before it if no operand is from there."""
        varies = any(block_of(operand) is self.body for operand in operands_of(op))
        return self.builder.at_end(self.body if varies else self.before).value(op)

    def _op(self, operator: Operator, *operands: SSAValue) -> SSAValue:
        """A comparison gives a mask with lanes of 32 bits."""
        type_ = VECTOR_OF[f32] if operator is Operator.SITOFP else operands[-1].type
        type_ = VECTOR_OF[i32] if operator in SWAPPED else type_
        return self._placed(self.builder.vocabulary.compute(operator, operands, type_))

    def _splat(self, scalar: SSAValue) -> SSAValue:
        return self._placed(build.splat(scalar, LANES))

    def _invariant(self, polynomial: Polynomial) -> SSAValue:
        return expand(self.builder.at_end(self.before), self.evolution, polynomial)

    def _number(self, number: int) -> SSAValue:
        return self._vector(self.builder.constant(number, i32))

    def _vector(self, value: SSAValue) -> SSAValue:
        if value not in self._vectors:
            affine = (
                self.evolution.affine(value) if block_of(value) in self.evolution.loop else None
            )
            vector = self._splat(self._scalar(value))
            if affine is not None and affine.step.terms:
                steps = self._placed(build.vector_constant(range(LANES), VECTOR_OF[i32]))
                if self.plan.direction < 0:
                    steps = self._op(Operator.SUB, self._number(LANES - 1), steps)
                if affine.step.constant != 1:
                    steps = self._op(
                        Operator.MUL, steps, self._vector(self._invariant(affine.step))
                    )
                vector = self._op(Operator.ADD, vector, steps)
            self._vectors[value] = vector
        return self._vectors[value]

    def _scalar(self, value: SSAValue) -> SSAValue:
        """An invariant or affine value in the first of the four iterations."""
        if block_of(value) not in self.evolution.loop:
            return value
        return self._in_first_iteration(self.evolution.polynomial(value))

    def _in_first_iteration(self, polynomial: Polynomial) -> SSAValue:
        counters = {
            argument: Polynomial.variable(self._arguments[argument], polynomial.width)
            for argument in self.evolution.inductions
        }
        builder = self.builder.at_end(self.body)
        return expand(builder, self.evolution, polynomial.substituted(counters))

    def _address(self, op: Operation) -> SSAValue:
        (reference,) = self.plan.walks[op].references
        address = reference.base
        for subscript in reference.subscripts:
            index = self._in_first_iteration(subscript.index)
            address = self.builder.offset(address, index, subscript.scale)
        lowest = min(self.plan.direction, 0) * (LANES - 1) * LANE_SIZE
        return self.builder.at_end(self.body).offset(address, reference.offset + lowest)

    # Masks

    def _mask(self, condition: SSAValue) -> _Mask:
        if condition not in self._masks:
            word = self.builder.at_end(self.before).resize(condition, i32, Operator.SEXT)
            self._masks[condition] = _Mask(self._vector(word))
        return self._masks[condition]

    def _bits(self, mask: _Mask) -> SSAValue:
        return self._op(Operator.XOR, mask.bits, self._number(-1)) if mask.inverted else mask.bits

    def _both(self, first: _Mask, second: _Mask) -> _Mask:
        if first.inverted and second.inverted:
            return ~_Mask(self._op(Operator.OR, first.bits, second.bits))
        return _Mask(self._op(Operator.AND, self._bits(first), self._bits(second)))

    def _select(self, mask: _Mask, then: SSAValue, otherwise: SSAValue) -> SSAValue:
        arms = (otherwise, then) if mask.inverted else (then, otherwise)
        return then if then is otherwise else self._op(Operator.SELECT, mask.bits, *arms)

    def _taken(self, edge: Edge) -> _Mask | None:
        reached = self._reached.get(edge.source)
        if not is_conditional(edge.terminator):
            return reached
        mask = self._mask(branch_condition(edge.terminator))
        mask = ~mask if edge.position else mask
        return mask if reached is None else self._both(reached, mask)

    def _merge(self, block: Block) -> None:
        edges = edges_into(block)
        masks = [self._taken(edge) for edge in edges]
        partial_masks = [mask for mask in masks if mask is not None]
        if block not in self.evolution.unavoidable and len(partial_masks) == len(masks):
            self._reached[block] = ~reduce(self._both, (~mask for mask in partial_masks))
        for argument in block.args:
            if argument in self.plan.wide and not self.evolution.affine(argument):
                *others, merged = (self._any(edge.arguments[argument.index]) for edge in edges)
                for mask, value in zip(masks, others, strict=False):
                    merged = value if mask is None else self._select(mask, value, merged)
                self._define(argument, merged)

    def _any(self, value: SSAValue) -> SSAValue:
        return self._bits(self._mask(value)) if value.type == i1 else self._vector(value)

    def _define(self, value: SSAValue, vector: SSAValue) -> None:
        if value.type == i1:
            self._masks[value] = _Mask(vector)
        else:
            self._vectors[value] = vector

    # Ops

    def _widen(self, op: Operation) -> None:
        if not op.results:
            self._store(op)
            return
        result = op.results[0]
        if result not in self.plan.wide or self.evolution.affine(result):
            return
        if op in self.plan.walks:
            self._vectors[result] = self._load(op)
        elif (comparison := COMPARISONS.get(operator_of(op))) is not None:  # pyright: ignore[reportArgumentType]
            operands = [self._vector(operand) for operand in operands_of(op)]
            bits = self._op(comparison.kind, *operands[:: -1 if comparison.swapped else 1])
            self._masks[result] = _Mask(bits, comparison.inverted)
        else:
            self._define(result, self._arithmetic(op))

    def _arithmetic(self, op: Operation) -> SSAValue:
        operator, operands = operator_of(op), operands_of(op)
        assert operator is not None
        if operator in SHIFTS:
            count = self._number(integer_of(operands[1]) or 0)
            return self._op(operator, self._vector(operands[0]), count)
        if operator in DIRECT:
            return self._op(operator, *map(self._any, operands))
        if operator is Operator.SELECT:
            return self._select(self._mask(operands[0]), *map(self._any, operands[1:]))
        if product := high_product_of(op.results[0]):
            return self._high_product(product)
        vector = self._any(operands[0])
        if operator is Operator.ABS:
            return self._op(Operator.SMAX, vector, self._op(Operator.SUB, self._number(0), vector))
        return (
            vector if operator is Operator.SEXT else self._op(Operator.AND, vector, self._number(1))
        )

    def _high_product(self, product: HighProduct) -> SSAValue:
        factor = self._vector(product.factor)
        high = self._op(Operator.SMULH, factor, self._number(product.multiplier))
        if product.multiplier >> 31:  # It was read as negative, which took 2^32 from it.
            high = self._op(Operator.ADD, high, factor)
        if not product.shift:
            return high
        kind = Operator.ASHR if product.is_signed else Operator.LSHR
        return self._op(kind, high, self._number(product.shift))

    def _load(self, op: Operation) -> SSAValue:
        walk, type_ = self.plan.walks[op], op.results[0].type
        if walk.stride:
            address = self._address(op)
            return self.builder.value(build.load(address, VECTOR_OF[type_], LANE_SIZE))
        builder = self.builder.at_end(self.before)
        address = first_address(builder, self.evolution, walk, walk.references[0].offset)
        return self._splat(builder.value(build.load(address, type_)))

    def _store(self, op: Operation) -> None:
        vector = self._vector(self.plan.walks[op].references[0].value)
        address = self._address(op)
        if (mask := self._reached.get(op.parent)) is not None:  # pyright: ignore[reportArgumentType]
            old = self.builder.value(build.load(address, vector.type, LANE_SIZE))
            vector = self._select(mask, vector, old)
        self.builder.at_end(self.body).insert(build.store(vector, address, LANE_SIZE))
