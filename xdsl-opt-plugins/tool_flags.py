"""Which outside tool each of a build's C flags is for."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..diagnostics import Error
from .debug_flags import DebugFlags, is_debug_flag
from .features import front_end_features, needs_ubsan

_PREPROCESSOR = ("-I", "-D", "-U", "-Wp,")
_SEEN_BY_ASSEMBLY = ("-w", "-pthread", "-fPIC", "-fpic", "-fPIE", "-fpie")
_LINKER = ("-Wl,", "-fuse-ld=")
_BACK_END_WARNINGS = ("frame-larger-than", "stack-usage")


@dataclass(frozen=True)
class ToolFlags:
    front_end: list[str]
    assembler: list[str]
    """With the preprocessor's, for `.S` files."""
    linker: list[str]


def tool_flags(c_flags: Sequence[str]) -> ToolFlags:
    """Raises for a flag that would not work."""
    linker = [flag for flag in c_flags if flag.startswith(_LINKER)]
    features = [flag for flag in c_flags if flag.startswith("-f") and flag not in linker]
    debug = DebugFlags.among(c_flags)
    c_flags = [flag for flag in c_flags if not is_debug_flag(flag)]
    others = [flag for flag in c_flags if not flag.startswith(("-f", "-Wa,", *_LINKER))]
    for flag in others:
        if flag.removeprefix("-W").removeprefix("error=").startswith(_BACK_END_WARNINGS):
            raise Error(f"{flag} is not supported: clang cannot know the size of our frames")
    assembler = debug.for_assembler
    words = iter(c_flags)
    for flag in words:
        if flag in _PREPROCESSOR:  # Its value is the next word.
            assembler += [flag, next(words, "")]
        elif flag.startswith((*_PREPROCESSOR, "-Wa,")) or flag in _SEEN_BY_ASSEMBLY:
            assembler.append(flag)
    if needs_ubsan(features):
        linker.append("-fsanitize=undefined")
    return ToolFlags([*others, *front_end_features(features), *debug.for_clang], assembler, linker)
