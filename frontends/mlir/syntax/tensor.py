"""`tensor`."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, TensorType, UnitAttr, i64
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser

from ....dialects.core.tensor import (
    ExpandScalarOp,
    GatherOp,
    PadOp,
    ParallelInsertSliceOp,
    ReshapeOp,
    ScatterOp,
)
from ..grammar import (
    Parts,
    Syntax,
    colon_type,
    indices,
    integers,
    mixed_indices,
    operand_list,
    segment_sizes,
)

SYNTAX = Syntax()


@SYNTAX.generic.on("tensor.pad", "tensor.reshape")
def _stock_if_static(parts: Parts) -> Operation:
    types = [*(each.type for each in parts.operands), *parts.result_types]
    is_static = all(isinstance(each, TensorType) and each.has_static_shape() for each in types)
    if parts.name == "tensor.pad":
        return parts.create(tensor.PadOp if is_static else PadOp)
    return parts.create(tensor.ReshapeOp if is_static else ReshapeOp)


@SYNTAX.generic.on("tensor.expand_shape")
def _expansion(parts: Parts) -> Operation:
    is_scalar = parts.properties.get("reassociation") == ArrayAttr([])
    return parts.create(ExpandScalarOp if is_scalar else tensor.ExpandShapeOp)


@SYNTAX.custom.on("tensor.expand_shape")
def _expand_shape(parser: Parser, name: str) -> Operation:
    source = parser.parse_unresolved_operand()
    properties = {"reassociation": parser.parse_attribute()}
    parser.parse_keyword("output_shape")
    sizes, properties["static_output_shape"] = mixed_indices(parser)
    attributes = dict(parser.parse_optional_attr_dict())
    operands = [parser.resolve_operand(source, colon_type(parser)), *sizes]
    parser.parse_keyword("into")
    return _expansion(Parts(name, operands, [parser.parse_type()], properties, attributes))


@SYNTAX.custom.on("tensor.pad")
def _pad(parser: Parser, name: str) -> Operation:
    source, properties = parser.parse_unresolved_operand(), dict[str, Attribute]()
    if parser.parse_optional_keyword("nofold"):
        properties["nofold"] = UnitAttr()
    parser.parse_keyword("low")
    low, properties["static_low"] = mixed_indices(parser)
    parser.parse_keyword("high")
    high, properties["static_high"] = mixed_indices(parser)
    region, attributes = parser.parse_region(), dict(parser.parse_optional_attr_dict())
    operands = [parser.resolve_operand(source, colon_type(parser)), *low, *high]
    parser.parse_keyword("to")
    properties |= segment_sizes(1, len(low), len(high))
    return _stock_if_static(
        Parts(name, operands, [parser.parse_type()], properties, attributes, regions=[region])
    )


@SYNTAX.custom.on("tensor.reshape")
def _reshape(parser: Parser, name: str) -> Operation:
    start, source = parser.pos, parser.parse_unresolved_operand()
    operands = [source, *operand_list(parser, Parser.Delimiter.PAREN)]
    attributes = dict(parser.parse_optional_attr_dict())
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    values = parser.resolve_operands(operands, type_.inputs.data, start)
    return _stock_if_static(Parts(name, values, type_.outputs.data, attributes=attributes))


@SYNTAX.custom.on("tensor.gather", "tensor.scatter")
def _gather_or_scatter(parser: Parser, name: str) -> Operation:
    start, operands = parser.pos, [parser.parse_unresolved_operand()]
    if name == ScatterOp.name:
        parser.parse_keyword("into")
        operands.append(parser.parse_unresolved_operand())
    operands += operand_list(parser, Parser.Delimiter.SQUARE)
    key = parser.parse_keyword(f"{name.removeprefix('tensor.')}_dims")
    with parser.in_parens():
        properties: dict[str, Attribute] = {key: DenseArrayBase.from_list(i64, integers(parser))}
    if parser.parse_optional_keyword("unique"):
        properties["unique"] = UnitAttr()
    attributes = dict(parser.parse_optional_attr_dict())
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    values = parser.resolve_operands(operands, type_.inputs.data, start)
    parts = Parts(name, values, type_.outputs.data, properties, attributes)
    return parts.create(ScatterOp if name == ScatterOp.name else GatherOp)


@SYNTAX.custom.on("tensor.parallel_insert_slice")
def _parallel_insert_slice(parser: Parser, name: str) -> Operation:
    source = parser.parse_unresolved_operand()
    parser.parse_keyword("into")
    dest, properties = parser.parse_unresolved_operand(), dict[str, Attribute]()
    offsets, properties["static_offsets"] = mixed_indices(parser)
    sizes, properties["static_sizes"] = mixed_indices(parser)
    strides, properties["static_strides"] = mixed_indices(parser)
    properties |= segment_sizes(1, 1, len(offsets), len(sizes), len(strides))
    attributes = dict(parser.parse_optional_attr_dict())
    source = parser.resolve_operand(source, colon_type(parser))
    parser.parse_keyword("into")
    dest = parser.resolve_operand(dest, parser.parse_type())
    operands = [source, dest, *offsets, *sizes, *strides]
    return Parts(name, operands, [], properties, attributes).create(ParallelInsertSliceOp)


@SYNTAX.custom.on("tensor.empty")
def _empty(parser: Parser, name: str) -> Operation:
    sizes = indices(parser, Parser.Delimiter.PAREN)
    attributes = dict(parser.parse_optional_attr_dict())
    return Parts(name, sizes, [colon_type(parser)], attributes=attributes).create(tensor.EmptyOp)
