"""The AArch64 selector: its rules, its constants and extensions, and what the ABI asks of it."""

from __future__ import annotations

import struct

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, VectorType, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import a64, ext, mach
from ...dialects.a64 import FPR, GPR, VECTOR
from ...dialects.a64.immediates import is_small_float, move_steps
from ...dialects.a64.machine import AAPCS64
from ...dialects.ext.build import PTR
from ...dialects.mach import FrameSlot, Instr, Reg, RegClass, Symbol
from ...dialects.mach.calling import STACK_ALIGNMENT, WORD
from ..codegen.addresses import Address
from ..codegen.function import SHARED_SELECTIONS, SelectionPass
from ..codegen.selection import selects, type_name, width, wrap
from ..codegen.selector import BYTES_16, Selector
from ..ext.vectors.unit import VectorUnit
from . import (
    accesses,
    arithmetic_rules,
    atomics,
    bit_rules,
    choice_rules,
    conditions,
    field_rules,
    float_rules,
)
from .assembly import A64Syntax
from .neon import rules as neon_rules

NATIVE_INTRINSICS = (
    *("abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse", "smulh", "umulh", "fshl", "fshr"),
    *("fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint", "minnum", "maxnum", "fma"),
)


class A64Selector(Selector):
    rules = (
        *(*arithmetic_rules.RULES, *choice_rules.RULES),
        *(*field_rules.RULES, *bit_rules.RULES, *float_rules.RULES),
    )
    vector_rules = neon_rules.RULES
    selections = (accesses, atomics, conditions, *SHARED_SELECTIONS)
    target = a64.TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **dict.fromkeys(("f32", "f64"), FPR),
        **dict.fromkeys(accesses.VECTORS, VECTOR),
    }
    convention = AAPCS64
    stack_pointer = a64.SP
    assembly_syntax = A64Syntax
    reach = 1 << 14
    widest_move = 16
    makes_tail_calls = True
    tail_call_register = "x17"  # A jump through it may land on the mark for calls.

    branch = conditions.branch
    jump_table = conditions.jump_table
    pointer = accesses.pointer
    load = accesses.load
    store = accesses.store

    _save_areas: list[tuple[Address, int]]
    """For the general and the float registers: where the saved ones start, and their bytes."""

    @staticmethod
    def vector_unit(function: Operation) -> VectorUnit:
        from .neon.unit import NEON  # Most programs have no vectors.

        return NEON

    @selects(llvm.AndOp, llvm.OrOp)
    def select_connective(self, op: Operation) -> SSAValue:
        return conditions.joined_comparisons(self, op) or self.by_rules(op)

    def result_class(self, kind: type[Instr]) -> RegClass:
        return GPR if kind.opcode.kinds[0] in ("w", "x") else FPR

    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        if type(kind) is VectorType:
            return self.shared(a64.CONSTANT_V, VECTOR, 0)
        is_word = type(kind) is IntegerType and kind.width.data <= 32
        if 0 <= value < 1 << 32 or (is_word and value < -(1 << 16)):
            return self.shared(a64.CONSTANT[32], GPR, wrap(value, 32, signed=False))
        return self.shared(a64.CONSTANT[64], GPR, wrap(value, 64))

    def floating(self, value: float, kind: Attribute) -> SSAValue:
        data = struct.pack("<f" if type_name(kind) == "f32" else "<d", value)
        bits, pattern = 8 * len(data), int.from_bytes(data, "little")
        if not is_small_float(value) and move_steps(pattern, bits)[1]:
            return self.shared(a64.FLITERAL[bits], FPR, self.unit.constant(data))
        return self.shared(a64.FCONSTANT[bits], FPR, pattern)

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

    def table_address(self, table: Symbol) -> SSAValue:
        return self.shared(a64.ADDRESS, GPR, table)

    def far_symbol(self, name: str) -> SSAValue:
        return self.shared(a64.GOT_ADDRESS, GPR, Symbol(name))

    def static_thread_local(self, name: str) -> SSAValue:
        return self.shared(a64.TLS_ADDRESS, GPR, Symbol(name))

    def lower_stack(self, size: SSAValue) -> None:
        lowered = self.emit(a64.SUB[64], GPR, a64.SP, size)
        self.add(a64.AND[64], a64.SP, lowered, -STACK_ALIGNMENT, flags=[mach.VOLATILE])

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return self.emit(a64.AND[64], GPR, register, -alignment)

    def save_variadic_registers(self) -> None:
        banks = (
            (self.convention.integers[self.parameters.integers_used :], i64, WORD),
            (self.convention.floats[self.parameters.floats_used :], BYTES_16, 16),
        )
        copies = {
            name: self.emit(mach.COPY, self.class_of(kind), Reg(name))
            for names, kind, _ in banks
            for name in names
        }
        self._save_areas = []
        for names, kind, size in banks:
            area = Address(self.frame.new_slot(FrameSlot(size * len(names), size)))
            self._save_areas.append((area, size * len(names)))
            for index, name in enumerate(names):
                self.store(kind, copies[name], area + index * size)

    @selects(ext.VaStartOp)
    def select_va_start(self, op: ext.VaStartOp) -> None:
        """A `va_list` is the next stack argument, the end of each save area, and the distance
        back from each end to its next register."""
        va_list = self.address(op.va_list)
        self.store(
            PTR, self.pointer(self.frame.incoming(self.parameters.stack_size, WORD)), va_list
        )
        for index, (area, size) in enumerate(self._save_areas):
            self.store(PTR, self.pointer(area + size), va_list + (WORD + WORD * index))
            self.store(i32, self.integer(-size, i32), va_list + (3 * WORD + 4 * index))


class ConvertLLVMToA64(SelectionPass):
    """Select AArch64 instructions: each `llvm.func` becomes a `mach.func` of `a64` ops in SSA form.

    `optimize=false` neither hoists constants out of loops nor makes tail calls.
    """

    name = "convert-llvm-to-a64"
    selector = A64Selector
