"""`llvm.intr.*`. What MLIR has as a property, and LLVM as an argument, stays an attribute."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, StringAttr, f32, f64, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser

from .....ir.text import next_token
from ...grammar import Parts, colon_type, operand_list, segment_sizes, type_list, typed_operands
from .control import call_signature
from .table import SYNTAX, XDSL_CLASSES, as_in_xdsl

_PREFIX = "llvm.intr."
_ROUNDING_MODES = {"towardzero": 0, "tonearest": 1, "upward": 2, "downward": 3}
_ROUNDING_MODES |= {"tonearestaway": 4, "dynamic": 7}
_EXCEPTIONS = ("ignore", "maytrap", "strict")
_GIVING_THEIR_TYPE = ("expect", "expect.with.probability", "ssa.copy", "launder.invariant.group")


@SYNTAX.generic.on(f"{_PREFIX}*")
def _make(parts: Parts) -> Operation:
    """xDSL's classes are kept for what the middle level takes as it is."""
    is_plain = all(each.type in (f32, f64, llvm.LLVMPointerType()) for each in parts.operands)
    if is_plain and parts.name in XDSL_CLASSES:
        return as_in_xdsl(parts)
    if parts.name == f"{_PREFIX}assume":  # Its bundles are promises too.
        parts.operands, parts.properties = parts.operands[:1], {}
    parts.properties["intrin"] = StringAttr(f"llvm.{parts.name.removeprefix(_PREFIX)}")
    parts.properties |= segment_sizes(len(parts.operands), 0)
    return parts.create_leniently(llvm.CallIntrinsicOp)


@SYNTAX.custom.on(f"{_PREFIX}*")
def _read(parser: Parser, name: str) -> Operation:
    start, parts, short = parser.pos, Parts(name), name.removeprefix(_PREFIX)
    is_enclosed = next_token(parser).text == "("
    operands = operand_list(
        parser, Parser.Delimiter.PAREN if is_enclosed else Parser.Delimiter.NONE
    )
    if mode := parser.parse_optional_keyword_in(_ROUNDING_MODES):
        parts.properties["roundingmode"] = IntegerAttr(_ROUNDING_MODES[mode], i64)
    if behaviour := parser.parse_optional_keyword_in(_EXCEPTIONS):
        parts.properties["fpExceptionBehavior"] = IntegerAttr(_EXCEPTIONS.index(behaviour), i64)
    parts.attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    if next_token(parser).text == "(":
        types = call_signature(parser, parts)
    else:
        types = type_list(parser)
        if short in ("masked.store", "masked.scatter"):
            parser.parse_keyword("into")
            types.insert(1, parser.parse_type())
        elif parser.parse_optional_keyword_in(("into", "to")):
            parts.result_types = [parser.parse_type()]
        elif not operands:
            types, parts.result_types = [], types
        elif short in _GIVING_THEIR_TYPE:
            types, parts.result_types = types * len(operands), types
    parts.operands = parser.resolve_operands(operands, types, start)
    return _make(parts)


@SYNTAX.custom.on(f"{_PREFIX}trap", f"{_PREFIX}debugtrap")
def _read_bare(parser: Parser, name: str) -> Operation:
    return _make(Parts(name, attributes=parser.parse_optional_attr_dict()))


@SYNTAX.custom.on(f"{_PREFIX}assume")
def _read_assumption(parser: Parser, name: str) -> Operation:
    def bundle() -> None:
        parser.parse_str_literal()
        with parser.in_parens():
            typed_operands(parser)

    condition = parser.parse_unresolved_operand()
    parser.parse_optional_comma_separated_list(Parser.Delimiter.SQUARE, bundle)
    value = parser.resolve_operand(condition, colon_type(parser))
    return _make(Parts(name, [value], attributes=parser.parse_optional_attr_dict()))


@SYNTAX.custom.on(f"{_PREFIX}vacopy")
def _read_list_copy(parser: Parser, name: str) -> Operation:
    start, source = parser.pos, parser.parse_unresolved_operand()
    parser.parse_keyword("to")
    destination = parser.parse_unresolved_operand()
    parser.parse_punctuation(":")
    return _make(
        Parts(name, parser.resolve_operands([destination, source], type_list(parser), start))
    )


@SYNTAX.custom.on(f"{_PREFIX}vector.insert", f"{_PREFIX}vector.extract")
def _read_part(parser: Parser, name: str) -> Operation:
    """`%part, %whole[2] : part into whole`, or `%whole[2] : part from whole`."""
    operands = operand_list(parser)
    with parser.in_square_brackets():
        attributes: dict[str, Attribute] = {"pos": IntegerAttr(parser.parse_integer(), i64)}
    attributes |= parser.parse_optional_attr_dict()
    part = colon_type(parser)
    parser.parse_keyword_in(("into", "from"))
    whole = parser.parse_type()
    values: list[SSAValue] = [parser.resolve_operand(operands[-1], whole)]
    values += [parser.resolve_operand(each, part) for each in operands[:-1]]
    return _make(Parts(name, values, [whole if len(values) > 1 else part], {}, attributes))


@SYNTAX.custom.on(*(f"{_PREFIX}dbg.{kind}" for kind in ("value", "declare", "label")))
def _read_debugging(parser: Parser, name: str) -> Operation:
    while parser.parse_optional_attribute() is not None:
        pass
    if not parser.parse_optional_punctuation("="):
        return _make(Parts(name))
    return _make(Parts(name, typed_operands(parser)))
