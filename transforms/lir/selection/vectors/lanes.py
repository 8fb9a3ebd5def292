"""Lanes on their way between scalars, vectors and memory."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i32, i64
from xdsl.ir import SSAValue

from .....dialects import ext
from .....dialects.ext.lanes import has_float_lanes, is_vector, lane_count, total_bits
from ....codegen.vectors import constant_bytes, lane_number
from ....ext.vectors.unit import VectorUnit, uniform_bits
from ..accesses import memory_operand
from ..operands import compute
from .broadcasts import broadcast_from_memory
from .code import LANES, Code, Forms, Shape, of_lanes
from .shuffles import UNPACKS, in_bytes, shuffled

FORMS = Forms()


@FORMS.on("constant", LANES)
def _constant(v: Code) -> SSAValue:
    assert isinstance(v.op, ext.VectorConstantOp)
    return v.constant(constant_bytes(v.op))


def _in_lowest_lane(v: Code, scalar: SSAValue) -> SSAValue:
    is_float = has_float_lanes(scalar.type)
    return scalar if is_float else v.from_integer(scalar, total_bits(scalar.type))


@FORMS.on("splat", LANES)
def _splat(v: Code, scalar: SSAValue) -> SSAValue:
    if (loaded := broadcast_from_memory(v, scalar)) is not None:
        return loaded
    value = _in_lowest_lane(v, scalar)
    if v.is_wide or (v.has("avx2") and v.bits < 32):
        return v(f"pbroadcast{v.letter}", value, shares=True)
    for size in range(v.bits // 8, 3):
        value = v(f"punpckl{UNPACKS[size]}", value, value, shares=True)
    return v("pshufd", value, 0b01000100 if v.bits == 64 else 0, shares=True)


def _lowest_word(v: Code, register: SSAValue, bits: int) -> SSAValue:
    return compute(v.selector, "movqrx" if bits == 64 else "movdrx", register)


@FORMS.on("extractelement", LANES)
def _extract(v: Code, vector: SSAValue, index: SSAValue) -> SSAValue:
    half, lane = divmod(lane_number(v.op), 128 // v.bits)
    v, part, is_float = v.narrow, v.half(vector, half), has_float_lanes(vector.type)
    if v.bits >= 32 and (is_float or not lane or not v.has("sse4.1")):
        moved = shuffled(v.selector, v.op, [part], in_bytes([lane], v.bits // 8))
        return moved if is_float else _lowest_word(v, moved, v.bits)
    if v.bits == 16 or v.has("sse4.1"):
        return v(f"pextr{v.letter}", part, lane)
    pair = v("pextrw", part, lane // 2)
    return compute(v.selector, "shr32ri", pair, 8) if lane % 2 else pair


def _with_lane(v: Code, vector: SSAValue, scalar: SSAValue, lane: int) -> SSAValue:
    """On 128 bits."""
    selector = v.selector
    if not has_float_lanes(scalar.type) and (v.bits == 16 or v.has("sse4.1")):
        return v(f"pinsr{v.letter}", vector, scalar, lane)
    if v.bits == 32 and v.has("sse4.1"):
        return v("insertps", vector, scalar, lane << 4)
    if v.bits == 8:
        shift = 8 * (lane % 2)
        other = compute(selector, "and32ri", v("pextrw", vector, lane // 2), 0xFF00 >> shift)
        byte = compute(selector, "shl32ri", selector.extended(scalar, signed=False), shift)
        return v("pinsrw", vector, compute(selector, "or32rr", other, byte), lane // 2)
    size = v.bits // 8
    lanes = [32 // size if at == lane else at for at in range(16 // size)]
    return shuffled(selector, v.op, [vector, _in_lowest_lane(v, scalar)], in_bytes(lanes, size))


@FORMS.on("insertelement", LANES, cost=2)
def _insert(v: Code, vector: SSAValue, scalar: SSAValue, index: SSAValue) -> SSAValue:
    half, lane = divmod(lane_number(v.op), 128 // v.bits)
    part = _with_lane(v.narrow, v.half(vector, half), scalar, lane)
    if not v.is_wide:
        return part
    return v("insertf128", vector, part, 1) if half else v("blendps", vector, part, 0x0F)


def _with_scalars(unit: VectorUnit) -> Iterable[Shape]:
    for vector in unit.registers:
        for scalar in (i32, i64, f32, f64):
            if total_bits(scalar) == total_bits(vector):
                yield from ((vector, scalar), (scalar, vector))


@FORMS.on("bitcast", _with_scalars)
def _reinterpret(v: Code, value: SSAValue) -> SSAValue:
    if not is_vector(value.type):
        return _in_lowest_lane(v, value)
    type_ = v.op.results[0].type
    return value if has_float_lanes(type_) else _lowest_word(v, value, total_bits(type_))


def _signs(mask: SSAValue) -> SSAValue:
    """A value whose lanes have the top bits of a mask's."""
    test = mask.owner
    if type(test) is ext.CompareOp and test.predicate.data == "sgt" and uniform_bits(test.lhs) == 0:
        return test.rhs
    return mask


@FORMS.on("mask_bits", LANES)
def _mask_bits(v: Code, mask: SSAValue) -> SSAValue:
    signs, count = _signs(mask), lane_count(mask.type)
    if v.bits == 16:
        upper = v.half(signs, 1) if v.is_wide else v.word(0)
        bits = v.narrow("pmovmskb", v.narrow("packsswb", signs, upper))
    else:
        bits = v("pmovmskb" if v.bits == 8 else f"movmsk{v.kind}", signs)
    is_whole = total_bits(mask.type) >= 128
    return bits if is_whole else compute(v.selector, "and32ri", bits, (1 << count) - 1)


_MASKABLE = of_lanes(i32, i64, f32, f64, least=128)


@FORMS.on("masked_load", _MASKABLE, "avx", cost=2)
def _masked_load(v: Code, pointer: SSAValue, mask: SSAValue, others: SSAValue) -> SSAValue:
    memory = memory_operand(v.selector, v.selector.address(pointer))
    loaded = v.selector.emit(v.row(f"maskmov{v.kind}", "rm"), v.bank, _signs(mask), *memory)
    is_done = uniform_bits(others) == 0 or type(others.owner) is llvm.UndefOp
    return loaded if is_done else v.blend(_signs(mask), loaded, others)


@FORMS.on("masked_store", _MASKABLE, "avx", cost=4)
def _masked_store(v: Code, pointer: SSAValue, mask: SSAValue, data: SSAValue) -> None:
    memory = memory_operand(v.selector, v.selector.address(pointer))
    v.selector.add(v.row(f"maskmov{v.kind}", "mrr"), *memory, _signs(mask), data)
