"""Constants, extensions, shifted operands, addresses and memory accesses on AArch64."""

from __future__ import annotations

import struct
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, VectorType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import a64, ext, mach
from ...dialects.a64 import FPR, GPR, VECTOR, XZR
from ...dialects.a64.immediates import is_arithmetic, is_offset
from ...dialects.a64.machine import AAPCS64
from ...dialects.ext.vectors import FLOATS, INTEGERS
from ...dialects.mach import Field, Instr, RegClass, Slot, Symbol
from ...dialects.mach.calling import STACK_ALIGNMENT
from ...ir import operands_of
from ..codegen.addresses import SYMBOL_REACH, Address, Index
from ..codegen.function import SHARED_SELECTIONS
from ..codegen.selection import selects, type_name, width, wrap
from ..codegen.selector import BYTES_16, Selector

_VECTORS = [type_name(kind) for kind in (BYTES_16, INTEGERS, FLOATS)]
_VIEWS = {"i64": "x", "ptr": "x", "f32": "s", "f64": "d", **dict.fromkeys(_VECTORS, "q")}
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
_SHIFTS: dict[type, str] = {llvm.ShlOp: "lsl", llvm.LShrOp: "lsr", llvm.AShrOp: "asr"}
_EXTENSIONS = {8: "b", 16: "h", 32: "w"}
_LONGEST_EXTENDED_SHIFT = 4


def size(value: SSAValue) -> int:
    """The width of the instructions that work on a value: 32 or 64."""
    return 32 if width(value) <= 32 or type_name(value.type) == "f32" else 64


def log2(value: int) -> int | None:
    return value.bit_length() - 1 if value > 0 and value.bit_count() == 1 else None


