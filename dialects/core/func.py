"""Functions as values, which xDSL's `func` lacks."""

from xdsl.dialects.builtin import ArrayAttr, FlatSymbolRefAttrConstr, FunctionType
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition


@op_definition
class ConstantOp(IRDLOperation):
    name = "func.constant"

    value = prop_def(FlatSymbolRefAttrConstr)
    result = result_def(FunctionType)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value `:` type($result)"


@op_definition
class CallIndirectOp(IRDLOperation):
    name = "func.call_indirect"

    callee = operand_def(FunctionType)
    arguments = var_operand_def()
    res = var_result_def()
    arg_attrs = opt_prop_def(ArrayAttr)
    res_attrs = opt_prop_def(ArrayAttr)

    def verify_(self) -> None:
        if self.callee.type != FunctionType.from_lists(self.arguments.types, self.result_types):
            raise VerifyException(f"this is not a call of a function of type {self.callee.type}")

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.callee)
        with printer.in_parens():
            printer.print_list(self.arguments, printer.print_ssa_value)
        printer.print_op_attributes(self.properties | self.attributes)
        printer.print_string(f" : {self.callee.type}")


DIALECT = Dialect("func", [ConstantOp, CallIndirectOp])
