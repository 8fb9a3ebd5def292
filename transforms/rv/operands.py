"""Constants, extensions, addresses and memory accesses on RV64.

An `i32` in a register is always sign-extended, as the word instructions and the ABI have it.
"""

from __future__ import annotations

import struct
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, SSAValue

from ...dialects import rv
from ...dialects.mach import Field, Instr, Reg, RegClass, Slot, Symbol, reg_class
from ...dialects.mach.calling import STACK_ALIGNMENT
from ...dialects.rv import GPR, X0
from ...dialects.rv.machine import CONSTANT, LP64D, constant_cost, fits_12, low_12
from ..codegen.addresses import SYMBOL_REACH, Address, Index
from ..codegen.function import SHARED_SELECTIONS
from ..codegen.selection import type_name, width, wrap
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
_DEAREST_CONSTANT = 3
"""A constant that takes more instructions than this is loaded from memory."""
_THREAD_POINTER = Reg("x4")


class RVOperands(Selector):
    selections = SHARED_SELECTIONS
    target = rv.TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **{"f32": rv.FPR32, "f64": rv.FPR64},
    }
    convention = LP64D
    stack_pointer = rv.SP

    def result_class(self, kind: type[Instr]) -> RegClass:
        return reg_class(kind.opcode.kinds[0])

    def field(self, value: SSAValue) -> Field:
        return (
            X0 if self.is_made_at_each_use(value) and self.constant(value) == 0 else self.reg(value)
        )

    def operand(self, value: SSAValue | int) -> Field:
        return value if not isinstance(value, int) else self.integer(value) if value else X0

    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        value = wrap(value, 64)
        if constant_cost(value) <= _DEAREST_CONSTANT:
            return self.shared(rv.LI, GPR, value)
        return self._pooled(rv.LD, GPR, struct.pack("<q", value))

    def floating(self, value: float, kind: Attribute) -> SSAValue:
        is_single = type_name(kind) == "f32"
        data = struct.pack("<f" if is_single else "<d", value)
        if any(data):
            return self._pooled(rv.FLW if is_single else rv.FLD, self.class_of(kind), data)
        return self.shared(rv.FMV_W_X if is_single else rv.FMV_D_X, self.class_of(kind), X0)

    def _pooled(self, load: type[Instr], kind: Attribute, data: bytes) -> SSAValue:
        return self.shared(load, kind, X0, replace(self.unit.constant(data), modifier=CONSTANT))

    def is_extended(self, value: SSAValue, signed: bool) -> bool:
        return (signed and width(value) == 32) or super().is_extended(value, signed)

    def extend(self, value: SSAValue, bits: int, signed: bool) -> SSAValue:
        if signed and bits == 1:
            return self.shared(rv.SUB, GPR, X0, value)
        mask = (1 << bits) - 1
        if not signed and fits_12(mask):
            return self.shared(rv.ANDI, GPR, value, mask)
        if not signed and self.is_in_loop:
            return self.shared(rv.AND, GPR, value, self.integer(mask))
        raised = self.shared(rv.SLLI, GPR, value, 64 - bits)
        return self.shared(rv.SRAI if signed else rv.SRLI, GPR, raised, 64 - bits)

    def narrow(self, register: SSAValue, kind: Attribute) -> SSAValue:
        if type_name(kind) != "i32":
            return super().narrow(register, kind)
        known = self.extensions.get(register)
        if known is not None and known.implies(32, True):
            return register
        return self.emit(rv.ADDIW, GPR, register, 0)

    def far_symbol(self, name: str) -> SSAValue:
        return self.shared(rv.LGA, GPR, Symbol(name))

    def static_thread_local(self, name: str) -> SSAValue:
        offset = self.shared(rv.LA_TLS_IE, GPR, Symbol(name))
        return self.shared(rv.ADD, GPR, offset, _THREAD_POINTER)

    def pointer(self, address: Address) -> SSAValue:
        base, offset = address.base, address.offset
        if type(base) is Symbol and not address.indices and abs(offset) < SYMBOL_REACH:
            return self.shared(rv.LLA, GPR, Symbol(base.name, offset))
        if type(base) is Slot and not address.indices and fits_12(offset):
            return self.shared(rv.ADDI, GPR, base, offset)
        if fits_12(offset):
            register = self._indexed(address, 0)
            return self.shared(rv.ADDI, GPR, register, offset) if offset else register
        return self._indexed(address, offset)

    def _indexed(self, address: Address, offset: int) -> SSAValue:
        """The base and the indices of `address`, plus `offset`. What varies least comes first."""
        base = address.base
        if type(base) is Symbol and abs(offset) < SYMBOL_REACH:
            register, offset = self.shared(rv.LLA, GPR, Symbol(base.name, offset)), 0
        elif type(base) is Symbol:
            register = self.shared(rv.LLA, GPR, base)
        elif type(base) is Slot:
            register = self.shared(rv.ADDI, GPR, base, 0)
        else:
            register = base
        terms = [register, *map(self._scaled, address.indices)]
        if offset:
            terms.append(self.integer(offset))
        first, *rest = self.listing.oldest_first(terms)
        for term in rest:
            first = self.shared(rv.ADD, GPR, first, term)
        return first

    def _scaled(self, index: Index) -> SSAValue:
        register, scale = self.extended(index.value, signed=True), index.scale
        if scale == 1:
            return register
        if scale > 0 and scale.bit_count() == 1:
            return self.shared(rv.SLLI, GPR, register, scale.bit_length() - 1)
        return self.shared(rv.MUL, GPR, register, self.integer(scale))

    def _mode(self, address: Address) -> tuple[Field, Field]:
        """The base and the displacement of a load or a store."""
        base, offset = address.base, address.offset
        if not address.indices:
            if type(base) is Slot and fits_12(offset):
                return base, offset
            if type(base) is Symbol and not self.is_in_loop and abs(offset) < SYMBOL_REACH:
                return X0, Symbol(base.name, offset)
        low = low_12(offset)
        return self._indexed(address, offset - low), low

    def load(
        self, kind: Attribute, address: Address, signed: bool = False, **options: Any
    ) -> SSAValue:
        load = _LOADS[type_name(kind)][signed]
        register = self.emit(load, self.class_of(kind), *self._mode(address), **options)
        return self.note(register, *_LOADED[load]) if load in _LOADED else register

    def store(
        self, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
    ) -> None:
        self.add(_STORES[type_name(kind)], self.operand(value), *self._mode(address), **options)

    def lower_stack(self, size: SSAValue) -> None:
        lowered = self.emit(rv.SUB, GPR, rv.SP, size)
        self.add(rv.ANDI, rv.SP, lowered, -STACK_ALIGNMENT, flags=["volatile"])

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return self.emit(rv.AND, GPR, register, self.integer(-alignment))
