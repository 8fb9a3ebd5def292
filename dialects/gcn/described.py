"""An op class for each opcode in LLVM's tables, made when it is first asked for.

The text leaves out the modifiers that change nothing, and names the others:

    %sum = gcn.v_add_f32_e64 %a, src1_modifiers<1>, %b, implicit mode, implicit exec : vgpr_32
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import ClassVar, Self, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.parser import Parser
from xdsl.printer import Printer

from ...diagnostics import Error
from ...ir.text import next_token
from .. import mach
from ..mach import Builder, Description, Entry, Field, Opcode, OperandKind, Reg, Value, syntax
from ..mach.building import is_implicit
from ..mach.form import parse_entry, print_entry
from ..mach.instruction import NamedField
from .families import Instruction, describe, families_of
from .instructions import MODELLED
from .operands import LABELS, defaults_of, names_of
from .registers import TARGET


@dataclass(frozen=True, eq=False, kw_only=True)
class DescribedOpcode(Opcode):
    """Its signature has the names of the operands in place of kinds."""

    row: Description

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return {name: position for position, name in enumerate(self.kinds)}

    def is_number(self, position: int) -> bool:
        kind = self.row.operands[position].kind
        return kind is OperandKind.IMMEDIATE or position in self.defaults

    def accepts(self, kind: str, entry: Entry) -> bool:
        position = self.positions[kind]
        if self.is_number(position):
            return not isinstance(entry, Reg | Value)
        needs_register = self.row.operands[position].kind is OperandKind.REGISTER
        return not (needs_register and type(entry) is int)

    def wanted(self, kind: str) -> str:
        return f"a {'number' if self.is_number(self.positions[kind]) else 'register'}: `{kind}`"

    @cached_property
    def labels(self) -> Mapping[int, str]:
        """By position, the names that the text has."""
        named = enumerate(self.kinds)
        return {n: name for n, name in named if name in LABELS and not self.row.operands[n].classes}


@dataclass(frozen=True)
class _Labelled:
    name: str
    entry: Entry


class Described(Instruction, mach.GENERIC):
    """It is a `mach.generic` too, so that what is written for any opcode applies to it."""

    opcode: ClassVar[DescribedOpcode]  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(
        self,
        *fields: Field,
        flags: Sequence[str] = (),
        memory: Sequence[str] = (),
        location: LocationAttr | None = None,
        **named: Field,
    ) -> None:
        """Fields come in order or by name, and are checked. Modifiers may be left out."""
        fields = Builder(TARGET, self.opcode.row).completed(self.opcode, fields, named)
        super().__init__(*fields, flags=flags, location=location)
        self.set_words("memory", memory)

    @property
    def description(self) -> Description:
        return self.opcode.row

    def _is_default(self, position: int) -> bool:
        entries, defaults = self.form.data, self.opcode.defaults
        is_modifier = position in defaults and position < len(entries)
        return is_modifier and entries[position] == defaults[position]

    def print_fields(self, printer: Printer, position: int, operand: Callable[[], object]) -> int:
        """One field, and with it the modifiers on either side that are not written."""
        entries, shown = self.form.data, position
        while self._is_default(shown) and shown + 1 < len(entries):
            shown += 1
        if (label := self.opcode.labels.get(shown)) is None:
            print_entry(printer, entries[shown], 0, operand)
        else:
            printer.print_string(label)
            with printer.in_angle_brackets():
                print_entry(printer, entries[shown], 0, operand)
        end = shown + 1
        while self._is_default(end):
            end += 1
        return end - position

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        arrange = partial(cls._arrange_parsed, parser, parser.pos)
        count = cls.opcode.def_count
        return syntax.parse_instruction(cls, parser, count, cls.parse_fields, arrange)

    @classmethod
    def parse_fields(cls, parser: Parser, operand: Callable[[], object]) -> list[Entry]:
        if next_token(parser).text not in LABELS:
            return [parse_entry(parser, operand)]
        name = parser.parse_identifier()
        with parser.in_angle_brackets():
            return [cast(Entry, _Labelled(name, parse_entry(parser)))]

    @classmethod
    def _arrange_parsed(cls, parser: Parser, start: int, entries: list[Entry]) -> list[Entry]:
        labelled = [each for each in cast(list[object], entries) if isinstance(each, _Labelled)]
        named = {each.name: each.entry for each in labelled}
        if len(named) != len(labelled):
            parser.raise_error(f"{cls.name} has a modifier twice", start)
        plain = [each for each in entries if not isinstance(each, _Labelled)]
        count = next((n for n, each in enumerate(plain) if is_implicit(each)), len(plain))
        try:
            return [*cls.opcode.arranged(plain[:count], named), *plain[count:]]
        except Error as error:
            parser.raise_error(error.cause, start)


_ANY_RESULTS = ("G_INTRINSIC", "G_UNMERGE_VALUES")
"""With any number of results, no operand has a position that could be named."""


def _opcode(row: Description) -> DescribedOpcode:
    names = () if row.name.startswith(_ANY_RESULTS) else names_of(row)
    results = ", ".join(names[: row.def_count])
    uses = ", ".join([*names[row.def_count :], *(["..."] if row.is_variadic else [])])
    return DescribedOpcode(
        f"gcn.{row.name.lower()}",
        f"{results} = {uses}".strip() if results else uses,
        f"`{row.name}`: {row.signature}",
        effect=mach.Effect.UNKNOWN,
        mir_name=row.name,
        defaults=defaults_of(row, names),
        row=row,
    )


_OWN_ENCODINGS = ("IMAGE_", "V_DUAL_")
"""MIR has these by encoding. Any other opcode is there as a pseudo-instruction for all GPUs."""


def opcode_names() -> list[str]:
    """Those that have a described class."""
    table = mach.opcode_table(TARGET)
    assert table is not None
    pseudos = table.pseudos()
    names = (name for name in table if name in pseudos or name.startswith(_OWN_ENCODINGS))
    return [name for name in names if name not in MODELLED]


@cache
def described_class(name: str) -> type[Described] | None:
    row = describe(name)
    if row is None or name in MODELLED or not (row.is_pseudo or name.startswith(_OWN_ENCODINGS)):
        return None
    opcode = _opcode(row)
    members = {
        "name": opcode.name,
        "opcode": opcode,
        "__doc__": opcode.summary,
        "__module__": __package__,
        **{each: NamedField[Field]() for each in opcode.kinds},
    }
    return cast(type[Described], type(name, (Described, *families_of(row)), members))
