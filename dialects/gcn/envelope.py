"""What MIR's YAML says of an AMDGPU function."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr

from ...diagnostics.ir import error_at
from ..mach import FuncOp
from ..mach.mir import ENVELOPE
from ..mach.mir_yaml import as_attribute, plain, read, records

INFO = "machineFunctionInfo"
_WHOLE_WAVE = "WWM_REG"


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


def first_unused_register(function: FuncOp) -> int:
    """No virtual register has this number, or a greater one."""
    declared = [int(plain(entry.data["id"])) for entry in _declarations(function)]
    used = [each.name for op in function.instructions() for each in op.form.registers]
    return max([*declared, *(n for n in used if type(n) is int)], default=-1) + 1


def whole_wave_registers(function: FuncOp) -> set[int]:
    """The virtual registers that are flagged as mattering in every lane."""
    return {
        int(plain(entry.data["id"]))
        for entry in _declarations(function)
        if _WHOLE_WAVE in (plain(entry.data.get("flags")) or ())
    }


def declare_whole_wave(function: FuncOp, numbers: Iterable[int]) -> None:
    added = [as_attribute({"id": n, "class": "vgpr_32", "flags": [_WHOLE_WAVE]}) for n in numbers]
    envelope = function.attributes.get(ENVELOPE)
    entries = envelope.data if isinstance(envelope, DictionaryAttr) else {}
    registers = ArrayAttr([*_declarations(function), *added])
    function.attributes[ENVELOPE] = DictionaryAttr({**entries, "registers": registers})
