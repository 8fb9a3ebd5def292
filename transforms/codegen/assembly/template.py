"""The text of inline assembly, from LLVM's template to that of `mach.asm`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....diagnostics import Error
from ....dialects.mach import Symbol
from .operands import Operand, Place
from .syntax import AssemblySyntax, unknown_modifier

_VARIANTS = re.compile(r"\$\$|\$\((.*?)\$\)", re.DOTALL)
_ESCAPE = re.compile(r"\$(?:\$|(\d{1,9})|\{(\d{0,9})(?::(\w*))?\}|)")
_LABEL = "\0"
"""Stands for the start of this statement's own labels, in text that is still to be escaped."""


def _escaped(text: str) -> str:
    return text.replace("$", "$$").replace(_LABEL, ".Lgoto${:uid}_")


class Template:
    def __init__(self, syntax: AssemblySyntax, operands: Sequence[Operand]) -> None:
        self._syntax, self._operands = syntax, operands
        self._labels = [each for each in operands if each.place is Place.LABEL]
        self.symbols: list[Symbol] = []

    def text(self, stated: str, variant: int, taken_label: str | None) -> str:
        """`taken_label` is the register that gets the number of the label that was reached."""

        def chosen(match: re.Match[str]) -> str:
            return match[0] if match[1] is None else [*match[1].split("$|"), ""][variant]

        syntax = self._syntax
        own = syntax.in_dialect(_ESCAPE.sub(self._expanded, _VARIANTS.sub(chosen, stated)))
        flags = [syntax.set_if(x.register, x.condition) for x in self._operands if x.condition]
        exits = [] if taken_label is None else self._exits(taken_label)
        return "\n\t".join([own, *map(_escaped, [*exits, *flags])])

    def _exits(self, register: str) -> list[str]:
        syntax = self._syntax
        lines = [syntax.set_number(register, 0)]
        for number in range(1, len(self._labels) + 1):
            lines += [syntax.jump(f"{_LABEL}0"), f"{_LABEL}{number}:"]
            lines.append(syntax.set_number(register, number))
        return [*lines, f"{_LABEL}0:"]

    def _expanded(self, match: re.Match[str]) -> str:
        number, modifier = match[1] or match[2], match[3] or ""
        if number:
            if int(number) >= len(self._operands):
                raise Error(f"this inline assembly has no operand {number}")
            return self._operand(self._operands[int(number)], modifier)
        if match[0] in ("$$", "${:uid}"):
            return match[0]
        if modifier not in ("comment", "private"):
            raise Error(f"'{match[0]}' means nothing in inline assembly")
        return self._syntax.comment if modifier == "comment" else ".L"

    def _operand(self, operand: Operand, modifier: str) -> str:
        syntax = self._syntax
        if operand.place is Place.LABEL:
            return _escaped(f"{_LABEL}{self._labels.index(operand) + 1}")
        if operand.place is Place.CONSTANT:
            return self._constant(operand.constant, modifier)
        if operand.place is Place.MEMORY or modifier == "a":
            modifier = "" if modifier == "a" else modifier
            return _escaped(syntax.memory(operand.register, operand.offset, modifier))
        assert operand.value is not None
        return _escaped(syntax.register(operand.register, operand.value.type, modifier))

    def _constant(self, constant: int | Symbol, modifier: str) -> str:
        if isinstance(constant, int):
            if modifier == "n":
                return str(-constant)
            return _escaped(self._syntax.constant(constant, modifier)).format(constant)
        if modifier == "n":
            raise unknown_modifier(modifier)
        self.symbols.append(constant)
        return _escaped(self._syntax.constant(None, modifier)).format(f"${{{len(self.symbols)}}}")
