"""`math`: the ops that xDSL lacks."""

from xdsl.ir import Operation
from xdsl.parser import Parser, UnresolvedOperand

from ....dialects.core.elementwise import SIGNATURES
from ....dialects.core.math import DIALECT
from .. import elementwise
from ..grammar import Syntax, operand_list

SYNTAX = Syntax()

_CLASSES = {op.name: op for op in DIALECT.operations}


def _operands(parser: Parser) -> list[UnresolvedOperand]:
    """`math.clampf` has its bounds in brackets."""
    operands = operand_list(parser)
    if parser.parse_optional_keyword("to"):
        operands += operand_list(parser, Parser.Delimiter.SQUARE)
    return operands


@SYNTAX.custom.on(*_CLASSES)
def _read(parser: Parser, name: str) -> Operation:
    return elementwise.read(parser, name, SIGNATURES[name], _operands).create(_CLASSES[name])
