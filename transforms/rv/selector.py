"""The RV64 selector: its rules, its constants and extensions, and what the ABI asks beyond a table.

An `i32` in a register is always sign-extended, as the word instructions and the ABI have it.
"""

from __future__ import annotations

import struct
from dataclasses import replace
from typing import cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import ext, mach, rv
from ...dialects.ext import Intrinsic
from ...dialects.ext.abi import Extension, Passing
from ...dialects.ext.build import PTR
from ...dialects.ext.march import has_feature
from ...dialects.mach import Field, Instr, Reg, Symbol
from ...dialects.mach.calling import STACK_ALIGNMENT, WORD
from ...dialects.rv import GPR, X0
from ...dialects.rv.machine import CONSTANT, LP64D, constant_cost, fits_12
from ..codegen import memory
from ..codegen.function import SHARED_SELECTIONS, SelectionPass
from ..codegen.selection import selects, type_name, width, wrap
from ..codegen.selector import Selector
from . import (
    accesses,
    atomics,
    bit_rules,
    choice_rules,
    comparison_rules,
    conditions,
    field_rules,
    float_rules,
    integer_rules,
)
from .assembly import RVSyntax

NATIVE_INTRINSICS = (
    Intrinsic.SMULH,
    Intrinsic.UMULH,
    Intrinsic.FABS,
    Intrinsic.COPYSIGN,
    Intrinsic.SQRT,
    Intrinsic.MINNUM,
    Intrinsic.MAXNUM,
    Intrinsic.FMA,
    *(f"{name}@zbb" for name in ("smin", "smax", "umin", "umax", "abs")),
    *(f"{name}@zbb" for name in ("ctlz", "cttz", "ctpop", "bswap")),
)

_DEAREST_CONSTANT = 3
"""A constant that takes more instructions than this is loaded from memory."""
_EXTENSIONS = {(8, True): rv.SEXT_B, (16, True): rv.SEXT_H, (16, False): rv.ZEXT_H}
_THREAD_POINTER = Reg("x4")


class RVSelector(Selector):
    rules = (
        *(*bit_rules.RULES, *choice_rules.RULES, *field_rules.RULES),
        *(*integer_rules.RULES, *comparison_rules.RULES, *float_rules.RULES),
    )
    selections = (conditions, atomics, *SHARED_SELECTIONS)
    target = rv.TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **{"f32": rv.FPR32, "f64": rv.FPR64},
    }
    convention = LP64D
    stack_pointer = rv.SP
    assembly_syntax = RVSyntax
    makes_tail_calls = True
    tail_call_register = "x6"

    branch = conditions.branch
    jump_table = conditions.jump_table
    pointer = accesses.pointer
    load = accesses.load
    store = accesses.store

    @selects(llvm.AndOp, llvm.OrOp, llvm.XOrOp)
    def select_logic(self, op: Operation) -> SSAValue:
        """A mask of low bits is an extension, which casts and addresses may share."""
        value, _, mask = self.commuted(op)
        if type(op) is not llvm.AndOp or mask is None or fits_12(mask) or not _is_low_bits(mask):
            return self.by_rules(op)
        if type(shift := self.foldable(value)) is llvm.LShrOp and self.constant(shift.rhs):
            return self.by_rules(op)
        bits = mask.bit_length()
        return self.note(self.extend(value, bits, signed=False), bits, False)

    @selects(llvm.LoadOp)
    def select_load(self, op: Operation) -> SSAValue | None:
        return accesses.load_unsigned_word(self, op) or memory.select_load(self, op)

    def field(self, value: SSAValue) -> Field:
        return (
            X0 if self.is_made_at_each_use(value) and self.constant(value) == 0 else self.reg(value)
        )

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
        if (bits, signed) == (32, False) and has_feature(self.function, "zba"):
            return self.shared(rv.ADD_UW, GPR, value, X0)
        if (bits, signed) in _EXTENSIONS and has_feature(self.function, "zbb"):
            return self.shared(_EXTENSIONS[bits, signed], GPR, value)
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

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        is_double = type_name(kind) == "f64"
        if to_float:
            return self.emit(rv.FMV_D_X if is_double else rv.FMV_W_X, self.class_of(kind), register)
        return self.emit(rv.FMV_X_D if is_double else rv.FMV_X_W, GPR, register)

    def redoes_float_compare(self, op: Operation) -> bool:
        return op.results[0].has_one_use()

    def table_address(self, table: Symbol) -> SSAValue:
        return self.shared(rv.LLA, GPR, table)

    def far_symbol(self, name: str) -> SSAValue:
        return self.shared(rv.LGA, GPR, Symbol(name))

    def static_thread_local(self, name: str) -> SSAValue:
        offset = self.shared(rv.LA_TLS_IE, GPR, Symbol(name))
        return self.shared(rv.ADD, GPR, offset, _THREAD_POINTER)

    def lower_stack(self, size: SSAValue) -> None:
        lowered = self.emit(rv.SUB, GPR, rv.SP, size)
        self.add(rv.ANDI, rv.SP, lowered, -STACK_ALIGNMENT, flags=["volatile"])

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return self.emit(rv.AND, GPR, register, self.integer(-alignment))

    def received(self, register: SSAValue, kind: Attribute, passing: Passing) -> SSAValue:
        bits, signed = int(type_name(kind)[1:]), passing.extension is Extension.SIGN
        if passing.extension is None or (bits, signed) in ((32, False), (1, True)):
            return self.narrow(register, kind)
        cast(Instr, register.owner).set_words("flags", [rv.extension_flag(bits, signed)])
        return self.note(register, bits, signed)

    @property
    def _unnamed_registers(self) -> list[str]:
        return list(self.convention.integers[self.parameters.integers_used :])

    def save_variadic_registers(self) -> None:
        """They go just below the stack arguments, so that one pointer walks through both."""
        copies = [self.emit(mach.COPY, GPR, Reg(name)) for name in self._unnamed_registers]
        for index, copy in enumerate(copies, start=-len(copies)):
            self.store(i64, copy, self.frame.incoming(index * WORD, WORD))

    @selects(ext.VaStartOp)
    def select_va_start(self, op: ext.VaStartOp) -> None:
        offset = -WORD * len(self._unnamed_registers) or self.parameters.stack_size
        self.store(PTR, self.pointer(self.frame.incoming(offset, WORD)), self.address(op.va_list))


def _is_low_bits(mask: int) -> bool:
    return mask > 0 and not mask & (mask + 1)


class ConvertLLVMToRV(SelectionPass):
    """Select RV64GC instructions: each `llvm.func` becomes a `mach.func` of `rv` ops in SSA form.
    It uses those of Zba, Zbb, Zbs and Zicond that the module's `ext.march` names.

    `optimize=false` neither hoists constants out of loops nor makes tail calls.
    """

    name = "convert-llvm-to-rv"
    selector = RVSelector
