"""The pass that selects AArch64 instructions, and what the ABI asks beyond its table."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import i32, i64

from ...dialects import ext, mach
from ...dialects.ext.build import PTR
from ...dialects.mach import FrameSlot, Reg
from ...dialects.mach.calling import WORD
from ..codegen.addresses import Address
from ..codegen.function import SelectionPass
from ..codegen.selection import selects
from ..codegen.selector import BYTES_16
from .atomics import A64Atomics
from .vectors import A64Vectors


class A64Selector(A64Vectors, A64Atomics):
    makes_tail_calls = True

    _save_areas: list[tuple[Address, int]]
    """For the general and the float registers: where the saved ones start, and their bytes."""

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


@dataclass(frozen=True)
class ConvertLLVMToA64(SelectionPass):
    """Select AArch64 instructions: each `llvm.func` becomes a `mach.func` of `a64` ops in SSA form.

    `optimize=false` neither hoists constants out of loops nor makes tail calls.
    """

    name = "convert-llvm-to-a64"
    selector = A64Selector
