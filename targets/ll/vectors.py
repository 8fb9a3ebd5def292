"""The `ext` ops on vectors as LLVM IR."""

from collections.abc import Mapping
from typing import Protocol

from xdsl.dialects import llvm
from xdsl.dialects.builtin import bf16, f16, f32, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.lanes import (
    has_float_lanes,
    has_integer_lanes,
    lane_bits,
    lane_count,
    lane_type,
    number_of,
    with_lanes,
)
from ...dialects.ext.masked import MASKED_LOADS, MASKED_STORES, MaskedAccess, Scattered
from . import spelling
from .spelling import type_name

OPS = (
    *(ext.SplatOp, ext.CompareOp, ext.BlendOp, ext.MaskBitsOp, ext.ReduceOp, ext.MapOp),
    *(llvm.ShuffleVectorOp, *MASKED_LOADS, *MASKED_STORES, ext.TargetOp, ext.TargetEffectOp),
)
_REDUCTIONS = {"minnum": "fmin", "maxnum": "fmax", "minimum": "fminimum", "maximum": "fmaximum"}
_IDENTITIES = {"fadd": -0.0, "fmul": 1.0}


class Writer(Protocol):
    @property
    def names(self) -> Mapping[SSAValue, str]: ...

    def typed(self, *values: SSAValue) -> str: ...

    def temporary(self, text: str) -> str: ...

    def intrinsic(self, name: str, result: str, *arguments: str) -> str: ...

    def library_call(self, name: str, result: str, *arguments: str) -> str: ...


def mangled(type_: Attribute) -> str:
    """As in the name of an intrinsic."""
    element = "p0" if lane_type(type_) == build.PTR else str(lane_type(type_))
    return element if type_ == lane_type(type_) else f"v{lane_count(type_)}{element}"


def constant(op: ext.VectorConstantOp) -> str:
    lanes, element = build.constant_bits(op.result) or (), lane_type(op.result.type)
    if not any(lanes):
        return "zeroinitializer"
    return f"<{', '.join(f'{type_name(element)} {_lane(each, element)}' for each in lanes)}>"


def _lane(bits: int, element: Attribute) -> str:
    if element == build.PTR:
        return f"inttoptr (i64 {bits} to ptr)"
    if element in (f16, bf16):
        return f"0x{'H' if element == f16 else 'R'}{bits:04X}"
    if (number := number_of(bits, element)) == number:
        return spelling.number(number, element)
    if element == f32:  # A NaN keeps its sign and its payload.
        bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return f"0x{bits:016X}"


def spell(writer: Writer, op: Operation) -> str:
    """The op's last instruction."""
    match op:
        case ext.SplatOp():
            type_ = type_name(op.result.type)
            one = writer.temporary(f"insertelement {type_} undef, {writer.typed(op.scalar)}, i32 0")
            zeros = f"<{lane_count(op.result.type)} x i32> zeroinitializer"
            return f"shufflevector {type_} {one}, {type_} undef, {zeros}"
        case llvm.ShuffleVectorOp():
            picks = [f"i32 {'undef' if each < 0 else each}" for each in op.mask.get_values()]
            mask = f"<{len(picks)} x i32> <{', '.join(picks)}>"
            return f"shufflevector {writer.typed(op.v1, op.v2)}, {mask}"
        case ext.CompareOp():
            opcode = "fcmp" if has_float_lanes(op.lhs.type) else "icmp"
            text = f"{opcode} {op.predicate.data} {writer.typed(op.lhs)}, {writer.names[op.rhs]}"
            if lane_bits(mask := op.result.type) == 1:
                return text
            return f"sext {_flags_like(mask)} {writer.temporary(text)} to {type_name(mask)}"
        case ext.BlendOp():
            return f"select {_flags(writer, op.mask)}, {writer.typed(op.if_set, op.if_clear)}"
        case ext.MaskBitsOp():
            text = f"bitcast {_flags(writer, op.mask)} to i{(count := lane_count(op.mask.type))}"
            return text if count == 32 else f"zext i{count} {writer.temporary(text)} to i32"
        case ext.ReduceOp():
            return _reduction(writer, op)
        case ext.TargetOp() | ext.TargetEffectOp():
            result = type_name(op.result.type) if op.result else "void"
            return writer.intrinsic(op.function.data, result, *map(writer.typed, op.args))
        case ext.MapOp():
            return _map(writer, op)
        case _:
            assert isinstance(op, MaskedAccess)
            return _masked(writer, op)


