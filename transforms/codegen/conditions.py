"""Comparisons that are yet to be made, and the cheapest test of an `i1`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...dialects.ext.build import predicate_of
from ...ir import operands_of
from .selection import Selection, width, wrap


def _symmetric(pairs: str) -> dict[str, str]:
    table = dict(pair.split(":") for pair in pairs.split())
    return table | {second: first for first, second in table.items()}


_INVERSES = {
    False: _symmetric("eq:ne slt:sge sle:sgt ult:uge ule:ugt"),
    True: _symmetric("oeq:une ogt:ule oge:ult olt:uge ole:ugt one:ueq ord:uno _false:_true"),
}
_MIRRORED = _symmetric("slt:sgt sle:sge ult:ugt ule:uge olt:ogt ole:oge")
_AGAINST_ZERO: dict[tuple[str, object], str] = {
    ("slt", 1): "sle",
    ("sge", 1): "sgt",
    ("sgt", -1): "sge",
    ("sle", -1): "slt",
    ("ult", 1): "eq",
    ("uge", 1): "ne",
    ("ugt", 0): "ne",
    ("ule", 0): "eq",
}
_WITH_NEXT_CONSTANT = {
    **{"slt": ("sle", -1), "sle": ("slt", 1), "sgt": ("sge", 1), "sge": ("sgt", -1)},
    **{"ult": ("ule", -1), "ule": ("ult", 1), "ugt": ("uge", 1), "uge": ("ugt", -1)},
}


@dataclass(slots=True)
class Condition:
    """A comparison that is yet to be made, with LLVM's name for the predicate.

    An integer constant stands on the right, as a signed `int`; one of `i1` is 0 or 1.
    """

    predicate: str
    lhs: SSAValue
    rhs: SSAValue | int
    is_float: bool = False

    @property
    def bits(self) -> int:
        return width(self.lhs)

    @property
    def is_signed(self) -> bool:
        return self.predicate[0] == "s"

    @property
    def is_equality(self) -> bool:
        return self.predicate in ("eq", "ne")

    def inverted(self) -> Condition:
        inverse = _INVERSES[self.is_float][self.predicate]
        return Condition(inverse, self.lhs, self.rhs, self.is_float)

    def toward_zero(self) -> Condition:
        """The same test against 0, if its constant is only one away: `x < 1` is `x <= 0`."""
        predicate = _AGAINST_ZERO.get((self.predicate, self.rhs)) if self.bits > 1 else None
        return self if predicate is None else Condition(predicate, self.lhs, 0)

    def with_next_constant(self) -> Condition | None:
        """The same test by the other kind of inequality: `x < 8` is `x <= 7`."""
        if self.is_equality or not isinstance(self.rhs, int):
            return None
        predicate, step = _WITH_NEXT_CONSTANT[self.predicate]
        before, after = (wrap(self.rhs + each, self.bits, self.is_signed) for each in (0, step))
        is_exact = after == before + step
        return Condition(predicate, self.lhs, wrap(after, self.bits)) if is_exact else None

    def mirrored(self) -> Condition:
        """The same test with its operands exchanged."""
        assert not isinstance(self.rhs, int)
        predicate = _MIRRORED.get(self.predicate, self.predicate)
        return Condition(predicate, self.rhs, self.lhs, self.is_float)


def comparison(selection: Selection, op: Operation) -> Condition:
    """What an `llvm.icmp` or `llvm.fcmp` tests."""
    lhs, rhs = operands_of(op)
    condition = Condition(predicate_of(op), lhs, rhs, type(op) is llvm.FCmpOp)
    if condition.is_float:
        return condition
    if selection.constant(lhs) is not None:
        condition = condition.mirrored()
    constant = selection.constant(condition.rhs)
    return (
        condition if constant is None else Condition(condition.predicate, condition.lhs, constant)
    )


def condition_of(selection: Selection, value: SSAValue) -> Condition:
    """The cheapest test of an `i1`: the comparison that made it, where that can be redone."""
    holds = True
    while True:
        op = selection.nearby(value)
        if type(op) is llvm.XOrOp and selection.constant(op.rhs) == 1:
            value, holds = op.lhs, not holds
            continue
        if op is None or not _is_worth_redoing(selection, op):
            condition = Condition("ne", value, 0)
            break
        condition = comparison(selection, op)
        if condition.rhs != 0 or not condition.is_equality:
            break
        if type(source := selection.nearby(condition.lhs)) is not llvm.ZExtOp:
            break
        (value,) = operands_of(source)
        if width(value) != 1:
            break
        holds = holds == (condition.predicate == "ne")
    return condition if holds else condition.inverted()


def _is_worth_redoing(selection: Selection, op: Operation) -> bool:
    return type(op) is llvm.ICmpOp or (
        type(op) is llvm.FCmpOp and selection.redoes_float_compare(op)
    )


def widened(selection: Selection, condition: Condition) -> Condition:
    """The same comparison of integers, on registers of 64 bits."""
    lhs, rhs, bits = condition.lhs, condition.rhs, condition.bits
    # Either extension keeps the unsigned order, so take the one that is there.
    signed = condition.is_signed or selection.is_extended(lhs, True)
    rhs = wrap(rhs, bits, signed) if isinstance(rhs, int) else selection.extended(rhs, signed)
    return Condition(condition.predicate, selection.extended(lhs, signed), rhs)
