"""A pointer as a base, a constant and scaled indices."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    OFFSET,
    SYMBOL_ADDRESS,
    Operator,
    defining_operator,
    has_subscripts_in_range,
    integer_of,
    no_signed_wrap,
    operator_of,
    width_of,
)
from ..ir import operands_of, type_of
from .access_tags import FRESH

_MOST_STEPS = 24
_SEXT, _ADD = Operator.SEXT, Operator.ADD


@dataclass(slots=True, eq=False)
class Address:
    """`base + constant + sum(index * scale)`, with as much arithmetic as can be seen through.

    Where a narrow index may have wrapped, this holds only modulo 2^32.
    """

    base: SSAValue | str
    """A symbol goes by its name."""
    constant: int
    terms: tuple[tuple[SSAValue, int], ...]
    variable_part: Hashable
    """Equal for two addresses that differ by exactly what their `constant`s do."""
    is_fresh: bool = False
    """No pointer that is older than its base leads into the same object."""
    exact_indices: tuple[SSAValue, ...] = ()
    """Those that `variable_part` stands for."""


def address_of(pointer: SSAValue, passed: Mapping[SSAValue, SSAValue] | None = None) -> Address:
    """With `passed`, as it is on an edge that gives these values to the arguments of a block."""
    constant = 0
    scales: dict[SSAValue, int] = {}
    exact_scales: dict[SSAValue, int] = {}
    base: SSAValue | str = pointer
    for _ in range(_MOST_STEPS):
        if passed and base in passed:
            base, passed = passed[base], None
        if type(base) is not OpResult:
            break
        op = base.op
        if (describe := OFFSET[type(op)]) is None or (offset := describe(op)) is None:
            if (name := SYMBOL_ADDRESS[type(op)]) is not None:
                base = name(op)
            break
        base, constant = offset.base, constant + offset.constant
        for index, scale in offset.terms:
            exact, addend = without_constant(index)
            if passed and exact in passed:
                exact, step = without_constant(passed[exact])
                if (number := integer_of(exact)) is not None:
                    constant += (number + addend + step) * scale
                    continue
                addend += step
            index, wrapping_addend = without_constant(exact, may_wrap=True)
            constant += (addend + wrapping_addend) * scale
            scales[index] = scales.get(index, 0) + scale
            exact_scales[exact] = exact_scales.get(exact, 0) + scale
    variable_part = (base if type(base) is str else id(base),)
    is_fresh = type(base) is OpResult and FRESH in base.op.attributes
    if not scales:
        return Address(base, constant, (), variable_part, is_fresh)
    variable_part += tuple(sorted([(id(index), scale) for index, scale in exact_scales.items()]))
    terms = tuple(scales.items())
    return Address(base, constant, terms, variable_part, is_fresh, tuple(exact_scales))


def without_constant(index: SSAValue, may_wrap: bool = False) -> tuple[SSAValue, int]:
    """An index as a value that is to be sign-extended, plus a small constant.

    With `may_wrap`, the two add up to the index only modulo 2^32.
    """
    addend = 0
    for _ in range(_MOST_STEPS):
        if type(index) is not OpResult:
            break
        operator = operator_of(index.op)
        if operator is _SEXT:
            (index,) = operands_of(index.op)
        elif operator is _ADD and (width_of(type_of(index)) or 0) >= 32:
            left, right = operands_of(index.op)
            if (number := integer_of(right)) is None or abs(addend + number) > 1 << 20:
                break
            if not (may_wrap or _extends_exactly(index.op)):
                break
            index, addend = left, addend + number
        else:
            break
    return index, addend


def _extends_exactly(addition: Operation) -> bool:
    """Whether a subscript that this sum gives is the same if its terms are extended first."""
    is_full_width = width_of(addition.results[0].type) == 64
    return is_full_width or no_signed_wrap(addition) or has_subscripts_in_range(addition)


def reach_of(address: Address, size: int) -> range | None:
    """The offsets from its base that an access may touch, if they are so few that no sum wraps."""
    start = address.constant
    stop = start + size
    for index, scale in address.terms:
        if (greatest := _greatest_index(index)) is None or scale < 0:
            return None
        stop += greatest * scale
    return range(start, stop) if max(-start, stop) < 1 << 48 else None


def _greatest_index(index: SSAValue) -> int | None:
    """If it is plainly not negative, and far from the limit of its type."""
    operator, width = defining_operator(index), width_of(index.type) or 0
    if operator not in (Operator.ZEXT, Operator.AND, Operator.LSHR):
        return None
    assert isinstance(index, OpResult)
    source, *others = operands_of(index.op)
    if operator is Operator.ZEXT:
        greatest = (1 << (width_of(source.type) or width)) - 1
    elif (number := integer_of(others[0])) is None or number < 0:
        return None
    else:
        greatest = number if operator is Operator.AND else (1 << max(width - number, 0)) - 1
    return greatest if greatest.bit_length() < width - 1 else None
