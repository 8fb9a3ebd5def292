"""MLIR's `index` dialect, which xDSL lacks."""

from xdsl.dialects.builtin import BoolAttr, IndexType, IntegerAttr, i1
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, prop_def, result_def, traits_def
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..definition import op_definition
from .arith import INTEGER_PREDICATES
from .elementwise import ElementwiseOp, Signature, define


class _Comparison(ElementwiseOp):
    def print_operands(self, printer: Printer) -> None:
        printer.print_string(str(self.predicate_name))
        with printer.in_parens():
            printer.print_list(self.args, printer.print_ssa_value)


@op_definition
class ConstantOp(IRDLOperation):
    name = "index.constant"

    value = prop_def(IntegerAttr[IndexType])
    result = result_def(IndexType())
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"


@op_definition
class BoolConstantOp(IRDLOperation):
    name = "index.bool.constant"

    value = prop_def(BoolAttr)
    result = result_def(i1)
    traits = traits_def(Pure())
    assembly_format = "attr-dict $value"


_BINARY = """add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu
    shl shrs shru and or xor"""

BINARY_OPS = tuple(define(f"index.{name}", Signature("xx", "x")) for name in _BINARY.split())
CASTS = tuple(define(f"index.cast{sign}", Signature("i", "j", "i to j")) for sign in "su")
CmpOp = define("index.cmp", Signature("xx", "b", "", INTEGER_PREDICATES), _Comparison)
SizeOfOp = define("index.sizeof", Signature("", "x"))

DIALECT = Dialect("index", [*BINARY_OPS, *CASTS, CmpOp, SizeOfOp, ConstantOp, BoolConstantOp])
