"""What a module's embedded LLVM IR says of a function: its attributes, pointers and metadata.

The text is as llc prints it, with one thing on a line. Whatever is not recognised gives no fact.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr

from ...dialects.mach import FuncOp, mir_yaml
from ...dialects.mach.mir import EMBEDDED_IR

_NAME = r'(?:[\w.$-]+|"[^"\n]*")'
_DEFINITION = re.compile(rf"^[ \t]*define\b([^@\n]*)@({_NAME})\((.*)$", re.M)
_END = re.compile(r"^[ \t]*}", re.M)
_GROUP = re.compile(r"^[ \t]*attributes (#\d+) = (.*)$", re.M)
_VARIABLE = re.compile(
    rf"^[ \t]*(@{_NAME}) = (?:\w+(?:\(\w+\))? )*?(global|constant|alias|ifunc) ", re.M
)
_NODE = re.compile(r"^[ \t]*(!\d+) = (?:distinct )?!\{(.*)\}", re.M)
_NODE_PART = re.compile(r'(?:"[^"]*"|[^,"])+')
_POINTER = re.compile(rf"^[ \t]*(%{_NAME}) = (alloca|getelementptr) (.*)$", re.M)
_STEP = re.compile(
    rf"(?:inbounds |nusw |nuw )*(?P<type>[^()]*?), ptr (?:addrspace\(\d+\) )?(?P<base>[%@]{_NAME})"
    r"(?:, i(?:32|64) (?P<index>-?\d{1,9})(?=, !|$))?"
)
_INNERMOST = re.compile(r"\([^()]*\)")
_MOST_STEPS = 32


class ObjectKind(Enum):
    UNKNOWN = auto()
    PARAMETER = auto()
    RESTRICTED = auto()
    """A `noalias` parameter."""
    LOCAL = auto()
    VARIABLE = auto()
    CONSTANT = auto()


class Origin(NamedTuple):
    """The pointer from which another is derived, and by how many bytes if that is known."""

    name: str
    kind: ObjectKind
    offset: int | None


class _Module:
    def __init__(self, text: str) -> None:
        self.text = text
        self.headers = {match[2].strip('"'): match for match in _DEFINITION.finditer(text)}
        self.groups = dict(_GROUP.findall(text))

    @cached_property
    def variables(self) -> dict[str, ObjectKind]:
        kinds = {"global": ObjectKind.VARIABLE, "constant": ObjectKind.CONSTANT}
        return {name: kinds[word] for name, word in _VARIABLE.findall(self.text) if word in kinds}

    @cached_property
    def nodes(self) -> dict[str, str]:
        return dict(_NODE.findall(self.text))


_module_of = lru_cache(maxsize=4)(_Module)


class FunctionIR:
    def __init__(self, function: FuncOp) -> None:
        parent = function.parent_op()
        text = parent.attributes.get(EMBEDDED_IR) if parent else None
        self._function = function
        self._module = _module_of(text.data if isinstance(text, StringAttr) else "")
        self._header = self._module.headers.get(function.sym_name.data)

    @cached_property
    def declaration(self) -> str:
        """Its header without its name, and its attributes."""
        if self._header is None:
            return ""
        groups = (self._module.groups.get(n, "") for n in re.findall(r"#\d+", self._header[3]))
        return " ".join((self._header[1], self._header[3], *groups))

    @cached_property
    def _parameters(self) -> dict[str, ObjectKind]:
        text, count = self._header[3] if self._header else "", 1
        while count:
            text, count = _INNERMOST.subn("", text)
        parameters = [each.split() for each in text.partition(")")[0].split(",")]
        return {
            words[-1]: ObjectKind.RESTRICTED if "noalias" in words else ObjectKind.PARAMETER
            for words in parameters
            if words
        }

    @cached_property
    def _pointers(self) -> dict[str, tuple[str, str]]:
        """The instruction that defines each, and the rest of its line."""
        text = self._module.text
        if self._header is None or (end := _END.search(text, self._header.end())) is None:
            return {}
        found = _POINTER.findall(text, self._header.end(), end.start())
        return {name: (instruction, rest) for name, instruction, rest in found}

    def origin(self, pointer: str) -> Origin:
        """Of a pointer that is named with its `%` or `@`."""
        offset: int | None = 0
        for _ in range(_MOST_STEPS):
            instruction, rest = self._pointers.get(pointer, ("", ""))
            if instruction == "alloca":
                return Origin(pointer, ObjectKind.LOCAL, offset)
            if (step := _STEP.match(rest)) is None:
                break
            in_bytes = step["type"] == "i8" and step["index"]
            offset = offset + int(step["index"]) if in_bytes and offset is not None else None
            pointer = step["base"]
        kind = self._parameters.get(pointer) or self._module.variables.get(pointer)
        return Origin(pointer, kind or ObjectKind.UNKNOWN, offset)

    @cached_property
    def _own_nodes(self) -> dict[str, str]:
        """llc lists with the function those that it has made itself."""
        lines = mir_yaml.read(self._function, "machineMetadataNodes") or ()
        return dict(_NODE.findall("\n".join(map(str, lines))))

    def node(self, name: str | None) -> list[str]:
        """The parts of a metadata node such as `!5`."""
        text = self._own_nodes.get(name or "") or self._module.nodes.get(name or "", "")
        return [part.strip() for part in _NODE_PART.findall(text)]
