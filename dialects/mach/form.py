"""The properties of a machine instruction, and the text of a field."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import Attribute, Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRTokenKind as Token

from ...ir.text import next_token
from .fields import (
    DEF,
    FLAG_WORDS,
    IMPLICIT,
    BlockRef,
    Clobbers,
    Entry,
    Opaque,
    Reg,
    Slot,
    Symbol,
    Value,
    flag_words,
)

_VIRTUAL = re.compile(r"vreg(\d+)")


def peek(parser: AttrParser) -> Token:
    return next_token(parser).kind


def _print_offset(printer: Printer, offset: int) -> None:
    if offset:
        printer.print_string(f" + {offset}" if offset > 0 else f" - {-offset}")


def _parse_offset(parser: AttrParser) -> int:
    if parser.parse_optional_punctuation("+") or peek(parser) is Token.MINUS:
        return parser.parse_integer(allow_boolean=False)
    return 0


def _print_bracketed(printer: Printer, keyword: str, text: str) -> None:
    printer.print_string(keyword)
    with printer.in_angle_brackets():
        printer.print_identifier_or_string_literal(text)


def _parse_bracketed(parser: AttrParser) -> str:
    with parser.in_angle_brackets():
        return parser.parse_identifier_or_str_literal()


def print_entry(
    printer: Printer,
    entry: Entry,
    hidden_flags: int = 0,
    print_operand: Callable[[], object] | None = None,
) -> None:
    """Print a field. `print_operand` prints the SSA value that a used `Value` stands for."""
    match entry:
        case Reg() | Value():
            for word in flag_words(entry.flags & ~hidden_flags):
                printer.print_string(f"{word} ")
            if isinstance(entry, Value):
                if entry.flags & DEF or print_operand is None:
                    printer.print_string("result" if entry.flags & DEF else "value")
                else:
                    print_operand()
            elif entry.is_virtual:
                _print_bracketed(printer, f"vreg{entry.name}", entry.reg_class or "")
            else:
                printer.print_string(str(entry.name))
            if entry.sub is not None:
                printer.print_string(f"[{entry.sub}]")
            if entry.tied is not None:
                printer.print_string(f"(tied {entry.tied})")
        case int():
            printer.print_string(str(int(entry)))
        case str():
            printer.print_string_literal(entry)
        case None:
            printer.print_string("none")
        case Symbol():
            printer.print_symbol_name(entry.name)
            if entry.modifier is not None:
                _print_bracketed(printer, "", entry.modifier)
            _print_offset(printer, entry.offset)
        case Slot():
            printer.print_string(f"{'fixed_slot' if entry.fixed else 'slot'}<{entry.index}>")
            _print_offset(printer, entry.offset)
        case Clobbers():
            _print_bracketed(printer, "clobbers", entry.name)
        case BlockRef():
            printer.print_string(f"block<{entry.number}>")
        case Opaque():
            _print_bracketed(printer, "opaque", entry.text)
        case Attribute():
            _print_attribute(printer, entry)


def _print_attribute(printer: Printer, attribute: Attribute) -> None:
    printer.print_string("attr")
    with printer.in_angle_brackets():
        printer.print_attribute(attribute)


def _parse_constant(parser: AttrParser, word: str) -> Entry:
    if word == "clobbers":
        return Clobbers(_parse_bracketed(parser))
    if word == "opaque":
        return Opaque(_parse_bracketed(parser))
    with parser.in_angle_brackets():
        if word == "attr":
            return parser.parse_attribute()
        number = parser.parse_integer(allow_boolean=False, allow_negative=False)
    if word == "block":
        return BlockRef(number)
    return Slot(number, _parse_offset(parser), word == "fixed_slot")


def parse_entry(parser: AttrParser, parse_operand: Callable[[], object] | None = None) -> Entry:
    """Parse a field. `parse_operand` consumes and records an SSA value, where one may stand."""
    token = peek(parser)
    if token in (Token.INTEGER_LIT, Token.MINUS):
        return parser.parse_integer(allow_boolean=False)
    if token in (Token.STRING_LIT, Token.BYTES_LIT):
        return parser.parse_str_literal()
    if token is Token.AT_IDENT:
        name = parser.parse_symbol_name().data
        modifier = _parse_bracketed(parser) if peek(parser) is Token.LESS else None
        return Symbol(name, _parse_offset(parser), modifier)

    flags = 0
    while (word := parser.parse_optional_identifier()) in FLAG_WORDS:
        flags |= FLAG_WORDS[word]
    register: tuple[str | int, str | None] | None = None
    if word is None:
        if parse_operand is None or peek(parser) is not Token.PERCENT_IDENT or flags & DEF:
            parser.raise_error("expected a value, a register or a constant")
        parse_operand()
    elif word == "none":
        return None
    elif word in ("slot", "fixed_slot", "block", "clobbers", "opaque", "attr"):
        return _parse_constant(parser, word)
    elif word == "result":
        flags |= DEF
    elif virtual := _VIRTUAL.fullmatch(word):
        register = int(virtual[1]), _parse_bracketed(parser) or None
    elif word != "value":
        register = word, None

    sub = tied = None
    if parser.parse_optional_punctuation("["):
        sub = parser.parse_identifier()
        parser.parse_punctuation("]")
    if parser.parse_optional_punctuation("("):
        parser.parse_keyword("tied")
        tied = parser.parse_integer(allow_boolean=False, allow_negative=False)
        parser.parse_punctuation(")")
    if register is None:
        return Value(flags, sub, tied)
    return Reg(register[0], flags, register[1], sub, tied)


@irdl_attr_definition
class Form(Data[tuple[Entry, ...]]):
    """An instruction's fields in order, with a placeholder where an SSA value stands."""

    name = "mach.form"

    if TYPE_CHECKING:  # They are no parameters of the attribute.
        operand_positions: tuple[int, ...] = field(init=False)
        result_positions: tuple[int, ...] = field(init=False)
        registers: tuple[Reg, ...] = field(init=False)
        clobbers: Clobbers | None = field(init=False)
        has_ties: bool = field(init=False)
        """Whether a field is tied in this form, whatever the opcode says."""
        is_virtual: bool = field(init=False)
        """Whether it names an SSA value or a virtual register."""
        answers: dict[object, Any] = field(init=False)
        """What `once_per_form` and liveness have found out about instructions of this form."""

    def __post_init__(self) -> None:
        """What is asked of nearly every form is found at once, in one walk."""
        operands: list[int] = []
        results: list[int] = []
        registers: list[Reg] = []
        clobbers, has_ties, is_virtual = None, False, False
        for position, entry in enumerate(self.data):
            if type(entry) is Reg:
                registers.append(entry)
                has_ties |= entry.tied is not None
                is_virtual |= type(entry.name) is int
            elif type(entry) is Value:
                (results if entry.flags & DEF else operands).append(position)
                has_ties |= entry.tied is not None
                is_virtual = True
            elif type(entry) is Clobbers:
                clobbers = clobbers or entry
        vars(self).update(
            operand_positions=tuple(operands),
            result_positions=tuple(results),
            registers=tuple(registers),
            clobbers=clobbers,
            has_ties=has_ties,
            is_virtual=is_virtual,
            answers={},
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Form, (self.data,)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Entry, ...]:
        angle = parser.Delimiter.ANGLE
        return tuple(parser.parse_comma_separated_list(angle, lambda: parse_entry(parser)))

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_list(self.data, lambda entry: print_entry(printer, entry))

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(entry for entry in self.data if type(entry) is Symbol)

    @cached_property
    def explicit_defs(self) -> int:
        """How many fields at the start are explicit definitions."""
        for position, entry in enumerate(self.data):
            if not isinstance(entry, Reg | Value) or entry.flags & (DEF | IMPLICIT) != DEF:
                return position
        return len(self.data)

    @cached_property
    def explicit_count(self) -> int:
        """How many fields precede the implicit registers and the register mask."""
        for position, entry in enumerate(self.data):
            if type(entry) is Clobbers or (
                isinstance(entry, Reg | Value) and entry.flags & IMPLICIT
            ):
                return position
        return len(self.data)

    @cached_property
    def fits(self) -> set[object]:
        """The opcodes that this form has been verified against."""
        return set()


