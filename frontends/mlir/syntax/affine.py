"""The `affine` dialect."""

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    ArrayAttr,
    BoolAttr,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    TensorType,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)
from xdsl.parser import Parser

from ....dialects.core import affine as ours
from ....dialects.core import dma
from ....ir.text import next_token
from ..affine_maps import OverValues
from ..grammar import (
    Parts,
    Syntax,
    arrow_types,
    colon_type,
    indices,
    mixed_indices,
    segment_sizes,
    type_list,
)
from ..regions import body, counters
from ..transfers import transfer_parts
from .memref import combining, memref_type, prefetch_hints

SYNTAX = Syntax()
_PAREN, _SQUARE = Parser.Delimiter.PAREN, Parser.Delimiter.SQUARE
_ACCESSES: dict[str, type[Operation]] = {
    each.name: each
    for each in (affine.LoadOp, affine.StoreOp, affine.VectorLoadOp, affine.VectorStoreOp)
}


@SYNTAX.custom.on("affine.dma_start", "affine.dma_wait")
def _transfer(parser: Parser, name: str) -> Operation:
    op_class = dma.AffineStartOp if name.endswith("start") else dma.AffineWaitOp
    return transfer_parts(parser, name).create(op_class)


@SYNTAX.generic.on(*_ACCESSES)
def _access(parts: Parts) -> Operation:
    """xDSL prints the wrong operand for a symbol that follows dimensions, so each becomes one."""
    op = parts.create(_ACCESSES[parts.name])
    stated = op.properties.get("map")
    if isinstance(stated, AffineMapAttr) and stated.data.num_symbols and stated.data.num_dims:
        old = stated.data
        results = tuple(_without_symbols(each, old.num_dims) for each in old.results)
        op.properties["map"] = AffineMapAttr(AffineMap(old.num_dims + old.num_symbols, 0, results))
    return op


def _without_symbols(root: AffineExpr, dimensions: int) -> AffineExpr:
    stack: list[AffineExpr] = []
    for node in root.post_order():
        if isinstance(node, AffineBinaryOpExpr):
            rhs, lhs = stack.pop(), stack.pop()
            node = AffineBinaryOpExpr(node.kind, lhs, rhs)
        elif isinstance(node, AffineSymExpr):
            node = AffineExpr.dimension(dimensions + node.position)
        stack.append(node)
    return stack[0]


def _subscripts(parser: Parser) -> tuple[list[SSAValue], dict[str, Attribute]]:
    """`[%i + 1, symbol(%n)]`: the operands, and the property that holds the map."""
    values = OverValues(parser)
    results = parser.parse_comma_separated_list(_SQUARE, values.expression)
    return values.operands, {"map": values.map_of(results)}


@SYNTAX.custom.on(*_ACCESSES)
def _custom_access(parser: Parser, name: str) -> Operation:
    stored = parser.parse_unresolved_operand() if name.endswith("store") else None
    if stored is not None:
        parser.parse_punctuation(",")
    array, (operands, properties) = parser.parse_unresolved_operand(), _subscripts(parser)
    attributes, type_ = parser.parse_optional_attr_dict(), memref_type(parser)
    accessed = type_.element_type
    if "vector" in name:
        parser.parse_punctuation(",")
        accessed = parser.parse_type()
    operands.insert(0, parser.resolve_operand(array, type_))
    if stored is not None:
        operands.insert(0, parser.resolve_operand(stored, accessed))
    results = [accessed] if stored is None else []
    return _access(Parts(name, operands, results, properties, attributes))


@SYNTAX.custom.on("affine.prefetch")
def _prefetch(parser: Parser, name: str) -> Operation:
    array, (operands, properties) = parser.parse_unresolved_operand(), _subscripts(parser)
    properties |= prefetch_hints(parser)
    attributes = parser.parse_optional_attr_dict()
    operands.insert(0, parser.resolve_operand(array, memref_type(parser)))
    return Parts(name, operands, (), properties, attributes).create(ours.PrefetchOp)


def _applied(parser: Parser, kind: type[Attribute]) -> tuple[Attribute, list[SSAValue]]:
    """`#map(%i)[%n]`, or the same with a set."""
    start, found = parser.pos, parser.parse_attribute()
    if not isinstance(found, AffineMapAttr | AffineSetAttr) or not isinstance(found, kind):
        parser.raise_error(f"expected an {kind.name}", start)
    dimensions = indices(parser, _PAREN) if next_token(parser).text == "(" else []
    symbols = indices(parser) if next_token(parser).text == "[" else []
    if len(dimensions) + len(symbols) != found.data.num_dims + found.data.num_symbols:
        parser.raise_error("there must be an operand for each dimension and each symbol", start)
    return found, dimensions + symbols


