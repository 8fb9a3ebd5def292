"""Variable-length arrays and variadic functions."""

from __future__ import annotations

from xdsl.dialects.builtin import f64, i32, i64
from xdsl.ir import SSAValue

from ....dialects import ext, mach
from ....dialects.lir import GPR, XMM
from ....dialects.lir.abi import SYSTEM_V
from ....dialects.mach import FrameSlot, Reg, Slot
from ....dialects.mach.calling import STACK_ALIGNMENT, Assignment
from ...codegen.addresses import Address
from ...codegen.selection import selects
from .operands import OperandRules

_SAVED_INTEGERS = 8 * len(SYSTEM_V.integers)
_SAVE_AREA = _SAVED_INTEGERS + 16 * len(SYSTEM_V.floats)
"""The bytes in which `va_arg` finds the argument registers."""


class FrameRules(OperandRules):
    _save_area: Slot

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return self.compute("and64ri", register, -alignment)

    def lower_stack(self, size: SSAValue) -> None:
        top = self.emit(mach.COPY, GPR, self.stack_pointer)
        lowered = self.aligned(self.compute("sub64rr", top, size), STACK_ALIGNMENT)
        self.add(mach.COPY, self.stack_pointer, lowered, flags=[mach.VOLATILE])

    def variadic_registers(self, assignment: Assignment) -> list[str]:
        with self.unshared():
            self.add(mach.COPY, Reg("rax"), self.integer(assignment.floats_used))
        return ["rax"]

    def save_variadic_registers(self) -> None:
        self._save_area = self.frame.new_slot(FrameSlot(_SAVE_AREA, 16))
        integers = list(enumerate(SYSTEM_V.integers))[self.parameters.integers_used :]
        floats = list(enumerate(SYSTEM_V.floats))[self.parameters.floats_used :]
        saved = [(i64, self.emit(mach.COPY, GPR, Reg(name)), 8 * n) for n, name in integers]
        saved += [
            (f64, self.emit(mach.COPY, XMM, Reg(name)), _SAVED_INTEGERS + 16 * n)
            for n, name in floats
        ]
        for kind, register, offset in saved:
            self.store(kind, register, Address(self._save_area, offset))

    @selects(ext.VaStartOp)
    def select_va_start(self, op: ext.VaStartOp) -> None:
        va_list, used = self.address(op.va_list), self.parameters
        self.store(i32, 8 * used.integers_used, va_list)
        self.store(i32, _SAVED_INTEGERS + 16 * used.floats_used, va_list + 4)
        self.store(i64, self.pointer(self.frame.incoming(used.stack_size, 0)), va_list + 8)
        self.store(i64, self.pointer(Address(self._save_area)), va_list + 16)
