"""The addresses that a loop walks through.

An index narrower than a pointer is extended after it has wrapped, so an affine index does not by
itself give an affine address. One of two things closes the gap. Either the arithmetic that makes
the index is known not to wrap. Or the function is marked `SUBSCRIPTS_IN_RANGE`, so that no index
of an access reaches 2^30: one that was in range in two successive iterations has not wrapped
between them.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    OFFSET,
    SLOT,
    SYMBOL_ADDRESS,
    Load,
    Operator,
    Store,
    has_subscripts_in_range,
    integer_of,
    no_signed_wrap,
    operands_if,
    width_of,
)
from ..ir import operands_of, ops_of
from .addresses import address_of, without_constant
from .cfg import edges_into
from .induction import Affine, Evolution
from .polynomial import Polynomial
from .trip_count import ORDERS, Counter, counters

_SMALL = 1 << 20
"""The largest constant that is moved out of an index."""
_IN_RANGE = 1 << 30


@dataclass(frozen=True)
class Subscript:
    """`scale` bytes for each unit of `index`, which is sign-extended."""

    index: Polynomial
    scale: int


@dataclass(frozen=True)
class Reference:
    """A load or a store at `base + offset + subscripts`, where `base` is from outside the loop."""

    op: Operation
    position: int
    """Of the address among the op's operands."""
    base: SSAValue
    subscripts: tuple[Subscript, ...]
    offset: int

    @property
    def value(self) -> SSAValue:
        """What is loaded or stored."""
        access = ACCESS[type(self.op)]
        if isinstance(access, Store):
            return operands_of(self.op)[access.value]
        return self.op.results[0]

    @property
    def is_store(self) -> bool:
        return not self.op.results

    @property
    def path(self) -> Hashable:
        """References with one path are a constant number of bytes apart."""
        return self.base, self.subscripts


def reference_of(op: Operation, evolution: Evolution) -> Reference | None:
    access = ACCESS[type(op)]
    if not isinstance(access, Load | Store):
        return None
    base, offset = operands_of(op)[access.address], 0
    subscripts: list[Subscript] = []
    while type(base) is OpResult and (read := OFFSET[type(base.op)]) and (step := read(base.op)):
        if step.terms and evolution.is_invariant(base):
            break
        base, offset = step.base, offset + step.constant
        for index, scale in step.terms:
            if (split := split_index(index, evolution, has_subscripts_in_range(op))) is None:
                return None
            polynomial, constant = split
            subscripts.append(Subscript(polynomial, scale))
            offset += constant * scale
    if not evolution.is_invariant(base) or abs(offset) >= _IN_RANGE:
        return None
    return Reference(op, access.address, base, tuple(subscripts), offset)


def split_index(
    index: SSAValue, evolution: Evolution, is_in_range: bool
) -> tuple[Polynomial, int] | None:
    """An index as a polynomial that is to be sign-extended, plus a constant."""
    (index,) = operands_if(index, Operator.SEXT) or (index,)
    width = width_of(index.type)
    if width == 64 or (width == 32 and is_in_range):
        polynomial = evolution.polynomial(index)
        constant = polynomial.constant_term if abs(polynomial.constant_term) < _SMALL else 0
        return polynomial - constant, constant
    index, constant = without_constant(index)
    if width_of(index.type) != 32 or _may_wrap(index, evolution):
        return None
    return (evolution.polynomial(index), constant) if _coefficients_fit(index, evolution) else None


def _coefficients_fit(index: SSAValue, evolution: Evolution) -> bool:
    """An index that never wraps can still move by 2^31 or more, which its width cannot say."""
    if evolution.polynomial(index) != evolution.exact.polynomial(index):
        return False
    narrow, exact = evolution.affine(index), evolution.exact.affine(index)
    return narrow is None or (exact is not None and narrow.step == exact.step)


def _may_wrap(index: SSAValue, evolution: Evolution) -> bool:
    """Whether any of the arithmetic that the polynomial of `index` stands for may wrap."""
    seen, pending = {index}, [index]
    while pending:
        value = pending.pop()
        if integer_of(value) is not None or _is_safe_counter(value, evolution):
            continue
        if value in evolution.inductions:
            if value not in evolution.next:
                return True  # The low half of a wider one.
            inputs = [evolution.next[value]]
        elif value in evolution.polynomial(value).variables():
            continue  # A load, say, which the polynomial takes as it is.
        elif isinstance(value, OpResult) and no_signed_wrap(value.op):
            inputs = list(value.op.operands)
        elif isinstance(value, BlockArgument):
            inputs = [edge.arguments[value.index] for edge in edges_into(value.block)]
        else:
            return True
        pending += [each for each in inputs if each not in seen]
        seen.update(inputs)
    return False


def _is_safe_counter(value: SSAValue, evolution: Evolution) -> bool:
    """An induction variable that an exit test keeps from wrapping."""
    return value in evolution.inductions and any(
        counter.tested is value and counter.order.signed and counter.never_wraps
        for counter in counters(evolution)
    )


