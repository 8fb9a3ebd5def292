"""The assembly of one symbol, in a form that can join that of any others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dwarf.lines import Scope


@dataclass(frozen=True)
class Printed:
    section: str
    """The line that goes before the text."""
    text: str
    uses: frozenset[str]
    """The symbols that it names."""
    pointers: Sequence[str] = ()
    """Those whose addresses its exception table needs in words of data."""
    scope: Scope | None = None
    files: Sequence[str] = ()
    """What its scope and its `.loc` lines mean by their numbers, from 1."""
