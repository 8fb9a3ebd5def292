"""A dialect of your own, lowered by a pattern of your own, and called with NumPy arrays."""

import numpy as np
from lowerdeck.plugins.jit import jit
from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import ArrayAttr, Builtin, FloatAttr, IndexType, MemRefType
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def
from xdsl.parser import Parser
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)


@irdl_op_definition
class EvaluateOp(IRDLOperation):
    """Sets each `y[i]` to a polynomial of `x[i]`. The highest power's coefficient comes first."""

    name = "poly.evaluate"

    coefficients = prop_def(ArrayAttr[FloatAttr])
    x = operand_def(MemRefType)
    y = operand_def(MemRefType)

    assembly_format = "$coefficients `at` $x `into` $y attr-dict `:` type($x) `,` type($y)"


class LowerEvaluate(RewritePattern):
    """A loop that applies Horner's rule."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: EvaluateOp, rewriter: PatternRewriter, /) -> None:
        body = Block(arg_types=[IndexType()])
        with ImplicitBuilder(body) as (index,):
            x = memref.LoadOp.get(op.x, [index])
            first, *others = op.coefficients
            total = arith.ConstantOp(first)
            for coefficient in others:
                total = arith.AddfOp(arith.MulfOp(total, x), arith.ConstantOp(coefficient))
            memref.StoreOp.get(total, op.y, [index])
            scf.YieldOp()
        zero, one = (arith.ConstantOp.from_int_and_width(n, IndexType()) for n in (0, 1))
        size = memref.DimOp(op.x, zero)
        rewriter.replace(op, [zero, one, size, scf.ForOp(zero, size, one, [], Region(body))])


PROGRAM = """
func.func @parabola(%x: memref<?xf64>, %y: memref<?xf64>) {
  poly.evaluate [0.5, 0.0, 1.0] at %x into %y : memref<?xf64>, memref<?xf64>
  func.return
}
"""

context = Context()
for dialect in (Builtin, func.Func, Dialect("poly", [EvaluateOp])):
    context.load_dialect(dialect)
module = Parser(context, PROGRAM).parse_module()
PatternRewriteWalker(LowerEvaluate()).rewrite_module(module)

kernels = jit(module)
x, y = np.array([0.0, 1.0, 2.0, 4.0]), np.empty(4)
kernels.parabola(x, y)
print(y)
