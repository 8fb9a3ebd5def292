"""`index`."""

from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser, UnresolvedOperand

from ....dialects.core import index
from ....dialects.core.arith import INTEGER_PREDICATES
from ....dialects.core.elementwise import SIGNATURES
from .. import elementwise
from ..grammar import Parts, Syntax, operand_list

SYNTAX = Syntax()

_CLASSES = {op.name: op for op in (*index.BINARY_OPS, *index.CASTS, index.SizeOfOp)}


@SYNTAX.custom.on(*_CLASSES)
def _read(parser: Parser, name: str) -> Operation:
    return elementwise.read(parser, name, SIGNATURES[name]).create(_CLASSES[name])


def _in_parentheses(parser: Parser) -> list[UnresolvedOperand]:
    return operand_list(parser, Parser.Delimiter.PAREN)


@SYNTAX.custom.on("index.cmp")
def _comparison(parser: Parser, name: str) -> Operation:
    return elementwise.read(parser, name, SIGNATURES[name], _in_parentheses).create(index.CmpOp)


@SYNTAX.generic.on("index.cmp")
def _generic_comparison(parts: Parts) -> Operation:
    if "pred" in parts.properties:
        parts.properties["predicate"] = parts.properties.pop("pred")
    return parts.create(index.CmpOp)


@SYNTAX.attributes.on("#index")
def _predicate(parser: Parser) -> Attribute:
    """As its number, which is how `arith` has one."""
    with parser.in_angle_brackets():
        parser.parse_keyword("cmp_predicate")
        return elementwise.predicate(parser, INTEGER_PREDICATES)
