"""What MIR's YAML says of a function, as plain dictionaries, lists and strings."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute

from .function import FuncOp
from .mir import ENVELOPE

_string = lru_cache(maxsize=4096)(StringAttr)


def plain(attribute: Attribute | None) -> Any:
    if isinstance(attribute, DictionaryAttr):
        return {key: plain(value) for key, value in attribute.data.items()}
    if isinstance(attribute, ArrayAttr):
        return [plain(item) for item in attribute.data]
    return attribute.data if isinstance(attribute, StringAttr) else None


def as_attribute(tree: Any) -> Attribute:
    if isinstance(tree, dict):
        return DictionaryAttr({key: as_attribute(value) for key, value in tree.items()})
    if isinstance(tree, list):
        return ArrayAttr([as_attribute(item) for item in tree])
    return UnitAttr() if tree is None else _string(str(tree))


def read(function: FuncOp, *path: str) -> Any:
    """What stands under a path of keys, or None."""
    found = function.attributes.get(ENVELOPE)
    for key in path:
        found = found.data.get(key) if isinstance(found, DictionaryAttr) else None
    return plain(found)


def write(function: FuncOp, *path: str, value: Any) -> None:
    def updated(old: Attribute | None, keys: tuple[str, ...]) -> Attribute:
        if not keys:
            return as_attribute(value)
        entries = old.data if isinstance(old, DictionaryAttr) else {}
        return DictionaryAttr({**entries, keys[0]: updated(entries.get(keys[0]), keys[1:])})

    function.attributes[ENVELOPE] = updated(function.attributes.get(ENVELOPE), path)


def records(function: FuncOp, key: str) -> list[dict[str, Any]]:
    """The entries of a list such as `stack`."""
    return [entry for entry in read(function, key) or () if isinstance(entry, dict)]
