"""The YAML of a machine function, from the attribute that holds it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr
from xdsl.ir import Attribute

_PLAIN = re.compile(r"-?[\w<][\w<>.-]*", re.ASCII)
_DEBUG_KEYS = ("debug-info-variable", "debug-info-expression", "debug-info-location")
_FIRST_NODE = re.compile(r"![^!(]*(?:\([^()]*\))?")


def scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text, ensure_ascii=False)


def items_of(tree: Attribute | None) -> tuple[Attribute, ...]:
    return cast(ArrayAttr[Attribute], tree).data if isinstance(tree, ArrayAttr) else ()


def flow(tree: Attribute, key: str = "") -> str:
    if isinstance(tree, DictionaryAttr):
        return "{ " + ", ".join(f"{scalar(k)}: {flow(v, k)}" for k, v in tree.data.items()) + " }"
    if isinstance(tree, ArrayAttr):
        return "[ " + ", ".join(flow(item) for item in items_of(tree)) + " ]"
    if not isinstance(tree, StringAttr):
        return ""
    if key in _DEBUG_KEYS and (first := _FIRST_NODE.match(tree.data)):
        # For a slot that several variables share, llc writes '!1!2!3', which it cannot read.
        return scalar(first[0])
    return scalar(tree.data)


def yaml_lines(tree: Mapping[str, Attribute], indent: str = "") -> Iterator[str]:
    """Maps in block style, with each item of a list on one line."""
    for key, value in tree.items():
        if isinstance(value, DictionaryAttr) and value.data:
            yield f"{indent}{scalar(key)}:"
            yield from yaml_lines(value.data, indent + "  ")
        elif items := items_of(value):
            yield f"{indent}{scalar(key)}:"
            yield from (f"{indent}  - {flow(item)}" for item in items)
        else:
            yield f"{indent}{scalar(key) + ':':16} {flow(value, key)}".rstrip()
