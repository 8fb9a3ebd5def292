"""From values to terms, and from terms to ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Attribute, SSAValue

from ....analysis.terms import Term
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import integer_of, integer_type, width_of
from .builder import Builder


class TermBuilder:
    """Builds each term once, at the builder's anchor. So make a new one for each place."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._inputs: dict[SSAValue, Term] = {}
        self._values: dict[Term, SSAValue] = {}

    def term(self, value: SSAValue) -> Term:
        """What stands for an integer: a number if it is a constant, and otherwise an input."""
        if value not in self._inputs:
            width, number = width_of(value.type), integer_of(value)
            assert width is not None
            is_input = number is None
            term = Term(width, index=len(self._inputs)) if is_input else Term(width, number=number)
            self._inputs[value], self._values[term] = term, value
        return self._inputs[value]

    def build(self, term: Term) -> SSAValue:
        (value,) = self.build_all([term])
        return value

    def build_all(self, terms: Sequence[Term]) -> list[SSAValue]:
        """Only what they need is built. They may be far deeper than Python's stack."""
        values, needed, pending = self._values, set[Term](), list(terms)
        while pending:
            if (step := pending.pop()) not in values and step not in needed:
                needed.add(step)
                pending += step.operands
        for step in sorted(needed, key=lambda each: each.serial):
            type_, operands = integer_type(step.width), [values[each] for each in step.operands]
            if step.operator is None:
                values[step] = self.builder.constant(step.number, type_)
            else:
                values[step] = self.compute(step.operator, operands, type_)
        return [values[term] for term in terms]

    def compute(self, operator: Op, operands: Sequence[SSAValue], type_: Attribute) -> SSAValue:
        """A formula for any operands often meets zeros, and no pass may follow to remove them."""
        match operator, [integer_of(each) for each in operands]:
            case Op.SELECT, [int(condition), _, _]:
                return operands[1] if condition else operands[2]
            case Op.ADD | Op.SUB | Op.OR | Op.XOR | Op.SHL | Op.LSHR | Op.ASHR, [_, 0]:
                return operands[0]
            case Op.ADD | Op.OR, [0, _]:
                return operands[1]
            case Op.MUL | Op.UMULH, [0, _] | [_, 0]:
                return self.builder.constant(0, type_)
            case Op.ULT, [_, limit] if limit == 0 or operands[0] is operands[1]:
                return self.builder.constant(0, type_)
            case _:
                return self.builder.compute(operator, *operands, type_=type_)
