"""Addresses, loads and stores on AArch64."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.folding import exact_log2
from ...dialects import a64, ext
from ...dialects.a64 import GPR
from ...dialects.a64.immediates import is_arithmetic, is_offset
from ...dialects.ext.lanes import total_bits
from ...dialects.mach import Field, Slot, Symbol
from ...ir import operands_of
from ..codegen.addresses import SYMBOL_REACH, Address, Index
from ..codegen.selection import selects, type_name, width
from ..codegen.selector import Selector
from .neon.lanes import REGISTERS
from .operands import LONGEST_EXTENDED_SHIFT, or_zero

_NEIGHBOURS = 8
"""An offset of more elements than this is taken for the place of an array in a struct."""

_VECTOR_VIEWS = {16: "h", 32: "s", 64: "d", 128: "q"}
VECTORS = {type_name(kind): _VECTOR_VIEWS[total_bits(kind)] for kind in REGISTERS}
_VIEWS = {"i64": "x", "ptr": "x", "f32": "s", "f64": "d", **VECTORS}
_LOADS = {
    "i1": (a64.LDRB, a64.LDRB),
    "i8": (a64.LDRB, a64.LDRSB),
    "i16": (a64.LDRH, a64.LDRSH),
    "i32": (a64.LDR["w"], a64.LDRSW),
    **{name: (a64.LDR[view], a64.LDR[view]) for name, view in _VIEWS.items()},
}
"""The unsigned and the signed load of each type."""
_STORES = {
    **{"i1": a64.STRB, "i8": a64.STRB, "i16": a64.STRH, "i32": a64.STR["w"]},
    **{name: a64.STR[view] for name, view in _VIEWS.items()},
}


def pointer(selector: Selector, address: Address) -> SSAValue:
    base, offset = address.base, address.offset
    if isinstance(base, Symbol) and abs(offset) < SYMBOL_REACH:
        register, offset = _symbol_address(selector, Symbol(base.name, offset)), 0
    elif isinstance(base, Symbol):
        register = selector.shared(a64.ADDRESS, GPR, base)
    elif isinstance(base, Slot):
        register, offset = selector.shared(a64.FRAME_ADDRESS, GPR, base, offset), 0
    else:
        register = base
    for index in address.indices:
        register = _add_index(selector, register, index)
    if not offset:
        return register
    if is_arithmetic(abs(offset)):
        return selector.shared((a64.ADD if offset > 0 else a64.SUB)[64], GPR, register, abs(offset))
    return selector.shared(a64.ADD[64], GPR, register, selector.integer(offset))


def _symbol_address(selector: Selector, symbol: Symbol) -> SSAValue:
    """An `address` can be made again in place of a spill, so it is for what may live long."""
    neighbour = selector.first_on_page(symbol)
    if neighbour is None or not selector.listing.has_at_hand(a64.ADRP, GPR, Symbol(neighbour)):
        return selector.shared(a64.ADDRESS, GPR, symbol)
    page = selector.shared(a64.ADRP, GPR, Symbol(neighbour))
    return selector.shared(a64.ADD_LOW, GPR, page, symbol)


def _word(selector: Selector, value: SSAValue) -> tuple[SSAValue, bool] | None:
    """A register whose low word, extended with or without its sign, is this 64-bit value."""
    op = selector.nearby(value)
    if op is None or type(op) not in (llvm.SExtOp, llvm.ZExtOp):
        return None
    (source,) = operands_of(op)
    return (source, type(op) is llvm.SExtOp) if width(source) == 32 else None


def _index(selector: Selector, index: Index) -> tuple[SSAValue, str]:
    """A register for an index, and how it must be extended: `sxtw`, `uxtw` or only `lsl`."""
    value = index.value
    if width(value) == 32:
        return value, "sxtw"
    if (word := _word(selector, value)) is not None:
        register, is_signed = word
        return register, "sxtw" if is_signed else "uxtw"
    return selector.extended(value, signed=True), "lsl"


def _add_index(selector: Selector, base: SSAValue, index: Index) -> SSAValue:
    (register, how), shift = _index(selector, index), exact_log2(abs(index.scale))
    if shift is not None and (how == "lsl" or shift <= LONGEST_EXTENDED_SHIFT):
        kind = a64.ADD if index.scale > 0 else a64.SUB
        return selector.shared(kind[64], GPR, base, register, how, shift)
    scale = selector.integer(index.scale)
    if how != "lsl" and 0 < index.scale < 1 << 31:
        return selector.shared(
            a64.SMADDL if how == "sxtw" else a64.UMADDL, GPR, register, scale, base
        )
    return selector.shared(a64.MADD[64], GPR, selector.extended(index.value, True), scale, base)


def _page(selector: Selector, symbol: Symbol) -> Symbol | None:
    """What to name in the `adrp` for an access to `symbol`, unless a whole address is better."""
    if (neighbour := selector.first_on_page(symbol)) is not None:
        return Symbol(neighbour)
    if abs(symbol.offset) >= SYMBOL_REACH or (symbol.offset and selector.is_in_loop):
        return None
    return symbol


def _joins_base(selector: Selector, address: Address, size: int) -> bool:
    """Whether the offset of an indexed access is added to its base for nothing. A small one stays,
    since `a[i - 1]` and `a[i + 1]` are better off sharing `a + i`."""
    if not address.offset:
        return True
    if len(address.indices) > 1 or abs(address.offset) <= _NEIGHBOURS * size:
        return False
    if isinstance(address.base, Symbol | Slot):
        return True
    return selector.is_in_loop and selector.listing.is_invariant(address.base)


def _mode(selector: Selector, address: Address, size: int) -> tuple[Field, ...]:
    """The fields that say where an access of `size` bytes goes."""
    base, offset, indices = address.base, address.offset, address.indices
    if not indices and type(base) is Slot:
        return Slot(base.index, offset), 0
    if not indices and type(base) is Symbol:
        is_aligned = selector.unit.alignment(base.name) >= size and offset % size == 0
        if is_aligned and (page := _page(selector, Symbol(base.name, offset))) is not None:
            return selector.shared(a64.ADRP, GPR, page), Symbol(base.name, offset)
    if indices and indices[-1].scale in (1, size) and _joins_base(selector, address, size):
        register, how = _index(selector, indices[-1])
        start = pointer(selector, Address(base, offset, indices[:-1]))
        return start, register, how, indices[-1].scale.bit_length() - 1
    low = offset if is_offset(offset, size) else offset & 0xFFF if offset % size == 0 else 0
    return pointer(selector, Address(base, offset - low, indices)), low


def load(
    selector: Selector, kind: Attribute, address: Address, signed: bool = False, **options: Any
) -> SSAValue:
    unsigned_load, signed_load = _LOADS[type_name(kind)]
    access = signed_load if signed else unsigned_load
    mode = _mode(selector, address, access.size)
    register = selector.emit(access.plain, selector.class_of(kind), *mode, **options)
    if type(kind) is IntegerType and access.size < 8:
        selector.note(register, 8 * access.size, access.plain.opcode.kinds[0] == "x")
    return register


def store(
    selector: Selector, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
) -> None:
    access = _STORES[type_name(kind)]
    selector.add(
        access.plain, or_zero(selector, value), *_mode(selector, address, access.size), **options
    )


@selects(ext.BarrierOp)
def select_barrier(selector: Selector, op: Operation) -> None:
    selector.add(a64.BARRIER)
