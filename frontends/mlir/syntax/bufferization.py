"""`bufferization`."""

from xdsl.dialects.bufferization import Bufferization
from xdsl.dialects.builtin import UnitAttr, i1
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException

from ....dialects.core.bufferization import WIDER, DeallocOp
from ..grammar import Parts, Syntax, colon_type, operand_list, segment_sizes, typed_operands

SYNTAX = Syntax()

_STOCK = {each.name: each for each in Bufferization.operations}


@SYNTAX.generic.on(*WIDER)
def _stock_if_it_verifies(parts: Parts) -> Operation:
    op = parts.create(_STOCK[parts.name])
    try:
        op.verify()
    except VerifyException:
        op.erase()
        return parts.create(WIDER[parts.name])
    return op


def _flags(parser: Parser) -> dict[str, Attribute]:
    words = ("restrict", "writable", "read_only")
    return {word: UnitAttr() for word in words if parser.parse_optional_keyword(word)}


@SYNTAX.custom.on("bufferization.clone", "bufferization.to_tensor", "bufferization.to_buffer")
def _conversion(parser: Parser, name: str) -> Operation:
    source, flags = parser.parse_unresolved_operand(), _flags(parser)
    attributes = dict(parser.parse_optional_attr_dict())
    operand = parser.resolve_operand(source, colon_type(parser))
    parser.parse_keyword("to")
    return _stock_if_it_verifies(Parts(name, [operand], [parser.parse_type()], flags, attributes))


@SYNTAX.custom.on("bufferization.materialize_in_destination")
def _materialize(parser: Parser, name: str) -> Operation:
    start, source = parser.pos, parser.parse_unresolved_operand()
    parser.parse_keyword("in")
    flags, dest = _flags(parser), parser.parse_unresolved_operand()
    attributes = dict(parser.parse_optional_attr_dict())
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    operands = parser.resolve_operands([source, dest], type_.inputs.data, start)
    return _stock_if_it_verifies(Parts(name, operands, type_.outputs.data, flags, attributes))


@SYNTAX.custom.on("bufferization.dealloc")
def _dealloc(parser: Parser, name: str) -> Operation:
    memrefs, conditions, retained = [], [], []
    if parser.parse_optional_punctuation("("):
        memrefs = typed_operands(parser)
        parser.parse_punctuation(")")
        parser.parse_keyword("if")
        listed = operand_list(parser, Parser.Delimiter.PAREN)
        conditions = [parser.resolve_operand(each, i1) for each in listed]
    if parser.parse_optional_keyword("retain"):
        with parser.in_parens():
            retained = typed_operands(parser)
    sizes = segment_sizes(len(memrefs), len(conditions), len(retained))
    attributes = dict(parser.parse_optional_attr_dict())
    operands = [*memrefs, *conditions, *retained]
    return Parts(name, operands, [i1] * len(retained), sizes, attributes).create(DeallocOp)
