"""Data layouts, also with each entry as a `#dlti.dl_entry`, which is how Polygeist prints them."""

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.dlti import DataLayoutEntryAttr, DataLayoutSpecAttr
from xdsl.ir import Attribute
from xdsl.parser import Parser

from ..grammar import Syntax

SYNTAX = Syntax()


@SYNTAX.attributes.on("#dlti.dl_spec")
def _specification(parser: Parser) -> Attribute:
    def entry() -> DataLayoutEntryAttr:
        if isinstance(key := parser.parse_attribute(), DataLayoutEntryAttr):
            return key
        parser.parse_punctuation("=")
        return DataLayoutEntryAttr.new((key, parser.parse_attribute()))

    entries = parser.parse_comma_separated_list(Parser.Delimiter.ANGLE, entry)
    return DataLayoutSpecAttr.new((ArrayAttr(entries),))
