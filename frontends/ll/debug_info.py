"""The places that `!dbg` gives. As in LLVM, metadata that makes no sense counts as absent."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, ModuleOp, StringAttr

from ...diagnostics.ir import location
from ...diagnostics.locations import DEEPEST_INLINING, inlined, named
from ...dialects.ext.debug_info import DEBUG_INFO, DWARF_VERSIONS, DebugInfo
from ...dialects.llvm_syntax.tokens import name_of

_ATTACHMENT = re.compile(
    r'(?:[^\n"\[!;]++|"[^"]*+"|\[[^\]]*+\]|!(?!dbg )|\n[ \t]+(?=to |catch |filter |cleanup[\s,]))*+'
    r"!dbg +(![0-9]+)"
)
"""From the start of an instruction or a symbol. A switch, an invoke and a landing pad take
several lines."""
_NODE = re.compile(r"![0-9]+ *= *(?:distinct +)?!(\w+)\((.*)")
_FIELD = re.compile(r'(\w++): *("[^"]*"|[^,)]*)')
_FIRST_UNIT = re.compile(r"!llvm\.dbg\.cu *= *!\{ *(![0-9]+)")
_VERSION = re.compile(r'!"Dwarf Version", *i32 ([0-9])\b')


class _Node(NamedTuple):
    kind: str
    fields: Mapping[str, str]

    def number(self, key: str) -> int:
        digits = self.fields.get(key, "")
        return int(digits) if digits.isdecimal() and len(digits) < 10 else 0

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        return name_of(f"!{value}") if value[:1] == '"' else ""


_NO_NODE = _Node("", {})


class DebugMetadata:
    def __init__(self, text: str, offsets: Mapping[str, int]) -> None:
        """`offsets` says where each node is defined."""
        self._text = text
        self._offsets = offsets
        self._nodes: dict[str | None, _Node] = {}
        self._locations: dict[str, LocationAttr] = {}
        self._functions: dict[str, StringAttr] = {}
        self._files: dict[str | None, str] = {}

    @cached_property
    def _unit(self) -> _Node:
        start = self._offsets.get("!llvm.dbg.cu")
        found = None if start is None else _FIRST_UNIT.match(self._text, start)
        return self._node(found[1]) if found else _NO_NODE

    @cached_property
    def is_present(self) -> bool:
        return self._unit.kind == "DICompileUnit"

    @cached_property
    def _directory(self) -> str:
        return self._node(self._unit.fields.get("file")).text("directory")

    def mark(self, module: ModuleOp) -> None:
        """Places that are only there for remarks, as with `-Rpass`, ask for no tables."""
        file = self._file(self._unit)
        module.location = location(file, 0, 0)
        if self._unit.fields.get("emissionKind") != "NoDebug":
            stated = _VERSION.search(self._text)
            version = int(stated[1]) if stated and int(stated[1]) in DWARF_VERSIONS else 4
            module.attributes[DEBUG_INFO] = DebugInfo(file, self._directory, version).attribute()

    def of_instruction(self, offset: int) -> LocationAttr:
        found = _ATTACHMENT.match(self._text, offset)
        if found is None:
            return UNKNOWN_LOC
        if (known := self._locations.get(found[1])) is None:
            known = self._location(found[1])
        return known

    def of_symbol(self, offset: int, symbol: str) -> LocationAttr:
        """Of the function or the variable whose definition starts there."""
        found = _ATTACHMENT.match(self._text, offset)
        node = self._node(found[1]) if found else _NO_NODE
        if node.kind == "DIGlobalVariableExpression":
            node = self._node(node.fields.get("var"))
        if node.kind not in ("DISubprogram", "DIGlobalVariable"):
            return UNKNOWN_LOC
        # Line tables alone leave out the mangled name, which has a method's class.
        name = symbol if symbol.startswith("_Z") else _name(node) or symbol
        return named(StringAttr(name), location(self._file(node), node.number("line"), 0))

    def _location(self, name: str) -> LocationAttr:
        calls: dict[str, _Node] = {}
        while name not in self._locations and name not in calls:
            if (node := self._parse(name)).kind != "DILocation":
                break
            calls[name] = node
            name = node.fields.get("inlinedAt", "")
        outer = self._locations.get(name)
        for name, node in reversed(calls.items()):
            scope = node.fields.get("scope", "")
            line, column = node.number("line"), node.number("column")
            place = location(self._file(self._node(scope)), line, column)
            if outer is None:
                outer = place
            elif _depth(outer) < DEEPEST_INLINING:
                outer = inlined(self._function(scope), place, outer)
            self._locations[name] = outer
        return outer or UNKNOWN_LOC

    def _function(self, scope: str) -> StringAttr:
        """The name of the one that a scope lies in."""
        passed: set[str] = set()
        while scope not in self._functions:
            node = self._node(scope)
            if node.kind == "DISubprogram" or scope in passed:
                self._functions[scope] = StringAttr(_name(node))
            else:
                passed.add(scope)
                scope = node.fields.get("scope", "")
        self._functions.update(dict.fromkeys(passed, self._functions[scope]))
        return self._functions[scope]

    def _file(self, node: _Node) -> str:
        name = node.fields.get("file")
        if name not in self._files:
            file = self._node(name)
            directory, path = file.text("directory"), file.text("filename")
            is_relative = directory == self._directory
            self._files[name] = path if is_relative else posixpath.join(directory, path)
        return self._files[name]

    def _node(self, name: str | None) -> _Node:
        if name not in self._nodes:
            self._nodes[name] = self._parse(name or "")
        return self._nodes[name]

    def _parse(self, name: str) -> _Node:
        start = self._offsets.get(name)
        found = None if start is None else _NODE.match(self._text, start)
        return _Node(found[1], dict(_FIELD.findall(found[2]))) if found else _NO_NODE


def _name(node: _Node) -> str:
    return node.text("linkageName") or node.text("name")


def _depth(place: object) -> int:
    depth = 1
    while (place := getattr(place, "caller", None)) is not None:
        depth += 1
    return depth
