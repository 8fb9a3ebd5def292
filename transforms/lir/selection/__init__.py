"""Selection for x86-64, in three-address form and with explicit address arithmetic."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from ....diagnostics import Error
from ....dialects import ext
from ...codegen.function import SelectionPass
from ...codegen.selection import is_float, selects
from .atomics import AtomicRules
from .floats import FloatRules
from .frames import FrameRules
from .integers import IntegerRules
from .vectors import VectorRules
from .x87 import X87Rules

NATIVE_INTRINSICS = (
    *("smin", "smax", "umin", "umax", "abs", "smulh", "umulh"),
    *("ctlz", "cttz", "bswap", "fshl", "fshr", "fabs", "sqrt", "copysign"),
    *("ctpop", "floor", "ceil", "trunc", "rint"),
)


class X86Selector(IntegerRules, FloatRules, VectorRules, FrameRules, X87Rules, AtomicRules):
    @selects(ext.MulIntegratedOp)
    def select_integrated(self, op: ext.MulIntegratedOp) -> SSAValue:
        if is_float(op.result.type):
            return self.integrated_float_product(op)
        return self.integrated_product(op)

    @selects(ext.IntrinsicOp)
    def select_intrinsic(self, op: ext.IntrinsicOp) -> SSAValue:
        self.class_of(op.result.type)
        result = self.float_intrinsic(op) if op.intrinsic.on_floats else self.integer_intrinsic(op)
        if result is None:
            raise Error(f"x86_64 has no {op.intrinsic} of {op.result.type}; ext-expand rewrites it")
        return result


@dataclass(frozen=True)
class ConvertLLVMToLIR(SelectionPass):
    """Select x86-64 instructions for `llvm` and `ext` ops, with the System V calling convention.

    `optimize=false` shares no instruction between blocks, and moves none out of a loop.
    """

    name = "convert-llvm-to-lir"

    selector = X86Selector
