"""The vector form of each scalar op that computes."""

from __future__ import annotations

from abc import ABC, abstractmethod

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Intrinsic, build
from ....dialects.ext.fast_math import flags_of, permit
from ....dialects.ext.lanes import lane_bits, with_lanes
from ....dialects.interfaces import (
    Operator,
    defining_operator,
    drop_promises,
    effects_of,
    integer_of,
    operands_if,
    width_of,
)
from ....ir import create
from ..vectors.computing import LANEWISE
from .body import Obstacle, lane_for
from .widths import Widths

IN_LANES = (*LANEWISE, llvm.BitcastOp, llvm.ICmpOp, llvm.FCmpOp)
_COMPUTING = (*IN_LANES, llvm.PtrToIntOp, llvm.IntToPtrOp, llvm.CallOp)
"""`plan` has turned away the calls that have no approximation."""


def in_lanes(op: Operation, operands: list[SSAValue], lane: Attribute) -> Operation:
    """A new op that does in each lane what `op` does, and gives lanes of this type."""
    type_ = with_lanes(operands[-1].type, lane)
    match op:
        case llvm.ICmpOp() | llvm.FCmpOp():
            return build.compare(build.predicate_of(op), *operands)
        case llvm.SelectOp():
            return build.select(*operands)
        case llvm.CallOp() if op.callee is not None:
            call = ext.MapOp(op.callee.string_value(), operands, type_)
            permit(call.result, flags_of(op.results[0]))
            return call
        case _:
            drop_promises(new := create(type(op), operands, (type_,), op.properties))
            return new


class Lanewise(ABC):
    def __init__(self, emit: build.Emitter, widths: Widths) -> None:
        self.emit = emit
        self.widths = widths

    @abstractmethod
    def vector(self, value: SSAValue, bits: int | None = None) -> SSAValue:
        """`value` in each lane; or of an integer, only its low `bits`."""

    @abstractmethod
    def mask_of(self, op: Operation) -> SSAValue | None:
        """The lanes that run `op`; None for all."""

    def choice_bits(self, result: SSAValue, lane: Attribute) -> int | None:
        """The width at which to choose between values."""
        is_number = (width_of(result.type) or 0) > 1
        return min(lane_bits(lane), self.widths.fitting(result)) if is_number else None

    def computed(self, op: Operation, lane: Attribute) -> SSAValue:
        """Integers may still have to be truncated or sign-extended to `lane`."""
        emit, (result,), own = self.emit, op.results, lane_for(op.results[0].type)
        if not isinstance(op, _COMPUTING):
            raise Obstacle(f"'{op.name}' has no vector form")
        source = op.operands[0]
        source_bits, bits = lane_bits(lane_for(source.type)), None
        match op:
            case llvm.PtrToIntOp() | llvm.IntToPtrOp():
                return emit.resize(self.vector(source), own)
            case llvm.ZExtOp() | llvm.SExtOp():
                narrow = self.vector(source, min(source_bits, lane_bits(lane)))
                return emit.resize(narrow, lane, signed=type(op) is llvm.SExtOp)
            case llvm.TruncOp() if own != i1:
                return self._high_product(op) or self.vector(source, lane_bits(lane))
            case llvm.SelectOp():
                bits = self.choice_bits(result, lane)
                condition = self.vector(source)
                return emit.select(condition, self.vector(op.lhs, bits), self.vector(op.rhs, bits))
            case llvm.SIToFPOp() | ext.UIToFPOp() if source.type != i1:
                if (word := self._as_word(source, type(op) is llvm.SIToFPOp)) is not None:
                    return emit(build.unary(llvm.SIToFPOp, word, with_lanes(word.type, own)))
            case ext.FPToSIOp() | ext.FPToUIOp() if lane_bits(own) < 32:
                floats = self.vector(source)
                words = emit(build.unary(ext.FPToSIOp, floats, with_lanes(floats.type, i32)))
                return emit.resize(words, own)
            case llvm.ICmpOp() if (width_of(source.type) or 0) > 1:
                bits = self.widths.fitting(*op.operands)
            case _ if (width_of(result.type) or 0) > 1 and source.type == own:
                own = build.integer_type(bits := self.widths.working(op, lane_bits(lane)))
            case _:
                pass
        operands = [self.vector(each, bits) for each in op.operands]
        is_division = type(op) is not llvm.CallOp and not effects_of(op).speculatable
        if is_division and (mask := self.mask_of(op)) is not None:
            operands[-1] = emit.select(mask, operands[-1], 1)
        return emit(in_lanes(op, operands, own))

    def _as_word(self, integer: SSAValue, is_signed: bool) -> SSAValue | None:
        """Signed lanes of 32 bits with the same value, which every CPU converts best."""
        if lane_bits(integer.type) < 32:
            return self.emit.resize(self.vector(integer), i32, is_signed)
        return (
            self.vector(integer, 32) if is_signed and self.widths.fitting(integer) <= 32 else None
        )

    def _high_product(self, op: llvm.TruncOp) -> SSAValue | None:
        """`factor * multiplier >> (32 + count)`, as a division by a constant leaves it."""
        wide, value = op.operands[0], op.results[0]
        shifted = operands_if(wide, Operator.ASHR) or operands_if(wide, Operator.LSHR)
        product = shifted and operands_if(shifted[0], Operator.MUL)
        if not shifted or not product or (wide.type, value.type) != (i64, i32):
            return None
        signed = operands_if(product[0], Operator.SEXT)
        extended = signed or operands_if(product[0], Operator.ZEXT)
        multiplier, count = integer_of(product[1]) or 0, (integer_of(shifted[1]) or 0) - 32
        if not extended or extended[0].type != i32 or not 0 < multiplier < 1 << 32:
            return None
        if count not in range(32):
            return None
        emit, factor = self.emit, self.vector(extended[0])
        kind = Intrinsic.SMULH if signed else Intrinsic.UMULH
        high = emit.intrinsic(kind, factor, emit.constant(multiplier, factor.type))
        if signed and multiplier >> 31:  # It was read as negative, which took 2^32 from it.
            high = emit.binary(llvm.AddOp, high, factor)
        shift = llvm.AShrOp if defining_operator(wide) is Operator.ASHR else llvm.LShrOp
        return emit.binary(shift, high, count) if count else high
