"""Leaves out of an executable what nothing in it leads to, before any of its files is read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..diagnostics.source import as_text
from ..runtime.standard_libraries import c_library_symbols
from ..runtime.toolchain import Toolchain
from .languages import Input

_SOURCES = (".c", ".ll")
_PLAIN_LINKING = re.compile(
    r"-l(m|c|dl|rt|pthread)|-pthread|-static|-(no-)?pie|-s"
    r"|-Wl(,(-[sS]|--strip-(all|debug)|--gc-sections|--(no-)?as-needed|-O[0-9]|--build-id(=\w+)?"
    r"|-z,(relro|now|noexecstack)))+"
)
"""With any other flag, code that we do not see may be linked in, or may look symbols up."""
_DEBUG_INFORMATION = b"!llvm.dbg.cu"
"""A debugger's user may call any function."""


def without_unreachable(
    texts: Sequence[Input], link_flags: Sequence[str], tools: Toolchain
) -> Sequence[Input]:
    """`texts` are all the files of a link. They stay whole unless each use of a symbol shows."""
    if not all(map(_PLAIN_LINKING.fullmatch, link_flags)):
        return texts
    if any(Path(x.path).suffix not in _SOURCES or _DEBUG_INFORMATION in x.data for x in texts):
        return texts
    from ..frontends.ll.reachability import unreachable

    dead = unreachable([as_text(each.data) for each in texts], partial(c_library_symbols, tools))
    return [
        replace(text, left_out=tuple(sorted(names)))
        for text, names in zip(texts, dead, strict=True)
    ]
