"""The objects that a function names: globals, constants and jump tables."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ....dialects.mach import Entry, FuncOp, Opaque, Symbol, mir_yaml
from ....dialects.mach.mir import EMBEDDED_IR
from ..graph import Graph
from ..nodes import POINTER, Node, Object, Storage
from ..program import Unmodelled

_GLOBAL = re.compile(
    r'^[ \t]*@"?([^\n"=]+?)"? = ((?:\w+(?:\(\w+\))? )*?)(global|constant|alias|ifunc) (.*)$', re.M
)
_TYPE = r"(?P<counts>(?:[\[<]\d{1,9} x )*)(?P<scalar>i8|i16|i32|i64|float|double|ptr)\b[\]>]*"
_PIECE = re.compile(rf'{_TYPE} (?:c"(?P<text>[^"]*)"|(?P<number>zeroinitializer|-?\d[\w.+-]*))')
_FLAT_STRUCT = re.compile(r"(?P<packed><)?\{ (?P<fields>[^{}<]+) \}")
_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "ptr": 8}
_MOST_CONTENTS = 1 << 22
_OPERAND = re.compile(
    r"(?:target-flags\((?P<modifier>[^()]+)\)\s*)?"
    r'(?:[&@]"?(?P<name>[^\s"]+)"?|%(?P<kind>const|jump-table)\.(?P<number>\d+))'
    r"(?:\s*(?P<sign>[+-])\s*(?P<offset>\d+))?"
)


def _size_of(type_: re.Match[str]) -> int:
    return math.prod(map(int, re.findall(r"\d+", type_["counts"]))) * _SIZES[type_["scalar"]]


def _bytes_of(piece: re.Match[str]) -> bytes:
    size, scalar, number = _size_of(piece), piece["scalar"], piece["number"]
    if number is None:
        escape = re.compile(r"\\(\\|[0-9A-Fa-f]{2})")
        text = escape.sub(lambda m: "\\" if m[1] == "\\" else chr(int(m[1], 16)), piece["text"])
        return text.encode("latin-1")
    if number == "zeroinitializer":
        return bytes(min(size, _MOST_CONTENTS))
    if scalar[0] == "i":
        return (int(number) % 256**size).to_bytes(size, "little")
    is_bits = number.startswith("0x")
    value = struct.unpack(">d", int(number, 16).to_bytes(8))[0] if is_bits else float(number)
    return struct.pack("<f" if scalar == "float" else "<d", value)


def _contents(definition: str, size: int | None) -> bytes | None:
    """Of numbers, and arrays and structs of them, as LLVM's IR spells those."""
    with suppress(ValueError, OverflowError):
        contents = b"".join(map(_bytes_of, _PIECE.finditer(definition)))
        return contents if len(contents) == size else None


def _defined_size(definition: str) -> int | None:
    """Of a number, an array, or a struct of those that has no padding between them."""
    if type_ := re.match(_TYPE, definition):
        return _size_of(type_) or None
    if (struct_ := _FLAT_STRUCT.match(definition)) is None:
        return None
    size = 0
    for text in struct_["fields"].split(", "):
        field = re.fullmatch(_TYPE, text)
        if field is None or (not struct_["packed"] and size % _SIZES[field["scalar"]]):
            return None
        size += _size_of(field)
    return size or None


def _object(name: str, definition: str, storage: Storage, is_defined: bool) -> Object:
    """`definition` is a type, an initial value, and any attributes."""
    size = _defined_size(definition) if is_defined else None
    stated = re.findall(r", align (\d{1,6})\b", definition.rpartition('"')[2])
    contents = cache(partial(_contents, definition, size))
    return Object(name, storage, size, int(stated[0]) if stated else 1, contents)


