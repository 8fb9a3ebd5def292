"""Addresses, loads and stores on RV64."""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.folding import exact_log2
from ...dialects import rv
from ...dialects.ext.march import has_feature
from ...dialects.mach import Field, Instr, Slot, Symbol
from ...dialects.rv import GPR, X0
from ...dialects.rv.machine import fits_12, low_12
from ...ir import operands_of, users_of
from ..codegen.addresses import SYMBOL_REACH, Address, Index
from ..codegen.memory import access_options
from ..codegen.selection import type_name, width
from ..codegen.selector import Selector

_LOADS: dict[str, tuple[type[Instr], type[Instr]]] = {
    "i1": (rv.LBU, rv.LBU),
    "i8": (rv.LBU, rv.LB),
    "i16": (rv.LHU, rv.LH),
    "i32": (rv.LW, rv.LW),
    "i64": (rv.LD, rv.LD),
    "ptr": (rv.LD, rv.LD),
    "f32": (rv.FLW, rv.FLW),
    "f64": (rv.FLD, rv.FLD),
}
"""The unsigned and the signed load of each type."""
_LOADED = {
    rv.LBU: (8, False),
    rv.LB: (8, True),
    rv.LHU: (16, False),
    rv.LH: (16, True),
    rv.LW: (32, True),
}
_STORES = {
    **dict.fromkeys(("i1", "i8"), rv.SB),
    **dict.fromkeys(("i64", "ptr"), rv.SD),
    **{"i16": rv.SH, "i32": rv.SW, "f32": rv.FSW, "f64": rv.FSD},
}
_SUMS = {
    False: (rv.ADD, rv.SH1ADD, rv.SH2ADD, rv.SH3ADD),
    True: (rv.ADD_UW, rv.SH1ADD_UW, rv.SH2ADD_UW, rv.SH3ADD_UW),
}
"""By whether the first operand is an unsigned word, and then by its shift."""


def pointer(selector: Selector, address: Address) -> SSAValue:
    base, offset = address.base, address.offset
    if type(base) is Symbol and not address.indices and abs(offset) < SYMBOL_REACH:
        return selector.shared(rv.LLA, GPR, Symbol(base.name, offset))
    if type(base) is Slot and not address.indices and fits_12(offset):
        return selector.shared(rv.ADDI, GPR, base, offset)
    if fits_12(offset):
        register = _indexed(selector, address, 0)
        return selector.shared(rv.ADDI, GPR, register, offset) if offset else register
    return _indexed(selector, address, offset)


def _indexed(selector: Selector, address: Address, offset: int) -> SSAValue:
    """The base and the indices of `address`, plus `offset`. What varies least comes first."""
    base = address.base
    if type(base) is Symbol and abs(offset) < SYMBOL_REACH:
        register, offset = selector.shared(rv.LLA, GPR, Symbol(base.name, offset)), 0
    elif isinstance(base, Symbol):
        register = selector.shared(rv.LLA, GPR, base)
    elif isinstance(base, Slot):
        register = selector.shared(rv.ADDI, GPR, base, 0)
    else:
        register = base
    subtracted = [each for each in address.indices if exact_log2(-each.scale) is not None]
    added = (each for each in address.indices if each not in subtracted)
    terms = [_Term(register), *(_scaled(selector, index) for index in added)]
    if offset:
        terms.append(_Term(selector.integer(offset)))
    order = selector.listing.oldest_first(each.register for each in terms)
    total, *rest = sorted(terms, key=lambda each: order.index(each.register))
    for term in rest:
        # Of two that are scaled, the older gets its own shift, which may leave a loop.
        first, second = (total, term) if term.is_plain else (term, total)
        kind = _SUMS[first.is_word][first.shift]
        total = _Term(selector.shared(kind, GPR, first.register, _in_register(selector, second)))
    for value, scale in subtracted:
        term = _in_register(selector, _scaled(selector, Index(value, -scale)))
        total = _Term(selector.shared(rv.SUB, GPR, total.register, term))
    return total.register


