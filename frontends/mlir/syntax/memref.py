"""The `memref` dialect. An op gets xDSL's class wherever that can hold it."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    AffineMapAttr,
    BoolAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.hints import isa

from ....dialects.core import dma
from ....dialects.core import memref as ours
from ....ir.text import next_token
from ..grammar import (
    Parts,
    Syntax,
    colon_type,
    indices,
    mixed_indices,
    operand_list,
    segment_sizes,
    type_list,
)
from ..literals import LiteralParser
from ..transfers import transfer_parts

SYNTAX = Syntax()
_CLASSES = {each.name: each for each in (*memref.MemRef.operations, *ours.DIALECT.operations)}
_WIDER = {
    each.name: each
    for each in (
        *(ours.RankOp, ours.ExtractAlignedPointerAsIndexOp, ours.MemorySpaceCastOp),
        *(ours.ReinterpretCastOp, ours.CopyOp),
    )
}


@SYNTAX.generic.on(*_WIDER)
def _op(parts: Parts) -> Operation:
    is_wider = parts.name in _WIDER and not _fits_xdsl(parts)
    return parts.create((_WIDER if is_wider else _CLASSES)[parts.name])


def _fits_xdsl(parts: Parts) -> bool:
    if not parts.operands or not isinstance(source := parts.operands[0].type, MemRefType):
        return False
    if parts.name == "memref.copy":
        target = parts.operands[-1].type
        return isinstance(target, MemRefType) and target.shape == source.shape
    sizes = parts.properties.get("static_sizes")
    if not isinstance(sizes, DenseArrayBase):
        return True
    shapes = [each.get_shape() for each in parts.result_types if isinstance(each, MemRefType)]
    return shapes == [sizes.get_values()]


@SYNTAX.generic.on("memref.load", "memref.store")
def _access(parts: Parts) -> Operation:
    """xDSL's classes have no property for the alignment."""
    if "alignment" in parts.properties:
        parts.attributes["alignment"] = parts.properties.pop("alignment")
    return _op(parts)


@SYNTAX.generic.on("memref.global")
def _global(parts: Parts) -> Operation:
    stated = parts.attributes | parts.properties
    if "sym_visibility" not in stated:
        parts.properties["sym_visibility"] = StringAttr("public")
    return parts.create(memref.GlobalOp if "initial_value" in stated else ours.ExternalGlobalOp)


def memref_type(parser: Parser) -> MemRefType[Attribute]:
    """`: memref<4xf32>`."""
    start, type_ = parser.pos, colon_type(parser)
    if not isa(type_, MemRefType):
        parser.raise_error("expected a ranked memref type", start, parser.pos)
    return type_


@SYNTAX.custom.on("memref.global")
def _custom_global(parser: Parser, name: str) -> Operation:
    parts = Parts(name)
    if (visibility := parser.parse_optional_str_literal()) is not None:
        parts.properties["sym_visibility"] = StringAttr(visibility)
    if parser.parse_optional_keyword("constant"):
        parts.properties["constant"] = UnitAttr()
    parts.properties["sym_name"] = parser.parse_symbol_name()
    parts.properties["type"] = type_ = memref_type(parser)
    if parser.parse_optional_punctuation("="):
        parts.properties["initial_value"] = _initial_value(parser, type_)
    parts.attributes = parser.parse_optional_attr_dict()
    return _global(parts)


def _initial_value(parser: Parser, type_: MemRefType[Any]) -> Attribute:
    if parser.parse_optional_keyword("uninitialized"):
        return UnitAttr()
    if not type_.has_static_shape():
        parser.raise_error("a global must have a static shape")
    tensor = TensorType(type_.element_type, type_.shape)
    if next_token(parser).text == "dense_resource" and isinstance(parser, LiteralParser):
        missing = "the text does not hold the elements of this resource"
        return parser.expect(lambda: parser.parse_dense_resource(tensor), missing)
    if next_token(parser).text == "sparse" and isinstance(parser, LiteralParser):
        return parser.parse_sparse(tensor)
    parser.parse_keyword("dense", " or 'uninitialized'")
    return parser.parse_dense_int_or_fp_elements_attr(tensor)


def _source_to_result(parser: Parser, name: str, between: Callable[[Parts], None]) -> Parts:
    """`%m ... {attributes} : type to type`."""
    source, parts = parser.parse_unresolved_operand(), Parts(name)
    between(parts)
    parts.attributes = parser.parse_optional_attr_dict()
    parts.operands = [parser.resolve_operand(source, colon_type(parser)), *parts.operands]
    parser.parse_keyword("to")
    parts.result_types = [parser.parse_type()]
    return parts


@SYNTAX.custom.on("memref.cast", "memref.memory_space_cast")
def _cast(parser: Parser, name: str) -> Operation:
    return _op(_source_to_result(parser, name, lambda parts: None))


@SYNTAX.custom.on("memref.realloc")
def _realloc(parser: Parser, name: str) -> Operation:
    def size(parts: Parts) -> None:
        if next_token(parser).text == "(":
            parts.operands = indices(parser, Parser.Delimiter.PAREN)

    return _op(_source_to_result(parser, name, size))


@SYNTAX.custom.on("memref.transpose")
def _transpose(parser: Parser, name: str) -> Operation:
    def permutation(parts: Parts) -> None:
        parts.properties["permutation"] = AffineMapAttr(parser.parse_affine_map())

    return _op(_source_to_result(parser, name, permutation))


