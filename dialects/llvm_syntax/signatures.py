"""What stands between `define` or `declare` and the end of a function's parameters."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import TypeAlias

from .tokens import Cursor, name_of
from .types import Type, parse_type, starts_type

Attributes: TypeAlias = dict[str, Type | int | str | None]
"""Keywords, each with its type or number if it has one: `signext`, `byval(T)`, `align 8`.
A string attribute keeps its quotes, and so does its value."""

_TYPED = ("byval", "sret", "byref", "inalloca", "preallocated", "elementtype")
_NUMBERED = ("align", "cc")


@dataclass(frozen=True, slots=True)
class Parameter:
    type: Type
    attributes: Attributes
    name: str | None


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    result: Type
    attributes: Attributes
    """All before the result's type: linkage, visibility, convention, the result's attributes."""
    parameters: tuple[Parameter, ...]
    variadic: bool
    attachments: tuple[str, ...] = ()
    """The kinds of a declaration's metadata."""

    @property
    def convention(self) -> str:
        return convention_of(self.attributes)


def convention_of(attributes: Attributes) -> str:
    named = (word for word in attributes if word.endswith(("cc", "_kernel")) or "_cc" in word)
    return next(named, "ccc")


def parse_attributes(cursor: Cursor, stop: Container[str] = ()) -> Attributes:
    """Keywords up to a type, a punctuation mark, a value, or one of the words in `stop`."""
    attributes: Attributes = {}
    while True:
        word = cursor.token
        if not (word[:1].isalpha() or word[:1] == '"') or word[:2] == 'c"':
            return attributes
        if word in stop or starts_type(word):
            return attributes
        parse_attribute(cursor, attributes)


def parse_attribute(cursor: Cursor, attributes: Attributes) -> None:
    """Add the one that the cursor is at."""
    word = cursor.advance()
    attributes[word] = None
    if word in _TYPED and cursor.accept("("):
        attributes[word] = parse_type(cursor)
        cursor.expect(")")
    elif word == "alignstack" and cursor.accept("("):
        attributes[word] = cursor.integer()
        cursor.expect(")")
    elif cursor.token == "(":
        cursor.skip_group()
    elif cursor.accept("="):
        attributes[word] = cursor.advance()
    elif word in _NUMBERED:
        attributes[word] = cursor.integer()


def parse_signature(cursor: Cursor) -> Signature:
    """Starts after `define` or `declare`, and stops after the closing parenthesis."""
    attachments: list[str] = []
    while cursor.token.startswith("!"):  # A declaration's metadata comes first.
        attachments.append(name_of(cursor.advance()))
        cursor.advance()
    attributes = parse_attributes(cursor)
    result = parse_type(cursor)
    if not cursor.token.startswith("@"):
        raise cursor.expected("a function's name")
    name = name_of(cursor.advance())
    cursor.expect("(")
    listed = cursor.items(")", lambda: None if cursor.accept("...") else _parse_parameter(cursor))
    parameters = tuple(filter(None, listed))
    return Signature(name, result, attributes, parameters, None in listed, tuple(attachments))


def _parse_parameter(cursor: Cursor) -> Parameter:
    type_ = parse_type(cursor)
    attributes = parse_attributes(cursor)
    name = name_of(cursor.advance()) if cursor.token.startswith("%") else None
    return Parameter(type_, attributes, name)
