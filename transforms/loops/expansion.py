"""From polynomials and counters back to ops."""

from __future__ import annotations

from functools import partial, reduce

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ...analysis.induction import Evolution
from ...analysis.polynomial import Polynomial
from ...analysis.strides import Walk
from ...analysis.trip_count import Counter, Order
from ...dialects.interfaces import Operator, branch_condition, integer_type, width_of
from ...rewriting import current_rewriter
from ..ssa.edit.builder import Builder
from ..ssa.edit.edges import redirect


def expand(builder: Builder, evolution: Evolution, polynomial: Polynomial) -> SSAValue:
    type_ = integer_type(polynomial.width)
    total: SSAValue | None = None
    for monomial, coefficient in sorted(polynomial.terms.items(), key=lambda term: term[1] < 0):
        if not monomial:
            continue
        factors = sorted(monomial, key=lambda value: evolution.variables.get(value, -1))
        product = reduce(partial(builder.compute, Operator.MUL), factors)
        if abs(coefficient) != 1:
            product = builder.compute(Operator.MUL, product, abs(coefficient))
        if coefficient < 0 and total is None:
            total, polynomial = builder.constant(polynomial.constant_term, type_), polynomial * 0
        operator = Operator.ADD if coefficient > 0 else Operator.SUB
        total = product if total is None else builder.compute(operator, total, product)
    constant = polynomial.constant_term
    if total is None:
        return builder.constant(constant, type_)
    return builder.compute(Operator.ADD, total, constant) if constant else total


def expand_wide(builder: Builder, evolution: Evolution, polynomial: Polynomial) -> SSAValue:
    """In 64 bits, from its variables sign-extended, so that it does not wrap at its own width."""
    extended = {
        value: evolution.polynomial(builder.resize(value, i64, Operator.SEXT))
        for value in sorted(set(polynomial.variables()), key=evolution.variables.__getitem__)
    }
    wide = Polynomial(64, polynomial.terms.items()).substituted(extended)
    return expand(builder, evolution, wide)


def first_address(builder: Builder, evolution: Evolution, walk: Walk, offset: int) -> SSAValue:
    """Where a reference of `walk` with this offset points in the first iteration."""
    address = walk.references[0].base
    for subscript, index in zip(walk.subscripts, walk.indices, strict=True):
        known = index.first.constant
        if known is not None and abs(known * subscript.scale) < 1 << 24:
            offset += known * subscript.scale
        else:
            position = expand(builder, evolution, index.first)
            address = builder.offset(address, position, subscript.scale)
    return builder.offset(address, offset)


def address_bits(builder: Builder, address: SSAValue) -> SSAValue:
    return builder.compute(Operator.PTRTOINT, address, type_=i64)


def add_variable(
    builder: Builder, evolution: Evolution, first: SSAValue, step: SSAValue | int
) -> tuple[SSAValue, SSAValue]:
    """A new integer or pointer that steps: its value in an iteration, and that in the next."""
    header = evolution.loop.header
    current = current_rewriter().insert_block_argument(header, len(header.args), first.type)
    builder.before(evolution.back_edge.terminator)
    if width_of(first.type) is None:
        following = builder.offset(current, step)
    else:
        following = builder.compute(Operator.ADD, current, step)
    for edge, value in ((evolution.entry, first), (evolution.back_edge, following)):
        redirect(edge, header, [*edge.arguments, value])
    return current, following


def set_test(
    builder: Builder, counter: Counter, order: Order, left: SSAValue, right: SSAValue | int
) -> None:
    """Make the counter's branch go on while `left` and `right` are in this order."""
    old, rewriter = branch_condition(counter.branch), current_rewriter()
    operator = (order if counter.exit.position else order.negated).operator
    test = builder.before(counter.branch).compute(operator, left, right)
    rewriter.set_operand(counter.branch, 0, test)
    rewriter.erase_if_dead([old])


def groups_of(builder: Builder, counter: Counter, size: int) -> tuple[SSAValue, SSAValue]:
    """For a loop that does `size` iterations at once: whether to enter it, and its bound.

    A group may run if the tests inside it would all pass. They do if the counter, before the
    group, is `size - 1` steps short of the bound. That holds even for a counter that will wrap
    later, as long as the nearer bound does not itself. For a test by `!=`, the counter must move
    by a power of two in a group.
    """
    evolution, guards, order = counter.evolution, counter.guards, counter.order
    if not order.direction:
        sign = 1 if counter.step > 0 else -1
        distance = expand(builder, evolution, (counter.limit - counter.start) * sign)
        whole = builder.compute(Operator.AND, distance, -size * abs(counter.step))
        start = expand(builder, evolution, counter.start)
        bound = builder.compute(Operator.ADD if sign > 0 else Operator.SUB, start, whole)
        return builder.compute(Operator.NE, whole, 0), bound
    reach = (size - 1) * counter.step
    start, nearer = counter.start, counter.limit - reach
    bound, limit = (expand(builder, evolution, each) for each in (nearer, counter.limit))
    if guards.has_room(start, reach, order):
        last = expand(builder, evolution, start + reach)
        return builder.compute(order.operator, last, limit), bound
    enter = builder.compute(order.operator, expand(builder, evolution, start), bound)
    if not guards.has_room(counter.limit, -reach, order):
        fits = builder.compute(Order(order.direction, True, order.signed).operator, bound, limit)
        enter = builder.compute(Operator.AND, enter, fits)
    return enter, bound


def passes_polynomial(counter: Counter) -> Polynomial | None:
    """How often a finite counter lets its loop go on, if that takes no division and no choice."""
    if counter.passes is not None:
        return Polynomial.number(counter.passes, counter.first.width)
    if abs(counter.step) == 1 and (not counter.order.direction or counter.is_guarded):
        return (counter.limit - counter.first) * counter.step + (not counter.order.strict)
    return None


def expand_passes(builder: Builder, counter: Counter) -> Polynomial:
    """How often a counter that does not wrap lets its loop go on, as an unsigned number."""
    if (simple := passes_polynomial(counter)) is not None:
        return simple
    evolution, order = counter.evolution, counter.order
    distance = (counter.limit - counter.first) * order.direction - order.strict
    steps = expand(builder, evolution, distance)
    if abs(counter.step) != 1:
        steps = builder.compute(Operator.UDIV, steps, abs(counter.step))
    first, limit = (expand(builder, evolution, each) for each in (counter.first, counter.limit))
    passes_once = builder.compute(order.operator, first, limit)
    count = builder.compute(
        Operator.SELECT, passes_once, builder.compute(Operator.ADD, steps, 1), 0
    )
    return evolution.polynomial(count)