@SYNTAX.custom.on("memref.reinterpret_cast")
def _reinterpret_cast(parser: Parser, name: str) -> Operation:
    def geometry(parts: Parts) -> None:
        groups: list[list[SSAValue]] = []
        for before, key in (
            ("to offset", "offsets"),
            (", sizes", "sizes"),
            (", strides", "strides"),
        ):
            for word in (*before.split(), ":"):
                parser.parse_characters(word)
            values, parts.properties[f"static_{key}"] = mixed_indices(parser)
            groups.append(values)
        parts.operands = [value for group in groups for value in group]
        parts.properties |= segment_sizes(1, *map(len, groups))

    return _op(_source_to_result(parser, name, geometry))


@SYNTAX.custom.on("memref.copy")
def _copy(parser: Parser, name: str) -> Operation:
    start, operands = parser.pos, operand_list(parser)
    attributes, source = parser.parse_optional_attr_dict(), colon_type(parser)
    parser.parse_keyword("to")
    values = parser.resolve_operands(operands, [source, parser.parse_type()], start)
    return _op(Parts(name, values, attributes=attributes))


@SYNTAX.custom.on("memref.dim", "memref.rank", "memref.extract_aligned_pointer_as_index")
def _query(parser: Parser, name: str) -> Operation:
    attributes, source = parser.parse_optional_attr_dict(), parser.parse_unresolved_operand()
    others = (
        indices(parser, Parser.Delimiter.NONE) if parser.parse_optional_punctuation(",") else []
    )
    attributes |= parser.parse_optional_attr_dict()
    operands, result = [parser.resolve_operand(source, colon_type(parser)), *others], IndexType()
    if parser.parse_optional_punctuation("->"):
        result = parser.parse_type()
        attributes |= parser.parse_optional_attr_dict()
    return _op(Parts(name, operands, [result], attributes=attributes))


def _with_function_type(parser: Parser, parts: Parts, *operands: UnresolvedOperand) -> Operation:
    """`{attributes} : (types) -> type`, whose types are those of the operands before the others."""
    parts.attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    start, type_ = parser.pos, parser.parse_function_type()
    parts.operands = [*parser.resolve_operands(operands, type_.inputs.data, start), *parts.operands]
    parts.result_types = type_.outputs.data
    return _op(parts)


@SYNTAX.custom.on("memref.reshape")
def _reshape(parser: Parser, name: str) -> Operation:
    source, shape = parser.parse_unresolved_operand(), operand_list(parser, Parser.Delimiter.PAREN)
    return _with_function_type(parser, Parts(name), source, *shape)


def combining(parser: Parser) -> Attribute:
    """`addf` or `"addf"`."""
    start, word = parser.pos, parser.parse_optional_str_literal() or parser.parse_identifier()
    if not word.islower() or word.upper() not in ours.Combining.__members__:
        parser.raise_error(f"'{word}' is not a way to combine values", start)
    return IntegerAttr(ours.Combining[word.upper()].value, i64)


@SYNTAX.custom.on("memref.atomic_rmw")
def _atomic(parser: Parser, name: str) -> Operation:
    kind, operands = combining(parser), operand_list(parser)
    return _with_function_type(parser, Parts(name, indices(parser), (), {"kind": kind}), *operands)


@SYNTAX.custom.on("memref.generic_atomic_rmw")
def _generic_atomic(parser: Parser, name: str) -> Operation:
    array, at, type_ = parser.parse_unresolved_operand(), indices(parser), memref_type(parser)
    parts = Parts(name, [parser.resolve_operand(array, type_), *at], [type_.element_type])
    parts.regions = [parser.parse_region()]
    parts.attributes = parser.parse_optional_attr_dict()
    return _op(parts)


def prefetch_hints(parser: Parser) -> dict[str, Attribute]:
    """`, read, locality<3>, data`."""

    def is_second(first: str, second: str) -> Attribute:
        parser.parse_punctuation(",")
        if not (found := parser.parse_optional_keyword(second)):
            parser.parse_keyword(first, f" or '{second}'")
        return BoolAttr.from_bool(found is not None)

    hints = {"isWrite": is_second("read", "write")}
    parser.parse_punctuation(",")
    parser.parse_keyword("locality")
    with parser.in_angle_brackets():
        hints["localityHint"] = IntegerAttr(parser.parse_integer(), i32)
    return hints | {"isDataCache": is_second("instr", "data")}


@SYNTAX.custom.on("memref.prefetch")
def _prefetch(parser: Parser, name: str) -> Operation:
    array, at, hints = parser.parse_unresolved_operand(), indices(parser), prefetch_hints(parser)
    attributes = parser.parse_optional_attr_dict()
    operands = [parser.resolve_operand(array, memref_type(parser)), *at]
    return _op(Parts(name, operands, (), hints, attributes))


@SYNTAX.custom.on("memref.distinct_objects")
def _distinct_objects(parser: Parser, name: str) -> Operation:
    start, operands, attributes = (
        parser.pos,
        operand_list(parser),
        parser.parse_optional_attr_dict(),
    )
    parser.parse_punctuation(":")
    types = type_list(parser)
    return _op(Parts(name, parser.resolve_operands(operands, types, start), types, {}, attributes))


@SYNTAX.custom.on("memref.dma_start", "memref.dma_wait")
def _custom_transfer(parser: Parser, name: str) -> Operation:
    return _transfer(transfer_parts(parser, name))


@SYNTAX.generic.on("memref.dma_start", "memref.dma_wait")
def _transfer(parts: Parts) -> Operation:
    """xDSL's `dma_start` states the sizes of its groups of operands, and MLIR's does not."""
    if parts.name == "memref.dma_wait":
        tag = parts.operands[0].type if parts.operands else None
        fits_xdsl = isa(tag, MemRefType) and tag.element_type == i32
    else:
        fits_xdsl = "operandSegmentSizes" in parts.attributes | parts.properties
    if fits_xdsl:
        return _op(parts)
    return parts.create(dma.StartOp if parts.name == "memref.dma_start" else dma.WaitOp)
