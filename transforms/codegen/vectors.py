"""What the tables of the CPUs' vector units are written with."""

from xdsl.dialects.builtin import f32, i32
from xdsl.ir import Operation, SSAValue

from ...dialects import ext
from ...dialects.ext import build
from ...dialects.ext.lanes import lane_bits, vector_type
from ...dialects.mach import Instr
from ...ir import operands_of
from ..ext.vectors.unit import Select, uniform_bits
from .selector import Selector

I32X4, F32X4 = vector_type(i32, 4), vector_type(f32, 4)


def instruction(kind: type[Instr], *immediates: int, swapped: bool = False) -> Select:
    """For an op that is one instruction on its operands."""

    def select(selector: Selector, op: Operation) -> SSAValue:
        operands = [*operands_of(op)][:: -1 if swapped else 1]
        return selector.emit(kind, selector.class_of(op.results[0].type), *operands, *immediates)

    return select


def shift_count(op: Operation) -> int:
    """Of a shift by a constant."""
    return uniform_bits(op.operands[1]) or 0


def shift(kind: type[Instr]) -> Select:
    """For a shift by a constant, which is the instruction's last field."""

    def select(selector: Selector, op: Operation) -> SSAValue:
        value = op.operands[0]
        return selector.emit(kind, selector.class_of(value.type), value, shift_count(op))

    return select


def lane_number(op: Operation) -> int:
    """Of an extraction or an insertion."""
    return build.integer_value(op.operands[-1]) or 0


def constant_bytes(op: ext.VectorConstantOp) -> bytes:
    size = lane_bits(op.result.type) // 8
    return b"".join(each.to_bytes(size, "little") for each in build.constant_bits(op.result) or ())
