"""The vectors of AArch64: which there are, and how each of their ops is selected."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...dialects import a64, ext
from ...dialects.a64 import FPR, GPR, VECTOR
from ...dialects.mach import Instr
from ...ir import operands_of
from ..codegen.selection import wrap
from ..codegen.selector import Selector
from ..codegen.vectors import (
    F32X4,
    I32X4,
    constant_bytes,
    instruction,
    lane_number,
    shift,
    shift_count,
)
from ..ext.vectors.unit import SHIFTS, VectorUnit, uniform_bits

NEON = VectorUnit([I32X4, F32X4])

_ON_INTEGERS = {
    **{"mul": a64.MUL_V, "and": a64.AND_V, "or": a64.ORR_V, "xor": a64.EOR_V},
    **{"smin": a64.SMIN_V, "smax": a64.SMAX_V, "eq": a64.CMEQ_V, "sgt": a64.CMGT_V},
}
_ON_FLOATS = {
    **{"fadd": a64.FADD_V, "fsub": a64.FSUB_V, "fmul": a64.FMUL_V, "fdiv": a64.FDIV_V},
    **{"foeq": a64.FCMEQ_V, "fogt": a64.FCMGT_V, "foge": a64.FCMGE_V},
}
for _type, _table in ((I32X4, _ON_INTEGERS), (F32X4, _ON_FLOATS)):
    for _name, _kind in _table.items():
        NEON.add(_name, instruction(_kind), _type)
for _name, _kind in {"shl": a64.SHL_V, "lshr": a64.USHR_V, "ashr": a64.SSHR_V}.items():
    NEON.add(f"{_name}.constant", shift(_kind), I32X4)
NEON.add("blend", instruction(a64.BSL_V), *NEON.registers)
NEON.add("sitofp", instruction(a64.SCVTF_V), I32X4, other=F32X4)
NEON.add("splat", instruction(a64.DUP_W), I32X4)
NEON.add("splat", instruction(a64.DUP_S), F32X4)

_ACCUMULATING: dict[tuple[type[Operation], type[Operation]], type[Instr]] = {
    (llvm.AddOp, llvm.MulOp): a64.MLA_V,
    (llvm.SubOp, llvm.MulOp): a64.MLS_V,
    (llvm.AddOp, llvm.LShrOp): a64.USRA_V,
    (llvm.AddOp, llvm.AShrOp): a64.SSRA_V,
}
"""By an op and the one that makes its second operand."""


def unit_for(function: Operation) -> VectorUnit:
    return NEON


@NEON.selects("add", I32X4)
@NEON.selects("sub", I32X4)
def _sum(selector: Selector, op: Operation) -> SSAValue:
    (lhs, rhs), is_sum = operands_of(op), type(op) is llvm.AddOp
    for total, term in [(lhs, rhs), (rhs, lhs)] if is_sum else [(lhs, rhs)]:
        inner = selector.foldable(term)
        if inner is not None and (kind := _ACCUMULATING.get((type(op), type(inner)))) is not None:
            first, second = operands_of(inner)
            last = shift_count(inner) if isinstance(inner, SHIFTS) else second
            return selector.emit(kind, VECTOR, total, first, last)
    return selector.emit(a64.ADD_V if is_sum else a64.SUB_V, VECTOR, lhs, rhs)


@NEON.selects("constant", *NEON.registers)
def _constant(selector: Selector, op: ext.VectorConstantOp) -> SSAValue:
    if (bits := uniform_bits(op.result)) is not None:
        return selector.shared(a64.CONSTANT_V, VECTOR, wrap(bits, 32))
    symbol = selector.unit.constant(constant_bytes(op))
    page = selector.shared(a64.ADRP, GPR, symbol)
    return selector.shared(a64.LDR["q"].plain, VECTOR, page, symbol)


@NEON.selects("extractelement", *NEON.registers)
def _extraction(selector: Selector, op: ext.ExtractElementOp) -> SSAValue:
    kind, bank = (a64.LANE_S, FPR) if op.vector.type == F32X4 else (a64.LANE_W, GPR)
    return selector.emit(kind, bank, op.vector, lane_number(op))


@NEON.selects("insertelement", *NEON.registers)
def _insertion(selector: Selector, op: llvm.InsertElementOp) -> SSAValue:
    kind = a64.INS_S if op.vector.type == F32X4 else a64.INS_W
    return selector.emit(kind, VECTOR, op.vector, lane_number(op), op.value)


@NEON.selects("smulh", I32X4)
def _high_products(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    halves = [selector.emit(half, VECTOR, *op.args) for half in (a64.SMULL_V, a64.SMULL2_V)]
    return selector.emit(a64.UZP2_V, VECTOR, *halves)
