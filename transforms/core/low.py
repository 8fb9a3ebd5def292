"""Spells out what MLIR's ops leave unsaid, or say in another place than the middle level."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType, ModuleOp, i32
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from ...diagnostics.ir import error_at, placed_at
from ...dialects.core.llvm import CARRIED
from ...dialects.ext import abi, build, linkage
from ...dialects.ext.dense import signalling_bits
from ...rewriting import Pattern, Rewriter
from ..ext.emitter import PatternEmitter
from . import passing
from .attributes import is_kept
from .literals import literal

_MAIN = build.symbol("main")
_FLAG_THAT_IS_SET = re.compile(r'"([^"]*)",\s*[1-9]')


class GatherProperties(Pattern):
    """xDSL's custom syntaxes leave many of an op's properties among its other attributes."""

    roots = (IRDLOperation,)
    is_required = True

    def rewrite(self, op: IRDLOperation, rewriter: Rewriter) -> None:
        if not op.attributes or op.dialect_name() == "ext":
            return
        for name, definition in op.get_irdl_definition().properties.items():
            if name in op.attributes and is_kept(op.name, name):
                if not definition.constr.verifies(op.attributes[name]):
                    raise error_at(op, f"the attribute '{name}' cannot be {op.attributes[name]}")
                op.properties[name] = op.attributes.pop(name)
                rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class PassAsDeclared(Pattern):
    """In LLVM, the attributes of a callee's parameters hold for its direct calls too."""

    roots = (llvm.CallOp,)
    is_required = True

    symbols: Mapping[str, Operation]

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        before = op.properties | op.attributes
        callee = self.symbols.get(op.callee.root_reference.data) if op.callee else None
        if isinstance(callee, llvm.FuncOp):
            type_ = callee.function_type
            if type_.is_variadic and op.var_callee_type is None:
                op.var_callee_type = type_
            if type_.inputs.data != op.operand_types[: len(type_.inputs)]:
                callee = None
        arguments = passing.stated("arg_attrs", len(abi.argument_passing(op)), op, callee)
        abi.set_passing(op, arguments, *passing.stated("res_attrs", 1, op, callee))
        if op.properties | op.attributes != before:
            rewriter.notify_op_modified(op)


class GatherPassing(Pattern):
    """Makes properties of the attributes in which a stored function says how it is called."""

    roots = (llvm.FuncOp,)
    is_required = True

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        for name in ("arg_attrs", "res_attrs"):
            if (found := op.attributes.pop(f"ext.{name}", None)) is not None:
                op.properties.setdefault(name, found)
                rewriter.notify_op_modified(op)


class FollowModuleFlags(Pattern):
    """Keeps of a module's flags what bears on linking. A table of comdats has nothing to keep."""

    roots = (CARRIED["llvm.module_flags"], CARRIED["llvm.comdat"])
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if isinstance(module := op.parent_op(), ModuleOp) and "flags" in op.attributes:
            linkage.follow_flags(module, _FLAG_THAT_IS_SET.findall(str(op.attributes["flags"])))
            rewriter.notify_op_modified(module)
        rewriter.erase(op)


class ExitWithZero(Pattern):
    """A `main` without a result gives the exit status 0, as a `func.func` does."""

    roots = (llvm.FuncOp, llvm.CallOp)
    is_required = True

    def rewrite(self, op: llvm.FuncOp | llvm.CallOp, rewriter: Rewriter) -> None:
        if isinstance(op, llvm.CallOp):
            if op.callee == _MAIN and not op.results:
                call = llvm.CallOp.create(
                    operands=op.operands,
                    result_types=[i32],
                    properties=op.properties,
                    attributes=op.attributes,
                )
                rewriter.replace(op, call, ())
        elif op.sym_name == _MAIN.root_reference and op.function_type.output == build.VOID:
            type_ = op.function_type
            op.function_type = llvm.LLVMFunctionType(type_.inputs, i32, type_.is_variadic)
            rewriter.notify_op_modified(op)
            for exit_ in (block.last_op for block in op.body.blocks):
                if isinstance(exit_, llvm.ReturnOp):
                    status = PatternEmitter.ahead_of(exit_).constant(0, i32)
                    rewriter.replace(exit_, build.ret(status))


class RetypeConstant(Pattern):
    """The attribute may have another type than the result, as in `(1 : index) : i64`."""

    roots = (llvm.ConstantOp,)
    is_required = True

    def rewrite(self, op: llvm.ConstantOp, rewriter: Rewriter) -> None:
        value, type_ = op.value, op.result.type
        if isinstance(value, IntegerAttr) and isinstance(type_, IntegerType):
            is_plain = value.type == type_
        elif isinstance(value, FloatAttr) and isinstance(type_, AnyFloat):
            is_plain = value.type == type_ and signalling_bits(value) is None
        else:
            is_plain = False
        if not is_plain:
            with placed_at(op):
                rewriter.replace(op, (), [literal(PatternEmitter.ahead_of(op), value, type_)])
