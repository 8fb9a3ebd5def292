"""The further words of rules that select instructions.

Such a rule has generic operators in its source and instructions in its target. A selector applies
it, on demand, and no driver does.

    rule("rv-andn", and_(x, single_use(~y)), rv.andn(x, y))

An operator inside the source matches an op only where doing its work again moves none into a loop.
With `single_use` the op is folded away. A pointer counts as an `i64`.

As a field, a value stands for its register. A constant is signed, but an `i1` is 0 or 1, as it is
in a register. The high bits of any other narrow integer are arbitrary, unless the CPU's selector
promises more.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...analysis.terms import Term
from ...dialects.ext.march import has_feature
from .terms import Action, BySize, Hint, Requirement, Step, Variable, as_term

__all__ = [
    "at_least_32_bits",
    "by_size",
    "float_value",
    "hint",
    "in_loop",
    "in_register",
    "is_sign_extended",
    "known_signed",
    "known_unsigned",
    "outside_loops",
    "requires",
    "shared",
    "sign_extended",
    "sized",
    "step",
    "wrapped",
    "zero_extended",
]


def float_value(name: str) -> Term:
    """A variable that matches only floats, for where no operator says so."""
    return Variable(name=name, is_float=True)


def step(action: Action | Callable[..., Any], *operands: object) -> Term:
    """The field that `action(selector, *fields)` gives. No proof can see into a function."""
    return Step(action=action, operands=tuple(map(as_term, operands)))


def in_register(term: Term) -> Term:
    """The register of a value as it is, or a shared one that holds a constant."""
    return step(Action.IN_REGISTER, term)


def sign_extended(value: Term) -> Term:
    """A register with a value of the source in all 64 bits."""
    return step(Action.SIGN_EXTENDED, value)


def zero_extended(value: Term) -> Term:
    return step(Action.ZERO_EXTENDED, value)


def shared(instruction: Term) -> Term:
    """An equal instruction is reused, and it leaves the loops in which it does not change."""
    return step(Action.SHARED, instruction)


def wrapped(result: Term) -> Term:
    """If the source is an `i1`, the lowest bit of arithmetic that may have carried out of it."""
    return step(Action.WRAPPED, result)


def known_signed(result: Term, size: Term | int) -> Term:
    """The register is the sign extension of its low `size` bits, which later rules rely on."""
    return step(Action.KNOWN_SIGNED, result, size)


def known_unsigned(result: Term, size: Term | int) -> Term:
    return step(Action.KNOWN_UNSIGNED, result, size)


def by_size(cases: Mapping[int, object], otherwise: object, of: Term | None = None) -> Term:
    """The term for the bits of `of`, which is by default the source's result."""
    operands = tuple(map(as_term, (*cases.values(), otherwise)))
    return BySize(sizes=tuple(cases), of=of, operands=operands)


def sized(
    cases: Mapping[int, Callable[..., Term]], otherwise: Callable[..., Term]
) -> Callable[..., Term]:
    """One name for an instruction's forms: `sized({32: rv.addw}, rv.add)(x, y)`."""

    def instruction(*fields: object, of: Term | None = None) -> Term:
        terms = [as_term(field) for field in fields]
        forms = {size: form(*terms) for size, form in cases.items()}
        return by_size(forms, otherwise(*terms), of)

    return instruction


def at_least_32_bits(extended: Callable[[Term], Term], value: Term) -> Term:
    """`value` for an instruction of 32 or 64 bits that reads them all."""
    return by_size({32: value, 64: value}, extended(value), of=value)


def hint(test: Callable[..., bool], *values: Term) -> Term:
    """A guard that asks `test(selector, *values)` whether the rule pays here.

    The rule must be right without it. It stands by itself in `when`, and is asked last.
    """
    return Hint(width=1, function=test, operands=values)


def requires(feature: str) -> Term:
    """A guard that holds if the module's `-march` has this feature."""

    def has(selector: Any) -> bool:
        return has_feature(selector.function, feature)

    has.__name__ = f"has_{feature}"
    return Requirement(width=1, function=has, operands=())


def _in_loop(selector: Any) -> bool:
    return selector.is_in_loop


def _outside_loops(selector: Any) -> bool:
    return not selector.is_in_loop


def _is_sign_extended(selector: Any, value: Any) -> bool:
    # To ask about a constant would put it in a register.
    return selector.constant(value) is None and selector.is_extended(value, signed=True)


in_loop = hint(_in_loop)
"""A constant `in_register` costs nothing here."""
outside_loops = hint(_outside_loops)


def is_sign_extended(value: Term) -> Term:
    """`sign_extended(value)` costs nothing."""
    return hint(_is_sign_extended, value)
