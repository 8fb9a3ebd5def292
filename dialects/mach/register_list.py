"""A list of physical registers, as an attribute."""

import re
from itertools import groupby

from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

_NUMBERED = re.compile(r"([a-z]+)(0|[1-9]\d{0,3})")


@irdl_attr_definition
class RegisterList(Data[tuple[str, ...]]):
    """Physical registers in order, with runs shortened: `<vgpr255, vgpr0 to vgpr7>`."""

    name = "mach.registers"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[str, ...]:
        def parse_run() -> list[str]:
            name = parser.parse_identifier()
            if not parser.parse_optional_keyword("to"):
                return [name]
            first, last = _NUMBERED.fullmatch(name), _NUMBERED.fullmatch(parser.parse_identifier())
            if not (first and last and first[1] == last[1] and int(first[2]) <= int(last[2])):
                parser.raise_error("expected a rising run of one kind of register")
            return [f"{first[1]}{n}" for n in range(int(first[2]), int(last[2]) + 1)]

        runs = parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_run)
        return tuple(name for run in runs for name in run)

    def print_parameter(self, printer: Printer) -> None:
        def run_of(item: tuple[int, str]) -> object:
            numbered = _NUMBERED.fullmatch(item[1])
            return (numbered[1], int(numbered[2]) - item[0]) if numbered else item

        runs = ([name for _, name in run] for _, run in groupby(enumerate(self.data), run_of))
        texts = (f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
        printer.print_string(f"<{', '.join(texts)}>")
