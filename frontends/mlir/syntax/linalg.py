"""`linalg`. A named op gets the body that MLIR gives it, and xDSL's class if that can hold it."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    AffineMapAttr,
    AnyFloat,
    ArrayAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    DictionaryAttr,
    IntegerAttr,
    IntegerType,
    ShapedType,
    StringAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import ConvOperation, PoolingOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.utils.hints import isa

from ....diagnostics import Error
from ....dialects.core.linalg import (
    OURS,
    STOCK,
    WINOGRAD,
    WINOGRAD_SCHEMES,
    IndexOp,
    PackOp,
    SoftmaxOp,
)
from ....dialects.linalg.generic import STRUCTURED, element_of, generic_of, named_body
from ....dialects.linalg.named import NAMED
from ..grammar import (
    Parts,
    Syntax,
    arrow_types,
    colon_type,
    integers,
    mixed_indices,
    segment_sizes,
    type_list,
    typed_operands,
)

SYNTAX = Syntax()

_WITH_OWN_MAPS = {
    f"linalg.{name}" for name in ("matmul", "batch_matmul", "batch_reduce_matmul", "elementwise")
}
"""MLIR wants their maps in the generic form, even if they are the default."""
_MATMUL_MAPS = linalg.MatmulOp.get_irdl_definition().properties["indexing_maps"].default_value


def _fits_stock_class(parts: Parts) -> bool:
    """xDSL's class must verify, and print all that the op says."""
    given = {**parts.attributes, **parts.properties}
    if parts.name not in OURS or parts.name not in STOCK:
        return parts.name in STOCK
    if parts.name == "linalg.reduce":
        return len(parts.operands) == 2
    if "cast" in given or given.get("indexing_maps", _MATMUL_MAPS) != _MATMUL_MAPS:
        return False
    if not all(isinstance(element_of(each), IntegerType | AnyFloat) for each in parts.operands):
        return False
    named, scalars = NAMED[parts.name], [not isinstance(v.type, ShapedType) for v in parts.operands]
    if len(scalars) != named.inputs + 1:
        return False
    return bool(named.subscripts) or scalars[0] == (parts.name == "linalg.fill") == any(scalars)


@SYNTAX.generic.on(*STRUCTURED)
def _structured(parts: Parts) -> Operation:
    parts.attributes.pop("linalg.memoized_indexing_maps", None)
    op_class = STOCK[parts.name] if _fits_stock_class(parts) else OURS[parts.name]
    if issubclass(op_class, ConvOperation | PoolingOperation):
        ones = DenseIntElementsAttr.from_list(TensorType(i64, [2]), [1, 1])
        for name in ("strides", "dilations"):
            parts.properties.setdefault(name, parts.attributes.pop(name, ones))
    op = parts.create(op_class)
    if parts.name in _WITH_OWN_MAPS and "indexing_maps" not in op.properties:
        op.properties["indexing_maps"] = ArrayAttr(map(AffineMapAttr, generic_of(op).maps))
    if op_class is not linalg.GenericOp and len(op.regions) == 1:
        for index in [each for each in op.walk() if each.parent_op() is op]:
            if isinstance(index, linalg.IndexOp) and index.parent is not None:
                _widen(index, index.parent)
    return op


def _widen(index: linalg.IndexOp, block: Block) -> None:
    wider = IndexOp.create(result_types=index.result_types, properties=index.properties)
    wider.location = index.location
    block.insert_op_before(wider, index)
    index.result.replace_all_uses_with(wider.result)
    block.erase_op(index)


