"""HIR's types, and the position in the bytecode that an op came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import auto
from functools import reduce

from xdsl.ir import Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum


@irdl_attr_definition
class RefType(ParametrizedAttribute, TypeAttribute):
    """A reference to an object, or null. It never becomes an integer."""

    name = "hir.ref"


@irdl_attr_definition
class BaseType(ParametrizedAttribute, TypeAttribute):
    """Where an object's fields or elements are."""

    name = "hir.base"


@irdl_attr_definition
class AddressType(ParametrizedAttribute, TypeAttribute):
    """The address of a field or an element. It follows its object when the collector moves it."""

    name = "hir.address"


class Fact(StrEnum):
    NONNULL = auto()
    BOUNDS = auto()
    NONZERO = auto()
    CAST = auto()
    STORE = auto()
    INITIALIZED = auto()


@irdl_attr_definition
class TokenType(Data[Fact], TypeAttribute):
    """The proof that a check has passed. It generates no code, and only orders ops."""

    name = "hir.token"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Fact:
        with parser.in_angle_brackets():
            return parser.parse_str_enum(Fact)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


REF = RefType()
BASE = BaseType()
ADDRESS = AddressType()
TOKENS = {fact: TokenType(fact) for fact in Fact}


@dataclass(frozen=True, slots=True)
class Position:
    """An instruction, and the chain of calls through which it was inlined."""

    offset: int
    line: int = -1
    """-1 if the class file does not say."""
    method: str = ""
    """The method that it is in. Until code is selected, empty stands for the function itself."""
    caller: Position | None = None
    file: str = ""
    """The source file, which code selection fills in."""

    def chain(self) -> Iterator[Position]:
        """Innermost first."""
        position: Position | None = self
        while position is not None:
            yield position
            position = position.caller

    def inlined(self, method: str, call: Position) -> Position:
        """This position, once `method`, the function that it is in, has replaced `call`."""
        for position in reversed([*self.chain()]):
            call = Position(position.offset, position.line, position.method or method, call)
        return call

    def print(self, printer: Printer) -> None:
        for position in self.chain():
            printer.print_string(str(position.offset))
            if position.line >= 0:
                printer.print_string(f" line {position.line}")
            for word, text in (("of", position.file), ("in", position.method)):
                if text:
                    printer.print_string(f" {word} ")
                    printer.print_string_literal(text)
            if position.caller is not None:
                printer.print_string(" at ")

    @staticmethod
    def parse(parser: AttrParser) -> Position:
        chain: list[Position] = []
        while not chain or parser.parse_optional_keyword("at"):
            offset = parser.parse_integer()
            line = parser.parse_integer() if parser.parse_optional_keyword("line") else -1
            file = parser.parse_str_literal() if parser.parse_optional_keyword("of") else ""
            method = parser.parse_str_literal() if parser.parse_optional_keyword("in") else ""
            chain.append(Position(offset, line, method, file=file))
        return reduce(lambda caller, inner: replace(inner, caller=caller), reversed(chain))


@irdl_attr_definition
class PositionAttr(Data[Position]):
    """An offset and a line, with the inlined frames: `3 line 9 in "A.f()V" at 12 line 40`."""

    name = "hir.position"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Position:
        with parser.in_angle_brackets():
            return Position.parse(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            self.data.print(printer)
