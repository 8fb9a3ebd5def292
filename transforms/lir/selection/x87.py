"""`long double`, which the x87 unit computes and returns. Its stack is empty between ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import SSAValue

from ....dialects.ext.layout import size_of
from ....dialects.lir import OPS
from ...codegen import calls
from ...codegen.addresses import Address
from ...codegen.passing import long_double_result, stored
from ...codegen.selection import selects
from .operands import OperandRules

_INLINE = {
    **{f"__{name}xf3": f"f{name}p" for name in ("add", "sub", "mul", "div")},
    **dict.fromkeys(("__extenddfxf2", "__truncxfdf2", "__truncxfsf2")),
}
"""Support functions that no library for x86-64 has, with what stands between load and store."""


class X87Rules(OperandRules):
    def send_long_double(self, address: Address) -> Sequence[str]:
        self.add(OPS["fld80m"], *self.memory(address))
        return ()

    def receive_long_double(self, address: Address) -> None:
        self.add(OPS["fstp80m"], *self.memory(address))

    @selects(llvm.CallOp)
    def select_call(self, op: llvm.CallOp) -> SSAValue | None:
        name = op.callee.string_value() if op.callee else ""
        if name not in _INLINE or name in self.unit.defined or len(op.results) != 1:
            return calls.select_call(self, op)
        (result,), values = op.results, list(op.operands)
        if len(values) == 1:
            self.store(values[0].type, values[0], address := self.frame.scratch())
            self.add(OPS["fld64m"], *self.memory(address))
        for pair in zip(values[::2], values[1::2], strict=False):
            self.send_long_double(stored(self, pair))
        if (arithmetic := _INLINE[name]) is not None:
            self.add(OPS[arithmetic])
        if isinstance(result.type, llvm.LLVMStructType):
            return long_double_result(self, result)
        self.add(
            OPS[f"fstp{8 * size_of(result.type)}m"], *self.memory(address := self.frame.scratch())
        )
        return self.load(result.type, address)
