"""What can stand in an operand position of a machine instruction.

A *field* is an SSA value, a register, or a constant. Constants are an `int`, a `str` (a keyword
such as a condition), `None` (no register), one of the classes below, or any xDSL attribute.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

from xdsl.ir import Attribute, Data, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

# Flags are plain integers because `enum.IntFlag` costs a microsecond for each test.
DEF = 1
IMPLICIT = 2
DEAD = 4
KILLED = 8
UNDEF = 16
INTERNAL = 32
EARLY_CLOBBER = 64
DEBUG_USE = 128
RENAMABLE = 256

QUALIFIERS = {
    "internal": INTERNAL,
    "dead": DEAD,
    "killed": KILLED,
    "undef": UNDEF,
    "early_clobber": EARLY_CLOBBER,
    "renamable": RENAMABLE,
    "debug_use": DEBUG_USE,
}
FLAG_WORDS = {"def": DEF, "implicit": IMPLICIT, "implicit_def": IMPLICIT | DEF, **QUALIFIERS}


@cache
def flag_words(flags: int) -> tuple[str, ...]:
    """The words for `flags`, in the order that they are written."""
    role = flags & (DEF | IMPLICIT)
    return (
        *(word for word, bits in FLAG_WORDS.items() if bits == role),
        *(word for word, bit in QUALIFIERS.items() if flags & bit),
    )


@irdl_attr_definition
class RegClass(Data[str], TypeAttribute):
    """The type of a virtual register in SSA form: the name of its register class."""

    name = "mach.reg"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_identifier_or_str_literal()

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_identifier_or_string_literal(self.data)


reg_class = cache(RegClass)


_T = TypeVar("_T")
_INTERNED: dict[tuple[Any, ...], Any] = {}
"""Equal registers are one object, so that hashing or comparing a form runs no Python code."""


def _intern(kind: type[_T], *values: object) -> _T:
    made = object.__new__(kind)
    for name, value in zip(vars(kind)["__slots__"], values, strict=True):
        object.__setattr__(made, name, value)
    return _INTERNED.setdefault(values, made)


@dataclass(frozen=True, slots=True, init=False, eq=False)
class Reg:
    """A register outside SSA form: physical, by name, or virtual, by number and with a class."""

    name: str | int
    flags: int = 0
    reg_class: str | None = None
    sub: str | None = None
    """The subregister index, such as `sub0`."""
    tied: int | None = None
    """The position of the definition that shares this register, where the opcode does not say."""

    def __new__(
        cls,
        name: str | int,
        flags: int = 0,
        reg_class: str | None = None,
        sub: str | None = None,
        tied: int | None = None,
    ) -> Reg:
        values = name, flags, reg_class, sub, tied
        return _INTERNED.get(values) or _intern(cls, *values)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Reg, (self.name, self.flags, self.reg_class, self.sub, self.tied)

    @property
    def is_virtual(self) -> bool:
        return type(self.name) is int

    @property
    def class_name(self) -> str | None:
        """The class, without the type that MIR may add to it, as in `vgpr_32(s32)`."""
        return self.reg_class and self.reg_class.partition("(")[0]

    def with_flags(self, flags: int) -> Reg:
        return Reg(self.name, flags, self.reg_class, self.sub, self.tied)


@dataclass(frozen=True, slots=True, init=False, eq=False)
class Value:
    """The place of an SSA value in an instruction's form: a result if `DEF`, else an operand."""

    flags: int = 0
    sub: str | None = None
    tied: int | None = None

    def __new__(cls, flags: int = 0, sub: str | None = None, tied: int | None = None) -> Value:
        return _INTERNED.get((flags, sub, tied)) or _intern(cls, flags, sub, tied)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Value, (self.flags, self.sub, self.tied)


@dataclass(frozen=True, slots=True)
class Flagged:
    """An SSA value, or the type of a new result, with the flags that it takes in one place."""

    value: SSAValue | Attribute
    place: Value


@dataclass(frozen=True, slots=True)
class Symbol:
    """The address of a symbol, or the part of it that `modifier` (a relocation) picks."""

    name: str
    offset: int = 0
    modifier: str | None = None


@dataclass(frozen=True, slots=True)
class Slot:
    """The address of a frame slot. In MIR, `fixed` slots are numbered apart."""

    index: int
    offset: int = 0
    fixed: bool = False


@dataclass(frozen=True, slots=True)
class Clobbers:
    """A register mask: every register that the named calling convention does not preserve."""

    name: str


@dataclass(frozen=True, slots=True)
class BlockRef:
    """The block whose `mach.label` has this number, named by an instruction of unknown meaning."""

    number: int


@dataclass(frozen=True, slots=True)
class Opaque:
    """A MIR operand that no pass interprets, such as metadata, in MIR's spelling."""

    text: str


Constant: TypeAlias = int | str | Symbol | Slot | Clobbers | BlockRef | Opaque | Attribute | None
Entry: TypeAlias = Value | Reg | Constant
"""A field as the `form` property stores it."""
Field: TypeAlias = SSAValue | Flagged | Reg | Constant


def implicit(register: str | Reg | SSAValue, flags: int = 0) -> Reg | Flagged:
    """An implicit use of a register or a value."""
    if isinstance(register, str):
        return Reg(register, IMPLICIT | flags)
    if isinstance(register, Reg):
        return register.with_flags(register.flags | IMPLICIT | flags)
    return Flagged(register, Value(IMPLICIT | flags))


def implicit_def(register: str | Reg, flags: int = 0) -> Reg | Flagged:
    return implicit(register, DEF | flags)
