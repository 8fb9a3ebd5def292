"""`long double`, which the x87 unit computes and returns. Its stack is empty between ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import SSAValue

from ....dialects.ext.layout import size_of
from ....dialects.lir import OPS
from ...codegen import calls
from ...codegen.addresses import Address
from ...codegen.passing import long_double_result, stored
from ...codegen.selection import selects
from ...codegen.selector import Selector
from .accesses import memory_operand

_INLINE = {
    **{f"__{name}xf3": f"f{name}p" for name in ("add", "sub", "mul", "div")},
    **dict.fromkeys(("__extenddfxf2", "__truncxfdf2", "__truncxfsf2")),
}
"""Support functions that no library for x86-64 has, with what stands between load and store."""


def send_long_double(selector: Selector, address: Address) -> Sequence[str]:
    selector.add(OPS["fld80m"], *memory_operand(selector, address))
    return ()


def receive_long_double(selector: Selector, address: Address) -> None:
    selector.add(OPS["fstp80m"], *memory_operand(selector, address))


@selects(llvm.CallOp)
def select_call(selector: Selector, op: llvm.CallOp) -> SSAValue | None:
    callee = op.properties.get("callee")
    name = callee.root_reference.data if type(callee) is SymbolRefAttr else ""
    if name not in _INLINE or name in selector.unit.defined or len(op.results) != 1:
        return calls.select_call(selector, op)
    (result,), values = op.results, list(op.operands)
    if len(values) == 1:
        selector.store(values[0].type, values[0], address := selector.frame.scratch())
        selector.add(OPS["fld64m"], *memory_operand(selector, address))
    for pair in zip(values[::2], values[1::2], strict=False):
        selector.send_long_double(stored(selector, pair))
    if (arithmetic := _INLINE[name]) is not None:
        selector.add(OPS[arithmetic])
    if isinstance(result.type, llvm.LLVMStructType):
        return long_double_result(selector, result)
    address = selector.frame.scratch()
    selector.add(OPS[f"fstp{8 * size_of(result.type)}m"], *memory_operand(selector, address))
    return selector.load(result.type, address)