_Answer = TypeVar("_Answer")
_UNASKED: Any = object()


def once_per_form(work_out: Callable[[Any], _Answer]) -> Callable[[Any], _Answer]:
    """Remember a function of an instruction that looks only at its class and its form."""

    def recall(op: Any) -> _Answer:
        answers, question = op.properties["form"].answers, (work_out, type(op))
        if (answer := answers.get(question, _UNASKED)) is _UNASKED:
            answer = answers[question] = work_out(op)
        return answer

    return recall


@irdl_attr_definition
class Words(Data[tuple[str, ...]]):
    """A list of short strings."""

    name = "mach.words"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[str, ...]:
        word = parser.parse_identifier_or_str_literal
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, word))

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_list(self.data, printer.print_identifier_or_string_literal)


@irdl_attr_definition
class Numbers(Data[tuple[int, ...]]):
    """A list of integers."""

    name = "mach.numbers"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, ...]:
        angle = parser.Delimiter.ANGLE
        return tuple(parser.parse_comma_separated_list(angle, parser.parse_integer))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")


form_of: Callable[[tuple[Entry, ...]], Form] = lru_cache(maxsize=1 << 16)(Form)
_words = lru_cache(maxsize=1 << 12)(Words)
_numbers = lru_cache(maxsize=1 << 12)(Numbers)


def words_of(words: Sequence[str]) -> Words:
    return _words(tuple(words))


def numbers_of(numbers: Sequence[int]) -> Numbers:
    return _numbers(tuple(numbers))
