"""Which ELF section each symbol goes in, and with what flags.

An assembler takes a section's flags from the first directive that names it. So they are decided
for the whole module first, as the union of what the section's members need.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Operation

from ..diagnostics import Error
from ..diagnostics.ir import error_at
from ..dialects import ext
from ..dialects.ext import abi, linkage, pages
from .symbols import linkage_of, name_of

_FLAG_ORDER = "awxTRG"
_PLAIN = re.compile(r"[\w.$]+", re.ASCII)
_UNQUOTABLE = re.compile(r'["\\\x00-\x1f\x7f]')
_SPECIAL = {
    ".text": ("ax", "progbits"),
    ".rodata": ("a", "progbits"),
    ".data": ("aw", "progbits"),
    ".sdata": ("aw", "progbits"),
    ".bss": ("aw", "nobits"),
    ".sbss": ("aw", "nobits"),
    ".lbss": ("aw", "nobits"),
    ".noinit": ("aw", "nobits"),
    ".tdata": ("awT", "progbits"),
    ".tbss": ("awT", "nobits"),
    ".preinit_array": ("aw", "preinit_array"),
    ".init_array": ("aw", "init_array"),
    ".fini_array": ("aw", "fini_array"),
    ".note": ("a", "note"),
}
"""The flags and the type that linkers expect of a section by the first part of its name."""
_WELL_KNOWN = (".text", ".rodata", ".data", ".bss")
"""Every assembler knows the flags of these."""


class Section(NamedTuple):
    name: str
    group: str | None = None

    @property
    def expected(self) -> tuple[str, str]:
        """Its least flags, and its type."""
        family = self.name[:1] + self.name[1:].partition(".")[0]
        return _SPECIAL.get(family, ("a", "progbits"))

    def arguments(self, needed: Collection[str]) -> str:
        """What follows `.section`."""
        least, kind = self.expected
        wanted = {*least, *needed, *("G" if self.group else "")}
        flags = "".join(flag for flag in _FLAG_ORDER if flag in wanted)
        if self.name in _WELL_KNOWN and flags == least:
            return self.name
        group = f", {_spelled(self.group)}, comdat" if self.group else ""
        return f'{_spelled(self.name)}, "{flags}", @{kind}{group}'


class Sections:
    def __init__(self, contents: Mapping[Operation, ext.Image | None], small: int) -> None:
        """`contents` has each definition, with its image unless it is a function. A variable of
        at most `small` bytes goes where a global pointer can reach it."""
        self._small = small
        self._homes: dict[Operation, Section] = {}
        self._flags: dict[Section, set[str]] = defaultdict(set)
        self._leading: dict[Operation, int] = {}
        self._place_pages(contents)
        for op, image in contents.items():
            if op in self._homes:
                continue
            if isinstance(op, llvm.GlobalOp) and image is not None:
                self._place_variable(op, image)
            else:
                self._place(op, ".text", "ax")

    def directive(self, op: Operation) -> str:
        """The line that switches to the section of a definition."""
        section = self._homes[op]
        arguments = section.arguments(self._flags[section])
        return arguments if arguments == ".text" else f".section {arguments}"

    def leading_alignment(self, op: Operation) -> int:
        """The first variable on a shared page is so aligned that the last is on it too."""
        return self._leading.get(op, 1)

    def beside(self, function: Operation, family: str) -> str:
        """The section for a function's tables, which the linker must keep or drop with it."""
        home = self._homes[function]
        name = family if home == Section(".text") else _own_name(family, function)
        section = Section(name, home.group)
        return section.arguments(self._flags[section])

    def _place_pages(self, contents: Mapping[Operation, ext.Image | None]) -> None:
        members: dict[int, dict[llvm.GlobalOp, ext.Image]] = defaultdict(dict)
        for op, image in contents.items():
            if isinstance(op, llvm.GlobalOp) and image is not None:
                if (page := pages.page_of(op)) is not None:
                    members[page][op] = image
        for page, images in members.items():
            first, size = next(iter(images)), sum(map(pages.room_for, images))
            if size > pages.PAGE_SIZE:
                raise error_at(first, f"the variables with {pages.PAGE} = {page} do not fit a page")
            family = ".data" if any(image.pieces for image in images.values()) else ".bss"
            self._homes.update(dict.fromkeys(images, Section(f"{family}.page.{page}")))
            self._leading[first] = 1 << (size - 1).bit_length()

    def _place_variable(self, op: llvm.GlobalOp, image: ext.Image) -> None:
        # The dynamic linker writes each address, even one in a constant.
        is_written = op.constant is None or bool(image.symbols)
        if op.thread_local_ is not None:
            family, needed = ".tdata" if image.pieces else ".tbss", "awT"
        else:
            family, needed = self._family(op, image), "aw" if is_written else "a"
        section = self._place(op, family, needed)
        if image.pieces and section.expected[1] == "nobits":
            raise error_at(op, f"the section {section.name!r} can hold only zeros")

    def _family(self, op: llvm.GlobalOp, image: ext.Image) -> str:
        if 0 < image.size <= self._small:
            return ".sdata"
        if not image.pieces:
            return ".bss"
        if op.constant is None:
            return ".data"
        return ".data.rel.ro" if image.symbols else ".rodata"

    def _place(self, op: Operation, family: str, needed: str) -> Section:
        name, group = linkage.section_of(op), linkage.comdat_of(op)
        if name is None and linkage_of(op) in abi.LOCAL_LINKAGES:
            group = None  # Inlining may have given it users outside the group.
        is_retained = linkage.RETAINED in op.attributes
        if name is None:
            is_alone = group or is_retained or linkage.OWN_SECTION in op.attributes
            name = _own_name(family, op) if is_alone else family
        section = self._homes[op] = Section(name, group)
        flags = self._flags[section]
        holds_tls = "T" in flags or "T" in section.expected[0]
        if holds_tls != ("T" in needed) and (holds_tls or flags):
            raise error_at(op, f"the section {name!r} would mix thread-local and other data")
        flags.update(needed + ("R" if is_retained else ""))
        return section


def _own_name(family: str, op: Operation) -> str:
    return f"{family}.{re.sub(r'[^A-Za-z0-9_.]', '_', name_of(op))}"


def _spelled(name: str) -> str:
    if _UNQUOTABLE.search(name):
        raise Error(f"the section name {name!r} is not supported")
    return name if _PLAIN.fullmatch(name) else f'"{name}"'
