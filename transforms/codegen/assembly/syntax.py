"""What a CPU's constraint letters and operand modifiers mean."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from xdsl.ir import Attribute

from ....diagnostics import Error


class AssemblySyntax(ABC):
    """Its methods give plain assembly. A register goes by its name in the machine's classes."""

    registers: ClassVar[Mapping[str, Sequence[str]]]
    """By constraint letter, in order of preference."""
    immediates: ClassVar[Mapping[str, Callable[[int], bool]]]
    """By constraint letter, besides `i` and `n`."""
    memory_letters: ClassVar[str]
    floats: ClassVar[Sequence[str]]
    """The registers of the float bank."""
    stack_pointers: ClassVar[Sequence[str]]
    """The names of the stack pointer, starting with the machine's own."""
    displacements: ClassVar[range] = range(1)
    """Those that any instruction with a memory operand takes."""
    comment: ClassVar[str] = "#"

    def __init__(self, is_intel: bool = False) -> None:
        if is_intel:
            raise Error("only x86-64 has Intel's dialect of assembly")

    @abstractmethod
    def named(self, name: str) -> str | None:
        """The register that has this name or part, if it is one that our code uses."""

    @abstractmethod
    def register(self, name: str, kind: Attribute, modifier: str) -> str: ...

    @abstractmethod
    def memory(self, base: str, offset: int, modifier: str) -> str: ...

    @abstractmethod
    def constant(self, value: int | None, modifier: str) -> str:
        """With `{}` where the number stands, or the symbol if there is no `value`."""

    @abstractmethod
    def set_number(self, register: str, number: int) -> str: ...

    @abstractmethod
    def jump(self, label: str) -> str: ...

    def set_if(self, register: str, condition: str) -> str:
        """Code that gives a whole register 1 if the flags meet the condition, and else 0."""
        raise Error("this CPU has no flags for inline assembly to give")

    def in_dialect(self, text: str) -> str:
        return text


def unknown_modifier(modifier: str) -> Error:
    return Error(f"the modifier '{modifier}' of inline assembly is not supported on this operand")
