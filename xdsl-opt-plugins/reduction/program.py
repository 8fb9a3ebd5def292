"""What the search needs of a format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Size(NamedTuple):
    """Each step makes this less, so the search ends."""

    functions: int
    original_parts: int
    """The blocks, edges and instructions, without those that only stand in for removed ones."""
    instructions: int

    def __str__(self) -> str:
        counts = {"function": self.functions, "instruction": self.instructions}
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())


@dataclass(frozen=True)
class Reduction:
    """One kind of part, and how to do without any number of them."""

    name: str
    parts: Callable[[Any], Sequence[Any]]
    """Those of a program. Later ones are tried first, as nothing depends on them."""
    remove: Callable[[Any, Sequence[Any]], None]
    """Edits the program, and mends what the parts leave behind."""


class Program(ABC):
    """A text, as far as it is understood. Only a process that is forked for it makes an edit."""

    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def size(self) -> Size: ...


@dataclass(frozen=True)
class Checker:
    """Something that reads the format. Once it accepts a step, it must accept all later ones."""

    check: Callable[[str], object]
    """Raises an `Error` for a text that is not valid."""
    is_slow: bool = False
    """It is asked after the test, and while whole functions go only if no other can be."""


@dataclass(frozen=True)
class Format:
    parse: Callable[[str], Program]
    checkers: Sequence[Checker]
    functions: Reduction
    reductions: Sequence[Reduction]
    """Those that gain most come first."""


class Lines(Program):
    """For a fault that depends on how the text is written, and so does not survive printing."""

    def __init__(self, text: str, size: Size) -> None:
        self._size = size
        self.lines = dict(enumerate(text.splitlines(keepends=True)))

    def text(self) -> str:
        return "".join(self.lines.values())

    def size(self) -> Size:
        return self._size

    def remove(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            del self.lines[number]


LINES = Reduction("lines", lambda program: list(program.lines), Lines.remove)
