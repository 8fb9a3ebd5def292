"""Symbols as assembly spells them. A name from the input is never read as anything but a name."""

import re
from collections.abc import Callable, Mapping

from xdsl.dialects import llvm
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ..diagnostics import Error
from ..dialects.ext import abi, linkage
from ..dialects.mach.function import LINKAGE

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_.$]*")
_UNQUOTABLE = re.compile(r'^\.|["\\@\x00-\x1f\x7f]|^$')
_LONGEST_PREFIX = 24


def name_of(op: Operation) -> str:
    name = op.properties.get("sym_name")
    return name.data if type(name) is StringAttr else ""


def linkage_of(op: Operation) -> str:
    if type(stated := op.properties.get("linkage")) is llvm.LinkageAttr:
        return stated.linkage.data
    stated = op.attributes.get(LINKAGE)
    return stated.data if isinstance(stated, StringAttr) else "external"


def binding_lines(op: Operation, symbol: str) -> list[str]:
    """Who can name a definition."""
    kind = linkage_of(op)
    if kind in abi.LOCAL_LINKAGES:
        return []
    binding = ".globl" if kind == "external" else ".weak"
    return [f"\t{binding} {symbol}", *visibility_lines(op, symbol)]


def visibility_lines(op: Operation, symbol: str) -> list[str]:
    visibility = linkage.visibility_of(op)
    is_default = visibility is linkage.Visibility.DEFAULT
    return [] if is_default else [f"\t.{visibility.name.lower()} {symbol}"]


def alias_lines(op: Operation, names: "Spelling") -> list[str]:
    lines: list[str] = []
    for alias in linkage.aliases_of(op):
        symbol, offset = names[alias.name], f"{alias.offset:+}" if alias.offset else ""
        if alias.linkage not in abi.LOCAL_LINKAGES:
            lines.append(f"\t{'.globl' if alias.linkage == 'external' else '.weak'} {symbol}")
        if alias.visibility is not linkage.Visibility.DEFAULT:
            lines.append(f"\t.{alias.visibility.name.lower()} {symbol}")
        if alias.is_ifunc:
            lines.append(f"\t.type {symbol}, @gnu_indirect_function")
        lines.append(f"\t.set {symbol}, {names[name_of(op)]}{offset}")
    return lines


def label_prefix(name: str) -> str:
    """Labels are named after their function, so that the texts of functions can be joined."""
    if len(name) > _LONGEST_PREFIX or not (name.isascii() and name.isidentifier()):
        from hashlib import blake2b  # It is slow to import, and most names are short.

        name = "0" + blake2b(name.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    return f".L{name}."


class Spelling:
    """A local symbol may be renamed. Any other is quoted if need be, or refused."""

    def __init__(self, linkages: Mapping[str, str], is_reserved: Callable[[str], object]) -> None:
        self._linkages = linkages
        self._is_reserved = is_reserved
        self._known: dict[str, str] = {}
        self.used: set[str] = set()
        self.renamed: dict[str, str] = {}
        """For some local symbols, the names to write in place of their own."""

    def __getitem__(self, name: str) -> str:
        self.used.add(name)
        if name not in self._known:
            self._known[name] = self._spell(name)
        return self._known[name]

    def final(self, name: str) -> str:
        return self.renamed.get(name, name)

    def is_local(self, name: str) -> bool:
        return self._linkages.get(name) in abi.LOCAL_LINKAGES

    def _spell(self, name: str) -> str:
        kind, name = self._linkages.get(name), self.final(name)
        is_plain = _PLAIN.fullmatch(name) is not None
        if kind == "private" or (kind == "internal" and (not is_plain or self._is_reserved(name))):
            # No label of ours starts so, and the escapes keep different names apart.
            return ".L." + re.sub(r"[^A-Za-z0-9.]", lambda match: f"_{ord(match[0]):x}_", name)
        if is_plain:
            return name
        if _UNQUOTABLE.search(name):
            raise Error(f"the external symbol {name!r} cannot be written in assembly")
        return f'"{name}"'
