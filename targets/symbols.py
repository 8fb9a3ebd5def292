"""Symbols as assembly spells them. A name from the input is never read as anything but a name."""

import re
from collections.abc import Callable, Mapping

from ..diagnostics import Error

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_.$]*")
_UNQUOTABLE = re.compile(r'^\.|["\\@\x00-\x1f\x7f]|^$')


class Spelling:
    """A local symbol may be renamed. Any other is quoted if need be, or refused."""

    def __init__(self, linkages: Mapping[str, str], is_reserved: Callable[[str], object]) -> None:
        self._linkages = linkages
        self._is_reserved = is_reserved
        self._known: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._known:
            self._known[name] = self._spell(name)
        return self._known[name]

    def _spell(self, name: str) -> str:
        linkage = self._linkages.get(name)
        is_plain = _PLAIN.fullmatch(name) is not None
        if linkage == "private" or (
            linkage == "internal" and (not is_plain or self._is_reserved(name))
        ):
            # No label of ours starts so, and the escapes keep different names apart.
            return ".L." + re.sub(r"[^A-Za-z0-9.]", lambda match: f"_{ord(match[0]):x}_", name)
        if is_plain:
            return name
        if _UNQUOTABLE.search(name):
            raise Error(f"the external symbol {name!r} cannot be written in assembly")
        return f'"{name}"'
