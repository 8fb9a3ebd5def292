"""The kinds of term that only rules have."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from xdsl.ir import Operation, SSAValue

from ...analysis.terms import OPEN, Term


@dataclass(eq=False, repr=False, kw_only=True)
class RuleTerm(Term):
    width: int = OPEN


@dataclass(eq=False, repr=False, kw_only=True)
class Variable(RuleTerm):
    """Matches any value, or any constant. One that stands twice matches the same thing twice."""

    name: str
    is_constant: bool = False
    is_float: bool = False
    """For where no operator says so, as in the arms of a `select`."""


@dataclass(eq=False, repr=False, kw_only=True)
class Real(RuleTerm):
    """A float with exactly this value, and this sign if it is zero."""

    value: float


@dataclass(eq=False, repr=False, kw_only=True)
class Width(RuleTerm):
    """The number of bits in its operand, or without one, in the type at which it is used."""


@dataclass(eq=False, repr=False, kw_only=True)
class Marked(RuleTerm):
    """An operator whose op has more to it."""

    no_signed_wrap: bool = False
    """The source's op must promise it, and the target's op will."""
    is_exact: bool = False
    single_use: bool = False
    """Nothing else uses the source's op, so it goes away."""


@dataclass(eq=False, repr=False, kw_only=True)
class Abbreviation(RuleTerm):
    """An operator like any other, which listings show as the word that made it."""

    word: str
    arguments: tuple[Term, ...] = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Computed(RuleTerm):
    """A Python function of constants, for what no operator says. z3 cannot see into it."""

    function: Callable[..., int | float | None]


@dataclass(eq=False, repr=False, kw_only=True)
class Instruction(RuleTerm):
    """A machine instruction. Its operands are the fields after its result."""

    op_class: Any
    builder: Any = None
    """For an opcode that only LLVM's tables describe, its `mach.Builder`."""
    single_use: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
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


@dataclass(eq=False, repr=False, kw_only=True)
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


@dataclass(eq=False, repr=False, kw_only=True)
class Step(RuleTerm):
    """A field that the selector works out."""

    action: Action | Callable[..., Any]


@dataclass(eq=False, repr=False, kw_only=True)
class BySize(RuleTerm):
    """Its operands are the terms for each of `sizes`, and then the one for any other."""

    sizes: tuple[int, ...]
    of: Term | None


@dataclass(eq=False, repr=False, kw_only=True)
class Hint(RuleTerm):
    """A guard that asks the selector whether a rule pays."""

    function: Callable[..., bool]


@dataclass(eq=False, repr=False, kw_only=True)
class Requirement(Hint):
    """A hint about the CPU alone, which a selector can ask before it matches anything."""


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