class Globals:
    """Of the first version's module."""

    def __init__(self, before: ModuleOp, after: ModuleOp) -> None:
        self._lines, self._later_lines = map(self._definitions, (before, after))
        self._constants = {
            name.data
            for op in before.body.ops
            if "constant" in op.properties
            and isinstance(name := op.properties.get("sym_name"), StringAttr)
        }
        self.object = cache(self._object)

    @staticmethod
    def _definitions(module: ModuleOp) -> Mapping[str, tuple[str, ...]]:
        text = module.attributes.get(EMBEDDED_IR)
        found = _GLOBAL.findall(text.data) if isinstance(text, StringAttr) else ()
        return {name: tuple(rest) for name, *rest in found}

    def _object(self, name: str) -> Object | None:
        """None for an alias, which may lie in any other."""
        if name not in self._lines:
            return Object(
                f"@{name}", Storage.CONSTANT if name in self._constants else Storage.GLOBAL
            )
        linkage, kind, definition = self._lines[name]
        if kind == "constant" and self._later_lines.get(name, (definition,))[-1] != definition:
            if self._later_lines[name][-1].partition(", !")[0] != definition.partition(", !")[0]:
                raise Unmodelled(f"the constant @{name} has changed")
        if kind in ("alias", "ifunc"):
            return None
        storage = Storage.CONSTANT if kind == "constant" else Storage.GLOBAL
        return _object(f"@{name}", definition, storage, "extern" not in linkage)


class Symbols:
    """What one version's operands stand for. `shared` holds the objects of both."""

    def __init__(
        self, graph: Graph, function: FuncOp, globals_: Globals, shared: dict[object, Object]
    ) -> None:
        self._graph = graph
        self._globals = globals_
        self._shared = shared
        pool = mir_yaml.records(function, "constants")
        self._constants = {str(each.get("id")): str(each.get("value")) for each in pool}
        self._table_kind = str(mir_yaml.read(function, "jumpTable", "kind"))
        self.tables: dict[str, list[int]] = {
            str(table.get("id")): [*map(int, re.findall(r"%bb\.(\d+)", str(table.get("blocks"))))]
            for table in mir_yaml.read(function, "jumpTable", "entries") or ()
            if isinstance(table, dict)
        }
        """By its number, the numbers of the blocks in each."""

    def relocation(self, entry: Entry) -> tuple[str | None, Node] | None:
        """The modifier and the address, if the operand is a symbol."""
        if isinstance(entry, Symbol):
            return entry.modifier, self._graph.offset(self._global(entry.name), entry.offset)
        if not isinstance(entry, Opaque) or (match := _OPERAND.fullmatch(entry.text)) is None:
            return None
        if match["name"]:
            address = self._global(match["name"])
        elif match["kind"] == "const":
            address = self._graph.address(self._constant(match["number"]))
        else:
            address = self._graph.address(self._table(match["number"]))
        offset = int(match["sign"] + match["offset"]) if match["sign"] else 0
        return match["modifier"], self._graph.offset(address, offset)

    def _global(self, name: str) -> Node:
        target = self._globals.object(name)
        return self._graph.address(target) if target else self._graph.symbol(f"@{name}", POINTER)

    def _constant(self, number: str) -> Object:
        if (value := self._constants.get(number)) is None:
            raise Unmodelled(f"%const.{number} is not defined")
        if value not in self._shared:
            self._shared[value] = _object(f"%const.{number}", value, Storage.CONSTANT, True)
        return self._shared[value]

    def _entries(self, table: str) -> list[int]:
        """They stand for their positions, since the blocks there may have changed."""
        first = (1 + int(table)) << 16
        return [first + 4 * position for position in range(len(self.tables.get(table, ())))]

    def _table(self, number: str) -> Object:
        entries = self._entries(number)
        if (key := (number, self._table_kind, len(entries))) not in self._shared:
            size = 4 if self._table_kind.endswith("32") else 8
            contents = b"".join(each.to_bytes(size, "little") for each in entries)
            name = f"%jump-table.{number}"
            self._shared[key] = Object(
                name, Storage.CONSTANT, len(contents), size, lambda: contents
            )
        return self._shared[key]

    def cases(self, table: str) -> dict[Node, int]:
        """For the address that each entry stands for, the number of its block."""
        graph = self._graph
        is_relative = self._table_kind.startswith("label-difference")
        start = graph.address(self._table(table)) if is_relative else graph.constant(0)
        addresses = (graph.offset(start, each) for each in self._entries(table))
        return dict(zip(addresses, self.tables[table], strict=True))
