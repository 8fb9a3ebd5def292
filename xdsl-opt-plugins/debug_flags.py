"""What the `-g` flags of a build ask for. Every level above 0 gives line tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..diagnostics import Error

_LEVEL = re.compile(r"-g(?:gdb|lldb)?[0-3]?|-gdwarf(?:-([2-5]))?|-gline-tables-only|-gmlt")
_DETAIL = re.compile(r"-g(no-.*|column-info|strict-dwarf|record-.*|(gnu-)?pubnames|dwarf32)")
_PREFIX_MAPS = ("-fdebug-prefix-map=", "-ffile-prefix-map=")
_DIRECTORIES = ("-fdebug-compilation-dir=", "-ffile-compilation-dir=")


def is_debug_flag(flag: str) -> bool:
    return bool(_LEVEL.fullmatch(flag) or _DETAIL.fullmatch(flag))


@dataclass(frozen=True)
class DebugFlags:
    is_on: bool | None = None
    """None if no flag says."""
    version: int | None = None
    has_columns: bool = True
    prefix_maps: tuple[str, ...] = ()
    directory: str | None = None

    @staticmethod
    def among(flags: Sequence[str]) -> "DebugFlags":
        levels = [found for flag in flags if (found := _LEVEL.fullmatch(flag))]
        versions = [int(found[1]) for found in levels if found[1]]
        columns = [flag for flag in flags if flag in ("-gcolumn-info", "-gno-column-info")]
        maps = _values(flags, _PREFIX_MAPS)
        if unpaired := [each for each in maps if "=" not in each]:
            raise Error(f"a prefix map is OLD=NEW, not '{unpaired[0]}'")
        return DebugFlags(
            is_on=not levels[-1][0].endswith("0") if levels else None,
            version=versions[-1] if versions else None,
            has_columns=columns[-1:] != ["-gno-column-info"],
            prefix_maps=tuple(maps),
            directory=next(reversed(_values(flags, _DIRECTORIES)), None),
        )

    @property
    def for_clang(self) -> list[str]:
        if not self.is_on:
            return []
        columns = [] if self.has_columns else ["-gno-column-info"]
        return [f"-gdwarf-{self.version or 5}", "-gline-tables-only", *columns]

    @property
    def for_assembler(self) -> list[str]:
        """So that assembly among the inputs gets its lines too."""
        maps = [f"-fdebug-prefix-map={each}" for each in self.prefix_maps]
        return [f"-gdwarf-{self.version or 5}", *maps] if self.is_on else []

    @property
    def for_rustc(self) -> list[str]:
        maps = [f"--remap-path-prefix={each}" for each in self.prefix_maps]
        return ["-Cdebuginfo=1", *maps] if self.is_on else []


def _values(flags: Sequence[str], names: tuple[str, ...]) -> list[str]:
    return [flag.partition("=")[2] for flag in flags if flag.startswith(names)]
