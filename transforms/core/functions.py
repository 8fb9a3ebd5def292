"""`func`: functions, calls and returns."""

from xdsl.dialects import func, llvm
from xdsl.ir import Region

from ...diagnostics.ir import placed_at
from ...dialects.ext import build
from ...rewriting import Rewriter
from ..ssa.edit.edges import pruned_cfg
from . import passing
from .attributes import C_INTERFACE, is_kept
from .c_interface import c_interface
from .calling import call_function, linkage_of, output_type, packed, set_passing
from .lowering import Lowering, LowerOp, Unit, UnitPattern, Values
from .types import lower_type

_CONSUMED = (C_INTERFACE, "llvm.linkage", "linkage", "CConv", "ext.arg_attrs", "ext.res_attrs")


def _declare(op: func.FuncOp, unit: Unit) -> llvm.FuncOp:
    name, inputs, results = op.sym_name.data, op.function_type.inputs, op.function_type.outputs
    type_ = llvm.LLVMFunctionType([*map(lower_type, inputs)], output_type(name, results.data))
    new = build.function(name, type_, linkage_of(op, unit), Region())
    arguments = passing.of_values("arg_attrs", inputs.data, False, op)
    set_passing(unit, new, arguments, results.data, op)
    for key, value in op.attributes.items():
        if is_kept(op.name, key) and key not in _CONSUMED:
            is_property = key in new.get_irdl_definition().properties
            (new.properties if is_property else new.attributes)[key] = value
    return new


class LowerFunction(UnitPattern):
    """An `llvm.func` takes over the body, and gets a wrapper if it asks for a C interface."""

    roots = (func.FuncOp,)

    def rewrite(self, op: func.FuncOp, rewriter: Rewriter) -> None:
        if op.parent_op() is not self.unit.module:
            return
        with placed_at(op):
            new = _declare(op, self.unit)
            wrappers = [c_interface(op, new, self.unit)] if C_INTERFACE in op.attributes else []
        if op.body.first_block is not None:
            for block in pruned_cfg(op.body).blocks:
                new.body.add_block(op.body.detach_block(block))
        rewriter.replace(op, [new, *wrappers], ())


class LowerReturn(LowerOp):
    """Becomes `llvm.return`, of a struct if there are several results."""

    roots = (func.ReturnOp,)

    def lower(self, op: func.ReturnOp, lowering: Lowering) -> Values:
        function = op.parent_op()
        assert isinstance(function, llvm.FuncOp)
        values = packed(lowering.emit, function.function_type.output, lowering.all(op.operands))
        lowering.emit.insert(build.ret(*values))
        return ()


class LowerCall(LowerOp):
    """Becomes `llvm.call`."""

    roots = (func.CallOp,)

    def lower(self, op: func.CallOp, lowering: Lowering) -> Values:
        name, type_ = op.callee.root_reference.data, (op.operand_types, op.result_types)
        return call_function(
            lowering.emit, lowering.unit, name, type_, lowering.all(op.arguments), op
        )


PATTERNS = (LowerFunction, LowerReturn, LowerCall)
