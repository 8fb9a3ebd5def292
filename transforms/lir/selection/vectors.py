"""Four lanes of `i32` or `f32`."""

from __future__ import annotations

import struct

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ....dialects.ext.vectors import LANES, Lanewise, VectorOp
from ....dialects.lir import GPR, OPS, VECTOR, XMM, ZERO_XMM, Memory
from ....dialects.mach import Field
from ...codegen.selection import selects, wrap
from ...codegen.selector import Selector

_DIRECT = {
    Lanewise.ADD: "paddd",
    Lanewise.SUB: "psubd",
    Lanewise.MUL: "pmulld",
    Lanewise.AND: "andps",
    Lanewise.OR: "orps",
    Lanewise.XOR: "xorps",
    Lanewise.SMIN: "pminsd",
    Lanewise.SMAX: "pmaxsd",
    Lanewise.EQ: "pcmpeqd",
    Lanewise.SGT: "pcmpgtd",
    Lanewise.SITOFP: "cvtdq2ps",
    Lanewise.FADD: "addps",
    Lanewise.FSUB: "subps",
    Lanewise.FMUL: "mulps",
    Lanewise.FDIV: "divps",
}
_SHIFTS = {Lanewise.SHL: "pslld", Lanewise.LSHR: "psrld", Lanewise.ASHR: "psrad"}
_MIRRORED_PREDICATES = {Lanewise.FOEQ: 0, Lanewise.FOGT: 1, Lanewise.FOGE: 2}
"""`cmpps` has equal, less, and less or equal."""
_ODD_LANES = 0b1010


def _lanes(*numbers: int) -> int:
    """The immediate of a shuffle that takes these lanes."""
    return wrap(sum(number << 2 * place for place, number in enumerate(numbers)), 8)


def _packed(selector: Selector, name: str, *fields: Field) -> SSAValue:
    return selector.emit(OPS[name], VECTOR, *fields)


@selects(VectorOp)
def select_vector(selector: Selector, op: VectorOp) -> SSAValue:
    kind, args = op.lanewise, op.args
    if kind in _DIRECT:
        return _packed(selector, _DIRECT[kind] + "rr", *args)
    if kind in _SHIFTS:
        return _packed(selector, _SHIFTS[kind] + "ri", args[0], op.immediate)
    if kind in _MIRRORED_PREDICATES:
        return _packed(selector, "cmppsrri", args[1], args[0], _MIRRORED_PREDICATES[kind])
    match kind:
        case Lanewise.SPLAT:
            return _splat(selector, args[0])
        case Lanewise.IOTA:
            return _vector_constant(selector, struct.pack("<4i", *range(LANES)))
        case Lanewise.LANE if op.result.type == f32:
            return selector.emit(OPS["pshufdri"], XMM, args[0], op.immediate)
        case Lanewise.LANE:
            return selector.emit(OPS["pextrdri"], GPR, args[0], op.immediate)
        case Lanewise.SELECT:
            mask, yes, no = args
            chosen = (
                _packed(selector, "andpsrr", yes, mask),
                _packed(selector, "andnpsrr", mask, no),
            )
            return _packed(selector, "orpsrr", *chosen)
        case _:
            return _high_products(selector, *args)


def _vector_constant(selector: Selector, data: bytes) -> SSAValue:
    if not any(data):
        return selector.shared(ZERO_XMM, VECTOR)
    return selector.shared(
        OPS["movupsrm"], VECTOR, *Memory(displacement=selector.unit.constant(data))
    )


def _splat(selector: Selector, scalar: SSAValue) -> SSAValue:
    if (constant := selector.constant(scalar)) is not None:
        return _vector_constant(selector, struct.pack("<i", constant) * LANES)
    register = scalar if scalar.type == f32 else selector.shared(OPS["movdxr"], XMM, scalar)
    return selector.shared(OPS["pshufdri"], VECTOR, register, _lanes(0, 0, 0, 0))


def _high_products(selector: Selector, left: SSAValue, right: SSAValue) -> SSAValue:
    """`pmuldq` makes the whole products of lanes 0 and 2."""
    down = _lanes(1, 1, 3, 3)
    lowered = [selector.shared(OPS["pshufdri"], VECTOR, each, down) for each in (left, right)]
    odd = _packed(selector, "pmuldqrr", *lowered)
    even = _packed(selector, "pshufdri", _packed(selector, "pmuldqrr", left, right), down)
    return _packed(selector, "blendpsrri", even, odd, _ODD_LANES)
