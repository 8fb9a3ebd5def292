"""xDSL's printer, but for the floats whose bits it would change.

It prints a number by way of a Python float. That quiets a signalling NaN, and makes a tensor of
zeros of both signs look like a splat. A module with debug information is printed with its
locations.
"""

from dataclasses import dataclass
from typing import IO, Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerType,
    ModuleOp,
)
from xdsl.ir import Attribute
from xdsl.printer import Printer
from xdsl.syntax_printer import SyntaxPrinter
from xdsl.targets.mlir import MLIRTarget

from ..dialects.ext.debug_info import DEBUG_INFO
from ..dialects.ext.dense import contents, signalling_bits


class _ExactPrinter(Printer):
    def print_attribute(self, attribute: Attribute) -> None:
        if isinstance(attribute, DenseIntOrFPElementsAttr) and _needs_bytes(attribute):
            data, _ = contents(attribute)
            self.print_string(f'dense<"0x{data.hex().upper()}"> : ')
            self.print_attribute(attribute.type)
        elif isinstance(attribute, FloatAttr) and (bits := signalling_bits(attribute)):
            self.print_string(f"0x{bits:08x} : f32")
        else:
            super().print_attribute(attribute)


class _ExactSyntaxPrinter(_ExactPrinter, SyntaxPrinter):
    pass


def _needs_bytes(dense: DenseIntOrFPElementsAttr[Any]) -> bool:
    element: Any = dense.get_element_type()
    if isinstance(element, IntegerType | IndexType) or not len(dense):
        return False
    values = dense.get_values()
    printed = [values[0]] * len(values) if dense.is_splat() else values
    return element.pack(printed) != dense.data.data


@dataclass(frozen=True)
class ExactMLIRTarget(MLIRTarget):
    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        kind = _ExactSyntaxPrinter if self.syntax_highlight else _ExactPrinter
        printer = kind(
            stream=output,
            print_generic_format=self.print_generic_format,
            print_properties_as_attributes=self.print_properties_as_attributes,
            print_debuginfo=self.print_debuginfo or DEBUG_INFO in module.attributes,
        )
        printer.print_op(module)
        printer.print_metadata(ctx.loaded_dialects)
        output.write("\n\n")
