"""Loops that take a number apart bit by bit, and so run as often as it has bits."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import SSAValue

from ...analysis.induction import Evolution
from ...analysis.polynomial import Polynomial
from ...analysis.trip_count import ORDERS, Guards, ordering_of
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import (
    branch_condition,
    integer_of,
    is_conditional,
    operands_if,
    width_of,
)
from ...rewriting import Rewriter
from .expansion import add_variable
from .loop_pass import LoopRewrite, Workspace


@dataclass(eq=False, repr=False)
class CountBits(LoopRewrite):
    """Gives a counter to a loop that does `x &= x - 1` or `x >>= 1` until `x` is zero."""

    number: SSAValue
    """The first value of `x`."""
    shifts: bool

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, builder, number = self.evolution, self.before_loop(), self.number
        compute, width = builder.compute, width_of(number.type) or 0
        zero = Polynomial(width)
        if self.shifts:
            passes = compute(Op.SUB, width - 1, compute(Op.CTLZ, compute(Op.OR, number, 1)))
        elif Guards(evolution).imply(ORDERS[Op.NE], evolution.polynomial(number), zero):
            passes = compute(Op.ADD, compute(Op.CTPOP, number), -1)
        else:
            passes = compute(Op.CTPOP, compute(Op.AND, number, compute(Op.ADD, number, -1)))
        left, _ = add_variable(builder, evolution, passes, -1)
        test = Op.EQ if evolution.back_edge.position else Op.NE
        rewriter.set_operand(self.root, 0, compute(test, left, 0))


def bit_count(evolution: Evolution, workspace: Workspace) -> CountBits | None:
    """The plan for a loop with one exit, if it is of that kind."""
    branch, position = evolution.back_edge
    test = ordering_of(branch_condition(branch), not position) if is_conditional(branch) else None
    if test is None or evolution.loop.exit_edges[0].terminator is not branch:
        return None
    order, rest, bound = test
    if order != ORDERS[Op.NE] or integer_of(bound) != 0 or width_of(rest.type) not in (32, 64):
        return None
    for argument in (each for each, following in evolution.next.items() if following is rest):
        shifted, masked = operands_if(rest, Op.LSHR), operands_if(rest, Op.AND) or ()
        shifts = shifted is not None and shifted[0] is argument and integer_of(shifted[1]) == 1
        number = evolution.polynomial(argument)
        if shifts or {*map(evolution.polynomial, masked)} == {number, number - 1}:
            return CountBits(evolution, workspace, evolution.initial[argument], shifts)
    return None
