"""Cuts a module into parts: a few functions each, with what they must know of the other symbols.

A part is compiled as a module of copies. Its passes can see nothing else, so the digest of those
copies holds all that its code depends on.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from zlib import crc32

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Attribute, Operation

from ...analysis.call_graph import SHARED, CallGraph, Node
from ...analysis.summary import summary_of
from ...dialects import ext
from ...dialects.ext import linkage
from ...dialects.ext.debug_info import DEBUG_INFO
from ...ir import has_inner_regions
from ...ir.copying import copy_of
from .fingerprints import Fingerprints

_PART_SIZE = 500
"""In ops, on average. Each part pays a fixed price for each pass."""


@dataclass(frozen=True)
class Part:
    functions: Sequence[Node]
    """Those that it compiles."""
    symbols: Sequence[Node]
    """With those that it only refers to, in the module's order."""


def can_be_cut(module: ModuleOp) -> bool:
    """It holds only functions that are CFGs, and variables without code."""
    return all(
        not has_inner_regions(op.body)
        if type(op) is llvm.FuncOp
        else type(op) is llvm.GlobalOp and op.body.first_block is None
        for op in module.ops
    )


class Partition:
    """Of a module that `can_be_cut`, and that stays as it is meanwhile."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self._nodes = nodes = CallGraph(module).nodes
        self._positions = {node: position for position, node in enumerate(nodes.values())}
        self._owners = nodes | {
            alias.name: node for node in nodes.values() for alias in linkage.aliases_of(node.op)
        }
        self._attributes = _attributes_for_parts(module, nodes.values())
        self._fingerprints = Fingerprints(with_locations=DEBUG_INFO in module.attributes)
        self._header, self._whole = cache(self._header_of), cache(self._fingerprints.of_symbol)
        self.groups = _grouped([node for node in nodes.values() if _has_code(node)])

    def part(self, functions: Sequence[Node], extra: Collection[Node] = ()) -> Part:
        found = {*functions, *extra}.union(*(function.mentions for function in functions))
        pending = list(found)
        while pending:
            node = pending.pop()
            named = set[Node]() if node.has_body else set(node.mentions)
            if (summary := summary_of(node.op)) is not None:
                named.update(self._nodes[name] for name in summary.names if name in self._nodes)
            pending += named - found
            found |= named
        return Part(functions, sorted(found, key=self._positions.__getitem__))

    def missed_by(self, part: Part, names: Iterable[str]) -> set[Node]:
        """The symbols that a part should have had, as its code came to use these names.

        A pass may bring in a call of `memset`, say, which this module defines.
        """
        known = (self._owners[name] for name in names if name in self._owners)
        return {node for node in known if not _is_plain_declaration(node)}.difference(part.symbols)

    def digest(self, part: Part) -> str:
        own = set(part.functions)
        symbols = [self._whole(x.op) if x in own else self._header(x) for x in part.symbols]
        return "\n".join([self._fingerprints.of_header(ModuleOp([], self._attributes)), *symbols])

    def copy(self, part: Part) -> ModuleOp:
        own = set(part.functions)
        symbols = [copy_of(node.op, with_body=node in own) for node in part.symbols]
        for node, symbol in zip(part.symbols, symbols, strict=True):
            symbol.attributes[SHARED] = UnitAttr()
            if node not in own and _has_code(node):
                symbol.attributes[linkage.BODY_ELSEWHERE] = UnitAttr()
        return ModuleOp(symbols, self._attributes)

    def _header_of(self, node: Node) -> str:
        return f"{self._fingerprints.of_header(node.op)} {_has_code(node)}"


def _attributes_for_parts(module: ModuleOp, nodes: Iterable[Node]) -> dict[str, Attribute]:
    attributes = dict(module.attributes)
    ops = (op for node in nodes for op in node.ops)
    if linkage.NO_UNWIND_TABLES in attributes and any(type(op) is ext.LandingPadOp for op in ops):
        del attributes[linkage.NO_UNWIND_TABLES]  # A throw may pass through any of its functions.
    return attributes


def _linkage(op: Operation) -> str:
    assert isinstance(op, llvm.FuncOp | llvm.GlobalOp)
    return op.linkage.linkage.data


def _has_code(node: Node) -> bool:
    return node.has_body and _linkage(node.op) != "available_externally"


def _is_plain_declaration(node: Node) -> bool:
    """Of a function. It says no more than the one that a pass makes for its own call."""
    is_plain = linkage.visibility_of(node.op) is linkage.Visibility.DEFAULT
    is_declared = type(node.op) is llvm.FuncOp and not node.has_body
    return is_declared and is_plain and _linkage(node.op) == "external"


def _grouped(functions: Sequence[Node]) -> list[list[Node]]:
    """Each function decides alone whether it ends a group, so an edit moves no other boundary."""
    groups: list[list[Node]] = [[]]
    for function in functions:
        size = len(function.ops)
        if size >= _PART_SIZE:
            groups.append([])
        groups[-1].append(function)
        if crc32(ascii(function.name).encode()) % _PART_SIZE < size:
            groups.append([])
    return [group for group in groups if group]
