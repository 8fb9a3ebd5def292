"""Calls to functions of the C library and of the compiler's support library."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, f32, i8
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import ext
from ...dialects.ext import abi, build, linkage
from ...rewriting import current_rewriter

_C_NAMES = {ext.Intrinsic.MINNUM: "fmin", ext.Intrinsic.MAXNUM: "fmax"}


def function_for(op: ext.IntrinsicOp | llvm.FRemOp) -> str:
    """The function of `math.h` that does on doubles what a float op does."""
    if isinstance(op, llvm.FRemOp):
        return "fmod"
    return _C_NAMES.get(op.intrinsic, op.intrinsic.value)


def c_name(function: str, type_: Attribute) -> str:
    """The name in `math.h` of a function's form for this type."""
    return f"{function}f" if type_ == f32 else function


class Library:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module

    @cached_property
    def symbols(self) -> dict[str, Operation]:
        named = ((op.properties.get("sym_name"), op) for op in self.module.ops)
        return {name.data: op for name, op in named if isinstance(name, StringAttr)}

    def call(
        self,
        name: str,
        arguments: Sequence[SSAValue],
        result: Attribute | None,
        variadic: llvm.LLVMFunctionType | None = None,
    ) -> Operation:
        """A call, for the caller to insert. The function is declared if it has to be."""
        if (known := self.symbols.get(name)) is None or _was_taken_back(known):
            type_ = llvm.LLVMFunctionType([argument.type for argument in arguments], result)
            self.symbols[name] = build.function(name, variadic or type_)
            current_rewriter().append(self.symbols[name], self.module.body.block)
        elif _hides(known):
            raise error_at(known, f"'{name}' hides the library's function, which the code needs")
        return build.call(name, arguments, result, variadic)

    def string(self, data: bytes) -> str:
        """The name of a new constant that holds `data`."""
        names = (f".str.{number}" for number in count(len(self.symbols)))
        name = next(each for each in names if each not in self.symbols)
        value = ext.ImageAttr(ext.Image(len(data), (ext.Piece(0, data),)))
        type_ = llvm.LLVMArrayType(len(data), i8)
        self.symbols[name] = llvm.GlobalOp(type_, name, "internal", constant=True, value=value)
        current_rewriter().append(self.symbols[name], self.module.body.block)
        return name


def _was_taken_back(symbol: Operation) -> bool:
    """A pattern that could not finish takes its declarations along."""
    return symbol.parent is None and isinstance(symbol, llvm.FuncOp)


def _hides(symbol: Operation) -> bool:
    if isinstance(symbol, llvm.FuncOp):
        return abi.is_local(symbol) and linkage.has_definition(symbol)
    return not symbol.name.endswith(".func")
