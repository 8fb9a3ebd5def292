"""Widening and narrowing. An instruction doubles or halves the width of half a register's lanes."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ....dialects import a64, ext
from ....dialects.a64.arrangements import whole
from ....dialects.ext.lanes import lane_bits, lane_count
from ....dialects.mach import Field
from ...codegen.selection import wrap
from ...codegen.selector import Selector
from ...ext.vectors.unit import uniform_bits
from .lanes import HALF, Place, arranged, moved_down, place_of, shared, uniform

_EXTENSIONS: dict[type, str] = {llvm.SExtOp: "s", llvm.ZExtOp: "u"}


def extended(selector: Selector, value: SSAValue, bits: int, sign: str) -> Place:
    """The lanes of `value`, extended to `bits`. Each step serves all the lanes of its half, so the
    pieces of a long vector share them."""
    place, width = place_of(value), lane_bits(value.type)
    size = lane_count(value.type)
    while width < bits:
        half, offset = divmod(place.offset, HALF)
        if offset + size * width // 8 > HALF or offset % (width // 8):
            place, half, offset = Place(moved_down(selector, place), 0), 0, 0
        kind = a64.TWO_WIDTHS[f"{sign}xtl"][half]
        place, width = (
            Place(shared(selector, kind, whole(width), place.vector), 2 * offset),
            2 * width,
        )
    return place


def narrowed(selector: Selector, register: SSAValue, old: int, new: int) -> SSAValue:
    while old > new:
        old //= 2
        register = arranged(selector, a64.TWO_WIDTHS["xtn"].low, whole(old), register)
    return register


def fits_half(selector: Selector, value: SSAValue, sign: str) -> bool:
    """Whether each lane is the extension of its low half, and that is cheap to come by."""
    half, op = lane_bits(value.type) // 2, value.owner
    if (bits := uniform_bits(value)) is not None:
        return half >= 8 and wrap(bits, half, sign == "s") == wrap(bits, 2 * half)
    if type(op) in _EXTENSIONS:
        assert isinstance(op, Operation)
        has_room = type(op) is llvm.ZExtOp and lane_bits(op.operands[0].type) < half
        return _EXTENSIONS[type(op)] == sign or has_room
    # There is no product of 64 bits, so narrowing the factors pays.
    return half == 32 and _is_known_half(op, sign)


def _is_known_half(op: object, sign: str) -> bool:
    match op, sign:
        case llvm.AndOp(), "u":
            return (mask := uniform_bits(op.rhs)) is not None and mask < 1 << 32
        case (llvm.LShrOp(), "u") | (llvm.AShrOp(), "s"):
            return (uniform_bits(op.rhs) or 0) >= 32
        case ext.SplatOp(), _:
            maker = op.scalar.owner
            return isinstance(maker, Operation) and _EXTENSIONS.get(type(maker)) == sign
        case _:
            return False


def _half_of(selector: Selector, value: SSAValue) -> Place:
    """Where the low halves of the lanes are, for a value that `fits_half`."""
    half, op = lane_bits(value.type) // 2, value.owner
    if (bits := uniform_bits(value)) is not None:
        return Place(uniform(selector, bits, half), HALF)
    if isinstance(op, Operation) and type(op) in _EXTENSIONS:
        return extended(selector, op.operands[0], half, _EXTENSIONS[type(op)])
    if type(op) is llvm.AndOp and uniform_bits(op.rhs) == (1 << half) - 1:
        value = op.lhs
    return Place(shared(selector, a64.TWO_WIDTHS["xtn"].low, whole(half), value), 0)


def long(selector: Selector, mnemonic: str, *operands: SSAValue | int) -> SSAValue:
    """An instruction whose `low` operands are the halves of these values."""
    forms, first = a64.TWO_WIDTHS[mnemonic], operands[0]
    assert isinstance(first, SSAValue)
    narrow = {
        each: _half_of(selector, each)
        for kind, each in zip(forms.low.opcode.kinds[1:], operands, strict=True)
        if kind == "low" and isinstance(each, SSAValue)
    }
    is_high = all(place.offset == HALF for place in narrow.values())

    def field(kind: str, operand: SSAValue | int) -> Field:
        if kind != "low" or isinstance(operand, int):
            return operand
        is_there = is_high or uniform_bits(operand) is not None
        return narrow[operand].vector if is_there else moved_down(selector, narrow[operand])

    fields = map(field, forms.low.opcode.kinds[1:], operands)
    own = whole(lane_bits(first.type) // 2)
    return arranged(selector, forms.high if is_high else forms.low, own, *fields)


def floats_widened(selector: Selector, singles: SSAValue) -> SSAValue:
    place, forms = place_of(singles), a64.TWO_WIDTHS["fcvtl"]
    if place.offset == HALF:
        return arranged(selector, forms.high, whole(32), place.vector)
    return arranged(selector, forms.low, whole(32), singles)
