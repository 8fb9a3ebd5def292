"""Integer arithmetic in Python's notation that builds ops, so that an expansion reads as the
formula that it is: `x - ((x >> 1) & 0x5555)`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, SSAValue

from ...dialects.ext import Intrinsic, IntrinsicOp
from ...dialects.ext.build import integer_type
from ...dialects.interfaces import Operator, integer_of
from ..ssa.edit.builder import Builder

_ZERO_IS_NEUTRAL = frozenset(
    {Operator[name] for name in ("ADD", "SUB", "OR", "XOR", "SHL", "LSHR", "ASHR")}
)


@dataclass(frozen=True)
class Term:
    """A value. `>>` is the logical shift, and a Python integer takes the other operand's type."""

    value: SSAValue
    builder: Builder

    @property
    def width(self) -> int:
        assert type(self.value.type) is IntegerType
        return self.value.type.width.data

    @property
    def known(self) -> int | None:
        """The signed value of a constant."""
        return integer_of(self.value)

    def like(self, other: Term | int) -> Term:
        if isinstance(other, Term):
            return other
        return Term(self.builder.constant(other, self.value.type), self.builder)

    def apply(self, operator: Operator, other: Term | int) -> Term:
        other = self.like(other)
        if other.known == 0 and operator in _ZERO_IS_NEUTRAL:
            return self
        return Term(self.builder.compute(operator, self.value, other.value), self.builder)

    def __add__(self, other: Term | int) -> Term:
        return self.like(other) if self.known == 0 else self.apply(Operator.ADD, other)

    def __sub__(self, other: Term | int) -> Term:
        return self.apply(Operator.SUB, other)

    def __mul__(self, other: Term | int) -> Term:
        other = self.like(other)
        return self.like(0) if 0 in (self.known, other.known) else self.apply(Operator.MUL, other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply(Operator.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self.like(other) if self.known == 0 else self.apply(Operator.OR, other)

    def __xor__(self, other: Term | int) -> Term:
        return self.apply(Operator.XOR, other)

    def __lshift__(self, other: Term | int) -> Term:
        return self.apply(Operator.SHL, other)

    def __rshift__(self, other: Term | int) -> Term:
        return self.apply(Operator.LSHR, other)

    def ashr(self, other: Term | int) -> Term:
        return self.apply(Operator.ASHR, other)

    def __neg__(self) -> Term:
        return self.like(0) - self

    def __invert__(self) -> Term:
        return self ^ -1

    def compare(self, predicate: str, other: Term | int) -> Term:
        return self.apply(Operator(predicate), other)

    def select(self, then: Term, otherwise: Term | int) -> Term:
        otherwise = then.like(otherwise)
        if self.known is not None:
            return then if self.known else otherwise
        chosen = self.builder.compute(Operator.SELECT, self.value, then.value, otherwise.value)
        return Term(chosen, self.builder)

    def resize(self, width: int, signed: bool = False) -> Term:
        extension = Operator.SEXT if signed else Operator.ZEXT
        return Term(self.builder.resize(self.value, integer_type(width), extension), self.builder)

    def convert(self, operator: Operator, type_: Attribute) -> Term:
        return Term(self.builder.compute(operator, self.value, type_=type_), self.builder)

    def call(self, intrinsic: Intrinsic, *others: Term) -> Term:
        op = IntrinsicOp(intrinsic, self.value, *(other.value for other in others))
        return Term(self.builder.value(op), self.builder)
