"""The columns of x86-64's instruction table, and the op class that its rows share.

A row gives its instruction once, as a template in the order of Intel's manual:

    add =r32, ^r32, m32

The op's fields, its ties, its assembly and its encoding all follow from that template.

| Operand | Meaning |
|---|---|
| `r8` to `r64`, `x`, `y` | A general register at that width, or an SSE one at 128 or 256 bits. |
| `=` before one | It is defined. |
| `^` before one | It shares the definition's register, so machine code does not name it again. |
| `m8` to `m256`, `m` | Memory of that width, or only its address. |
| `i8` to `i64` | An immediate. |
| `k32` to `k256` | The bits of a constant, which the instruction reads from the constant area. |
| `cc` | A condition, which ends the mnemonic. |
| `table`, `symbol` | For each entry of a jump table, the number of a successor; and its name. |
| `routine`, `argument` | A symbol that out-of-line code calls, and a register or constant for it. |
| `again` | No field: the operand before it. |
| `same`, `cl`, `fs0` | No field: the definition again, that register, and the word at `fs:0`. |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any, ClassVar

from xdsl.parser import Parser
from xdsl.printer import Printer

from ..mach import (
    Effect,
    Entry,
    Field,
    Flow,
    Instr,
    Numbers,
    Opcode,
    Reg,
    Slot,
    Symbol,
    Value,
    implicit,
    implicit_def,
)
from .address import SCALES, Memory, fits_32, parse_memory, print_memory
from .conditions import COMPOUND, NEGATED
from .registers import GENERAL, SSE, WIDE_SSE


class Flags(Enum):
    """What an instruction does with the status flags.

    Flags are no operand. They pass from a compare to its readers in the same block, and whatever
    a pass puts between them must keep them, as copies, spills and constants do.
    """

    KEEPS = auto()
    READS = auto()
    CLOBBERS = auto()
    CARRIES = auto()
    """Reads the carry, and then clobbers."""
    SIGN_AND_ZERO = auto()
    """Sets those two from its result, and the others in its own way."""
    AS_TEST = auto()
    """Sets them as a test of its result would."""
    COMPARES = auto()

    @cached_property
    def writes(self) -> bool:
        return self is not Flags.KEEPS and self is not Flags.READS

    @cached_property
    def reads(self) -> bool:
        return self is Flags.READS or self is Flags.CARRIES


@dataclass(frozen=True, slots=True)
class Operand:
    """An operand that machine code names, and the position of its first field."""

    kind: str
    bits: int
    position: int


_OPERAND = re.compile(r"([=^]?)(same|again|cl|fs0|cc|table|symbol|routine|argument|[rxymik])(\d*)")
_FIELDS = {
    "r": ("gpr",),
    "x": ("xmm",),
    "y": ("xmm",),
    "m": ("base", "index", "scale", "displacement"),
    "k": ("bits",),
    "cc": ("condition",),
    **{kind: (kind,) for kind in ("table", "symbol", "routine", "argument")},
}


@cache
def _read_operands(text: str) -> tuple[str, Mapping[int, int], tuple[Operand, ...]]:
    """A template's signature, ties and operands. Most rows share theirs with others."""
    definitions: list[str] = []
    uses: list[str] = []
    ties: dict[int, int] = {}
    operands: list[Operand] = []
    for mark, kind, bits in _OPERAND.findall(text):
        position = len(definitions) + len(uses)
        if mark == "^":
            ties[position] = len(ties)
        elif kind in ("same", "again"):
            operands.append(operands[0 if kind == "same" else -1])
        else:
            operands.append(Operand(kind, int(bits or 0), position))
        fields = (f"imm{bits}",) if kind == "i" else _FIELDS.get(kind, ())
        (definitions if mark == "=" else uses).extend(fields)
    signature = f"{', '.join(definitions)} = " * bool(definitions) + ", ".join(uses)
    return signature.strip(), ties, tuple(operands)


def _in(names: Sequence[str]) -> Callable[[Entry], bool]:
    return lambda e: type(e) is Value or (type(e) is Reg and (e.is_virtual or e.name in names))


def _immediate(bits: int) -> Callable[[Entry], bool]:
    return lambda entry: type(entry) is int and -(1 << bits - 1) <= entry < 1 << bits - 1


def _word(entry: Entry) -> bool:
    return type(entry) is Symbol or (type(entry) is int and fits_32(entry))


