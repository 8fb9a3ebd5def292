"""A memory operand: four fields of an instruction, written as one.

mem<%base, %index * 4, 16>    mem<slot<0>, 8>    mem<@table + 4>
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ..mach import Entry, Field, Symbol
from ..mach.form import parse_entry, print_entry

SCALES = (1, 2, 4, 8)


def fits_32(value: int) -> bool:
    """Whether `value` can be an immediate or a displacement, which the CPU sign-extends."""
    return -(1 << 31) <= value < 1 << 31


class Memory(NamedTuple):
    """`base + index * scale + displacement`. It unpacks into an instruction's fields.

    A symbol alone is addressed relative to `rip`. Beside a register it is an absolute address,
    which only code that is linked below 2 GiB may use.
    """

    base: Field = None
    """A register, a frame slot or none."""
    index_register: Field = None
    scale: int = 1
    displacement: int | Symbol = 0

    def moved(self, by: int | Symbol) -> Memory | None:
        """The address `by` further on, if a displacement can say so."""
        base, index, scale, first = self
        second = by
        if isinstance(second, Symbol):
            first, second = second, first
        if isinstance(second, Symbol):
            return None
        if isinstance(first, int):
            total = first + second
            return Memory(base, index, scale, total) if fits_32(total) else None
        offset = first.offset + second
        if second and (first.modifier is not None or abs(offset) >= SYMBOL_REACH):
            return None
        return Memory(base, index, scale, Symbol(first.name, offset, first.modifier))


SYMBOL_REACH = 1 << 24
"""The small code model keeps symbols this far from the end of what 32 bits can reach."""


def print_memory(
    printer: Printer, entries: Sequence[Entry], print_operand: Callable[[], object]
) -> None:
    base, index, scale, displacement = entries
    parts = [(base, ""), (index, f" * {scale}")]
    parts = [part for part in parts if part[0] is not None]
    if displacement != 0 or not parts:
        parts.append((displacement, ""))

    def print_part(part: tuple[Entry, str]) -> None:
        print_entry(printer, part[0], 0, print_operand)
        printer.print_string(part[1])

    printer.print_string("mem")
    with printer.in_angle_brackets():
        printer.print_list(parts, print_part)


def parse_memory(parser: AttrParser, parse_operand: Callable[[], object]) -> list[Entry]:
    """What follows the keyword `mem`."""
    entries: list[Entry] = [None, None, 1, 0]
    position = 0

    def parse_part() -> None:
        nonlocal position
        entry = parse_entry(parser, parse_operand)
        if parser.parse_optional_punctuation("*"):
            start, part = 1, [entry, parser.parse_integer(allow_boolean=False)]
        else:
            start, part = (3 if isinstance(entry, int | Symbol) else 0), [entry]
        if start < position:
            parser.raise_error("an address is a base, a scaled index and a displacement, in order")
        position = start + len(part)
        entries[start:position] = part

    parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_part)
    return entries
