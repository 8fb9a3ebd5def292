"""The ops of MLIR's `llvm` dialect that xDSL's classes cannot hold, and no one `ext` op means.

They only carry what was read to `convert-core-to-llvm`, which checks their types and spells them
out. All that MLIR has as a property is an attribute here. The reader gives xDSL's class of the same
name whenever it can, so these are in no `DIALECT`.
"""

from xdsl.dialects import llvm
from xdsl.irdl import IRDLOperation, irdl_op_definition, var_operand_def, var_result_def

INTRINSIC_OPS = (
    llvm.CallIntrinsicOp,
    llvm.MaskedStoreOp,
    llvm.VectorReduceFAddOp,
    llvm.VectorReduceFMulOp,
)
"""xDSL's classes that the middle level does not take either."""


class CarriedOp(IRDLOperation):
    args = var_operand_def()
    res = var_result_def()


_NAMES = """icmp fcmp select getelementptr ptrtoint inttoptr addrspacecast cmpxchg
    mlir.constant mlir.zero mlir.global_ctors mlir.global_dtors module_flags comdat"""

CARRIED: dict[str, type[CarriedOp]] = {
    name: irdl_op_definition(type("CarriedOp", (CarriedOp,), {"name": name}))
    for name in (f"llvm.{each}" for each in _NAMES.split())
}
