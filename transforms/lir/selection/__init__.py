"""Selection for x86-64, in three-address form and with explicit address arithmetic."""

from ...codegen.function import SelectionPass
from .selector import X86Selector

NATIVE_INTRINSICS = (
    *("smin", "smax", "umin", "umax", "abs", "smulh", "umulh"),
    *("ctlz", "cttz", "bswap", "fshl", "fshr", "fabs", "sqrt", "copysign", "minnum", "maxnum"),
    *("ctpop@popcnt", "floor@sse4.1", "ceil@sse4.1", "trunc@sse4.1", "rint@sse4.1", "fma@fma"),
)


class ConvertLLVMToLIR(SelectionPass):
    """Select x86-64 instructions for `llvm` and `ext` ops, with the System V calling convention.

    `optimize=false` shares no instruction between blocks, and moves none out of a loop.
    """

    name = "convert-llvm-to-lir"
    selector = X86Selector
