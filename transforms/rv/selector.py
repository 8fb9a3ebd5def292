"""The pass that selects RV64 instructions, and what the ABI asks beyond its table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, SSAValue

from ...dialects import ext, mach, rv
from ...dialects.ext.abi import Extension, Passing
from ...dialects.ext.build import PTR
from ...dialects.mach import Instr, Reg
from ...dialects.mach.calling import WORD
from ...dialects.rv import GPR
from ..codegen.function import SelectionPass
from ..codegen.selection import selects, type_name
from .arithmetic import RVArithmetic
from .atomics import RVAtomics


class RVSelector(RVArithmetic, RVAtomics):
    makes_tail_calls = True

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


@dataclass(frozen=True)
class ConvertLLVMToRV(SelectionPass):
    """Select RV64GC instructions: each `llvm.func` becomes a `mach.func` of `rv` ops in SSA form.

    `optimize=false` neither hoists constants out of loops nor makes tail calls.
    """

    name = "convert-llvm-to-rv"
    selector = RVSelector
