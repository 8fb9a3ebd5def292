"""xDSL's `arith` dialect."""

from xdsl.dialects import arith
from xdsl.ir import Operation

from ..effects import EFFECTS, GUARDED, PURE
from ..values import (
    CONSTANT,
    FLOAT_PREDICATES,
    INTEGER_PREDICATES,
    OPERATOR,
    Operator,
    by_predicate,
    value_property,
)

OPS: dict[Operator, type[Operation]] = {
    Operator.ADD: arith.AddiOp,
    Operator.SUB: arith.SubiOp,
    Operator.MUL: arith.MuliOp,
    Operator.SDIV: arith.DivSIOp,
    Operator.UDIV: arith.DivUIOp,
    Operator.SREM: arith.RemSIOp,
    Operator.UREM: arith.RemUIOp,
    Operator.AND: arith.AndIOp,
    Operator.OR: arith.OrIOp,
    Operator.XOR: arith.XOrIOp,
    Operator.SHL: arith.ShLIOp,
    Operator.LSHR: arith.ShRUIOp,
    Operator.ASHR: arith.ShRSIOp,
    Operator.SMIN: arith.MinSIOp,
    Operator.SMAX: arith.MaxSIOp,
    Operator.UMIN: arith.MinUIOp,
    Operator.UMAX: arith.MaxUIOp,
    Operator.TRUNC: arith.TruncIOp,
    Operator.ZEXT: arith.ExtUIOp,
    Operator.SEXT: arith.ExtSIOp,
    Operator.SITOFP: arith.SIToFPOp,
    Operator.UITOFP: arith.UIToFPOp,
    Operator.FPTOSI: arith.FPToSIOp,
    Operator.FPTOUI: arith.FPToUIOp,
    Operator.FPEXT: arith.ExtFOp,
    Operator.FPTRUNC: arith.TruncFOp,
    Operator.BITCAST: arith.BitcastOp,
    Operator.FADD: arith.AddfOp,
    Operator.FSUB: arith.SubfOp,
    Operator.FMUL: arith.MulfOp,
    Operator.FDIV: arith.DivfOp,
    Operator.FNEG: arith.NegfOp,
    Operator.SELECT: arith.SelectOp,
}

for _operator, _op in OPS.items():
    OPERATOR.register(_operator, _op)
OPERATOR.register(
    lambda op: None if "roundingmode" in op.attributes else Operator.FPTRUNC, arith.TruncFOp
)
OPERATOR.register(by_predicate(INTEGER_PREDICATES), arith.CmpiOp)
OPERATOR.register(by_predicate(FLOAT_PREDICATES), arith.CmpfOp)
CONSTANT.register(value_property, arith.ConstantOp)

EFFECTS.register(PURE, *arith.Arith.operations)
EFFECTS.register(
    GUARDED,
    *(arith.DivSIOp, arith.DivUIOp, arith.RemSIOp, arith.RemUIOp),
    *(arith.FloorDivSIOp, arith.CeilDivSIOp, arith.CeilDivUIOp),
)
