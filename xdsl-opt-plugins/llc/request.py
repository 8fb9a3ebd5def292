"""What a command line for llc asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...diagnostics import Error
from .losses import REFUSED_FLAGS

_WITH_VALUE = {"mtriple", "march", "mcpu", "mattr", "filetype", "x"}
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

    @property
    def destination(self) -> str:
        """As llc names it."""
        if self.output is not None or self.input in (None, "-"):
            return self.output or "-"
        stem = re.sub(r"\.(ll|bc)$", "", self.input or "")
        return stem + _SUFFIXES.get(self.values.get("filetype", "asm"), "")


def read_request(words: Sequence[str]) -> Request:
    request = Request()
    remaining = iter(words)
    for word in remaining:
        if word == "-" or not word.startswith("-"):
            if request.input is not None:
                raise Error(f"llc takes one input, not '{request.input}' and '{word}'")
            request.input = word
            continue
        name, has_value, value = word.lstrip("-").partition("=")
        if not has_value and (name in _WITH_VALUE or name == "o"):
            if (value := next(remaining, None)) is None:
                raise Error(f"{word} needs a value")
            word = f"{word}={value}"
        if name in REFUSED_FLAGS and value not in ("false", "0"):
            raise Error(f"-{name} is not supported: {REFUSED_FLAGS[name]}")
        if name == "o":
            request.output = value
        elif name not in ("enable-ipra", "x"):
            request.flags.append(word)
        if level := re.fullmatch(r"--?O=?(\d)", word):
            request.level = level[1]
        request.values[name] = value
    if request.values.get("x") == "mir" or (request.input or "").endswith(".mir"):
        raise Error("lowerdeck llc compiles LLVM IR; `lowerdeck opt` reads MIR")
    return request
