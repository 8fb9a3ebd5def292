"""The ops of MLIR's `llvm` dialect that leave unsaid what the middle level spells out."""

from collections.abc import Mapping

from xdsl.dialects import llvm
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...diagnostics.ir import error_at
from ...dialects.ext import abi, build
from ...dialects.ext.dense import signalling_bits
from . import passing
from .lowering import number


class SpellOut(RewritePattern):
    def __init__(self, symbols: Mapping[str, Operation]) -> None:
        self.symbols = symbols

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if isinstance(op, llvm.CallOp):
            self._pass_as_declared(op)
        elif isinstance(op, llvm.FuncOp):
            self._gather_passing(op)
        elif isinstance(op, llvm.ConstantOp) and (value := _constant(op)) is not None:
            rewriter.replace(op, [], [value])

    def _pass_as_declared(self, op: llvm.CallOp) -> None:
        """In LLVM, the attributes of a callee's parameters hold for its direct calls too."""
        callee = self.symbols.get(op.callee.root_reference.data) if op.callee else None
        if isinstance(callee, llvm.FuncOp):
            type_ = callee.function_type
            if type_.is_variadic and op.var_callee_type is None:
                op.var_callee_type = type_
            if type_.inputs.data != op.operand_types[: len(type_.inputs)]:
                callee = None
        arguments = passing.stated("arg_attrs", len(abi.argument_passing(op)), op, callee)
        abi.set_passing(op, arguments, *passing.stated("res_attrs", 1, op, callee))

    def _gather_passing(self, op: llvm.FuncOp) -> None:
        for name in ("arg_attrs", "res_attrs"):
            if (found := op.attributes.pop(f"ext.{name}", None)) is not None:
                op.properties.setdefault(name, found)


def _constant(op: llvm.ConstantOp) -> SSAValue | None:
    """The attribute may have another type than the result, as in `(1 : index) : i64`."""
    value, type_ = op.value, op.result.type
    if isinstance(value, IntegerAttr) and isinstance(type_, IntegerType):
        is_plain = value.type == type_
    elif isinstance(value, FloatAttr) and isinstance(type_, AnyFloat):
        is_plain = value.type == type_ and signalling_bits(value) is None
    elif isinstance(value, IntegerAttr | FloatAttr):
        raise error_at(op, f"{value} is not a constant of the type {type_}")
    else:
        raise error_at(op, f"a constant of the type {type_} is not supported")
    return None if is_plain else number(build.Emitter.ahead_of(op), value, type_)
