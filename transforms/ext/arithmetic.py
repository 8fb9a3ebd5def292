"""Algebra, and multiplications that are one shifted add."""

from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.interfaces import integer_of, width_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from ..ssa.simplify import SIMPLIFICATIONS, simplify
from .formulas import WORD_WIDTHS


class FormMull(Pattern):
    """Turns a multiplication by 1 ± 2^k into `ext.mull`."""

    roots = (llvm.MulOp,)

    def rewrite(self, op: llvm.MulOp, rewriter: Rewriter) -> None:
        if (width := width_of(op.res.type)) is None or width not in WORD_WIDTHS:
            return
        for value, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
            factor = integer_of(other)
            # -1 is of that form too, but a negation is cheaper.
            if factor is not None and factor != -1 and ext.MullOp.accepts(factor, width):
                rewriter.replace(op, ext.MullOp(value, factor))
                rewriter.erase_if_dead([other])
                return


@dataclass(frozen=True)
class Arithmetic(FunctionPass):
    """Simplify algebra, then turn each multiplication by 1 ± 2^k into `ext.mull`.

    `simplify=false` leaves out the first step, for IR that the optimiser has just been over.
    """

    name = "ext-arithmetic"
    patterns = (*SIMPLIFICATIONS.patterns, FormMull)

    simplify: bool = True

    def run(self, function: Operation) -> None:
        if self.simplify:
            simplify(function.regions[0])
        apply_once(
            [FormMull()], [op for op in ops_in(function.regions[0]) if type(op) is llvm.MulOp]
        )
