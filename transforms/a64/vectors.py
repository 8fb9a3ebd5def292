"""`ext.vector` on AArch64."""

from __future__ import annotations

import struct

from xdsl.ir import SSAValue

from ...dialects import a64, ext
from ...dialects.a64 import FPR, GPR, VECTOR
from ...dialects.ext.vectors import INTEGERS, LANES, Lanewise
from ...ir import operands_of
from ..codegen.addresses import Address
from ..codegen.selection import is_float, selects
from ..codegen.selector import Selector

_DIRECT = {
    Lanewise.ADD: a64.ADD_V,
    Lanewise.SUB: a64.SUB_V,
    Lanewise.MUL: a64.MUL_V,
    Lanewise.AND: a64.AND_V,
    Lanewise.OR: a64.ORR_V,
    Lanewise.XOR: a64.EOR_V,
    Lanewise.SMIN: a64.SMIN_V,
    Lanewise.SMAX: a64.SMAX_V,
    Lanewise.EQ: a64.CMEQ_V,
    Lanewise.SGT: a64.CMGT_V,
    Lanewise.SELECT: a64.BSL_V,
    Lanewise.SITOFP: a64.SCVTF_V,
    Lanewise.FADD: a64.FADD_V,
    Lanewise.FSUB: a64.FSUB_V,
    Lanewise.FMUL: a64.FMUL_V,
    Lanewise.FDIV: a64.FDIV_V,
    Lanewise.FOEQ: a64.FCMEQ_V,
    Lanewise.FOGT: a64.FCMGT_V,
    Lanewise.FOGE: a64.FCMGE_V,
}
_SHIFTS = {Lanewise.SHL: a64.SHL_V, Lanewise.LSHR: a64.USHR_V, Lanewise.ASHR: a64.SSHR_V}
_ACCUMULATING = {
    (Lanewise.ADD, Lanewise.MUL): a64.MLA_V,
    (Lanewise.SUB, Lanewise.MUL): a64.MLS_V,
    (Lanewise.ADD, Lanewise.LSHR): a64.USRA_V,
    (Lanewise.ADD, Lanewise.ASHR): a64.SSRA_V,
}
"""By an op and the one that makes its second operand."""


@selects(ext.VectorOp)
def select_vector(selector: Selector, op: ext.VectorOp) -> SSAValue:
    kind, operands = op.lanewise, operands_of(op)
    if kind in _DIRECT:
        return _accumulated(selector, op) or selector.emit(_DIRECT[kind], VECTOR, *operands)
    if kind in _SHIFTS:
        return selector.emit(_SHIFTS[kind], VECTOR, operands[0], op.immediate)
    if kind is Lanewise.SPLAT:
        return _splat(selector, operands[0])
    if kind is Lanewise.LANE:
        lane, result = (a64.LANE_S, FPR) if is_float(op.result.type) else (a64.LANE_W, GPR)
        return selector.emit(lane, result, operands[0], op.immediate)
    if kind is Lanewise.IOTA:
        return selector.load(
            INTEGERS, Address(selector.unit.constant(struct.pack("<4i", *range(LANES))))
        )
    assert kind is Lanewise.SMULH
    halves = [selector.emit(half, VECTOR, *operands) for half in (a64.SMULL_V, a64.SMULL2_V)]
    return selector.emit(a64.UZP2_V, VECTOR, *halves)


def _accumulated(selector: Selector, op: ext.VectorOp) -> SSAValue | None:
    if op.lanewise not in (Lanewise.ADD, Lanewise.SUB):
        return None
    lhs, rhs = operands_of(op)
    orders = [(lhs, rhs), (rhs, lhs)] if op.lanewise is Lanewise.ADD else [(lhs, rhs)]
    for total, term in orders:
        inner = selector.foldable(term)
        if type(inner) is not ext.VectorOp:
            continue
        if (kind := _ACCUMULATING.get((op.lanewise, inner.lanewise))) is not None:
            lhs, rhs = operands_of(inner)
            last = inner.immediate if inner.lanewise in _SHIFTS else rhs
            return selector.emit(kind, VECTOR, total, lhs, last)
    return None


def _splat(selector: Selector, value: SSAValue) -> SSAValue:
    constant = selector.constant(value)
    if (number := selector.float_constant(value)) is not None:
        (constant,) = struct.unpack("<i", struct.pack("<f", number))
    if constant is not None:
        return selector.shared(a64.CONSTANT_V, VECTOR, constant)
    return selector.emit(a64.DUP_S if is_float(value.type) else a64.DUP_W, VECTOR, value)
