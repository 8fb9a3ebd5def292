"""Takes any `llvm` and `ext` IR to the subset that the optimiser and the back ends handle."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, VectorType
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker

from ....analysis.cfg import ops_in
from ....diagnostics import Error
from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import abi
from ...ssa.edit.builder import Builder
from ..formulas import expand
from ..library import Library
from . import foreign
from .parts import C_RESULT, Signature, is_legal
from .splitter import Splitter


@dataclass(frozen=True)
class LegalizePass(ModulePass):
    """Leave only integers of 1, 8, 16, 32 and 64 bits, `f32`, `f64` and pointers as values.

    Other integers and aggregates are split into such parts. A struct stays only where a function
    returns several registers. xDSL's `llvm.intr` ops become `ext.intrinsic` or calls to the C
    library. Any other type is refused.
    """

    name = "ext-legalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        triple = op.attributes.get(abi.TRIPLE)
        library = Library(op)
        variables = (each for each in op.ops if isinstance(each, llvm.GlobalOp))
        if names := {each.sym_name.data for each in variables if each.thread_local_ is not None}:
            PatternRewriteWalker(foreign.FindThreadLocals(names)).rewrite_module(op)
        for function in [each for each in op.ops if type(each) is llvm.FuncOp]:
            try:
                _legalize(function, library, triple.data if isinstance(triple, StringAttr) else "")
            except Error as error:
                raise error if error.place else error_at(function, error.cause) from None


def _legalize(function: llvm.FuncOp, library: Library, triple: str) -> None:
    type_, body = function.function_type, function.body
    is_clean = all(map(is_legal, (*type_.inputs.data, type_.output)))
    for each in (*type_.inputs.data, type_.output):
        if type(each) is VectorType:
            raise Error(f"the type {each} is not supported in a function's signature")
    intrinsics: list[ext.IntrinsicOp] = []
    for op in ops_in(body):
        for result in op.results:
            if not is_legal(result.type):
                is_clean = False
                if type(op) is ext.IntrinsicOp:
                    intrinsics.append(op)
            elif type(result.type) is VectorType and type(op) not in (ext.VectorOp, llvm.LoadOp):
                raise error_at(op, f"'{op.name}' on the type {result.type} is not supported")
        if type(op) in foreign.CANDIDATES:
            foreign.translate(op, library)
    if is_clean and all(is_legal(each.type) for block in body.blocks for each in block.args):
        return
    if intrinsics:
        builder = Builder(body)
        for op in intrinsics:
            expand(op, builder, keeps=lambda new: is_legal(new.result.type))
    signature = Signature.of(
        type_.inputs.data,
        abi.argument_passing(function),
        type_.output,
        triple,
        C_RESULT in function.attributes,
    )
    if body.first_block is not None:
        Splitter(function, library, triple).run(signature)
    function.function_type = llvm.LLVMFunctionType(
        signature.inputs, signature.output, type_.is_variadic
    )
    abi.set_passing(function, signature.passings, abi.result_passing(function))