def _flags_like(type_: Attribute) -> str:
    return type_name(with_lanes(type_, i1))


def _flags(writer: Writer, mask: SSAValue) -> str:
    """A mask with lanes of `i1`, and its type."""
    if lane_bits(mask.type) == 1:
        return writer.typed(mask)
    flags = writer.temporary(f"icmp slt {writer.typed(mask)}, zeroinitializer")
    return f"{_flags_like(mask.type)} {flags}"


def _reduction(writer: Writer, op: ext.ReduceOp) -> str:
    kind, element = op.reduction, op.result.type
    name = f"vector.reduce.{_REDUCTIONS.get(kind, kind)}.{mangled(op.vector.type)}"
    type_, vector = type_name(element), writer.typed(op.vector)
    if kind in _IDENTITIES:
        identity = spelling.number(_IDENTITIES[kind], element)
        start = f"{type_} {identity}" if op.start is None else writer.typed(op.start)
        text = writer.intrinsic(name, type_, start, vector)
        return text if op.is_ordered else text.replace("call", "call reassoc", 1)
    text = writer.intrinsic(name, type_, vector)
    if op.start is None:
        return text
    total = writer.temporary(text)
    if has_integer_lanes(element) and kind not in ("smin", "smax", "umin", "umax"):
        return f"{kind} {writer.typed(op.start)}, {total}"
    operands = writer.typed(op.start), f"{type_} {total}"
    return writer.intrinsic(f"{kind}.{mangled(element)}", type_, *operands)


def _map(writer: Writer, op: ext.MapOp) -> str:
    type_, element, text = type_name(op.result.type), type_name(lane_type(op.result.type)), ""
    for lane in range(lane_count(op.result.type)):
        arguments = [
            f"{type_name(lane_type(each.type))} "
            + writer.temporary(f"extractelement {writer.typed(each)}, i32 {lane}")
            for each in op.args
        ]
        value = writer.temporary(writer.library_call(op.function.data, element, *arguments))
        so_far = writer.temporary(text) if text else "undef"
        text = f"insertelement {type_} {so_far}, {element} {value}, i32 {lane}"
    return text


def _masked(writer: Writer, op: MaskedAccess) -> str:
    name = op.name.removeprefix("ext.").removeprefix("masked_").replace("_", "")
    name, address = f"masked.{name}.{mangled(op.data.type)}", [writer.typed(op.ptr)]
    alignment = op.stated_alignment or layout.alignment_of(lane_type(op.data.type))
    if isinstance(op, Scattered):
        pointers = with_lanes(op.data.type, build.PTR)
        name += f".{mangled(pointers)}"
        address = [f"{type_name(pointers)} {_addresses(writer, op)}", f"i32 {alignment}"]
    elif isinstance(op, ext.MaskedLoadOp | ext.MaskedStoreOp):
        name, address = f"{name}.p0", [*address, f"i32 {alignment}"]
    mask, data = _flags(writer, op.mask), writer.typed(op.data)
    if op.is_load:
        return writer.intrinsic(name, type_name(op.data.type), *address, mask, data)
    return writer.intrinsic(name, "void", data, *address, mask)


def _addresses(writer: Writer, op: Scattered) -> str:
    indices, scale = op.indices, op.scale.value.data
    if type(op.ptr.owner) is llvm.ZeroOp and scale == 1 and lane_type(indices.type) == i64:
        pointers = type_name(with_lanes(indices.type, build.PTR))
        return writer.temporary(f"inttoptr {writer.typed(indices)} to {pointers}")
    return writer.temporary(f"getelementptr [{scale} x i8], {writer.typed(op.ptr, indices)}")
