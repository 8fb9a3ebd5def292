"""The syntax that `arith`, `math`, `index` and `complex` share."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i32, i64
from xdsl.ir import Attribute
from xdsl.parser import Parser, UnresolvedOperand

from ...dialects.core.elementwise import Signature
from .grammar import Parts, operand_list

_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def predicate(parser: Parser, names: Sequence[str]) -> IntegerAttr:
    start, word = parser.pos, parser.parse_identifier_or_str_literal()
    if word not in names:
        parser.raise_error(f"the predicate must be one of {', '.join(names)}", start)
    return IntegerAttr(names.index(word), i64)


def _flags(parser: Parser) -> dict[str, Attribute]:
    flags: dict[str, Attribute] = {}
    if mode := parser.parse_optional_keyword_in(_ROUNDING_MODES):
        flags["roundingmode"] = IntegerAttr(_ROUNDING_MODES.index(mode), i32)
    if parser.parse_optional_keyword("exact"):
        flags["isExact"] = UnitAttr()
    if parser.parse_optional_keyword("overflow"):
        promised = arith.IntegerOverflowAttr.parse_parameter(parser)
        flags["overflowFlags"] = arith.IntegerOverflowAttr(promised)
    if parser.parse_optional_keyword("fastmath"):
        flags["fastmath"] = arith.FastMathFlagsAttr(arith.FastMathFlagsAttr.parse_parameter(parser))
    return flags


def _written_types(parser: Parser, signature: Signature) -> dict[str, Attribute]:
    if not (letters := signature.written_letters):
        return {}
    parser.parse_punctuation(":")
    first = parser.parse_type()
    if len(letters) == 1:
        return {letters[0]: first}
    if " to " in signature.written:
        parser.parse_keyword("to")
    elif letters[0] != "k":
        parser.parse_punctuation(",")
    elif not parser.parse_optional_punctuation(","):
        return {letters[1]: first}
    return {letters[0]: first, letters[1]: parser.parse_type()}


def read(
    parser: Parser,
    name: str,
    signature: Signature,
    read_operands: Callable[[Parser], list[UnresolvedOperand]] = operand_list,
) -> Parts:
    start, properties = parser.pos, dict[str, Attribute]()
    if signature.predicates:
        properties["predicate"] = predicate(parser, signature.predicates)
        parser.parse_optional_punctuation(",")
    operands = read_operands(parser) if signature.operands else []
    properties |= _flags(parser)
    attributes = parser.parse_optional_attr_dict()
    known = _written_types(parser, signature)
    values = parser.resolve_operands(operands, signature.types(signature.operands, known), start)
    return Parts(name, values, signature.types(signature.results, known), properties, attributes)
