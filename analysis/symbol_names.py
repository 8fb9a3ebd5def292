"""The symbols that attributes name, at any depth and in any dialect."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import compress
from typing import cast

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation, ParametrizedAttribute
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import StringLiteral

from ..ir import type_of

_REFERENCE = re.compile(r'@(?:([\w$.]+)|("(?:[^"\\]|\\.)*"))')
_NUMBERS = (builtin.IntegerAttr, builtin.IntegerType, builtin.FloatAttr, builtin.DenseArrayBase)
_PLAIN_DATA = ("xdsl.dialects.", "lowerdeck.")
"""The modules whose `Data` holds no `SymbolRefAttr`, arrays and dictionaries aside."""

_MOST_REMEMBERED = 1 << 14
_FOUND: dict[int, tuple[Attribute, list[str]]] = {}
"""By `id`, since hashing an attribute costs as much as searching it. It is held to keep its id."""


def names_on(op: Operation) -> list[str]:
    attributes = [*op.properties.values(), *op.attributes.values()]
    for result in op.results:
        attributes.append(type_of(result))
    return names_in(attributes)


def names_in(attributes: Collection[Attribute]) -> list[str]:
    names: list[str] = []
    for attribute in compress(attributes, map(_may_name, map(type, attributes))):
        if (known := _FOUND.get(id(attribute))) is None:
            if len(_FOUND) > _MOST_REMEMBERED:
                _FOUND.clear()
            known = _FOUND[id(attribute)] = attribute, list(_search(attribute))
        _, found = known
        names += found
    return names


def _search(root: Attribute) -> Iterator[str]:
    pending = [root]
    while pending:
        attribute = pending.pop()
        if not _may_name(type(attribute)):
            continue
        if isinstance(attribute, builtin.SymbolRefAttr):
            yield attribute.root_reference.data
        elif isinstance(attribute, builtin.ArrayAttr):
            pending += cast("builtin.ArrayAttr[Attribute]", attribute).data
        elif isinstance(attribute, builtin.DictionaryAttr):
            pending += attribute.data.values()
        elif isinstance(attribute, builtin.UnregisteredAttr):
            yield from names_in_text(attribute.value.data)
        elif isinstance(attribute, ParametrizedAttribute):
            pending += attribute.parameters
        else:  # It can hold any Python value, but it has to print its references.
            yield from names_in_text(str(attribute))


@cache
def _may_name(kind: type[Attribute]) -> bool:
    if issubclass(kind, ParametrizedAttribute | builtin.ArrayAttr | builtin.DictionaryAttr):
        return kind not in _NUMBERS
    return not kind.__module__.startswith(_PLAIN_DATA)


def names_in_text(text: str) -> Iterator[str]:
    for match in _REFERENCE.finditer(text):
        if match[1] is not None:
            yield match[1]
        else:
            literal = StringLiteral(*match.span(2), Input(text, "<attribute>"))
            yield literal.bytes_contents.decode(errors="surrogateescape")
