"""The text of a machine instruction, the same in every machine dialect.

%2 = rv.add [nsw] %0, killed %1 : gpr
rv.addi x10 = x10, 4
rv.bne %2, x0, ^loop(%2), ^done weights<7, 1>
mach.generic "FENCE" 3, 3 notes<"debug-location !7">
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, Data, Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRTokenKind as Token

from ...ir.text import next_token
from .fields import DEF, Entry, Reg, RegClass, Value, reg_class
from .form import Form, Numbers, Words, form_of, numbers_of, peek, print_entry

AnyOp = TypeVar("AnyOp", bound=Operation)
_FieldPrinter = Callable[[Printer, int, Callable[[], object]], int]
_FieldParser = Callable[[Parser, Callable[[], object]], list[Entry]]
"""As `Instr.print_fields` and `Instr.parse_fields`, which a dialect may override."""

_TRAILERS: dict[str, type[Words] | type[Numbers]] = {
    "weights": Numbers,
    "notes": Words,
    "jump_notes": Words,
    "memory": Words,
}
PROPERTY_TYPES: dict[str, type[Attribute]] = {
    "form": Form,
    "flags": Words,
    "edges": Numbers,
    "opcode": StringAttr,
    **_TRAILERS,
}
_RESULT = Value(DEF)
_FIELD_STARTS = {
    Token.PERCENT_IDENT,
    Token.BARE_IDENT,
    Token.AT_IDENT,
    Token.INTEGER_LIT,
    Token.MINUS,
    Token.STRING_LIT,
    Token.CARET_IDENT,
}


def print_instruction(
    op: Operation,
    printer: Printer,
    def_count: int,
    arguments: Sequence[Sequence[SSAValue]],
    print_fields: _FieldPrinter,
) -> None:
    """`def_count` is the usual number of results, and `arguments` go to each successor."""
    if (name := op.properties.get("opcode")) is not None:
        printer.print_string(" ")
        printer.print_attribute(name)
    if isinstance(flags := op.properties.get("flags"), Words) and flags.data:
        printer.print_string(" ")
        with printer.in_square_brackets():
            printer.print_list(flags.data, printer.print_identifier_or_string_literal)

    form = cast(Form, op.properties["form"])
    entries, defs = form.data, form.explicit_defs
    if defs != def_count or any(entry != _RESULT for entry in entries[:defs]):
        printer.print_string(" ")
        printer.print_list(entries[:defs], lambda entry: print_entry(printer, entry, DEF))
        printer.print_string(" =" if defs else "")
    operands = iter(op.operands)
    separator = " "
    position = defs
    while position < len(entries):
        printer.print_string(separator)
        position += print_fields(printer, position, lambda: printer.print_ssa_value(next(operands)))
        separator = ", "
    for successor, values in zip(op.successors, arguments, strict=False):
        printer.print_string(separator)
        printer.print_block_name(successor)
        if values:
            printer.print_operands(values)
        separator = ", "

    for key in _TRAILERS:
        if isinstance(trailer := op.properties.get(key), Data):
            printer.print_string(f" {key}")
            trailer.print_parameter(printer)
    printer.print_op_attributes(op.attributes)
    if op.results:
        printer.print_string(" : ")
        printer.print_list(op.result_types, lambda type: _print_type(printer, type))


def _print_type(printer: Printer, type: Attribute) -> None:
    if isinstance(type, RegClass):
        printer.print_identifier_or_string_literal(type.data)
    else:
        with printer.in_parens():
            printer.print_attribute(type)


def _parse_type(parser: Parser) -> Attribute:
    if peek(parser) is Token.L_PAREN:
        with parser.in_parens():
            return parser.parse_type()
    if peek(parser) is Token.EXCLAMATION_IDENT:
        return parser.parse_type()
    return reg_class(parser.parse_identifier_or_str_literal())


class _AnyType:
    """Equal to every type. Operands are written without one, even before their definition."""

    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0


_ANY_TYPE = cast(Attribute, _AnyType())


def _parse_value(parser: Parser) -> SSAValue:
    return parser.resolve_operand(parser.parse_unresolved_operand(), _ANY_TYPE)


def on_same_line(parser: Parser) -> bool:
    """Whether the next token continues the line, so that it is not the start of another op."""
    text, position = parser.lexer.input.content, parser.pos - 1
    while text[position] in " \t":
        position -= 1
    return text[position] not in "\r\n"


def _at_trailer(parser: Parser) -> bool:
    return next_token(parser).text in _TRAILERS


def _at_field(parser: Parser) -> bool:
    text = next_token(parser).text
    starts = peek(parser) in _FIELD_STARTS and text != "loc" and not _at_trailer(parser)
    return starts and on_same_line(parser)


def parse_instruction(
    op_class: type[AnyOp],
    parser: Parser,
    def_count: int,
    parse_fields: _FieldParser,
    arrange: Callable[[list[Entry]], list[Entry]] | None = None,
) -> AnyOp:
    """`arrange` makes the fields of those that were written, where the two differ."""
    properties: dict[str, Attribute] = {}
    if op_class.name in ("mach.generic", "mach.branch", "mach.exit"):
        properties["opcode"] = StringAttr(parser.parse_str_literal())
    if peek(parser) is Token.L_SQUARE:
        word = parser.parse_identifier_or_str_literal
        flags = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, word)
        properties["flags"] = Words(tuple(flags))

    entries: list[Entry] = []
    operands: list[SSAValue] = []
    successors: list[Block] = []
    counts: list[int] = []
    defs_listed = False
    more = _at_field(parser)
    while more:
        if successors or peek(parser) is Token.CARET_IDENT:
            successors.append(parser.parse_successor())
            values = parser.parse_optional_comma_separated_list(
                parser.Delimiter.PAREN, lambda: _parse_value(parser)
            )
            operands.extend(values or ())
            counts.append(len(values or ()))
        else:
            entries += parse_fields(parser, lambda: operands.append(_parse_value(parser)))
            if not defs_listed and parser.parse_optional_punctuation("="):
                if operands or not all(isinstance(entry, Reg | Value) for entry in entries):
                    parser.raise_error("only registers and `result` can stand before `=`")
                entries = [_as_definition(entry) for entry in entries]
                defs_listed, more = True, _at_field(parser)
                continue
        more = parser.parse_optional_punctuation(",") is not None
    if not defs_listed:
        entries[:0] = [_RESULT] * def_count
    properties["form"] = form_of(tuple(arrange(entries) if arrange else entries))
    if any(counts):
        properties["edges"] = numbers_of(counts)

    while _at_trailer(parser):
        key = parser.parse_identifier()
        properties[key] = _TRAILERS[key].new(_TRAILERS[key].parse_parameter(parser))
    attributes = parser.parse_optional_attr_dict()
    types: list[Attribute] = []
    if parser.parse_optional_punctuation(":"):
        types = parser.parse_comma_separated_list(
            parser.Delimiter.NONE, lambda: _parse_type(parser)
        )
    return op_class.create(
        operands=operands,
        result_types=types,
        properties=properties,
        attributes=attributes,
        successors=successors,
    )


def _as_definition(entry: Entry) -> Entry:
    assert isinstance(entry, Reg | Value)
    return replace(entry, flags=entry.flags | DEF)
