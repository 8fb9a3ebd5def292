"""A function's body as lines, each taken apart into its shape and the names in it."""

import re
from itertools import accumulate
from operator import methodcaller

from ...diagnostics.source import Source

HOLE = "\0"
"""In a shape, it stands for a `%` and its name."""

_NAME = re.compile(r"%(?!(?:struct|union|class)\.)([-\w.$]+)", re.ASCII)
_PLACE = re.compile(r", !dbg ![0-9]+")
_DOUBTFUL_END = re.compile(
    r"\n(?<=\S\n)(?!\s*+"
    r"(?:[%}]|#dbg_|[-\w.$]++:|(?:store|br|call|tail|ret|switch|invoke|unreachable)\b))",
    re.ASCII,
)
"""What starts the next line does not show that this one is a whole instruction."""


class Lines:
    """From the `{` to the `}`. The shape of a line that may go on in the next ends in a space."""

    def __init__(self, source: Source, start: int, end: int, *, has_places: bool) -> None:
        self.source = source
        self.first_number, _ = source.line_and_column(start)
        text = source.text[start:end].replace(HOLE, "\1")
        text = _DOUBTFUL_END.sub(" \n", _PLACE.sub("", text) if has_places else text)
        pieces = _NAME.split(text)
        self.shapes: list[str] = HOLE.join(pieces[::2]).split("\n")
        self.names: list[str] = pieces[1::2]
        self.starts = [0, *accumulate(map(methodcaller("count", HOLE), self.shapes))]
        """Where each line's names start among them."""

    def names_in(self, index: int) -> list[str]:
        return self.names[self.starts[index] : self.starts[index + 1]]

    def offset_of(self, index: int) -> int:
        return self.source.offset_of_line(self.first_number + index)

    def index_at(self, offset: int) -> int:
        number, _ = self.source.line_and_column(offset)
        return number - self.first_number
