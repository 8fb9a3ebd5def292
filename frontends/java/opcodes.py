"""The JVM's instruction set (JVMS chapter 6), as one table.

Opcodes that differ only in how they encode their operand (`iload_0`, `iload`, `wide iload`) share
a `Family`, and a compiler needs one case a family.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from .classes import Number


class Family(Enum):
    """What an instruction does. The comments give its operand, and any `Opcode.variant`."""

    NOP = auto()
    CONSTANT = auto()  # `None` for null, a `Number`, a `str`, a `ClassRef`, or another `Constant`
    LOAD = auto()  # the local
    STORE = auto()  # the local
    INCREMENT = auto()  # the local and the step
    ARRAY_LOAD = auto()  # variant: the element, one of IJFDLBCS; B serves boolean too
    ARRAY_STORE = auto()  # likewise
    SHUFFLE = auto()  # how many slots it takes, and which of them (0 is deepest) it puts back
    ARITHMETIC = auto()  # variant: add sub mul div rem neg shl shr ushr and or xor
    CONVERT = auto()  # variant: the result, one of IJFDBCS
    COMPARE = auto()  # the result for a NaN, -1 or 1
    IF = auto()  # the target; variant: eq ne lt ge gt le, against zero or null if it pops one
    GOTO = auto()  # the target
    SWITCH = auto()  # a `Switch`
    SUBROUTINE = auto()  # refused
    RETURN = auto()
    GET_STATIC = auto()  # a `MemberRef`, as for the next four
    PUT_STATIC = auto()
    GET_FIELD = auto()
    PUT_FIELD = auto()
    INVOKE = auto()  # variant: virtual special static interface
    NEW = auto()  # the class name
    NEW_ARRAY = auto()  # the array's class name; it pops one length a dimension
    ARRAY_LENGTH = auto()
    THROW = auto()
    CHECK_CAST = auto()  # the class name
    INSTANCE_OF = auto()  # the class name
    MONITOR_ENTER = auto()
    MONITOR_EXIT = auto()
    WIDE = auto()  # a prefix, which decoding removes

    __hash__ = object.__hash__  # Enum's own is written in Python, and compilers dispatch on this.


@dataclass(frozen=True, eq=False)
class Opcode:
    mnemonic: str
    family: Family
    pops: str = ""
    """The kinds that it takes from the stack, deepest first, as far as the opcode decides."""
    pushes: str = ""
    layout: str = ""
    """The bytes that follow it, in the notation of `struct`."""
    variant: str = ""
    implied: Any = None
    """The operand, when the opcode holds it."""


_TYPED = tuple(zip("ilfda", "IJFDL", strict=True))
_NUMERIC = _TYPED[:4]
_ELEMENTS = tuple(zip("ilfdabcs", "IJFDLBCS", "IJFDLIII", strict=True))
_CONDITIONS = ("eq", "ne", "lt", "ge", "gt", "le")
_SHUFFLES = {
    "pop": (1, ()),
    "pop2": (2, ()),
    "dup": (1, (0, 0)),
    "dup_x1": (2, (1, 0, 1)),
    "dup_x2": (3, (2, 0, 1, 2)),
    "dup2": (2, (0, 1, 0, 1)),
    "dup2_x1": (3, (1, 2, 0, 1, 2)),
    "dup2_x2": (4, (2, 3, 0, 1, 2, 3)),
    "swap": (2, (1, 0)),
}


def _constants() -> Iterator[Opcode]:
    yield Opcode("aconst_null", Family.CONSTANT, "", "L")
    encodings = {"I": ">ii", "J": ">qq", "F": ">fI", "D": ">dQ"}
    for (prefix, kind), values in zip(
        _NUMERIC, (range(-1, 6), (0, 1), (0, 1, 2), (0, 1)), strict=True
    ):
        order, packed, unpacked = encodings[kind]
        for value in values:
            (bits,) = struct.unpack(order + unpacked, struct.pack(order + packed, value))
            mnemonic = f"{prefix}const_{value}".replace("-", "m")
            yield Opcode(mnemonic, Family.CONSTANT, "", kind, implied=Number(kind, bits))
    yield Opcode("bipush", Family.CONSTANT, "", "I", "b")
    yield Opcode("sipush", Family.CONSTANT, "", "I", "h")
    for mnemonic, layout in (("ldc", "B"), ("ldc_w", "H"), ("ldc2_w", "H")):
        yield Opcode(mnemonic, Family.CONSTANT, layout=layout)


def _loads() -> Iterator[Opcode]:
    for prefix, kind in _TYPED:
        yield Opcode(f"{prefix}load", Family.LOAD, "", kind, "B")
    for prefix, kind in _TYPED:
        for local in range(4):
            yield Opcode(f"{prefix}load_{local}", Family.LOAD, "", kind, implied=local)
    for prefix, element, kind in _ELEMENTS:
        yield Opcode(f"{prefix}aload", Family.ARRAY_LOAD, "LI", kind, variant=element)


def _stores() -> Iterator[Opcode]:
    for prefix, kind in _TYPED:
        yield Opcode(f"{prefix}store", Family.STORE, kind, "", "B")
    for prefix, kind in _TYPED:
        for local in range(4):
            yield Opcode(f"{prefix}store_{local}", Family.STORE, kind, implied=local)
    for prefix, element, kind in _ELEMENTS:
        yield Opcode(f"{prefix}astore", Family.ARRAY_STORE, f"LI{kind}", variant=element)


def _arithmetic() -> Iterator[Opcode]:
    for names, types, pops in (
        (("add", "sub", "mul", "div", "rem"), _NUMERIC, "{0}{0}"),
        (("neg",), _NUMERIC, "{0}"),
        (("shl", "shr", "ushr"), _NUMERIC[:2], "{0}I"),
        (("and", "or", "xor"), _NUMERIC[:2], "{0}{0}"),
    ):
        for name in names:
            for prefix, kind in types:
                yield Opcode(prefix + name, Family.ARITHMETIC, pops.format(kind), kind, "", name)
    yield Opcode("iinc", Family.INCREMENT, layout="Bb")
    for prefix, kind in _NUMERIC:
        for suffix, result in _NUMERIC:
            if result != kind:
                yield Opcode(f"{prefix}2{suffix}", Family.CONVERT, kind, result, variant=result)
    for narrow in "BCS":
        yield Opcode(f"i2{narrow.lower()}", Family.CONVERT, "I", "I", variant=narrow)


def _control() -> Iterator[Opcode]:
    yield Opcode("lcmp", Family.COMPARE, "JJ", "I", implied=1)
    for prefix, kind in _NUMERIC[2:]:
        yield Opcode(f"{prefix}cmpl", Family.COMPARE, kind * 2, "I", implied=-1)
        yield Opcode(f"{prefix}cmpg", Family.COMPARE, kind * 2, "I", implied=1)
    for stem, pops, count in (("if", "I", 6), ("if_icmp", "II", 6), ("if_acmp", "LL", 2)):
        for condition in _CONDITIONS[:count]:
            yield Opcode(stem + condition, Family.IF, pops, "", "h", condition)
    yield Opcode("goto", Family.GOTO, layout="h")
    yield Opcode("jsr", Family.SUBROUTINE)
    yield Opcode("ret", Family.SUBROUTINE)
    yield Opcode("tableswitch", Family.SWITCH, "I")
    yield Opcode("lookupswitch", Family.SWITCH, "I")
    for prefix, kind in (*_TYPED, ("", "")):
        yield Opcode(f"{prefix}return", Family.RETURN, kind)


OPCODES: tuple[Opcode, ...] = (
    Opcode("nop", Family.NOP),
    *_constants(),
    *_loads(),
    *_stores(),
    *(Opcode(name, Family.SHUFFLE, implied=shuffle) for name, shuffle in _SHUFFLES.items()),
    *_arithmetic(),
    *_control(),
    Opcode("getstatic", Family.GET_STATIC, "", "", "H"),
    Opcode("putstatic", Family.PUT_STATIC, "", "", "H"),
    Opcode("getfield", Family.GET_FIELD, "L", "", "H"),
    Opcode("putfield", Family.PUT_FIELD, "L", "", "H"),
    Opcode("invokevirtual", Family.INVOKE, "L", "", "H", "virtual"),
    Opcode("invokespecial", Family.INVOKE, "L", "", "H", "special"),
    Opcode("invokestatic", Family.INVOKE, "", "", "H", "static"),
    Opcode("invokeinterface", Family.INVOKE, "L", "", "Hxx", "interface"),
    Opcode("invokedynamic", Family.INVOKE, "", "", "Hxx", "static"),
    Opcode("new", Family.NEW, "", "L", "H"),
    Opcode("newarray", Family.NEW_ARRAY, "I", "L", "B"),
    Opcode("anewarray", Family.NEW_ARRAY, "I", "L", "H"),
    Opcode("arraylength", Family.ARRAY_LENGTH, "L", "I"),
    Opcode("athrow", Family.THROW, "L"),
    Opcode("checkcast", Family.CHECK_CAST, "L", "L", "H"),
    Opcode("instanceof", Family.INSTANCE_OF, "L", "I", "H"),
    Opcode("monitorenter", Family.MONITOR_ENTER, "L"),
    Opcode("monitorexit", Family.MONITOR_EXIT, "L"),
    Opcode("wide", Family.WIDE),
    Opcode("multianewarray", Family.NEW_ARRAY, "", "L", "HB"),
    Opcode("ifnull", Family.IF, "L", "", "h", "eq"),
    Opcode("ifnonnull", Family.IF, "L", "", "h", "ne"),
    Opcode("goto_w", Family.GOTO, layout="i"),
    Opcode("jsr_w", Family.SUBROUTINE),
)
"""Indexed by the opcode's byte."""

OPCODE_NUMBERS = {opcode.mnemonic: number for number, opcode in enumerate(OPCODES)}

NEWARRAY_ELEMENTS = dict(enumerate("ZCFDBSIJ", start=4))
