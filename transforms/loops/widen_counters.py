"""Counters of 32 bits, in forms that cost less and that addresses can follow."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ...analysis.folding import exact_log2
from ...analysis.induction import Affine, Evolution
from ...analysis.loops import Loop
from ...analysis.strides import walks
from ...analysis.trip_count import Counter, Order, latch_counter
from ...dialects.interfaces import (
    Operator,
    has_subscripts_in_range,
    integer_of,
    no_signed_wrap,
    operands_if,
    operator_of,
    promise_no_signed_wrap,
)
from ...ir import block_of, operands_of, ops_of, users_of
from ...rewriting import Rewriter
from ..ssa.edit.builder import Builder
from ..ssa.edit.edges import keep_arguments
from ..ssa.edit.ops import move_before
from .copying import is_brief
from .expansion import add_variable, expand, set_test
from .loop_pass import LoopPass, LoopRewrite, NormalizeLoop, Workspace
from .strength_reduction import WalkByPointer

_MOST_PRODUCTS = 3
_MOST_COLUMNS = 8


@dataclass(eq=False, repr=False)
class WidenCounter(LoopRewrite):
    """Replaces an unsigned counter that does not wrap with one of 64 bits."""

    counter: Counter
    order: Order
    narrow: BlockArgument
    extensions: list[Operation]

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, counter, builder = self.evolution, self.counter, self.before_loop()
        gaps = [_gap(counter, operands_of(each)[0]) for each in self.extensions]
        own_gap = _gap(counter, self.narrow) or 0
        start, limit = (
            builder.resize(expand(builder, evolution, each), i64, Operator.ZEXT)
            for each in (counter.start, counter.limit)
        )
        wide, following = add_variable(builder, evolution, start, counter.step)
        assert isinstance(following, OpResult)
        promise_no_signed_wrap(following.op)
        set_test(builder, counter, self.order._replace(signed=True), following, limit)
        for op, gap in zip(self.extensions, gaps, strict=True):
            rewriter.replace_all_uses_with(op.results[0], _plus(builder.before(op), wide, gap or 0))
            rewriter.erase_if_dead(op.results)
        _drop(self.narrow, wide, own_gap, builder, rewriter)
        rewriter.erase_if_dead([evolution.next[self.narrow]])


@dataclass(eq=False, repr=False)
class WidenSignedCounter(LoopRewrite):
    """Replaces a counter that promises not to overflow with one of 64 bits."""

    narrow: BlockArgument
    step: int
    extensions: dict[Operation, int]
    """Each with the constant that it adds to the counter."""

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, builder = self.evolution, self.before_loop()
        first = builder.resize(evolution.initial[self.narrow], i64, Operator.SEXT)
        wide, following = add_variable(builder, evolution, first, self.step)
        old_next = evolution.next[self.narrow]
        assert isinstance(following, OpResult) and isinstance(old_next, OpResult)
        move_before(following.op, old_next.op)
        for op, gap in self.extensions.items():
            is_next = operands_of(op)[0] is old_next
            rewriter.replace(
                op, (), [following if is_next else _plus(builder.before(op), wide, gap)]
            )
        low_bits = builder.before(old_next.op).resize(following, i32, Operator.SEXT)
        rewriter.replace(old_next.op, (), [low_bits])
        _drop(self.narrow, wide, 0, builder, rewriter)


@dataclass(eq=False, repr=False)
class AddWideTwin(WidenSignedCounter):
    """Counts in 64 bits as well, for extensions that are multiplied by the length of a row.

    The narrow counter stays to end the loop. Its twin goes when pointers replace the products.
    """

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, builder = self.evolution, self.before_loop()
        first = builder.resize(evolution.initial[self.narrow], i64, Operator.SEXT)
        wide, _ = add_variable(builder, evolution, first, self.step)
        for op, gap in self.extensions.items():
            extended = _plus(builder.before(op), wide, gap)
            for product in _scalings(op, evolution.loop):
                rewriter.set_operand(product, operands_of(product).index(op.results[0]), extended)
            rewriter.erase_if_dead(op.results)


def _plus(builder: Builder, value: SSAValue, number: int) -> SSAValue:
    return builder.compute(Operator.ADD, value, number) if number else value


def _drop(
    narrow: BlockArgument, wide: SSAValue, gap: int, builder: Builder, rewriter: Rewriter
) -> None:
    """Its uses get the low half of `wide + gap`."""
    header = narrow.block
    low_bits = builder.before(ops_of(header)[0]).resize(wide, i32, Operator.ZEXT)
    rewriter.replace_all_uses_with(narrow, _plus(builder, low_bits, gap))
    keep_arguments({header: [each.index for each in header.args if each is not narrow]})


@dataclass(eq=False, repr=False)
class StepProduct(LoopRewrite):
    """Replaces a product of a counter, such as `k * n + j`, with a variable that steps."""

    value: SSAValue
    affine: Affine

    def carry_out(self, rewriter: Rewriter) -> None:
        builder = self.before_loop()
        first, step = (expand(builder, self.evolution, each) for each in self.affine)
        variable, _ = add_variable(builder, self.evolution, first, step)
        rewriter.replace_all_uses_with(self.value, variable)
        rewriter.erase_if_dead([self.value])


@dataclass(frozen=True)
class WidenCountersPass(LoopPass):
    """Count in 64 bits where an `unsigned` counter is a subscript and cannot wrap.

    Its addresses are then affine. Those such as `a[k * n + j]` may wrap and so are not, but in an
    innermost loop their products become sums. A pointer steps down a column of a variable-length
    array there. With `signed` it widens the `int` counters instead, for a CPU that pays for each
    sign extension.
    """

    name = "ssa-widen-counters"
    patterns = (
        WidenCounter,
        WidenSignedCounter,
        AddWideTwin,
        WalkByPointer,
        StepProduct,
        NormalizeLoop,
    )

    signed: bool = False

    def suits(self, loop: Loop) -> bool:
        return any(argument.type == i32 for argument in loop.header.args)

    def plan(self, evolution: Evolution, workspace: Workspace) -> None:
        if is_brief(evolution):
            return
        if self.signed:
            for argument in [each for each in evolution.loop.header.args if each.type == i32]:
                _widen_signed(argument, evolution.loop, workspace)
            return
        for argument in () if evolution.loop.children else evolution.loop.header.args:
            if argument.type == i32 and _add_twin(argument, evolution, workspace):
                _walk_down_columns(Evolution(evolution.loop), workspace)
                evolution = Evolution(evolution.loop)
        products = [] if evolution.loop.children else _wrapping_products(evolution)
        for value in products[:_MOST_PRODUCTS]:
            if (affine := evolution.affine(value)) is not None and affine.step.terms:
                if StepProduct(evolution, workspace, value, affine).apply():
                    evolution = Evolution(evolution.loop)
        for argument in evolution.loop.header.args:
            found = _extensions(argument, Operator.ZEXT) if argument.type == i32 else []
            extensions = [op for op in found if op.parent in evolution.loop]
            if extensions and (widening := _widening(argument, extensions, evolution, workspace)):
                widening.apply()
                return


def _widen_signed(argument: BlockArgument, loop: Loop, workspace: Workspace) -> None:
    gaps = {op: _exact_gap(argument, op.operands[0]) for op in _extensions(argument, Operator.SEXT)}
    exact = {op: gap for op, gap in gaps.items() if gap is not None}
    if any(op.parent in loop for op in exact):
        evolution = Evolution(loop)
        if step := _exact_gap(argument, evolution.next[argument]):
            WidenSignedCounter(evolution, workspace, argument, step, exact).apply()


def _add_twin(argument: BlockArgument, evolution: Evolution, workspace: Workspace) -> bool:
    if not (step := _exact_gap(argument, evolution.next[argument])):
        return False
    scaled = (op for op in _extensions(argument, Operator.SEXT) if _scalings(op, evolution.loop))
    gaps = {op: _exact_gap(argument, op.operands[0]) for op in scaled}
    exact = {op: gap for op, gap in gaps.items() if gap is not None}
    return bool(exact) and AddWideTwin(evolution, workspace, argument, step, exact).apply()


def _walk_down_columns(evolution: Evolution, workspace: Workspace) -> None:
    """Now, because after unrolling each copy of an access would need a pointer of its own."""
    found = walks(evolution, latch_counter(evolution))
    columns = [walk for walk in found if walk.stride is None and walk.moving_subscripts == 1]
    for walk in columns[:_MOST_COLUMNS]:
        references = sorted(walk.references, key=lambda each: each.offset)
        WalkByPointer(evolution, workspace, walk, references).apply()


def _scalings(extension: Operation, loop: Loop) -> list[Operation]:
    """The loop's products of it with a value from outside that is no constant."""
    return [
        op
        for op in dict.fromkeys(users_of(extension.results[0]))
        if operator_of(op) is Operator.MUL and op.parent in loop
        if any(block_of(each) not in loop and integer_of(each) is None for each in operands_of(op))
    ]


