"""What MIR's YAML says of an AMDGPU function, as plain dictionaries, lists and strings."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute

from ...diagnostics.ir import error_at
from ..mach import FuncOp
from ..mach.mir import ENVELOPE

INFO = "machineFunctionInfo"
_WHOLE_WAVE = "WWM_REG"


def _plain(attribute: Attribute | None) -> Any:
    if isinstance(attribute, DictionaryAttr):
        return {key: _plain(value) for key, value in attribute.data.items()}
    if isinstance(attribute, ArrayAttr):
        return [_plain(item) for item in attribute.data]
    return attribute.data if isinstance(attribute, StringAttr) else None


def _attribute(tree: Any) -> Attribute:
    if isinstance(tree, dict):
        return DictionaryAttr({key: _attribute(value) for key, value in tree.items()})
    if isinstance(tree, list):
        return ArrayAttr([_attribute(item) for item in tree])
    return UnitAttr() if tree is None else StringAttr(str(tree))


def read(function: FuncOp, *path: str) -> Any:
    """What stands under a path of keys, or None."""
    found = function.attributes.get(ENVELOPE)
    for key in path:
        found = found.data.get(key) if isinstance(found, DictionaryAttr) else None
    return _plain(found)


def write(function: FuncOp, *path: str, value: Any) -> None:
    def updated(old: Attribute | None, keys: tuple[str, ...]) -> Attribute:
        if not keys:
            return _attribute(value)
        entries = old.data if isinstance(old, DictionaryAttr) else {}
        return DictionaryAttr({**entries, keys[0]: updated(entries.get(keys[0]), keys[1:])})

    function.attributes[ENVELOPE] = updated(function.attributes.get(ENVELOPE), path)


def records(function: FuncOp, key: str) -> list[dict[str, Any]]:
    """The entries of a list such as `stack`."""
    return [entry for entry in read(function, key) or () if isinstance(entry, dict)]


def stack_objects(function: FuncOp) -> dict[int, dict[str, Any]]:
    objects = records(function, "stack")
    if not all(re.fullmatch(r"[0-9]{1,9}", str(each.get("id"))) for each in objects):
        raise error_at(function, "each entry of 'stack' needs a number as its 'id'")
    return {int(each["id"]): each for each in objects}


def info_register(function: FuncOp, *path: str) -> str | None:
    """A physical register that `machineFunctionInfo` names."""
    name = read(function, INFO, *path)
    return name.removeprefix("$") or None if isinstance(name, str) else None


def is_kernel(function: FuncOp) -> bool:
    """Whether nothing calls the function, so that it has nobody's registers to keep."""
    return read(function, INFO, "isEntryFunction") == "true"


def _declarations(function: FuncOp) -> tuple[DictionaryAttr, ...]:
    """The entries of `registers`. There can be thousands, so they are not made plain."""
    envelope = function.attributes.get(ENVELOPE)
    listed = envelope.data.get("registers") if isinstance(envelope, DictionaryAttr) else None
    entries = listed.data if isinstance(listed, ArrayAttr) else ()
    return tuple(entry for entry in entries if isinstance(entry, DictionaryAttr))


def declared_registers(function: FuncOp) -> list[int]:
    return [int(_plain(entry.data["id"])) for entry in _declarations(function)]


def whole_wave_registers(function: FuncOp) -> set[int]:
    """The virtual registers that are flagged as mattering in every lane."""
    return {
        int(_plain(entry.data["id"]))
        for entry in _declarations(function)
        if _WHOLE_WAVE in (_plain(entry.data.get("flags")) or ())
    }


def declare_whole_wave(function: FuncOp, numbers: Iterable[int]) -> None:
    added = [_attribute({"id": n, "class": "vgpr_32", "flags": [_WHOLE_WAVE]}) for n in numbers]
    envelope = function.attributes.get(ENVELOPE)
    entries = envelope.data if isinstance(envelope, DictionaryAttr) else {}
    registers = ArrayAttr([*_declarations(function), *added])
    function.attributes[ENVELOPE] = DictionaryAttr({**entries, "registers": registers})