@dataclass(frozen=True)
class Walk:
    """References with one path, whose subscripts are affine."""

    references: list[Reference]
    indices: list[Affine]
    is_steady: bool
    """Every iteration makes one of the references."""

    @property
    def subscripts(self) -> tuple[Subscript, ...]:
        return self.references[0].subscripts

    @property
    def moving_subscripts(self) -> int:
        return sum(bool(index.step.terms) for index in self.indices)

    @property
    def stride(self) -> int | None:
        """The bytes from one iteration to the next, if that is a constant."""
        steps = [index.step.constant for index in self.indices]
        if None in steps:
            return None
        return sum((s or 0) * each.scale for s, each in zip(steps, self.subscripts, strict=True))

    def bounds(self, counter: Counter) -> bool:
        """This would leave its object before the counter could wrap and come round to its bound."""
        if not self.is_steady or not counter.order.signed or counter.first.width != 32:
            return False
        if not has_subscripts_in_range(counter.branch):
            return False
        tested = counter.evolution.polynomial(counter.tested)
        # Past a wrap, only an ordered test with no other exit beside it forces a whole round.
        must_go_round = counter.order.direction and len(counter.evolution.loop.exit_edges) == 1
        for subscript, index in zip(self.subscripts, self.indices, strict=True):
            if subscript.index.width != 32 or subscript.scale < 4 or abs(counter.step) > _SMALL:
                continue
            gap = (subscript.index - tested).constant
            if gap is not None and abs(gap) < _SMALL:
                return True
            if must_go_round and abs(index.step.constant or 0) >= abs(counter.step):
                return True
        return False


def pointer_steps(evolution: Evolution) -> dict[SSAValue, int]:
    """The arguments of the header that are pointers and move by a constant number of bytes."""
    addresses = ((pointer, address_of(following)) for pointer, following in evolution.next.items())
    return {p: a.constant for p, a in addresses if a.base is p and a.constant and not a.terms}


def walks(evolution: Evolution, counter: Counter | None) -> list[Walk]:
    """Those of an innermost loop whose addresses are affine too, wherever an access uses them."""
    paths: dict[Hashable, list[Reference]] = {}
    anchors: dict[Hashable, Reference] = {}
    for block in evolution.loop.blocks:
        for op in ops_of(block):
            if (reference := reference_of(op, evolution)) is not None:
                if not has_subscripts_in_range(op):
                    reference = _anchored(reference, anchors, evolution)
                paths.setdefault(reference.path, []).append(reference)
    found: list[Walk] = []
    for references in paths.values():
        walk = walk_of(references, evolution)
        if walk is None or not any(index.step.terms for index in walk.indices):
            continue
        numbers = range(len(walk.indices))
        if walk.is_steady or all(
            _cannot_wrap_into_range(walk, n, evolution, counter) for n in numbers
        ):
            found.append(walk)
    return found


def _anchored(
    reference: Reference, anchors: dict[Hashable, Reference], evolution: Evolution
) -> Reference:
    """The same on the path of an earlier reference, if their subscripts differ only by constants.

    That one must be in every iteration, so that its subscripts are sure not to have wrapped.
    """
    varying = [(each.index - each.index.constant_term, each.scale) for each in reference.subscripts]
    if (anchor := anchors.get(key := (reference.base, *varying))) is None:
        if reference.op.parent in evolution.unavoidable:
            anchors[key] = reference
        return reference
    offset = reference.offset
    for own, shared in zip(reference.subscripts, anchor.subscripts, strict=True):
        if abs(gap := own.index.constant_term - shared.index.constant_term) >= _SMALL:
            return reference
        offset += gap * own.scale
    return replace(reference, subscripts=anchor.subscripts, offset=offset)


def walk_of(references: list[Reference], evolution: Evolution) -> Walk | None:
    subscripts = references[0].subscripts
    indices = [a for each in subscripts if (a := evolution.affine(each.index)) is not None]
    is_steady = any(each.op.parent in evolution.unavoidable for each in references)
    return Walk(references, indices, is_steady) if len(indices) == len(subscripts) else None


def _cannot_wrap_into_range(
    walk: Walk, number: int, evolution: Evolution, counter: Counter | None
) -> bool:
    """For an index that may be out of range in the iterations that do not use it."""
    index, reference = walk.indices[number], walk.references[0]
    if index.first.width == 64 or not index.step.terms:
        return True
    if not has_subscripts_in_range(reference.op):
        # Arithmetic promises nothing in an iteration that skips it, but a counter is always there.
        return walk.subscripts[number].index in map(evolution.polynomial, evolution.inductions)
    step = index.step.constant
    if counter is None or step is None or (passes := counter.most_passes) is None:
        return False
    low, high = counter.guards.interval(index.first, ORDERS[Operator.SLT])
    furthest = high + passes * step if step > 0 else -(low + passes * step)
    if furthest < 3 * _IN_RANGE - 2 * _SMALL:
        return True
    # From the start of an object no index is negative, so a wrapped one has further to go.
    owner = type(reference.base.owner)
    from_start = len(walk.indices) == 1 and bool(SLOT[owner] or SYMBOL_ADDRESS[owner])
    ahead = max(0, *(each.offset for each in walk.references)) // walk.subscripts[0].scale
    return from_start and step > 0 and furthest + ahead < 4 * _IN_RANGE
