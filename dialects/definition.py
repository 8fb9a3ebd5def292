"""Defines an op as xDSL does, but reads its assembly format only when text is first met."""

from functools import cache
from typing import TypeVar

from xdsl.irdl import IRDLOperation, irdl_op_definition
from xdsl.irdl.declarative_assembly_format import FormatProgram
from xdsl.parser import Parser

_Op = TypeVar("_Op", bound=IRDLOperation)


def op_definition(cls: type[_Op]) -> type[_Op]:
    """`irdl_op_definition`, which spends two thirds of its time on a format that no build needs."""
    text = cls.assembly_format
    if text is None:
        return irdl_op_definition(cls)
    cls.assembly_format = None
    definition = irdl_op_definition(cls).get_irdl_definition()
    cls.assembly_format = definition.assembly_format = text
    program = cache(lambda: FormatProgram.from_str(text, definition))

    def parse(op_class: type[_Op], parser: Parser) -> _Op:
        return program().parse(parser, op_class)

    cls.parse = classmethod(parse)  # pyright: ignore[reportAttributeAccessIssue]
    cls.print = lambda self, printer: program().print(printer, self)
    return cls