_is_general = _in(GENERAL)
_is_index = _in([name for name in GENERAL if name != "rsp"])
_ACCEPTS: dict[str, Callable[[Entry], bool]] = {
    "gpr": _is_general,
    "xmm": _in([*SSE, *WIDE_SSE]),
    "base": lambda entry: entry is None or type(entry) is Slot or _is_general(entry),
    "index": lambda entry: entry is None or _is_index(entry),
    "scale": lambda entry: entry in SCALES,
    "displacement": _word,
    "imm8": _immediate(8),
    "imm16": _immediate(16),
    "imm32": _word,
    "imm64": _immediate(64),
    "condition": lambda entry: entry in NEGATED,
    "symbol": lambda entry: type(entry) is Symbol,
    "routine": lambda entry: type(entry) is Symbol,
    "argument": lambda entry: _is_general(entry) or _word(entry),
    "table": lambda entry: type(entry) is Numbers,
}


@dataclass(frozen=True, eq=False)
class X86Opcode(Opcode):
    mnemonic: str = ""
    operands: tuple[Operand, ...] = ()
    status: Flags = Flags.KEEPS
    commutes: bool = False
    """Its two register sources can change places."""
    reads: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    """The registers that it reads and defines without naming them."""
    locked: bool = False
    is_pseudo: bool = False
    """It stands for other instructions, which a pass must put in its place."""

    @staticmethod
    def of(
        name: str, template: str, summary: str, *, is_reversed: bool = False, **columns: Any
    ) -> X86Opcode:
        """`is_reversed`: the manual names the definition last, though its field comes first."""
        mnemonic, _, rest = template.partition(" ")
        signature, ties, operands = _read_operands(rest)
        return X86Opcode(
            f"lir.{name}",
            signature,
            summary,
            ties=ties,
            mnemonic=mnemonic,
            operands=operands[::-1] if is_reversed else operands,
            **columns,
        )

    @cached_property
    def bits(self) -> int:
        """The width of its first operand, or 0 for an SSE register."""
        return self.operands[0].bits

    @cached_property
    def is_wide(self) -> bool:
        return any(operand.kind == "y" for operand in self.operands)

    @cached_property
    def memory(self) -> Operand | None:
        return next((operand for operand in self.operands if operand.kind == "m"), None)

    @cached_property
    def condition(self) -> int | None:
        """The position of the condition among the fields."""
        return next((operand.position for operand in self.operands if operand.kind == "cc"), None)

    @cached_property
    def writes_memory(self) -> bool:
        is_about_flags = self.status in (Flags.COMPARES, Flags.READS)
        return self.effect is Effect.UNKNOWN or (self.effect is Effect.WRITE and not is_about_flags)

    @cached_property
    def implicit_fields(self) -> tuple[Field, ...]:
        return (*map(implicit, self.reads), *map(implicit_def, self.defines))

    def accepts(self, kind: str, entry: Entry) -> bool:
        if kind == "condition" and entry in COMPOUND:
            return self.flow is Flow.BRANCH
        if kind == "bits":
            return type(entry) is int and 0 <= entry < 1 << max(self.operands[-1].bits, 64)
        return _ACCEPTS[kind](entry)


class X86Instr(Instr):
    """An x86-64 instruction."""

    opcode: ClassVar[X86Opcode]  # pyright: ignore[reportIncompatibleVariableOverride]

    @property
    def memory(self) -> Memory:
        assert self.opcode.memory is not None
        start = self.opcode.memory.position
        return Memory._make(self.fields[start : start + 4])

    @memory.setter
    def memory(self, memory: Memory) -> None:
        assert self.opcode.memory is not None
        start, fields = self.opcode.memory.position, self.flagged_fields
        fields[start : start + 4] = memory
        self.set_fields(fields)

    @property
    def is_anchored(self) -> bool:
        return super().is_anchored or (self.opcode.status.writes and self._are_flags_read())

    def _are_flags_read(self) -> bool:
        op = self.next_op
        while op is not None:
            if isinstance(op, X86Instr) and op.opcode.status is not Flags.KEEPS:
                return op.opcode.status is Flags.READS
            op = op.next_op
        return False

    def become(self, op_class: type[X86Instr], *fields: Field) -> None:
        """Turn into another instruction, keeping attributes and any result among `fields`."""
        self.__class__ = op_class  # pyright: ignore[reportAttributeAccessIssue]
        self.set_fields(fields)

    def print_fields(self, printer: Printer, position: int, operand: Callable[[], object]) -> int:
        memory, entries = self.opcode.memory, self.form.data[position : position + 4]
        if memory is None or memory.position != position or len(entries) < 4:
            return super().print_fields(printer, position, operand)
        print_memory(printer, entries, operand)
        return 4

    @classmethod
    def parse_fields(cls, parser: Parser, operand: Callable[[], object]) -> list[Entry]:
        if parser.parse_optional_keyword("mem"):
            return parse_memory(parser, operand)
        return super().parse_fields(parser, operand)
