"""The kinds of term that only rules have."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...analysis.terms import OPEN, Term
from ...dialects.interfaces import Operator


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleTerm(Term):
    width: int = OPEN


@dataclass(frozen=True, eq=False, kw_only=True)
class Variable(RuleTerm):
    """Matches any value, or any constant. One that stands twice matches the same thing twice."""

    name: str
    is_constant: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Real(RuleTerm):
    """A float with exactly this value, and this sign if it is zero."""

    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Width(RuleTerm):
    """The number of bits in its operand, or without one, in the type at which it is used."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Marked(RuleTerm):
    """An operator whose op has more to it."""

    no_signed_wrap: bool = False
    """The source's op must promise it, and the target's op will."""
    single_use: bool = False
    """Nothing else uses the source's op, so it goes away."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Computed(RuleTerm):
    """A Python function of constants, for what no operator says. z3 cannot see into it."""

    function: Callable[..., int | float | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Instruction(RuleTerm):
    """A machine instruction. Its operands are the fields after its result."""

    op_class: Any


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedField(RuleTerm):
    """A field of an instruction that is neither a value nor a number, such as the zero register."""

    value: object = field(repr=False)


def as_term(operand: object) -> Term:
    match operand:
        case Term():
            return operand
        case int():
            return Term(OPEN, number=operand)
        case float():
            return Real(value=operand)
    return FixedField(value=operand)


def spelled(term: Term) -> str:
    """As it could be written in a rule."""
    operands = ", ".join(map(spelled, term.operands))
    match term:
        case Variable():
            return term.name
        case Real():
            return repr(term.value)
        case FixedField():
            return str(getattr(term.value, "name", term.value))
        case Width():
            return f"width({operands})" if operands else "width"
        case Computed():
            return f"{term.function.__name__.lstrip('_')}({operands})"
        case Instruction():
            return f"{term.op_class.name}({operands})"
    if term.operator is None:
        return str(term.number)
    suffix = "_" if term.operator in (Operator.AND, Operator.OR) else ""
    text = f"{term.operator}{suffix}({operands})"
    if isinstance(term, Marked) and term.no_signed_wrap:
        text = f"nsw({text})"
    return f"single_use({text})" if isinstance(term, Marked) and term.single_use else text