def _exact_gap(argument: SSAValue, value: SSAValue) -> int | None:
    """The constant that is added to `argument`, without overflow, to give `value`."""
    if value is argument:
        return 0
    terms = operands_if(value, Operator.ADD)
    if terms and terms[0] is argument and isinstance(value, OpResult) and no_signed_wrap(value.op):
        return integer_of(terms[1])
    return None


def _extensions(argument: SSAValue, extension: Operator) -> list[Operation]:
    """The ops that extend it to 64 bits, perhaps with something added."""
    sums = [op.results[0] for op in users_of(argument) if operator_of(op) is Operator.ADD]
    users = (op for value in dict.fromkeys((argument, *sums)) for op in users_of(value))
    return [op for op in users if operator_of(op) is extension and op.results[0].type == i64]


def _widening(
    argument: BlockArgument, extensions: list[Operation], evolution: Evolution, workspace: Workspace
) -> WidenCounter | None:
    counter = latch_counter(evolution)
    if counter is None or counter.tested.type != i32 or _gap(counter, argument) is None:
        return None
    if (order := _unsigned_order(counter)) is None:
        return None
    exact = [op for op in extensions if _never_wraps(counter, order, operands_of(op)[0])]
    return WidenCounter(evolution, workspace, counter, order, argument, exact) if exact else None


