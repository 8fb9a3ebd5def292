"""One lane in all. From memory that costs no more than a load."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from .....dialects import ext
from .....dialects.ext.lanes import has_float_lanes, lane_bits, total_bits
from .....dialects.interfaces import effects_of
from ..accesses import memory_operand
from .code import LETTERS, Code, row

_FURTHEST = 256
"""How many ops may lie between a load and its broadcast."""


def _is_unchanged(load: Operation, user: Operation) -> bool:
    op = load.next_op
    for _ in range(_FURTHEST):
        if op is None or op is user:
            return op is user
        if not effects_of(op).removable:
            return False
        op = op.next_op
    return False


def broadcast_from_memory(v: Code, value: SSAValue, lane: int = 0) -> SSAValue | None:
    """If `value` has just been loaded, reads one lane of it again. The load may then be dead."""
    if isinstance(extraction := value.owner, ext.ExtractElementOp):
        value, lane = extraction.vector, v.selector.constant(extraction.index) or 0
    load, type_ = value.owner, v.op.results[0].type
    if not (v.has("avx2") and v.selector.optimize) or type(load) is not llvm.LoadOp:
        return None
    if "volatile_" in load.properties or not _is_unchanged(load, v.op):
        return None
    bits = lane_bits(type_)
    name = f"pbroadcast{LETTERS[bits]}"
    if total_bits(type_) > 128:
        name = f"broadcast{'ss' if bits == 32 else 'sd'}y" if has_float_lanes(type_) else f"{name}y"
    memory = memory_operand(v.selector, v.selector.address(load.ptr) + lane * bits // 8)
    return v.selector.emit(row(f"{name}rm"), v.selector.class_of(type_), *memory)