class _Term(NamedTuple):
    """A register, or its low word, shifted left by as much as a sum of Zba's can do itself."""

    register: SSAValue
    shift: int = 0
    is_word: bool = False

    @property
    def is_plain(self) -> bool:
        return not self.shift and not self.is_word


def _in_register(selector: Selector, term: _Term) -> SSAValue:
    if term.is_plain:
        return term.register
    return selector.shared(rv.SLLI_UW if term.is_word else rv.SLLI, GPR, term.register, term.shift)


def _scaled(selector: Selector, index: Index) -> _Term:
    shift, has_zba = exact_log2(index.scale), has_feature(selector.function, "zba")
    if shift is None:
        register = selector.extended(index.value, signed=True)
        return _Term(selector.shared(rv.MUL, GPR, register, selector.integer(index.scale)))
    if shift and not has_zba and (field := _scaled_field(selector, index.value, shift)):
        return _Term(field)
    op = selector.nearby(index.value) if has_zba else None
    if type(op) is llvm.ZExtOp and width(op.arg) == 32 and width(index.value) == 64:
        term = _Term(selector.reg(op.arg), shift, is_word=True)
    else:
        term = _Term(selector.extended(index.value, signed=True), shift)
    return term if has_zba and shift < len(_SUMS[False]) else _Term(_in_register(selector, term))


def _scaled_field(selector: Selector, index: SSAValue, shift: int) -> SSAValue | None:
    """`index << shift`, where the shifts that cut the index out of a word can scale it too."""
    op = selector.foldable(index)
    extension = op if type(op) is llvm.ZExtOp or type(op) is llvm.SExtOp else None
    value = index if extension is None else extension.arg
    mask = selector.foldable(value)
    if type(mask) is llvm.AndOp and type(moved := selector.foldable(mask.lhs)) is llvm.LShrOp:
        kept, amount = selector.constant(mask.rhs) or 0, selector.constant(moved.rhs) or 0
        is_inside = kept.bit_length() + amount <= width(value)
        if kept > 0 and fits_12(kept << shift) and amount > shift and is_inside:
            lowered = selector.shared(rv.SRLI, GPR, moved.lhs, amount - shift)
            return selector.shared(rv.ANDI, GPR, lowered, kept << shift)
    if type(extension) is not llvm.ZExtOp or width(value) != 32 or shift >= 32:
        return None
    if "nonNeg" in extension.properties or selector.is_extended(value, signed=False):
        return None
    return selector.shared(rv.SRLI, GPR, selector.shared(rv.SLLI, GPR, value, 32), 32 - shift)


def _mode(selector: Selector, address: Address) -> tuple[Field, Field]:
    """The base and the displacement of a load or a store."""
    base, offset = address.base, address.offset
    if not address.indices:
        if type(base) is Slot and fits_12(offset):
            return base, offset
        if type(base) is Symbol and not selector.is_in_loop and abs(offset) < SYMBOL_REACH:
            return X0, Symbol(base.name, offset)
    low = low_12(offset)
    return _indexed(selector, address, offset - low), low


def load(
    selector: Selector, kind: Attribute, address: Address, signed: bool = False, **options: Any
) -> SSAValue:
    unsigned_load, signed_load = _LOADS[type_name(kind)]
    load = signed_load if signed else unsigned_load
    register = selector.emit(load, selector.class_of(kind), *_mode(selector, address), **options)
    return selector.note(register, *_LOADED[load]) if load in _LOADED else register


def load_unsigned_word(selector: Selector, op: Operation) -> SSAValue | None:
    """An `i32` that is only ever zero-extended need not be sign-extended first."""
    result = op.results[0]
    users = {type(user) for user in users_of(result)} if width(result) == 32 else None
    if users != {llvm.ZExtOp} or access_options(op):
        return None
    (pointer,) = operands_of(op)
    register = selector.emit(rv.LWU, GPR, *_mode(selector, selector.address(pointer)))
    return selector.note(register, 32, False)


def store(
    selector: Selector, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
) -> None:
    selector.add(
        _STORES[type_name(kind)], operand(selector, value), *_mode(selector, address), **options
    )


def operand(selector: Selector, value: SSAValue | int) -> Field:
    if isinstance(value, int):
        return selector.integer(value) if value else X0
    return value
