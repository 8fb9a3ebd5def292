"""Four lanes of `i32` or `f32`."""

from __future__ import annotations

import struct

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ....dialects.ext.vectors import LANES, Lanewise, VectorOp
from ....dialects.lir import GPR, OPS, VECTOR, XMM, ZERO_XMM, Memory
from ....dialects.mach import Field
from ...codegen.selection import selects, wrap
from .operands import OperandRules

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


class VectorRules(OperandRules):
    def packed(self, name: str, *fields: Field) -> SSAValue:
        return self.emit(OPS[name], VECTOR, *fields)

    @selects(VectorOp)
    def select_vector(self, op: VectorOp) -> SSAValue:
        kind, args = op.lanewise, op.args
        if kind in _DIRECT:
            return self.packed(_DIRECT[kind] + "rr", *args)
        if kind in _SHIFTS:
            return self.packed(_SHIFTS[kind] + "ri", args[0], op.immediate)
        if kind in _MIRRORED_PREDICATES:
            return self.packed("cmppsrri", args[1], args[0], _MIRRORED_PREDICATES[kind])
        match kind:
            case Lanewise.SPLAT:
                return self._splat(args[0])
            case Lanewise.IOTA:
                return self._vector_constant(struct.pack("<4i", *range(LANES)))
            case Lanewise.LANE if op.result.type == f32:
                return self.emit(OPS["pshufdri"], XMM, args[0], op.immediate)
            case Lanewise.LANE:
                return self.emit(OPS["pextrdri"], GPR, args[0], op.immediate)
            case Lanewise.SELECT:
                mask, yes, no = args
                chosen = self.packed("andpsrr", yes, mask), self.packed("andnpsrr", mask, no)
                return self.packed("orpsrr", *chosen)
            case _:
                return self._high_products(*args)

    def _vector_constant(self, data: bytes) -> SSAValue:
        if not any(data):
            return self.shared(ZERO_XMM, VECTOR)
        return self.shared(OPS["movupsrm"], VECTOR, *Memory(displacement=self.unit.constant(data)))

    def _splat(self, scalar: SSAValue) -> SSAValue:
        if (constant := self.constant(scalar)) is not None:
            return self._vector_constant(struct.pack("<i", constant) * LANES)
        register = scalar if scalar.type == f32 else self.shared(OPS["movdxr"], XMM, scalar)
        return self.shared(OPS["pshufdri"], VECTOR, register, _lanes(0, 0, 0, 0))

    def _high_products(self, left: SSAValue, right: SSAValue) -> SSAValue:
        """`pmuldq` makes the whole products of lanes 0 and 2."""
        down = _lanes(1, 1, 3, 3)
        odd = self.packed(
            "pmuldqrr",
            *(self.shared(OPS["pshufdri"], VECTOR, each, down) for each in (left, right)),
        )
        even = self.packed("pshufdri", self.packed("pmuldqrr", left, right), down)
        return self.packed("blendpsrri", even, odd, _ODD_LANES)
