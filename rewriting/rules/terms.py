"""The kinds of term that only rules have."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from xdsl.ir import Operation, SSAValue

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
    is_float: bool = False
    """For where no operator says so, as in the arms of a `select`."""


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


@dataclass(frozen=True)
class OpKind:
    """Ops that no operator describes, for the root of a source. Their values share one type."""

    name: str
    op_class: type[Operation]
    parts: Callable[[Any], Sequence[SSAValue | int] | None]
    """What the term's operands match, or None for another kind of op of this class."""
    make: Callable[..., Operation]
    """An op from its parts. It may raise `Inexpressible`."""
    meaning: Callable[..., Term] | None = None
    is_float: bool = False
    numbers: tuple[int, ...] = ()
    """Which of its parts are properties, and not operands."""

    def __call__(self, *operands: object) -> Term:
        terms = tuple(map(as_term, operands))
        return KindTerm(kind=self, op_class=self.op_class, operands=terms)


@dataclass(frozen=True, eq=False, kw_only=True)
class KindTerm(RuleTerm):
    kind: OpKind
    op_class: type[Operation]


class Action(StrEnum):
    """The steps that every selector can take. `rules.selection` has a word for each."""

    IN_REGISTER = auto()
    SIGN_EXTENDED = auto()
    ZERO_EXTENDED = auto()
    SHARED = auto()
    WRAPPED = auto()
    KNOWN_SIGNED = auto()
    KNOWN_UNSIGNED = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(RuleTerm):
    """A field that the selector works out."""

    action: Action | Callable[..., Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class BySize(RuleTerm):
    """Its operands are the terms for each of `sizes`, and then the one for any other."""

    sizes: tuple[int, ...]
    of: Term | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Hint(RuleTerm):
    """A guard that asks the selector whether a rule pays."""

    function: Callable[..., bool]


def is_selection(source: Term, target: Term) -> bool:
    """Whether a rule leads from generic ops to instructions."""
    return isinstance(target, Instruction | Step | BySize) and not isinstance(source, Instruction)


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
        case Computed() | Hint():
            return f"{term.function.__name__.lstrip('_')}({operands})"
        case Step():
            name = term.action if isinstance(term.action, Action) else term.action.__name__
            return f"{name.lstrip('_')}({operands})"
        case KindTerm():
            return f"{term.kind.name}({operands})"
        case BySize():
            return _spelled_choice(term)
        case Instruction():
            return f"{term.op_class.name}({operands})"
    if term.operator is None:
        return str(term.number)
    suffix = "_" if term.operator in (Operator.AND, Operator.OR) else ""
    text = f"{term.operator}{suffix}({operands})"
    if isinstance(term, Marked) and term.no_signed_wrap:
        text = f"nsw({text})"
    return f"single_use({text})" if isinstance(term, Marked) and term.single_use else text


def _spelled_choice(term: BySize) -> str:
    """The forms of one instruction share their fields: `rv.addw|rv.add(x, y)`."""
    *cases, otherwise = term.operands
    forms = [each.op_class.name for each in term.operands if isinstance(each, Instruction)]
    fields = {", ".join(map(spelled, each.operands)) for each in term.operands}
    if len(forms) == len(term.operands) and len(fields) == 1:
        return f"{'|'.join(forms)}({fields.pop()})"
    table = [f"{size}: {spelled(each)}" for size, each in zip(term.sizes, cases, strict=True)]
    return f"by_size({{{', '.join(table)}}}, {spelled(otherwise)})"
