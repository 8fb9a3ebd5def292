"""What all `hir` ops share: one syntax, one verifier and one constructor, driven by a `Form`.

    %r = hir.name "subject" %a, %b : types to ^next(...) else ^dispatch(...) at position

The subject is the class, member or text that the op is about. Types are printed only where the
op's form leaves them open.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Self

from xdsl.dialects.builtin import BytesAttr, DenseArrayBase, FunctionType, StringAttr, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    opt_prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
    var_successor_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

from ...ir import create, operands_of, successors_of
from ..interfaces import Branch, EdgeKind, dense_sizes, read_sizes
from .types import Position, PositionAttr

T, U = 0, 1
"""Type variables. An op prints the type that each stands for."""


@dataclass(frozen=True)
class Form:
    inputs: tuple[Attribute | int, ...] | None = ()
    """`None` leaves all operands and results open, and the op prints its function type."""
    outputs: tuple[Attribute | int, ...] = ()
    subject: bool = False
    """Whether it must have a subject. An op with open operands may have one in any case."""
    position: bool = False


@lru_cache(maxsize=1 << 14)
def text_attribute(text: str) -> StringAttr | BytesAttr:
    """A Java string may hold surrogates, which a `StringAttr` cannot print."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return BytesAttr(text.encode(errors="surrogatepass"))
    return StringAttr(text)


def _parse_optional_text(parser: Parser) -> str | None:
    if (text := parser.parse_optional_str_literal()) is not None:
        return text
    data = parser.parse_optional_bytes_literal()
    try:
        return None if data is None else data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        parser.raise_error("the subject is not UTF-8")


class Op(IRDLOperation):
    FORM: ClassVar[Form]

    inputs = var_operand_def()
    outputs = var_result_def()
    about = opt_prop_def(StringAttr | BytesAttr)
    at = opt_prop_def(PositionAttr)

    @classmethod
    def of(
        cls,
        *operands: SSAValue,
        subject: str | None = None,
        result: Attribute | None = None,
        at: PositionAttr | None = None,
        successors: Sequence[Block] = (),
    ) -> Self:
        """A new op. `result` is needed where the form leaves it open. Edges pass nothing yet."""
        properties: dict[str, Attribute] = {}
        if subject is not None:
            properties["about"] = text_attribute(subject)
        if at is not None:
            properties["at"] = at
        return create(
            cls,
            operands=operands,
            result_types=cls.FORM.outputs if result is None else (result,),  # pyright: ignore[reportArgumentType]
            properties=properties,
            successors=successors,
        )

    @property
    def subject(self) -> str:
        """Empty if it has none."""
        about = self.properties.get("about")
        if type(about) is StringAttr:
            return about.data
        return about.data.decode(errors="surrogatepass") if type(about) is BytesAttr else ""

    @property
    def position(self) -> Position:
        return self.properties["at"].data  # pyright: ignore[reportAttributeAccessIssue]

    @property
    def own_operands(self) -> list[SSAValue]:
        """Its operands, without what it passes along its edges."""
        return [*operands_of(self)]

    def _bindings(self) -> list[Attribute]:
        """The type that each variable of the form stands for."""
        form = self.FORM
        expected = (*(form.inputs or ()), *form.outputs)
        values = (*self.own_operands, *self.results)
        bound = {
            slot: v.type for slot, v in zip(expected, values, strict=False) if type(slot) is int
        }
        return [bound[slot] for slot in (T, U) if slot in bound]

    def verify_(self) -> None:
        form = self.FORM
        has_subject = "about" in self.properties
        if form.subject != has_subject and (form.subject or form.inputs is not None):
            raise VerifyException(f"{self.name} {'needs a' if form.subject else 'has no'} subject")
        if form.position and "at" not in self.properties:
            raise VerifyException(f"{self.name} needs a position")
        if form.inputs is None:
            if len(self.results) > 1:
                raise VerifyException(f"{self.name} has at most one result")
            return
        operands, bindings = self.own_operands, self._bindings()
        if (len(operands), len(self.results)) != (len(form.inputs), len(form.outputs)):
            counts = f"{len(form.inputs)} operands and {len(form.outputs)} results"
            raise VerifyException(f"{self.name} has {counts}")
        for slot, value in zip(
            (*form.inputs, *form.outputs), (*operands, *self.results), strict=True
        ):
            expected = bindings[slot] if isinstance(slot, int) else slot
            if value.type is not expected and value.type != expected:
                raise VerifyException(f"{self.name} needs {expected} where it has {value.type}")

    def print_edges(self, printer: Printer) -> None:
        pass

    def parse_edges(self, parser: Parser) -> None:
        pass

    def print(self, printer: Printer) -> None:
        if (about := self.properties.get("about")) is not None:
            printer.print_string(" ")
            printer.print_attribute(about)
        if operands := self.own_operands:
            printer.print_string(" ")
            printer.print_list(operands, printer.print_ssa_value)
        if self.FORM.inputs is None:
            printer.print_string(" : ")
            printer.print_function_type([value.type for value in operands], self.result_types)
        elif bindings := self._bindings():
            printer.print_string(" : ")
            printer.print_list(bindings, printer.print_attribute)
        self.print_edges(printer)
        if "at" in self.properties:
            printer.print_string(" at ")
            self.position.print(printer)
        printer.print_op_attributes(self.attributes)

    @classmethod
    def _parse_signature(cls, parser: Parser) -> tuple[Sequence[SSAValue], Sequence[Attribute]]:
        form, bare = cls.FORM, parser.Delimiter.NONE
        if form.inputs is None:
            names = parser.parse_optional_undelimited_comma_separated_list(
                parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
            )
            parser.parse_punctuation(":")
            type_ = parser.parse_type()
            if not isinstance(type_, FunctionType):
                parser.raise_error("expected a function type")
            return parser.resolve_operands(
                names or (), type_.inputs.data, parser.pos
            ), type_.outputs.data
        unresolved = parser.parse_unresolved_operand
        names = parser.parse_comma_separated_list(bare, unresolved) if form.inputs else ()
        bindings: list[Attribute] = []
        for slot in (T, U):
            if any(each is slot for each in (*form.inputs, *form.outputs)):
                parser.parse_punctuation("," if bindings else ":")
                bindings.append(parser.parse_type())
        inputs, outputs = (
            [bindings[slot] if isinstance(slot, int) else slot for slot in slots]
            for slots in (form.inputs, form.outputs)
        )
        return parser.resolve_operands(names, inputs, parser.pos), outputs

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: dict[str, Attribute] = {}
        may_have_subject = cls.FORM.subject or cls.FORM.inputs is None
        if may_have_subject and (about := _parse_optional_text(parser)) is not None:
            properties["about"] = text_attribute(about)
        operands, outputs = cls._parse_signature(parser)
        op = cls.create(operands=operands, result_types=outputs, properties=properties)
        op.parse_edges(parser)
        if parser.parse_optional_keyword("at"):
            op.properties["at"] = PositionAttr(Position.parse(parser))
        op.attributes |= parser.parse_optional_attr_dict()
        return op


