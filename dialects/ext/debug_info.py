"""The attribute of a module whose assembly gets line tables. The lines are its ops' locations."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Operation

from ...diagnostics.ir import error_at

DEBUG_INFO = "ext.debug_info"
DWARF_VERSIONS = range(2, 6)


@dataclass(frozen=True)
class DebugInfo:
    file: str
    """The one that was compiled."""
    directory: str
    """Where relative names start."""
    version: int = 5
    prefix_maps: tuple[str, ...] = ()
    """Each is `OLD=NEW`."""

    def attribute(self) -> Attribute:
        entries: dict[str, Attribute] = {
            "file": StringAttr(self.file),
            "directory": StringAttr(self.directory),
            "version": IntegerAttr(self.version, 64),
        }
        if self.prefix_maps:
            entries["prefix_maps"] = ArrayAttr(map(StringAttr, self.prefix_maps))
        return DictionaryAttr(entries)

    def mapped(self, path: str) -> str:
        """The last map that fits holds."""
        for each in reversed(self.prefix_maps):
            old, _, new = each.partition("=")
            if path.startswith(old):
                return new + path.removeprefix(old)
        return path


def debug_info_of(module: Operation) -> DebugInfo | None:
    stated = module.attributes.get(DEBUG_INFO)
    if stated is None:
        return None
    entries = dict(stated.data) if isinstance(stated, DictionaryAttr) else {}
    match [*map(entries.get, ("file", "directory", "version"))]:
        case [StringAttr() as file, StringAttr() as directory, IntegerAttr() as version]:
            maps = entries.get("prefix_maps", ArrayAttr([]))
            listed: tuple[Attribute, ...] = maps.data if isinstance(maps, ArrayAttr) else (maps,)
            texts = tuple(each.data for each in listed if isinstance(each, StringAttr))
            if version.value.data in DWARF_VERSIONS and len(texts) == len(listed):
                return DebugInfo(file.data, directory.data, version.value.data, texts)
        case _:
            pass
    cause = "needs the strings `file` and `directory`, and a `version` from 2 to 5"
    raise error_at(module, f"{DEBUG_INFO} {cause}")
