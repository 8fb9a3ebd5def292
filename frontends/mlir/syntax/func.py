"""`func`: indirect calls, and the attributes of a call's arguments."""

from xdsl.dialects import func
from xdsl.ir import Operation
from xdsl.parser import Parser

from ....dialects.core.func import CallIndirectOp
from ..grammar import Parts, Syntax, operand_list

SYNTAX = Syntax()


@SYNTAX.custom.on("func.call_indirect")
def _call_indirect(parser: Parser, name: str) -> Operation:
    start = parser.pos
    operands = [parser.parse_unresolved_operand(), *operand_list(parser, Parser.Delimiter.PAREN)]
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    values = parser.resolve_operands(operands, [type_, *type_.inputs], start)
    return Parts(name, values, type_.outputs.data, {}, attributes).create(CallIndirectOp)


@SYNTAX.generic.on("func.call")
def _call(parts: Parts) -> Operation:
    return parts.create_leniently(func.CallOp)


@SYNTAX.generic.on("func.func")
def _function(parts: Parts) -> Operation:
    return parts.create_leniently(func.FuncOp)