_OF_A_MAP = {each.name: each for each in (affine.ApplyOp, affine.MinOp, ours.MaxOp)}


@SYNTAX.custom.on(*_OF_A_MAP)
def _of_a_map(parser: Parser, name: str) -> Operation:
    map_, operands = _applied(parser, AffineMapAttr)
    attributes = parser.parse_optional_attr_dict()
    return Parts(name, operands, [IndexType()], {"map": map_}, attributes).create(_OF_A_MAP[name])


@SYNTAX.custom.on("affine.if")
def _if(parser: Parser, name: str) -> Operation:
    condition, operands = _applied(parser, AffineSetAttr)
    results, then = arrow_types(parser), body(parser, affine.YieldOp.create)
    has_else = parser.parse_optional_keyword("else") is not None
    regions = [then, body(parser, affine.YieldOp.create) if has_else else Region()]
    attributes = parser.parse_optional_attr_dict()
    parts = Parts(name, operands, results, {"condition": condition}, attributes, regions=regions)
    return parts.create(affine.IfOp)


@SYNTAX.generic.on("affine.parallel")
def _parallel(parts: Parts) -> Operation:
    return parts.create(ours.ParallelOp if parts.result_types else affine.ParallelOp)


def _bounds(parser: Parser, parts: Parts, side: str, keyword: str) -> None:
    """`(0, max(%i, 2))`."""
    values = OverValues(parser)

    def group() -> list[AffineExpr]:
        if parser.parse_optional_keyword(keyword) is None:
            return [values.expression()]
        return parser.parse_comma_separated_list(_PAREN, values.expression)

    groups = parser.parse_comma_separated_list(_PAREN, group)
    sizes = DenseIntOrFPElementsAttr.from_list(TensorType(i32, [len(groups)]), [*map(len, groups)])
    parts.properties[f"{side}BoundsGroups"] = sizes
    parts.properties[f"{side}BoundsMap"] = values.map_of([e for each in groups for e in each])
    parts.operands = [*parts.operands, *values.operands]


@SYNTAX.custom.on("affine.parallel")
def _custom_parallel(parser: Parser, name: str) -> Operation:
    parts, arguments = Parts(name), counters(parser)
    parser.parse_punctuation("=")
    _bounds(parser, parts, "lower", "max")
    parser.parse_keyword("to")
    _bounds(parser, parts, "upper", "min")
    steps, reductions = [1] * len(arguments), list[Attribute]()
    if parser.parse_optional_keyword("step"):
        steps = parser.parse_comma_separated_list(_PAREN, parser.parse_integer)
    if parser.parse_optional_keyword("reduce"):
        reductions += parser.parse_comma_separated_list(_PAREN, lambda: combining(parser))
    parts.properties["steps"] = ArrayAttr(IntegerAttr(step, i64) for step in steps)
    parts.properties["reductions"] = ArrayAttr(reductions)
    parts.result_types = arrow_types(parser)
    parts.regions = [body(parser, affine.YieldOp.create, arguments)]
    parts.attributes = parser.parse_optional_attr_dict()
    return _parallel(parts)


@SYNTAX.generic.on("affine.linearize_index")
def _generic_linearize(parts: Parts) -> Operation:
    """MLIR prints `disjoint = false` where the flag is not set."""
    if parts.properties.get("disjoint") == BoolAttr.from_bool(False):
        del parts.properties["disjoint"]
    return parts.create(ours.LinearizeIndexOp)


@SYNTAX.custom.on("affine.linearize_index")
def _linearize(parser: Parser, name: str) -> Operation:
    is_disjoint, subscripts = parser.parse_optional_keyword("disjoint"), indices(parser)
    parser.parse_keyword("by")
    dynamic, static = mixed_indices(parser, _PAREN)
    properties = {"static_basis": static, **segment_sizes(len(subscripts), len(dynamic))}
    if is_disjoint:
        properties["disjoint"] = UnitAttr()
    attributes = parser.parse_optional_attr_dict()
    parts = Parts(name, subscripts + dynamic, [colon_type(parser)], properties, attributes)
    return parts.create(ours.LinearizeIndexOp)


@SYNTAX.custom.on("affine.delinearize_index")
def _delinearize(parser: Parser, name: str) -> Operation:
    linear = parser.resolve_operand(parser.parse_unresolved_operand(), IndexType())
    parser.parse_keyword("into")
    dynamic, static = mixed_indices(parser, _PAREN)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    parts = Parts(name, [linear, *dynamic], type_list(parser), {"static_basis": static}, attributes)
    return parts.create(ours.DelinearizeIndexOp)
