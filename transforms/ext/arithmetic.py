"""Algebra, and multiplications that are one shifted add."""

from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.interfaces import integer_of, width_of
from ..ssa.edit.ops import erase_if_dead, insert_before, replace
from ..ssa.function_pass import FunctionPass
from ..ssa.simplify import simplify
from .formulas import WORD_WIDTHS


@dataclass(frozen=True)
class Arithmetic(FunctionPass):
    """Simplify algebra, then turn each multiplication by 1 ± 2^k into `ext.mull`.

    `simplify=false` leaves out the first step, for IR that the optimiser has just been over.
    """

    name = "ext-arithmetic"

    simplify: bool = True

    def run(self, function: Operation) -> None:
        if self.simplify:
            simplify(function.regions[0])
        for op in ops_in(function.regions[0]):
            if type(op) is llvm.MulOp:
                _form_mull(op)


def _form_mull(op: llvm.MulOp) -> None:
    width = width_of(op.res.type)
    for value, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        factor = integer_of(other)
        # -1 is of that form too, but a negation is cheaper.
        if factor not in (None, -1) and width in WORD_WIDTHS and ext.MullOp.accepts(factor, width):
            mull = ext.MullOp(value, factor)
            mull.location = op.location
            insert_before(mull, op)
            replace(op, mull.results)
            erase_if_dead([other])
            return
