"""Branches and calls."""

from itertools import accumulate, pairwise

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IntegerType,
    SymbolRefAttr,
    i32,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser
from xdsl.utils.hints import isa

from .....diagnostics import Error
from .....dialects import ext
from .....dialects.ext import build
from ...branches import conditional_branch, edge
from ...grammar import Parts, colon_type, operand_list, segment_sizes
from .table import SYNTAX, as_in_xdsl, replaced

_TAIL_CALL_KINDS = {kind.value for kind in llvm.TailCallKind}

SYNTAX.generic.on("llvm.br", "llvm.cond_br", "llvm.call")(as_in_xdsl)


@SYNTAX.custom.on("llvm.cond_br")
def _read_conditional(parser: Parser, name: str) -> Operation:
    return as_in_xdsl(conditional_branch(parser, name))


@SYNTAX.custom.on("llvm.inline_asm", "llvm.invoke", "llvm.blockaddress", "llvm.mlir.alias")
def _refuse(parser: Parser, name: str) -> Operation:
    raise Error(f"'{name}' is not supported")


def _signed(cases: list[int], value: SSAValue) -> list[int]:
    if not isinstance(value.type, IntegerType):
        raise Error(f"'llvm.switch' needs an integer, not {value.type}")
    return [build.integer_attribute(each, value.type.width.data).value.data for each in cases]


@SYNTAX.custom.on("llvm.switch")
def _read_switch(parser: Parser, name: str) -> Operation:
    value = parser.resolve_operand(parser.parse_unresolved_operand(), colon_type(parser))
    parser.parse_punctuation(",")
    edges = [edge(parser)]

    def case() -> int:
        number = parser.parse_integer()
        parser.parse_punctuation(":")
        edges.append(edge(parser))
        return number

    cases = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, case)
    targets, arguments = zip(*edges, strict=True)
    op = ext.SwitchOp(value, _signed(cases, value), targets, arguments)
    return replaced(Parts(name, attributes=parser.parse_optional_attr_dict()), op)


@SYNTAX.generic.on("llvm.switch")
def _switch(parts: Parts) -> Operation:
    found = parts.properties | parts.attributes
    sizes, segments = found.get("operandSegmentSizes"), found.get("case_operand_segments")
    if not isa(sizes, DenseArrayBase[IntegerType]) or not isa(
        segments, DenseArrayBase[IntegerType]
    ):
        raise Error("'llvm.switch' needs 'operandSegmentSizes' and 'case_operand_segments'")
    bounds = accumulate([sizes.get_values()[1], *segments.get_values()], initial=1)
    arguments = [parts.operands[start:end] for start, end in pairwise(bounds)]
    listed, value = found.get("case_values"), parts.operands[0]
    cases = list(listed.get_values()) if isa(listed, DenseIntOrFPElementsAttr[IntegerType]) else []
    return ext.SwitchOp(value, _signed(cases, value), parts.successors, arguments)


def _attributed_types(parser: Parser, parts: Parts, name: str) -> list[Attribute]:
    """One type or a list, each perhaps with attributes, which become the attribute `name`."""
    found: list[DictionaryAttr] = []

    def attributed() -> Attribute:
        type_ = parser.parse_type()
        found.append(DictionaryAttr(parser.parse_optional_attr_dict()))
        return type_

    types = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, attributed)
    if any(each.data for each in found):
        parts.attributes[name] = ArrayAttr(found)
    return [parser.parse_type()] if types is None else types


def call_signature(parser: Parser, parts: Parts) -> list[Attribute]:
    """Gives the types of the arguments, and fills in those of the results."""
    inputs = _attributed_types(parser, parts, "arg_attrs")
    parser.parse_punctuation("->")
    parts.result_types = _attributed_types(parser, parts, "res_attrs")
    return inputs


@SYNTAX.custom.on("llvm.call")
def _read_call(parser: Parser, name: str) -> Operation:
    start, parts = parser.pos, Parts(name)
    convention = parser.parse_optional_keyword_in(llvm.LLVM_CALLING_CONVS) or "ccc"
    kind = parser.parse_optional_keyword_in(_TAIL_CALL_KINDS) or "none"
    parts.properties["CConv"] = llvm.CallingConventionAttr(convention)
    parts.properties["TailCallKind"] = llvm.TailCallKindAttr(llvm.TailCallKind(kind))
    parts.properties["op_bundle_sizes"] = DenseArrayBase.from_list(i32, ())
    if (callee := parser.parse_optional_symbol_name()) is not None:
        parts.properties["callee"] = SymbolRefAttr(callee)
    pointers = [parser.parse_unresolved_operand()] if callee is None else []
    operands = pointers + operand_list(parser, Parser.Delimiter.PAREN)
    if parser.parse_optional_keyword("vararg"):
        with parser.in_parens():
            parts.properties["var_callee_type"] = parser.parse_type()
    parts.attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    types: list[Attribute] = [parser.parse_type() for _ in pointers]
    if pointers:
        parser.parse_punctuation(",")
    parts.operands = parser.resolve_operands(operands, types + call_signature(parser, parts), start)
    parts.properties |= segment_sizes(len(operands), 0)
    return as_in_xdsl(parts)
