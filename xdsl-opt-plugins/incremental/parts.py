"""Cuts a module into parts: a few functions each, with what they must know of the other symbols.

A part is compiled as a module of its own. Its passes can see nothing else, so the digest of that
module holds all that its code depends on. It gets copies of the symbols, but the bodies themselves.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from zlib import crc32

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Attribute, Block, Operation, Region

from ...analysis.call_graph import SHARED
from ...analysis.summary import summary_of
from ...analysis.symbol_names import names_in, names_on
from ...dialects import ext
from ...dialects.ext import linkage
from ...dialects.ext.debug_info import DEBUG_INFO
from ...dialects.interfaces import GLOBAL
from ...ir import create
from ...ir.blueprint import Blueprint, sort_uses
from .fingerprints import Fingerprints

_UNIT = UnitAttr()


class Symbol:
    """A function or a variable, as it was before any part was compiled."""

    def __init__(self, op: llvm.FuncOp | llvm.GlobalOp, position: int) -> None:
        self.op, self.name, self.position = op, op.sym_name.data, position
        self.linkage = op.linkage.linkage.data
        self.has_body = op.body.first_block is not None
        has_code = self.has_body and self.linkage != "available_externally"
        self.code = Blueprint(op.body) if has_code else None
        self.is_taken = False
        """Whether a part has used up its body."""

    @property
    def size(self) -> int:
        return len(self.code or ())

    @property
    def is_plain_declaration(self) -> bool:
        """Of a function. It says no more than the one that a pass makes for its own call."""
        is_declared = type(self.op) is llvm.FuncOp and not self.has_body
        is_plain = linkage.visibility_of(self.op) is linkage.Visibility.DEFAULT
        return is_declared and is_plain and self.linkage == "external"

    def names_in_header(self) -> list[str]:
        """Those that every part which has it needs too."""
        names = [] if self.has_body else names_on(self.op)
        if (variable := GLOBAL[type(self.op)]) is not None:
            names += variable.referenced_symbols(self.op)
        if (summary := summary_of(self.op)) is not None:
            names += summary.names
        return names

    def names_in_code(self) -> list[str]:
        assert self.code is not None
        return names_on(self.op) + names_in(self.code.distinct_attributes.values())

    def take_body(self) -> Region:
        """A stub stays. Only the rare part that is compiled again pays for a copy."""
        assert self.code is not None
        if self.is_taken:
            return self.code.build()
        self.is_taken, body = True, self.op.detach_region(0)
        self.op.add_region(Region(Block([create(llvm.UnreachableOp)])))
        sort_uses(body)
        return body

    def restore_body(self) -> None:
        """To the same state, whether its part was compiled here, in a worker or not at all."""
        if self.is_taken:
            self.op.detach_region(0)
            self.op.add_region(self.take_body())
            self.is_taken = False
        elif self.code:
            sort_uses(self.op.body)


@dataclass(frozen=True)
class Part:
    functions: Sequence[Symbol]
    """Those that it compiles."""
    symbols: Sequence[Symbol]
    """With those that it only refers to, in the module's order."""


class Partition:
    """Of a module that nothing else changes meanwhile."""

    @staticmethod
    def of(module: ModuleOp, part_size: int) -> Partition | None:
        """None unless it holds only functions that are CFGs, and variables without code."""
        symbols: list[Symbol] = []
        for position, op in enumerate(module.ops):
            if type(op) is llvm.FuncOp or (type(op) is llvm.GlobalOp and not op.body.first_block):
                symbols.append(Symbol(op, position))
            else:
                return None
        if any(each.code and each.code.has_regions for each in symbols):
            return None
        return Partition(module, symbols, part_size)

    def __init__(self, module: ModuleOp, symbols: Sequence[Symbol], part_size: int) -> None:
        self._symbols = {symbol.name: symbol for symbol in symbols}
        self._owners = self._symbols | {
            alias.name: symbol for symbol in symbols for alias in linkage.aliases_of(symbol.op)
        }
        self._attributes = _attributes_for_parts(module, symbols)
        self._fingerprints = Fingerprints(with_locations=DEBUG_INFO in module.attributes)
        self._header, self._body = cache(self._header_of), cache(self._fingerprints.of_body)
        self._names_in_header = cache(Symbol.names_in_header)
        self._names_in_code = cache(Symbol.names_in_code)
        self.groups = _grouped([symbol for symbol in symbols if symbol.code], part_size)

    def part(self, functions: Sequence[Symbol], extra: Collection[Symbol] = ()) -> Part:
        found = {*functions, *extra}
        for function in functions:
            found |= self._named(self._names_in_code(function))
        pending = list(found)
        while pending:
            named = self._named(self._names_in_header(pending.pop())) - found
            pending += named
            found |= named
        return Part(functions, sorted(found, key=lambda symbol: symbol.position))

    def missed_by(self, part: Part, names: Iterable[str]) -> set[Symbol]:
        """The symbols that a part should have had, as its code came to use these names.

        A pass may bring in a call of `memset`, say, which this module defines.
        """
        known = {self._owners[name] for name in names if name in self._owners}
        return {each for each in known.difference(part.symbols) if not each.is_plain_declaration}

    def digest(self, part: Part) -> str:
        bodies = [f"{each.name!a} {self._body(each.code)}" for each in part.functions]
        return "\n".join([self._module_header, *map(self._header, part.symbols), *bodies])

    def take(self, part: Part) -> ModuleOp:
        own = set(part.functions)
        return ModuleOp([_for_part(each, each in own) for each in part.symbols], self._attributes)

    def restore(self) -> None:
        """Give the module back the bodies that parts have taken."""
        for symbol in self._symbols.values():
            symbol.restore_body()

    def _named(self, names: Iterable[str]) -> set[Symbol]:
        return {self._symbols[name] for name in names if name in self._symbols}

    @cached_property
    def _module_header(self) -> str:
        return self._fingerprints.of_header(ModuleOp([], self._attributes))

    def _header_of(self, symbol: Symbol) -> str:
        return f"{self._fingerprints.of_header(symbol.op)} {bool(symbol.code)}"


def _for_part(symbol: Symbol, is_own: bool) -> Operation:
    op = symbol.op
    copy = create(type(op), properties=op.properties, attributes=op.attributes)
    copy.location = op.location
    copy.add_region(symbol.take_body() if is_own else Region())
    copy.attributes[SHARED] = _UNIT
    if symbol.code and not is_own:
        copy.attributes[linkage.BODY_ELSEWHERE] = _UNIT
    return copy


def _attributes_for_parts(module: ModuleOp, symbols: Iterable[Symbol]) -> dict[str, Attribute]:
    attributes = dict(module.attributes)
    has_pads = (ext.LandingPadOp in each.code.classes.items for each in symbols if each.code)
    if linkage.NO_UNWIND_TABLES in attributes and any(has_pads):
        del attributes[linkage.NO_UNWIND_TABLES]  # A throw may pass through any of its functions.
    return attributes


def _grouped(functions: Sequence[Symbol], part_size: int) -> list[list[Symbol]]:
    """Each function decides alone whether it ends a group, so an edit moves no other boundary."""
    groups: list[list[Symbol]] = [[]]
    for function in functions:
        if function.size >= part_size:
            groups.append([])
        groups[-1].append(function)
        if crc32(ascii(function.name).encode()) % part_size < function.size:
            groups.append([])
    return [group for group in groups if group]
