"""The `scf` dialect."""

from collections.abc import Sequence

from xdsl.dialects import scf
from xdsl.dialects.builtin import DenseArrayBase, IndexType, UnitAttr, i1, i64
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.parser import Parser

from ....dialects.core.scf import ForallOp, InParallelOp
from ..grammar import (
    Parts,
    Syntax,
    arrow_types,
    indices,
    mixed_indices,
    operand_list,
    segment_sizes,
    type_list,
)
from ..regions import Carried, assignments, body, carried, counters

SYNTAX = Syntax()
_PAREN = Parser.Delimiter.PAREN


@SYNTAX.generic.on("scf.for", "scf.execute_region")
def _with_flags(parts: Parts) -> Operation:
    """xDSL's classes have no properties for `unsignedCmp` and `no_inline`."""
    for flag in ("unsignedCmp", "no_inline"):
        if flag in parts.properties:
            parts.attributes[flag] = parts.properties.pop(flag)
    return parts.create(scf.ForOp if parts.name == "scf.for" else scf.ExecuteRegionOp)


def _finish(parser: Parser, parts: Parts, op_class: type[Operation]) -> Operation:
    parts.attributes |= parser.parse_optional_attr_dict()
    return parts.create(op_class)


def _carried_after(parser: Parser, keyword: str) -> Carried:
    if parser.parse_optional_keyword(keyword) is None:
        return Carried()
    return carried(parser, assignments(parser), arrow_types(parser))


@SYNTAX.custom.on("scf.for")
def _for(parser: Parser, name: str) -> Operation:
    is_unsigned = parser.parse_optional_keyword("unsigned") is not None
    counter, bounds = parser.parse_argument(expect_type=False), []
    for word in ("=", "to", "step"):
        parser.parse_characters(word)
        bounds.append(parser.parse_unresolved_operand())
    values = _carried_after(parser, "iter_args")
    type_ = parser.parse_type() if parser.parse_optional_punctuation(":") else IndexType()
    operands = [*(parser.resolve_operand(each, type_) for each in bounds), *values.initial]
    region = body(parser, scf.YieldOp, [counter.resolve(type_), *values.arguments])
    parts = Parts(name, operands, values.types, regions=[region])
    if is_unsigned:
        parts.attributes["unsignedCmp"] = UnitAttr()
    return _finish(parser, parts, scf.ForOp)


@SYNTAX.custom.on("scf.if")
def _if(parser: Parser, name: str) -> Operation:
    condition = parser.resolve_operand(parser.parse_unresolved_operand(), i1)
    results, then = arrow_types(parser), body(parser, scf.YieldOp)
    otherwise = body(parser, scf.YieldOp) if parser.parse_optional_keyword("else") else Region()
    return _finish(parser, Parts(name, [condition], results, regions=[then, otherwise]), scf.IfOp)


@SYNTAX.custom.on("scf.while")
def _while(parser: Parser, name: str) -> Operation:
    pairs = assignments(parser)
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    values = carried(parser, pairs, type_.inputs.data)
    before = parser.parse_region(values.arguments)
    parser.parse_keyword("do")
    regions = [before, parser.parse_region()]
    parts = Parts(name, values.initial, type_.outputs.data, regions=regions)
    if (attributes := parser.parse_optional_attr_dict_with_keyword()) is not None:
        parts.attributes |= attributes.data
    return parts.create(scf.WhileOp)


@SYNTAX.custom.on("scf.execute_region")
def _execute_region(parser: Parser, name: str) -> Operation:
    parts = Parts(name, (), arrow_types(parser))
    if parser.parse_optional_keyword("no_inline"):
        parts.attributes["no_inline"] = UnitAttr()
    parts.regions = [parser.parse_region()]
    return _finish(parser, parts, scf.ExecuteRegionOp)


@SYNTAX.custom.on("scf.index_switch")
def _index_switch(parser: Parser, name: str) -> Operation:
    value = parser.resolve_operand(parser.parse_unresolved_operand(), IndexType())
    parts = Parts(name, [value], attributes=parser.parse_optional_attr_dict())
    if parser.parse_optional_punctuation("->"):
        parts.result_types = type_list(parser)
    cases: list[int] = []
    regions: list[Region] = []
    while parser.parse_optional_keyword("case"):
        cases.append(parser.parse_integer())
        regions.append(body(parser, scf.YieldOp))
    parser.parse_keyword("default")
    parts.regions = [body(parser, scf.YieldOp), *regions]
    parts.properties["cases"] = DenseArrayBase.from_list(i64, cases)
    return parts.create(scf.IndexSwitchOp)


@SYNTAX.custom.on("scf.parallel")
def _parallel(parser: Parser, name: str) -> Operation:
    arguments, groups = counters(parser), list[Sequence[SSAValue]]()
    for word in ("=", "to", "step"):
        parser.parse_characters(word)
        groups.append(indices(parser, _PAREN))
    start = parser.pos
    initial = operand_list(parser, _PAREN) if parser.parse_optional_keyword("init") else []
    results = arrow_types(parser)
    groups.append(parser.resolve_operands(initial, results, start))
    operands = [value for group in groups for value in group]
    parts = Parts(name, operands, results, segment_sizes(*map(len, groups)))
    parts.regions = [body(parser, scf.ReduceOp.create, arguments)]
    return _finish(parser, parts, scf.ParallelOp)


@SYNTAX.custom.on("scf.forall")
def _forall(parser: Parser, name: str) -> Operation:
    arguments = counters(parser)
    if parser.parse_optional_keyword("in"):
        zeros, ones = (DenseArrayBase.from_list(i64, [n] * len(arguments)) for n in (0, 1))
        bounds = [([], zeros), mixed_indices(parser, _PAREN), ([], ones)]
    else:
        bounds = []
        for word in ("=", "to", "step"):
            parser.parse_characters(word)
            bounds.append(mixed_indices(parser, _PAREN))
    shared = _carried_after(parser, "shared_outs")
    dynamic, static = zip(*bounds, strict=True)
    operands = [value for group in (*dynamic, shared.initial) for value in group]
    properties = segment_sizes(*map(len, dynamic), len(shared.initial))
    properties |= zip(("staticLowerBound", "staticUpperBound", "staticStep"), static, strict=True)
    region = body(parser, _nothing_in_parallel, [*arguments, *shared.arguments])
    return _finish(
        parser, Parts(name, operands, shared.types, properties, regions=[region]), ForallOp
    )


def _nothing_in_parallel() -> Operation:
    return InParallelOp.create(regions=[Region(Block())])


@SYNTAX.custom.on("scf.forall.in_parallel")
def _in_parallel(parser: Parser, name: str) -> Operation:
    if (region := parser.parse_region()).first_block is None:
        region.add_block(Block())
    return _finish(parser, Parts(name, regions=[region]), InParallelOp)
