"""How rows enter x86-64's instruction table.

An SSE row comes with its VEX form, which has three addresses and a `v` before its name. A form on
256 bits also has a `y` before its shape: `paddd` gives `padddrr`, `vpadddrr` and `vpadddyrr`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from ..mach import Effect, define
from .opcode import X86Instr, X86Opcode

VEX_FORMS: dict[type[X86Instr], type[X86Instr]] = {}
"""For each SSE instruction that has its class, the one of AVX that takes the same fields."""

_SSE_OPERAND = re.compile(r"[ =^]x\b")


class _Table(Mapping[str, type[X86Instr]]):
    """Makes a row's class when it is first asked for. A program uses few of the 1,400."""

    def __init__(self) -> None:
        self.rows: dict[str, tuple[str, str, dict[str, Any]]] = {}
        """The template, the summary and the other columns."""
        self._classes: dict[str, type[X86Instr]] = {}

    def __getitem__(self, name: str) -> type[X86Instr]:
        return self._classes.get(name) or self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self.rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def with_column(self, column: str) -> list[str]:
        return [name for name, (_, _, columns) in self.rows.items() if column in columns]

    def _make(self, name: str) -> type[X86Instr]:
        template, summary, columns = self.rows[name]
        opcode = X86Opcode.of(name, template, f"`{template}`: {summary}.", **columns)
        made = cast(type[X86Instr], define(opcode, X86Instr))
        if _is_sse(template):
            VEX_FORMS[made] = self[f"v{name}"]
        return self._classes.setdefault(name, made)  # Another thread may have been first.


OPS = _Table()
"""The op classes, by their names without `lir.`. Those of `packed` join when that is imported."""


def _is_sse(template: str) -> bool:
    return template[0] != "v" and _SSE_OPERAND.search(template) is not None


def row(name: str, template: str, summary: str, **columns: Any) -> None:
    OPS.rows[name] = template, summary, columns
    if _is_sse(template):
        untied = template.replace("=x, same", "=x, same, same").replace("^x, same", "x, again")
        OPS.rows[f"v{name}"] = f"v{untied.replace('^', '')}", summary, columns


def instruction(name: str, template: str, summary: str, **columns: Any) -> type[X86Instr]:
    """A row, and its class."""
    row(name, template, summary, **columns)
    return OPS[name]


def source(name: str, template: str, bits: int, summary: str, **columns: Any) -> None:
    """Two rows, for a source `*` in a register and in memory. `X` is such an SSE source."""
    place, register = ("X", "x") if "X" in template else ("*", f"r{bits}")
    row(name + "r", template.replace(place, register), summary, **columns)
    reading(name + "m", template.replace(place, f"m{bits}"), summary, **columns)


def reading(name: str, template: str, summary: str, **columns: Any) -> None:
    row(name, template, summary, **{"effect": Effect.READ} | columns | {"commutes": False})


def packed(
    mnemonic: str,
    operands: str,
    summary: str,
    *,
    shape: str = "rr",
    shrink: int | None = 1,
    **columns: Any,
) -> None:
    """The rows of an instruction on vectors, where `V` is a register of the row's width.

    One that starts with `v` has no SSE form. Only VEX forms read memory, as it need not be aligned
    for them: in place of the last register, `shrink` times fewer bits than a vector has.
    """
    stem = mnemonic.removeprefix("v")
    row(mnemonic + shape, f"{mnemonic} {operands.replace('V', 'x')}", summary, **columns)
    untied = operands if stem != mnemonic else operands.replace("^", "")
    row(f"v{stem}y{shape}", f"v{stem} {untied.replace('V', 'y')}", summary, **columns)
    if shrink is not None and shape.endswith("r"):
        for mark, register, bits in (("", "x", 128), ("y", "y", 256)):
            template = f"v{stem} {untied[:-1].replace('V', register)}m{bits // shrink}"
            reading(f"v{stem}{mark}{shape[:-1]}m", template, summary, **columns)
