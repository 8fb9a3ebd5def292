"""Zicond: a choice between integers without a branch."""

from collections.abc import Callable

from ...analysis.terms import Term
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from .integer_rules import ADD, ADDI, SUB, is_number, rv

zicond = requires("zicond")

_UPDATES: dict[str, tuple[Callable[..., Term], Callable[..., Term]]] = {
    "add": (add, ADD),
    "sub": (sub, SUB),
    "or": (or_, rv.or_),
    "xor": (xor, rv.xor),
}
"""The operators that leave their first operand as it is if the second is zero."""


def _choices(
    suffix: str, condition: Term, tested: Term, is_zero: bool, *guards: Term
) -> list[Rule]:
    """`condition` holds if `tested` is zero, or else if it is not."""
    kept, dropped = (rv.czero_nez, rv.czero_eqz) if is_zero else (rv.czero_eqz, rv.czero_nez)

    def choice(
        name: str, then: Term | int, otherwise: Term | int, target: Term, *when: Term
    ) -> Rule:
        source = select(condition, then, otherwise)
        return rule(f"rv-select-{name}{suffix}", source, target, (*when, *guards, zicond))

    is_integer = bits(x) > 0
    updates = [
        each
        for name, (operator, instruction) in _UPDATES.items()
        for updated in [single_use(operator(x, y))]
        for each in (
            choice(f"{name}-then", updated, x, instruction(x, kept(y, tested)), is_number),
            choice(f"{name}-else", x, updated, instruction(x, dropped(y, tested)), is_number),
        )
    ]
    difference = in_register(d - c)
    return [
        choice("or-zero", x, 0, kept(x, tested), is_integer),
        choice("zero-or", 0, x, dropped(x, tested), is_integer),
        choice("constants", d, c, ADDI(kept(difference, tested), c), fits(c, 12), bits(c) > 1),
        *updates,
        choice("either", x, y, rv.or_(kept(x, tested), dropped(y, tested)), is_integer),
    ]


RULES = [
    *_choices("-if-zero", eq(z, 0), z, True, bits(z) >= 32),
    *_choices("-unless-zero", ne(z, 0), z, False, bits(z) >= 32),
    *_choices("", flag, flag, False),
]
