"""Where each byte of an integer comes from, through shifts, masks and casts."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.ir import Operation, OpResult, SSAValue

from ...dialects.interfaces import effects_of, integer_of
from ...ir import operands_of

_DEEPEST = 12


class Byte(NamedTuple):
    source: SSAValue
    position: int


Bytes = list[Byte | None]
"""Where each byte of an integer comes from, the lowest first. None is a zero."""


def byte_count(value: SSAValue) -> int:
    """Of an integer of whole bytes; else 0."""
    kind = value.type
    return kind.width.data // 8 if type(kind) is IntegerType and not kind.width.data % 8 else 0


def bytes_of(value: SSAValue, depth: int) -> Bytes:
    """It looks only through ops that would be left without a use."""
    moved = None
    if type(value) is OpResult and value.has_one_use() and depth < _DEEPEST:
        moved = moved_bytes(value.op, depth + 1)
    return moved or [Byte(value, position) for position in range(byte_count(value))]


def moved_bytes(op: Operation, depth: int) -> Bytes | None:
    kind, operands, size = type(op), operands_of(op), byte_count(op.results[0])
    if kind is llvm.ZExtOp or kind is llvm.TruncOp:
        return (
            (bytes_of(operands[0], depth) + [None] * size)[:size]
            if byte_count(operands[0])
            else None
        )
    if kind is llvm.SExtOp and (count := byte_count(operands[0])):
        return bytes_of(operands[0], depth) + [Byte(op.results[0], at) for at in range(count, size)]
    if kind is llvm.OrOp or kind is llvm.AddOp:
        pairs = list(zip(*(bytes_of(each, depth) for each in operands), strict=True))
        return None if any(map(all, pairs)) else [left or right for left, right in pairs]
    if kind not in (llvm.ShlOp, llvm.LShrOp, llvm.AndOp):
        return None
    if (number := integer_of(operands[1])) is None:
        return None
    if kind is llvm.AndOp:
        mask = (number % (1 << 8 * size)).to_bytes(size, "little")
        if not set(mask) <= {0, 0xFF}:
            return None
        found = bytes_of(operands[0], depth)
        return [each if is_kept else None for each, is_kept in zip(found, mask, strict=True)]
    if number % 8 or not 0 <= number < 8 * size:
        return None
    found, zeros = bytes_of(operands[0], depth), [None] * (number // 8)
    return [*zeros, *found][:size] if kind is llvm.ShlOp else [*found, *zeros][-size:]


def is_plain(op: object, kind: type[Operation]) -> bool:
    return type(op) is kind and isinstance(op, Operation) and not effects_of(op).observable


def alignment_of(access: Operation, size: int) -> int:
    stated = access.properties.get("alignment")
    return stated.value.data if isinstance(stated, IntegerAttr) else size
