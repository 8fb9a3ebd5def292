"""The vector types that fit a register, and where in a register a value's lanes can be found."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i8, i16, i32, i64
from xdsl.ir import Attribute, SSAValue

from ....dialects import a64, ext
from ....dialects.a64 import GPR, VECTOR
from ....dialects.a64.arrangements import Arrangement, whole
from ....dialects.a64.immediates import lane_move, move_steps, repeated
from ....dialects.ext.lanes import has_float_lanes, is_vector, lane_bits, lane_count, vector_type
from ....dialects.mach import Field, Instr
from ...codegen.selection import wrap
from ...codegen.selector import Selector
from ...codegen.vectors import lane_number
from ...ext.vectors.unit import picks_of

REGISTERS = [
    vector_type(element, count)
    for element in (i8, i16, i32, i64, f32, f64)
    for count in (16, 8, 4, 2)
    if count * lane_bits(element) <= 128
]
"""Those of under 64 bits serve as the narrow side of a conversion."""
HALF = 8
"""The bytes of half a register."""
_MOST_PATCHES = 1
"""A constant that needs more `movk` is loaded from memory."""


def arrangement_of(type_: Attribute) -> Arrangement:
    bits = lane_bits(type_)
    return Arrangement(max(lane_count(type_), 8 * HALF // bits), bits)


def arranged(selector: Selector, kind: type[Instr], own: Arrangement, *fields: Field) -> SSAValue:
    return selector.emit(kind, VECTOR, *fields, str(own))


def shared(selector: Selector, kind: type[Instr], own: Arrangement, *fields: Field) -> SSAValue:
    """For a step that several results may have in common."""
    return selector.shared(kind, VECTOR, *fields, str(own))


def lanewise(selector: Selector, mnemonic: str, first: SSAValue, *others: Field) -> SSAValue:
    """In the arrangement of `first`, a source value."""
    return arranged(selector, a64.LANEWISE[mnemonic], arrangement_of(first.type), first, *others)


def uniform(selector: Selector, value: int, bits: int) -> SSAValue:
    """A register with one constant in every lane."""
    return constant(selector, repeated(value, bits).to_bytes(HALF, "little"))


def constant(selector: Selector, data: bytes) -> SSAValue:
    """A register that starts with these bytes."""
    filled = data * (2 * HALF // len(data))
    pattern = int.from_bytes(filled[:HALF], "little")
    if filled[:4] * 4 == filled:
        return selector.shared(a64.CONSTANT_V, VECTOR, wrap(pattern, 32))
    is_cheap = lane_move(pattern, 64) or len(move_steps(pattern, 64)[1]) <= _MOST_PATCHES
    if filled[:HALF] == filled[HALF:] and is_cheap:
        return selector.shared(a64.CONSTANT_2D, VECTOR, wrap(pattern, 64))
    symbol = selector.unit.constant(filled)
    page = selector.shared(a64.ADRP, GPR, symbol)
    return selector.shared(a64.LDR["q"].plain, VECTOR, page, symbol)


class Place(NamedTuple):
    """The lanes of a vector, from one of its bytes on."""

    vector: SSAValue
    offset: int


def place_of(value: SSAValue) -> Place:
    """Behind the bitcasts and the shuffles that only take a run of lanes."""
    offset = 0
    while True:
        op = value.owner
        if type(op) is llvm.BitcastOp and is_vector(op.arg.type):
            value = op.arg
        elif type(op) is llvm.ShuffleVectorOp and (run := _run_of(op)) is not None:
            value, offset = run.vector, offset + run.offset
        else:
            return Place(value, offset)


def _run_of(op: llvm.ShuffleVectorOp) -> Place | None:
    picks, count = picks_of(op), lane_count(op.v1.type)
    starts = {pick - at for at, pick in enumerate(picks) if pick >= 0}
    if len(starts) != 1:
        return None
    side, start = divmod(starts.pop(), count)
    if side < 0 or start + len(picks) > count:
        return None
    return Place(op.operands[side], start * lane_bits(op.v1.type) // 8)


def moved_down(selector: Selector, place: Place) -> SSAValue:
    """A register that starts with these lanes."""
    if not place.offset:
        return place.vector
    vector, offset = place
    return shared(selector, a64.PERMUTATIONS["ext"], whole(8), vector, vector, offset)


class Element(NamedTuple):
    vector: SSAValue
    lane: int


def element_of(selector: Selector, scalar: SSAValue) -> Element | None:
    """A scalar as a lane of a vector register, if it is in one. A float is its first."""
    op = selector.nearby(scalar)
    if type(op) is not ext.ExtractElementOp:
        return Element(scalar, 0) if has_float_lanes(scalar.type) else None
    return _element_at(op.vector, lane_number(op))


def _element_at(vector: SSAValue, lane: int) -> Element:
    place, size = place_of(vector), lane_bits(vector.type) // 8
    if place.offset % size:
        return Element(vector, lane)
    return Element(place.vector, place.offset // size + lane)


def broadcast_element(selector: Selector, vector: SSAValue) -> Element | None:
    """The one lane that `vector` repeats, unless it has a register of its own already."""
    op = selector.nearby(vector)
    if op is None or not selector.is_waiting(op):
        return None
    if type(op) is ext.SplatOp:
        return element_of(selector, op.scalar)
    if type(op) is llvm.ShuffleVectorOp and len(picks := set(picks_of(op)) - {-1}) == 1:
        side, lane = divmod(picks.pop(), lane_count(op.v1.type))
        return _element_at(op.operands[side], lane)
    return None


def product(selector: Selector, mnemonic: str, *operands: SSAValue) -> SSAValue:
    """An instruction whose last two operands are factors. One may be a single lane."""
    *total, first, second = operands
    if lane_bits(first.type) >= 32:
        for factor, other in ((first, second), (second, first)):
            if (element := broadcast_element(selector, other)) is not None:
                kind, own = a64.BY_ELEMENT[mnemonic], arrangement_of(first.type)
                return arranged(selector, kind, own, *total, factor, *element)
    return lanewise(selector, mnemonic, *operands)
