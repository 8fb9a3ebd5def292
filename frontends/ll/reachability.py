"""Which definitions of a whole program nothing leads to, found from its texts alone."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from ...dialects.llvm_syntax.outline import Entity, code_of, outline
from ...dialects.llvm_syntax.tokens import NAME, name_of

_SYMBOL = re.compile(rf'(@{NAME})|"[^"\n]*"|;.*')
_ASSEMBLY = re.compile(r'\basm\b[^"\n]*"([^"]*)"')
_TOP_LEVEL_ASSEMBLY = re.compile(r"^[ \t]*module\s+asm\b", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z_][\w.]*")
_HIDES_NAMES = re.compile(r"\\(?:5C|\\|[89A-F])|\.(?:include|altmacro)\b", re.IGNORECASE)
"""In assembly: a macro's parameter, a name that is not ASCII, or another file."""
_ESCAPE = re.compile(r"\\[0-9A-Fa-f]{2}")
_LINKAGE = re.compile(
    rf"\s*(?:@{NAME}\s*=\s*|define\s+)?(declare|external|extern_weak|internal|private)\b"
)
_LOCAL = ("internal", "private")
_ROOT = re.compile(r"\s(?:section|comdat|alias|ifunc|appending|available_externally)\b")
"""The linker finds all but the last without a name. That one is read under another."""

_Place = tuple[int, str]
"""A text's number, and a symbol that it defines."""


class _Definition(NamedTuple):
    text: str
    is_local: bool


def _symbol(token: str) -> str:
    return name_of(token).removeprefix("\x01")


def _mentioned(text: str) -> set[str]:
    """Any word of assembly may be a symbol."""
    names = {_symbol(token) for token in set(_SYMBOL.findall(text)) if token}
    for assembly in _ASSEMBLY.findall(text) if "asm" in text else ():
        words = _WORD.findall(_ESCAPE.sub(" ", assembly))
        names.update(words, (word.partition(".")[0] for word in words))
    return names


def _has_opaque_assembly(text: str) -> bool:
    """Whether it may use a symbol that is not one of the words in a function's text."""
    if "asm" not in text:
        return False
    return bool(_TOP_LEVEL_ASSEMBLY.search(text)) or any(
        map(_HIDES_NAMES.search, _ASSEMBLY.findall(text))
    )


class _Program:
    """At first, it has reached what the linker may find without a name in the IR."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.definitions: dict[_Place, _Definition] = {}
        self.exported: dict[str, list[_Place]] = {}
        self.reached: set[_Place] = set()
        roots: list[_Place] = []
        for number, text in enumerate(texts):
            for entity in outline(text):
                if entity.text[0] != "!" and entity.name and entity.name[0] == "@":
                    place = number, entity.name[1:].removeprefix("\x01")
                    roots += [place] if self._add(place, entity) else ()
        self.reach(roots)

    def _add(self, place: _Place, entity: Entity) -> bool:
        """Says whether it is a root."""
        stated = _LINKAGE.match(entity.text)
        if stated is not None and stated[1] not in _LOCAL:
            return False  # It is defined elsewhere.
        self.definitions[place] = _Definition(entity.text, is_local=stated is not None)
        if stated is None:
            self.exported.setdefault(place[1], []).append(place)
        header = entity.text.partition("{\n")[0] if entity.is_definition else entity.text
        return _ROOT.search(code_of(header)) is not None

    def _meant(self, number: int, name: str) -> Sequence[_Place]:
        own = self.definitions.get((number, name))
        return [(number, name)] if own and own.is_local else self.exported.get(name, ())

    def reach(self, places: Iterable[_Place]) -> None:
        pending = list(places)
        while pending:
            if (place := pending.pop()) not in self.reached:
                self.reached.add(place)
                for name in _mentioned(self.definitions[place].text):
                    pending += self._meant(place[0], name)

    def unreached(self) -> list[_Place]:
        return [place for place in self.definitions if place not in self.reached]

    def is_needed(self, place: _Place, library: Container[str]) -> bool:
        """By the library; by assembly, where `$` may be part of a word or not; or for the linker
        to report a symbol that nothing defines."""
        number, name = place
        text, is_local = self.definitions[place]
        if "$" in name or (not is_local and (name.startswith("_") or name in library)):
            return True
        return not all(
            self._meant(number, each) or each in library or each.startswith("llvm.")
            for each in _mentioned(text)
        )


def unreachable(
    texts: Sequence[str], library_symbols: Callable[[], Container[str] | None]
) -> list[set[str]]:
    """For each text, the functions and variables that an executable of all of them does not need.

    `library_symbols` gives those that the libraries define or use, if it can. Names that start with
    an underscore belong to the system, so any part of it may use them.
    """
    dead = [set[str]() for _ in texts]
    if any(map(_has_opaque_assembly, texts)):
        return dead
    program = _Program(texts)
    if "main" not in program.exported:
        return dead
    for name, places in program.exported.items():
        if name == "main" or len(places) > 1:  # The linker chooses among several, or complains.
            program.reach(places)
    if not program.unreached() or (library := library_symbols()) is None:
        return dead
    program.reach([place for place in program.unreached() if program.is_needed(place, library)])
    for number, name in program.unreached():
        dead[number].add(name)
    return dead