def _gap(counter: Counter, value: SSAValue) -> int | None:
    """How far a value is from what was tested before this iteration, or from the start."""
    polynomial = counter.evolution.polynomial
    return (polynomial(value) - polynomial(counter.tested) + counter.step).constant


def _unsigned_order(counter: Counter) -> Order | None:
    """The loop's test as an order, if the counter goes from its start to its end without a wrap."""
    order, guards = counter.order, counter.guards
    if not order.direction:
        order = Order(counter.step, strict=True, signed=False)
        is_ahead = abs(counter.step) == 1 and guards.imply(order, counter.start, counter.limit)
        return order if is_ahead else None
    if order.signed or not counter.never_wraps:
        return None
    has_room = counter.is_guarded or guards.has_room(counter.start, counter.step, order)
    return order if has_room else None


def _never_wraps(counter: Counter, order: Order, value: SSAValue) -> bool:
    if (gap := _gap(counter, value)) is None:
        return False
    if 0 <= gap * order.direction <= abs(counter.step):
        return True
    guards = counter.guards
    if gap * order.direction < 0:
        return guards.has_room(counter.start, gap, order)
    beyond = gap - order.direction * order.strict
    return guards.has_room(counter.start, gap, order) and guards.has_room(
        counter.limit, beyond, order
    )


def _wrapping_products(evolution: Evolution) -> list[SSAValue]:
    """Each with the invariant that is then added. The others are left for pointers to replace."""
    found: list[SSAValue] = []
    for argument in evolution.next:
        for op in dict.fromkeys(users_of(argument)) if argument.type == i32 else ():
            if operator_of(op) is not Operator.MUL or op.parent not in evolution.unavoidable:
                continue
            is_shift = exact_log2(integer_of(operands_of(op)[1]) or 0) is not None
            if not (is_shift or no_signed_wrap(op) or has_subscripts_in_range(op)):
                found.append(_with_addend(op.results[0], evolution))
    return found


def _with_addend(product: SSAValue, evolution: Evolution) -> SSAValue:
    users = users_of(product)
    if len(users) != 1 or operator_of(users[0]) is not Operator.ADD:
        return product
    is_inside = users[0].parent in evolution.loop
    has_addend = is_inside and any(map(evolution.is_invariant, operands_of(users[0])))
    return users[0].results[0] if has_addend else product
