"""lowerdeck behind xDSL's own JIT."""

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import IndexType, ModuleOp, NoneType
from xdsl.jit.c_type_context import CFuncSignature, register_builtin_types
from xdsl.jit.context import JITBackend
from xdsl.jit.function import RawJITFunc
from xdsl.jit.llvm.c_type_context import register_llvm_types, to_c_func_type
from xdsl.passes import ModulePass, PassPipeline
from xdsl.traits import SymbolTable
from xdsl.utils.exceptions import JITException

from ...diagnostics import Error
from .compiling import jit


class Backend(JITBackend):
    """Takes the place of xDSL's `LLVMJITBackend`. The core dialects need no `lowering`."""

    def __init__(self, lowering: Sequence[ModulePass] = (), *, opt_level: int = 2) -> None:
        super().__init__()
        register_builtin_types(self.c_type_context)
        register_llvm_types(self.c_type_context)
        self.c_type_context.register_type(IndexType, lambda _: "int64_t")
        self.lowering, self.opt_level = tuple(lowering), opt_level

    def jit(self, mlir_module: ModuleOp, symbol: str, ir_context: Context) -> RawJITFunc:
        module = mlir_module.clone()
        PassPipeline(self.lowering).apply(ir_context, module)
        signature = self._signature(module, symbol)
        try:
            return RawJITFunc(signature, getattr(jit(module, optimize=self.opt_level > 0), symbol))
        except (Error, AttributeError) as error:
            raise JITException(str(error)) from None

    def _signature(self, module: ModuleOp, symbol: str) -> CFuncSignature:
        function = SymbolTable.lookup_symbol(module, symbol)
        if isinstance(function, llvm.FuncOp):
            return to_c_func_type(self.c_type_context, function.function_type)
        if not isinstance(function, func.FuncOp):
            raise JITException(f"the module has no function '{symbol}'")
        output, *others = function.function_type.outputs.data or (NoneType(),)
        if others:
            raise JITException(f"'{symbol}' has several results, which a C signature cannot say")
        return self.c_type_context.to_c_func_type(function.function_type.inputs, output)