class Edges(Branch):
    """The edges of a `Terminator`. Where a check stands does not tell it from another."""

    size_properties = ("argument_counts", "at")

    def kind(self, op: Operation, index: int) -> EdgeKind:
        assert isinstance(op, Terminator)
        return op.edge_kind(index)

    def edge_sizes(self, op: Operation) -> Sequence[int]:
        counts = op.properties.get("argument_counts")
        return [0] * len(successors_of(op)) if counts is None else read_sizes(counts)

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        if any(sizes):
            op.properties["argument_counts"] = dense_sizes(tuple(sizes))
        else:
            op.properties.pop("argument_counts", None)


EDGES = Edges()


class Terminator(Op):
    """An op that can throw. Its last edge is the exception's; any before it leads on."""

    EDGE_WORDS: ClassVar[tuple[str, ...]] = ("to", "else")

    targets = var_successor_def()
    argument_counts = opt_prop_def(DenseArrayBase.constr(i32))
    traits = traits_def(IsTerminator())

    @property
    def own_operands(self) -> list[SSAValue]:
        operands = [*operands_of(self)]
        if "argument_counts" in self.properties:
            return operands[: EDGES.own_operand_count(self)]
        return operands

    def edge_kind(self, index: int) -> EdgeKind:
        last = index == len(successors_of(self)) - 1
        return EdgeKind.EXCEPTION if last else EdgeKind.UNCONDITIONAL

    def edge_words(self) -> Sequence[str]:
        """What is printed before each edge."""
        return self.EDGE_WORDS

    def verify_(self) -> None:
        sizes = EDGES.edge_sizes(self)
        if not len(self.edge_words()) == len(sizes) == len(successors_of(self)):
            raise VerifyException(f"{self.name} has {len(self.edge_words())} edges")
        if sizes and (min(sizes) < 0 or sum(sizes) > len(operands_of(self))):
            raise VerifyException("the argument counts do not match the operands")
        super().verify_()

    def print_edges(self, printer: Printer) -> None:
        edges = zip(self.edge_words(), successors_of(self), EDGES.all_arguments(self), strict=False)
        for word, target, arguments in edges:
            printer.print_string(f" {word} ")
            printer.print_block_name(target)
            if arguments:
                with printer.in_parens():
                    printer.print_list(arguments, printer.print_ssa_value)
                    printer.print_string(" : ")
                    printer.print_list([value.type for value in arguments], printer.print_attribute)

    def parse_edges(self, parser: Parser) -> None:
        edges: list[tuple[Block, Sequence[SSAValue]]] = []
        for word in self.EDGE_WORDS:
            parser.parse_keyword(word)
            edges.append(parse_edge(parser))
        self.attach_edges(edges)

    def attach_edges(self, edges: Sequence[tuple[Block, Sequence[SSAValue]]]) -> Self:
        """Give a new op its successors, each with its arguments."""
        self.successors = [target for target, _ in edges]
        if any(arguments for _, arguments in edges):
            EDGES.set_all_arguments(self, [arguments for _, arguments in edges])
        return self


def parse_edge(parser: Parser) -> tuple[Block, Sequence[SSAValue]]:
    target, bare = parser.parse_successor(), parser.Delimiter.NONE
    if not parser.parse_optional_punctuation("("):
        return target, ()
    names = parser.parse_comma_separated_list(bare, parser.parse_unresolved_operand)
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(bare, parser.parse_type)
    parser.parse_punctuation(")")
    return target, parser.resolve_operands(names, types, parser.pos)