class A64Operands(Selector):
    selections = SHARED_SELECTIONS
    target = a64.TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **dict.fromkeys(("f32", "f64"), FPR),
        **dict.fromkeys(_VECTORS, VECTOR),
    }
    convention = AAPCS64
    stack_pointer = a64.SP
    widest_move = 16

    def result_class(self, kind: type[Instr]) -> RegClass:
        return GPR if kind.opcode.kinds[0] in ("w", "x") else FPR

    def or_zero(self, value: SSAValue | int) -> Field:
        """For a place that can hold the zero register. In others, its number means `sp`."""
        if self.constant(value) == 0:
            return XZR
        return self.integer(value) if isinstance(value, int) else value

    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        if type(kind) is VectorType:
            return self.shared(a64.CONSTANT_V, VECTOR, 0)
        is_word = type(kind) is IntegerType and kind.width.data <= 32
        if 0 <= value < 1 << 32 or (is_word and value < -(1 << 16)):
            return self.shared(a64.CONSTANT[32], GPR, wrap(value, 32, signed=False))
        return self.shared(a64.CONSTANT[64], GPR, wrap(value, 64))

    def floating(self, value: float, kind: Attribute) -> SSAValue:
        data = struct.pack("<f" if type_name(kind) == "f32" else "<d", value)
        return self.shared(a64.FCONSTANT[8 * len(data)], FPR, int.from_bytes(data, "little"))

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        bits = 32 if type_name(kind) == "f32" else 64
        if to_float:
            return self.emit(a64.FMOV_TO[bits], FPR, register)
        return self.emit(a64.FMOV_FROM[bits], GPR, register)

    def is_extended(self, value: SSAValue, signed: bool) -> bool:
        if super().is_extended(value, signed):
            return True
        if signed or width(value) != 32:
            return False
        # Writing a `w` register clears the upper half.
        maker = self.reg(value).owner
        return isinstance(maker, Instr) and maker.opcode.kinds[0] == "w"

    def extend(self, value: SSAValue, bits: int, signed: bool) -> SSAValue:
        return self.shared((a64.SBFX if signed else a64.UBFX)[64], GPR, value, 0, bits)

    def far_symbol(self, name: str) -> SSAValue:
        return self.shared(a64.GOT_ADDRESS, GPR, Symbol(name))

    def static_thread_local(self, name: str) -> SSAValue:
        return self.shared(a64.TLS_ADDRESS, GPR, Symbol(name))

    # Operands that an instruction shifts or extends by itself.

    def shifted(self, value: SSAValue) -> tuple[Field, ...] | None:
        """`value` as a register with a shift, if that saves an instruction."""
        op = self.nearby(value)
        if op is None or not self.is_waiting(op):
            return None
        kind, bits = type(op), width(value)
        if kind is not llvm.MulOp and kind not in _SHIFTS:
            return None
        amount = self.constant(operands_of(op)[1])
        if kind is llvm.MulOp and amount is not None:
            kind, amount = llvm.ShlOp, log2(amount)
        if amount is None or not 0 <= amount < bits or (bits < 32 and kind is not llvm.ShlOp):
            return None
        return operands_of(op)[0], _SHIFTS[kind], amount

    def extension(self, value: SSAValue, shift: int = 0) -> tuple[Field, ...] | None:
        """`value << shift` as a register with an extension, if that saves an instruction."""
        op = self.nearby(value)
        if op is None or type(op) not in (llvm.SExtOp, llvm.ZExtOp) or not self.is_waiting(op):
            return None
        source, signed = operands_of(op)[0], type(op) is llvm.SExtOp
        letter = _EXTENSIONS.get(width(source))
        if letter is None or shift > _LONGEST_EXTENDED_SHIFT or self.is_extended(source, signed):
            return None
        return source, f"{'s' if signed else 'u'}xt{letter}", shift

    def addend(self, value: SSAValue) -> tuple[Field, ...] | None:
        """`shifted` or `extension`, for the instructions that add or compare."""
        match self.shifted(value):
            case (SSAValue() as source, "lsl", int(shift)) as found:
                return self.extension(source, shift) or found
            case found:
                return found or self.extension(value)

    def word_factor(self, value: SSAValue) -> tuple[SSAValue, bool] | None:
        """A register whose low word, extended with or without its sign, is this 64-bit value."""
        op = self.nearby(value)
        if (
            op is not None
            and type(op) in (llvm.SExtOp, llvm.ZExtOp)
            and width(operands_of(op)[0]) == 32
        ):
            return operands_of(op)[0], type(op) is llvm.SExtOp
        return None

    # Addresses.

    def pointer(self, address: Address) -> SSAValue:
        base, offset = address.base, address.offset
        if isinstance(base, Symbol) and abs(offset) < SYMBOL_REACH:
            register, offset = self.shared(a64.ADDRESS, GPR, Symbol(base.name, offset)), 0
        elif isinstance(base, Symbol):
            register = self.shared(a64.ADDRESS, GPR, base)
        elif isinstance(base, Slot):
            register, offset = self.shared(a64.FRAME_ADDRESS, GPR, base, offset), 0
        else:
            register = base
        for index in address.indices:
            register = self._add_index(register, index)
        if not offset:
            return register
        if is_arithmetic(abs(offset)):
            return self.shared((a64.ADD if offset > 0 else a64.SUB)[64], GPR, register, abs(offset))
        return self.shared(a64.ADD[64], GPR, register, self.integer(offset))

    def _index(self, index: Index) -> tuple[SSAValue, str]:
        """A register for an index, and how it must be extended: `sxtw`, `uxtw` or only `lsl`."""
        value = index.value
        if width(value) == 32:
            return value, "sxtw"
        if (word := self.word_factor(value)) is not None:
            return word[0], "sxtw" if word[1] else "uxtw"
        return self.extended(value, signed=True), "lsl"

    def _add_index(self, base: SSAValue, index: Index) -> SSAValue:
        (register, how), shift = self._index(index), log2(abs(index.scale))
        if shift is not None and (how == "lsl" or shift <= _LONGEST_EXTENDED_SHIFT):
            kind = a64.ADD if index.scale > 0 else a64.SUB
            return self.shared(kind[64], GPR, base, register, how, shift)
        scale = self.integer(index.scale)
        if how != "lsl" and 0 < index.scale < 1 << 31:
            return self.shared(
                a64.SMADDL if how == "sxtw" else a64.UMADDL, GPR, register, scale, base
            )
        return self.shared(a64.MADD[64], GPR, self.extended(index.value, True), scale, base)

    def _mode(self, address: Address, size: int) -> tuple[Field, ...]:
        """The fields that say where an access of `size` bytes goes."""
        base, offset, indices = address.base, address.offset, address.indices
        if not indices and type(base) is Slot:
            return Slot(base.index, offset), 0
        if not indices and type(base) is Symbol and not (offset and self.is_in_loop):
            is_aligned = self.unit.alignment(base.name) >= size and offset % size == 0
            if is_aligned and abs(offset) < SYMBOL_REACH:
                symbol = Symbol(base.name, offset)
                return self.shared(a64.ADRP, GPR, symbol), symbol
        if indices and not offset and indices[-1].scale in (1, size):
            register, how = self._index(indices[-1])
            start = self.pointer(Address(base, 0, indices[:-1]))
            return start, register, how, indices[-1].scale.bit_length() - 1
        low = offset if is_offset(offset, size) else offset & 0xFFF if offset % size == 0 else 0
        return self.pointer(Address(base, offset - low, indices)), low

    def load(
        self, kind: Attribute, address: Address, signed: bool = False, **options: Any
    ) -> SSAValue:
        access = _LOADS[type_name(kind)][signed]
        mode = self._mode(address, access.size)
        register = self.emit(access.plain, self.class_of(kind), *mode, **options)
        if type(kind) is IntegerType and access.size < 8:
            self.note(register, 8 * access.size, access.plain.opcode.kinds[0] == "x")
        return register

    def store(
        self, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
    ) -> None:
        access = _STORES[type_name(kind)]
        self.add(access.plain, self.or_zero(value), *self._mode(address, access.size), **options)

    @selects(ext.BarrierOp)
    def select_barrier(self, op: Operation) -> None:
        self.add(a64.BARRIER)

    def lower_stack(self, size: SSAValue) -> None:
        lowered = self.emit(a64.SUB[64], GPR, a64.SP, size)
        self.add(a64.AND[64], a64.SP, lowered, -STACK_ALIGNMENT, flags=[mach.VOLATILE])

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return self.emit(a64.AND[64], GPR, register, -alignment)
