"""What MIR says about a block. Our own selectors make no labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from xdsl.ir import Block, Data, Operation
from xdsl.irdl import irdl_attr_definition, traits_def
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .fields import UNDEF, Value
from .form import Numbers, Words, parse_entry, print_entry


@dataclass(frozen=True, slots=True)
class LiveIn:
    register: str
    lanes: int | None = None


@dataclass(frozen=True, slots=True)
class PhiInput:
    predecessor: int
    place: Value = Value()


@dataclass(frozen=True, slots=True)
class Phi:
    """How the block argument at the same position is written as a `PHI`."""

    inputs: tuple[PhiInput, ...]
    flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class BlockInfo:
    number: int
    title: str = ""
    """What follows the number in MIR: the block's name and attributes."""
    live_ins: tuple[LiveIn, ...] = ()
    successor_order: tuple[int, ...] = ()
    """The numbers of the successors as MIR lists them, where the terminator's order differs."""
    phis: tuple[Phi, ...] = ()


def _parse_live_in(parser: AttrParser) -> LiveIn:
    register = parser.parse_identifier()
    lanes = parser.parse_integer() if parser.parse_optional_punctuation(":") else None
    return LiveIn(register, lanes)


def _parse_phi(parser: AttrParser) -> Phi:
    def parse_input() -> PhiInput:
        number = parser.parse_integer()
        place = parse_entry(parser) if parser.parse_optional_punctuation(":") else Value()
        if not isinstance(place, Value):
            parser.raise_error("expected `value` with its flags")
        return PhiInput(number, place)

    inputs = parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_input)
    flags = Words.parse_parameter(parser) if parser.parse_optional_keyword("flags") else ()
    notes = Words.parse_parameter(parser) if parser.parse_optional_keyword("notes") else ()
    return Phi(tuple(inputs), flags, notes)


def _parse_info(parser: AttrParser) -> BlockInfo:
    number = parser.parse_integer(allow_negative=False)
    title = parser.parse_str_literal() if parser.parse_optional_keyword("title") else ""
    live_ins: list[LiveIn] = []
    if parser.parse_optional_keyword("live_ins"):
        angle = parser.Delimiter.ANGLE
        live_ins = parser.parse_comma_separated_list(angle, lambda: _parse_live_in(parser))
    order = Numbers.parse_parameter(parser) if parser.parse_optional_keyword("order") else ()
    phis: list[Phi] = []
    while parser.parse_optional_keyword("phi"):
        phis.append(_parse_phi(parser))
    return BlockInfo(number, title, tuple(live_ins), order, tuple(phis))


def _print_phi(printer: Printer, phi: Phi) -> None:
    def print_input(input: PhiInput) -> None:
        printer.print_string(str(input.predecessor))
        if input.place != Value():
            printer.print_string(": ")
            print_entry(printer, input.place)

    printer.print_string(" phi")
    with printer.in_angle_brackets():
        printer.print_list(phi.inputs, print_input)
    for key, words in (("flags", phi.flags), ("notes", phi.notes)):
        if words:
            printer.print_string(f" {key}")
            Words(words).print_parameter(printer)


def _print_info(printer: Printer, info: BlockInfo) -> None:
    printer.print_string(str(info.number))
    if info.title:
        printer.print_string(" title ")
        printer.print_string_literal(info.title)
    if info.live_ins:
        live_ins = (
            live.register if live.lanes is None else f"{live.register}: {live.lanes:#x}"
            for live in info.live_ins
        )
        printer.print_string(f" live_ins<{', '.join(live_ins)}>")
    if info.successor_order:
        printer.print_string(f" order<{', '.join(map(str, info.successor_order))}>")
    for phi in info.phis:
        _print_phi(printer, phi)


@irdl_attr_definition
class BlockInfoAttr(Data[BlockInfo]):
    """The content of a `mach.label`."""

    name = "mach.block"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> BlockInfo:
        with parser.in_angle_brackets():
            return _parse_info(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            _print_info(printer, self.data)

    @cached_property
    def has_inexact_inputs(self) -> bool:
        """Whether a phi takes other than the value passed: a subregister of it, or `undef`."""
        places = (input.place for phi in self.data.phis for input in phi.inputs)
        return any(place.sub or place.flags & UNDEF for place in places)


class LabelOp(Operation):
    """Starts a block read from MIR, with its number, name, live-ins and the order of its phis."""

    name = "mach.label"

    traits = traits_def()

    @property
    def block(self) -> BlockInfoAttr:
        return cast(BlockInfoAttr, self.properties["block"])

    @staticmethod
    def of(info: BlockInfo) -> LabelOp:
        return LabelOp.create(properties={"block": BlockInfoAttr(info)})

    @property
    def info(self) -> BlockInfo:
        return self.block.data

    def update(self, **changes: Any) -> None:
        self.properties["block"] = BlockInfoAttr(replace(self.info, **changes))

    def set_live_ins(self, live_ins: Iterable[LiveIn]) -> None:
        self.update(live_ins=tuple(live_ins))

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        _print_info(printer, self.info)

    @classmethod
    def parse(cls, parser: Parser) -> LabelOp:
        return cls.of(_parse_info(parser))

    def verify_(self) -> None:
        if type(self.properties.get("block")) is not BlockInfoAttr or self.results or self.operands:
            raise VerifyException("mach.label has a `block` property, and no values")
        if self.prev_op is not None:
            raise VerifyException("mach.label must be the first op of its block")


def label_of(block: Block) -> LabelOp | None:
    first = block.first_op
    return first if type(first) is LabelOp else None
