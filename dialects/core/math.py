"""The `math` ops that xDSL lacks."""

from xdsl.ir import Dialect
from xdsl.printer import Printer

from .elementwise import ElementwiseOp, Signature, define


class _Clamp(ElementwiseOp):
    def print_operands(self, printer: Printer) -> None:
        value, *bounds = self.args
        printer.print_ssa_value(value)
        printer.print_string(" to ")
        with printer.in_square_brackets():
            printer.print_list(bounds, printer.print_ssa_value)


_TEST = Signature("f", "b", "f")

DIALECT = Dialect(
    "math",
    [
        define("math.erfc", Signature("f", "f", "f")),
        define("math.sincos", Signature("f", "ff", "f")),
        define("math.clampf", Signature("fff", "f", "f"), _Clamp),
        *(define(f"math.is{kind}", _TEST) for kind in ("nan", "inf", "finite", "normal")),
    ],
)
