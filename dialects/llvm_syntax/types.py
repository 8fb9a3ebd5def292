"""LLVM's types as they are written. Any can be read; each front end decides which it supports."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TypeAlias

from .tokens import Cursor, name_of

MAX_NESTING = 100


@dataclass(frozen=True, slots=True)
class Integer:
    width: int


@dataclass(frozen=True, slots=True)
class Pointer:
    """`ptr`, or a typed pointer, whose pointee is dropped."""

    address_space: int = 0


@dataclass(frozen=True, slots=True)
class Primitive:
    """A type that is one keyword, such as `void` or `double`."""

    name: str


@dataclass(frozen=True, slots=True)
class Array:
    length: int
    element: Type


@dataclass(frozen=True, slots=True)
class Vector:
    length: int
    element: Type
    scalable: bool = False


@dataclass(frozen=True, slots=True)
class Struct:
    fields: tuple[Type, ...]
    packed: bool = False


@dataclass(frozen=True, slots=True)
class Named:
    name: str


@dataclass(frozen=True, slots=True)
class Function:
    result: Type
    parameters: tuple[Type, ...]
    variadic: bool = False


Type: TypeAlias = Integer | Pointer | Primitive | Array | Vector | Struct | Named | Function

VOID = Primitive("void")
_KEYWORDS: dict[str, Type] = {
    name: Primitive(name)
    for name in (
        *("void", "half", "bfloat", "float", "double", "fp128", "x86_fp80", "ppc_fp128"),
        *("label", "metadata", "token", "opaque", "x86_amx", "x86_mmx", "target"),
    )
} | {"ptr": Pointer(), **{f"i{width}": Integer(width) for width in (1, 8, 16, 32, 64)}}
_INTEGER = re.compile(r"i[1-9][0-9]{0,6}")


def starts_type(token: str) -> bool:
    return (
        token in _KEYWORDS or token[:1] in ("%", "[", "{", "<") or bool(_INTEGER.fullmatch(token))
    )


def parse_type(cursor: Cursor, depth: int = 0) -> Type:
    if depth > MAX_NESTING:
        raise cursor.error(f"types are nested more than {MAX_NESTING} deep")
    type_ = _parse_base(cursor, depth + 1)
    while cursor.token in ("*", "(", "addrspace"):
        if cursor.accept("*"):
            type_ = Pointer()
        elif cursor.accept("addrspace"):
            cursor.expect("(")
            type_ = Pointer(cursor.integer())
            cursor.expect(")")
            cursor.accept("*")
        else:
            cursor.advance()
            listed = cursor.items(
                ")", lambda: None if cursor.accept("...") else parse_type(cursor, depth + 1)
            )
            type_ = Function(type_, tuple(filter(None, listed)), None in listed)
    return type_


def _parse_base(cursor: Cursor, depth: int) -> Type:
    if not starts_type(cursor.token):
        raise cursor.expected("a type")
    token = cursor.advance()
    if token == "target" and cursor.token == "(":
        cursor.skip_group()
    if token in _KEYWORDS:
        return _KEYWORDS[token]
    if token[0] == "i":
        return Integer(int(token[1:]))
    if token[0] == "%":
        return Named(name_of(token))
    if token == "{" or (token == "<" and cursor.accept("{")):
        fields = cursor.items("}", lambda: parse_type(cursor, depth))
        if token == "<":
            cursor.expect(">")
        return Struct(tuple(fields), packed=token == "<")
    if scalable := cursor.accept("vscale"):
        cursor.expect("x")
    if cursor.token.startswith("-"):
        raise cursor.expected("a length")
    length = cursor.integer()
    cursor.expect("x")
    element = parse_type(cursor, depth)
    cursor.expect("]" if token == "[" else ">")
    return Array(length, element) if token == "[" else Vector(length, element, scalable)
