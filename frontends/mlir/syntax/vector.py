"""The `vector` ops whose syntax no format string describes, and the choice between xDSL's class
and our wider one."""

from math import prod
from typing import NoReturn

from xdsl.dialects import vector
from xdsl.dialects.builtin import ArrayAttr, BytesAttr, DictionaryAttr, StringAttr, VectorType
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ....diagnostics import Error
from ....dialects.core.vector import DIALECT, accesses, computing, shapes
from ....ir.text import next_token, resume_from
from ..grammar import Parts, Syntax, arrow_types, colon_type, operand_list, type_list

SYNTAX = Syntax()

_OURS = {op.name: op for op in DIALECT.operations}
_XDSLS = {op.name: op for op in vector.Vector.operations if op.name in _OURS}


def _narrowest(ours: Operation) -> Operation:
    """xDSL's class if it can hold the op, as that is the one which users' patterns match."""
    properties = dict(ours.properties)
    if properties.get("punctuation") == accesses.NEWLINE:
        del properties["punctuation"]
    theirs = _XDSLS[ours.name].create(
        operands=ours.operands,
        result_types=ours.result_types,
        properties=properties,
        attributes=ours.attributes,
    )
    try:
        ours.verify()
        theirs.verify()
    except VerifyException:
        theirs.erase()
        return ours
    ours.erase()
    return theirs


@SYNTAX.generic.on(*_XDSLS)
def _either_generic(parts: Parts) -> Operation:
    return _narrowest(parts.create(_OURS[parts.name]))


@SYNTAX.custom.on(*(_XDSLS.keys() - {"vector.print"}))
def _either_custom(parser: Parser, name: str) -> Operation:
    return _narrowest(_OURS[name].parse(parser))


def _refuse_scalable(name: str) -> NoReturn:
    raise Error(f"'{name}' is for scalable vectors, which are not supported")


_SCALABLE = ("vector.vscale", "vector.scalable.extract", "vector.scalable.insert")
SYNTAX.custom.on(*_SCALABLE)(lambda _, name: _refuse_scalable(name))
SYNTAX.generic.on(*_SCALABLE)(lambda parts: _refuse_scalable(parts.name))


def _vector_type(parser: Parser) -> VectorType:
    start = parser.pos
    if not isa(type_ := parser.parse_type(), VectorType):
        parser.raise_error("expected a vector type", start)
    return type_


def _printed_value(parser: Parser) -> UnresolvedOperand | None:
    """MLIR writes a newline as a bare `vector.print`, so a name may be the next op's result."""
    start, value = parser.pos, parser.parse_optional_unresolved_operand()
    if (
        value is None
        or not parser.parse_optional_punctuation(":")
        or next_token(parser).text.isdigit()
    ):
        resume_from(parser, start)
        return None
    return value


@SYNTAX.custom.on("vector.print")
def _print(parser: Parser, name: str) -> Operation:
    parts = Parts(name)
    if (source := _printed_value(parser)) is not None:
        parts.operands = [parser.resolve_operand(source, parser.parse_type())]
    while True:
        if parser.parse_optional_keyword("punctuation"):
            mark = accesses.PunctuationAttr.parse_parameter(parser)
            parts.properties["punctuation"] = accesses.PunctuationAttr(mark)
        elif parser.parse_optional_keyword("str"):
            data = parser.parse_optional_bytes_literal()
            text = StringAttr(parser.parse_str_literal()) if data is None else BytesAttr(data)
            parts.properties["stringLiteral"] = text
        else:
            parts.attributes = parser.parse_optional_attr_dict()
            return _either_generic(parts)


@SYNTAX.custom.on("vector.from_elements")
def _from_elements(parser: Parser, name: str) -> Operation:
    elements, attributes = operand_list(parser), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    type_ = _vector_type(parser)
    operands = [parser.resolve_operand(each, type_.element_type) for each in elements]
    return Parts(name, operands, [type_], attributes=attributes).create(shapes.FromElementsOp)


@SYNTAX.custom.on("vector.to_elements")
def _to_elements(parser: Parser, name: str) -> Operation:
    source, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    type_ = _vector_type(parser)
    operands = [parser.resolve_operand(source, type_)]
    lanes = [type_.element_type] * prod(type_.get_shape())
    return Parts(name, operands, lanes, attributes=attributes).create(shapes.ToElementsOp)


@SYNTAX.custom.on("vector.outerproduct")
def _outer_product(parser: Parser, name: str) -> Operation:
    start = parser.pos
    operands, attributes = operand_list(parser), parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    lhs = _vector_type(parser)
    parser.parse_punctuation(",")
    rhs = parser.parse_type()
    factors = [each for each in (lhs, rhs) if isa(each, VectorType)]
    result = VectorType(
        lhs.element_type,
        [size for each in factors for size in each.shape],
        ArrayAttr(flag for each in factors for flag in each.scalable_dims),
    )
    types = [lhs, rhs, result] if len(operands) > 2 else [lhs, rhs]
    values = parser.resolve_operands(operands, types, start)
    return Parts(name, values, [result], attributes=attributes).create(computing.OuterProductOp)


def _iterator(spelling: Attribute) -> Attribute:
    if not isinstance(spelling, StringAttr):
        return spelling
    if spelling.data not in tuple(computing.IteratorType):
        raise Error(f"'{spelling.data}' is not an iterator type")
    return computing.IteratorTypeAttr(computing.IteratorType(spelling.data))


@SYNTAX.custom.on("vector.contract")
def _contract(parser: Parser, name: str) -> Operation:
    start, trait = parser.pos, parser.parse_attribute()
    if not isinstance(trait, DictionaryAttr):
        parser.raise_error("expected a dictionary with the maps and the iterators", start)
    operands = operand_list(parser)
    attributes = {**trait.data, **parser.parse_optional_attr_dict()}
    if isa(iterators := attributes.get("iterator_types"), ArrayAttr):
        attributes["iterator_types"] = ArrayAttr(map(_iterator, iterators))
    parser.parse_punctuation(":")
    factors = type_list(parser)
    parser.parse_keyword("into")
    result = parser.parse_type()
    values = parser.resolve_operands(operands, [*factors, result], start)
    return Parts(name, values, [result], attributes=attributes).create(computing.ContractOp)


@SYNTAX.custom.on("vector.mask")
def _mask(parser: Parser, name: str) -> Operation:
    """The masked op has no names for its results, which are yielded without a word."""
    start, operands, body = parser.pos, operand_list(parser), parser.parse_region()
    if not body.blocks:
        body = Region(Block())
    if not isinstance(last := body.blocks[0].last_op, computing.YieldOp):
        body.blocks[0].add_op(computing.YieldOp.create(operands=last.results if last else ()))
    attributes = parser.parse_optional_attr_dict()
    mask, results = colon_type(parser), arrow_types(parser)
    types = [mask, *results[:1]] if len(operands) > 1 else [mask]
    values = parser.resolve_operands(operands, types, start)
    parts = Parts(name, values, results, attributes=attributes, regions=[body])
    return parts.create(computing.MaskOp)
