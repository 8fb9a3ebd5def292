"""What a command line for llc asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...diagnostics import Error
from .losses import REFUSED_FLAGS
from .splits import Point

_WITH_VALUE = {"mtriple", "march", "mcpu", "mattr", "filetype", "x"}
_WITH_VALUE |= {"start-before", "start-after"}
_WITH_VALUE |= {"relocation-model", "code-model", "target-abi", "float-abi", "frame-pointer"}
"""The flags of llc that people write with a space before the value. Any other needs `=`."""

_SUFFIXES = {"asm": ".s", "obj": ".o", "null": ".null"}


@dataclass
class Request:
    input: str | None = None
    output: str | None = None
    flags: list[str] = field(default_factory=list[str])
    values: dict[str, str] = field(default_factory=dict[str, str])
    level: str = "2"
    start: Point | None = None
    """How far llc had come with an input that is MIR."""

    @property
    def is_mir(self) -> bool:
        return self.values.get("x") == "mir" or (self.input or "").endswith(".mir")

    @property
    def destination(self) -> str:
        """As llc names it."""
        if self.output is not None or self.input in (None, "-"):
            return self.output or "-"
        stem = re.sub(r"\.(ll|bc|mir)$", "", self.input or "")
        return stem + _SUFFIXES.get(self.values.get("filetype", "asm"), "")


def flags_and_inputs(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each flag is joined to its value."""
    flags: list[str] = []
    inputs: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "-" or not word.startswith("-"):
            inputs.append(word)
        elif word.lstrip("-") not in (*_WITH_VALUE, "o"):
            flags.append(word)
        elif (value := next(remaining, None)) is None:
            raise Error(f"{word} needs a value")
        else:
            flags.append(f"{word}={value}")
    return flags, inputs


def read_request(words: Sequence[str]) -> Request:
    flags, inputs = flags_and_inputs(words)
    if len(inputs) > 1:
        raise Error(f"llc takes one input, not '{inputs[0]}' and '{inputs[1]}'")
    request = Request(inputs[0] if inputs else None)
    for word in flags:
        name, _, value = word.lstrip("-").partition("=")
        if name in REFUSED_FLAGS and value not in ("false", "0"):
            raise Error(f"-{name} is not supported: {REFUSED_FLAGS[name]}")
        if name == "o":
            request.output = value
        elif name in ("start-before", "start-after"):
            request.start = _start(name, value)
        elif name not in ("enable-ipra", "x"):
            request.flags.append(word)
        if level := re.fullmatch(r"--?O=?(\d)", word):
            request.level = level[1]
        request.values[name] = value
    return request


def _start(flag: str, value: str) -> Point:
    if not (match := re.fullmatch(r"([^,]+)(?:,([0-9]{1,4}))?", value)):
        raise Error(f"-{flag} needs the name of a pass, not '{value}'")
    return Point(match[1], flag == "start-after", int(match[2] or 0))