def _group(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    """`ins(%a, %b : f32, f32)`, or nothing."""
    if parser.parse_optional_keyword(keyword) is None:
        return []
    with parser.in_parens():
        return typed_operands(parser)


def _assigned(parser: Parser, keyword: str) -> bool:
    """Whether `keyword =` comes next."""
    return bool(parser.parse_optional_keyword(keyword) and parser.parse_punctuation("="))


def _array(parser: Parser, keyword: str) -> dict[str, Attribute]:
    """`keyword = [1, 2]`, as a property."""
    parser.parse_keyword(keyword)
    parser.parse_punctuation("=")
    return {keyword: DenseArrayBase.from_list(i64, integers(parser))}


def _operands(parser: Parser, name: str) -> Parts:
    """`{attributes} ins(...) outs(...)`."""
    attributes = dict(parser.parse_optional_attr_dict())
    inputs, outputs = _group(parser, "ins"), _group(parser, "outs")
    if _assigned(parser, "attrs"):
        attributes |= parser.parse_optional_attr_dict()
    results = [each.type for each in outputs if isinstance(each.type, TensorType)]
    sizes = segment_sizes(len(inputs), len(outputs))
    return Parts(name, [*inputs, *outputs], results, sizes, attributes)


def _with_hidden_body(parser: Parser, parts: Parts, start: int) -> Operation:
    try:
        given = {**parts.attributes, **parts.properties}
        parts.regions = [named_body(parts.name, parts.operands, given, UNKNOWN_LOC)]
    except Error as error:
        parser.raise_error(error.cause, start)
    return _structured(parts)


@SYNTAX.custom.on(*NAMED, "linalg.elementwise")
def _named(parser: Parser, name: str) -> Operation:
    start, properties = parser.pos, dict[str, Attribute]()
    for keyword in ("kind", "indexing_maps"):
        if _assigned(parser, keyword):
            properties[keyword] = parser.parse_attribute()
    parts = _operands(parser, name)
    parts.properties |= properties
    parts.result_types = arrow_types(parser)
    return _with_hidden_body(parser, parts, start)


@SYNTAX.custom.on("linalg.generic")
def _generic(parser: Parser, name: str) -> Operation:
    start = parser.pos
    if not isinstance(traits := parser.parse_optional_attribute(), DictionaryAttr):
        parser.raise_error("expected 'indexing_maps' and 'iterator_types'", start)
    parts = _operands(parser, name)
    parts.attributes |= traits.data
    iterators = parts.attributes.get("iterator_types")
    if not isa(iterators, ArrayAttr[StringAttr | IteratorTypeAttr]):
        parser.raise_error("expected 'iterator_types'", start)
    parts.attributes["iterator_types"] = ArrayAttr(
        IteratorTypeAttr(IteratorType(each.data)) for each in iterators
    )
    parts.regions = [parser.parse_region()]
    parts.result_types = []
    if parser.parse_optional_punctuation("->"):
        listed = parser.parse_optional_comma_separated_list(
            Parser.Delimiter.PAREN, parser.parse_type
        )
        parts.result_types = type_list(parser) if listed is None else listed
    return parts.create(linalg.GenericOp)


@SYNTAX.custom.on("linalg.transpose", "linalg.broadcast")
def _rearrangement(parser: Parser, name: str) -> Operation:
    start, parts = parser.pos, _operands(parser, name)
    parts.properties = _array(parser, "permutation" if name == "linalg.transpose" else "dimensions")
    parts.attributes |= parser.parse_optional_attr_dict()
    return _with_hidden_body(parser, parts, start)


@SYNTAX.custom.on("linalg.map", "linalg.reduce")
def _map_or_reduce(parser: Parser, name: str) -> Operation:
    """The body is either written out, or is one op that is named in braces at the front."""
    payload = None
    if parser.parse_optional_punctuation("{"):
        start, payload_name = parser.pos, parser.parse_identifier()
        payload = Parts(payload_name, attributes=dict(parser.parse_optional_attr_dict()))
        if (payload_class := parser.ctx.op_class(payload_name)) is None:  # pyright: ignore
            parser.raise_error(f"there is no op '{payload_name}'", start)
        parser.parse_punctuation("}")
    parts = _operands(parser, name)
    parts.properties = _array(parser, "dimensions") if name == "linalg.reduce" else {}
    parts.attributes |= parser.parse_optional_attr_dict()
    if payload is None:
        arguments = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_argument)
        parts.regions = [parser.parse_region(arguments)]
    else:
        block = Block(arg_types=[element_of(each) for each in parts.operands])
        *inputs, output = block.args
        payload.operands = inputs if name == "linalg.map" else [output, *inputs]
        payload.result_types = [output.type]
        inner = payload.create(payload_class)  # pyright: ignore[reportPossiblyUnboundVariable]
        block.add_ops([inner, linalg.YieldOp(*inner.results)])
        parts.regions = [Region(block)]
    return _structured(parts)


@SYNTAX.custom.on("linalg.softmax")
def _softmax(parser: Parser, name: str) -> Operation:
    attributes = dict(parser.parse_optional_attr_dict())
    parser.parse_keyword("dimension")
    with parser.in_parens():
        properties: dict[str, Attribute] = {"dimension": IntegerAttr(parser.parse_integer(), i64)}
    operands = [*_group(parser, "ins"), *_group(parser, "outs")]
    return Parts(name, operands, arrow_types(parser), properties, attributes).create(SoftmaxOp)


@SYNTAX.custom.on(*WINOGRAD)
def _winograd(parser: Parser, name: str) -> Operation:
    parts = Parts(name, attributes=dict(parser.parse_optional_attr_dict()))
    parser.parse_keyword("fmr")
    with parser.in_parens():
        scheme = parser.parse_keyword_in(WINOGRAD_SCHEMES)
    parts.properties["fmr"] = IntegerAttr(WINOGRAD_SCHEMES.index(scheme), i32)
    parts.operands = [*_group(parser, "ins"), *_group(parser, "outs")]
    parts.result_types = arrow_types(parser)
    return parts.create(WINOGRAD[name])


@SYNTAX.custom.on("linalg.pack", "linalg.unpack")
def _pack(parser: Parser, name: str) -> Operation:
    source, padding = parser.parse_unresolved_operand(), _group(parser, "padding_value")
    properties: dict[str, Attribute] = {}
    if _assigned(parser, "outer_dims_perm"):
        properties["outer_dims_perm"] = DenseArrayBase.from_list(i64, integers(parser))
    properties |= _array(parser, "inner_dims_pos")
    parser.parse_keyword("inner_tiles")
    parser.parse_punctuation("=")
    tiles, properties["static_inner_tiles"] = mixed_indices(parser)
    parser.parse_keyword("into")
    dest, attributes = parser.parse_unresolved_operand(), dict(parser.parse_optional_attr_dict())
    source = parser.resolve_operand(source, colon_type(parser))
    parser.parse_punctuation("->")
    dest = parser.resolve_operand(dest, parser.parse_type())
    if name == PackOp.name:
        properties |= segment_sizes(1, 1, len(padding), len(tiles))
    operands = [source, dest, *padding, *tiles]
    return Parts(name, operands, [dest.type], properties, attributes).create(OURS[name])
