"""Which definitions of a whole program nothing leads to, found from its texts alone."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...dialects.llvm_syntax.outline import Entity, code_of, outline
from ...dialects.llvm_syntax.tokens import NAME, name_of

_SYMBOL = re.compile(rf'(@{NAME})|"[^"\n]*"|;.*')
_ASSEMBLY = re.compile(r'\basm\b[^"\n]*"([^"]*)"')
_WORD = re.compile(r"[A-Za-z_][\w.]*")
_ESCAPE = re.compile(r"\\[0-9A-Fa-f]{2}")
_LOCAL = frozenset({"internal", "private"})
_DEFINED_ELSEWHERE = frozenset({"declare", "external", "extern_weak"})
_FOUND_BY_THE_LINKER = frozenset({"section", "comdat", "alias", "ifunc", "appending"})

_Place = tuple[int, str]
"""A text's number, and a symbol that it defines."""


class _Definition(NamedTuple):
    entity: Entity
    is_local: bool
    is_root: bool


def _symbol(token: str) -> str:
    return name_of(token).removeprefix("\x01")


def _mentioned(text: str) -> set[str]:
    """Any word of assembly may be a symbol."""
    names = {_symbol(token) for token in set(_SYMBOL.findall(text)) if token}
    for assembly in _ASSEMBLY.findall(text) if "asm" in text else ():
        words = _WORD.findall(_ESCAPE.sub(" ", assembly))
        names.update(words, (word.partition(".")[0] for word in words))
    return names


class _Program:
    def __init__(self, texts: Sequence[str]) -> None:
        self.definitions: dict[_Place, _Definition] = {}
        self.exported: dict[str, list[_Place]] = {}
        self.reached: set[_Place] = set()
        loose: list[tuple[int, str]] = []
        for number, text in enumerate(texts):
            for entity in outline(text):
                if entity.text.lstrip().startswith("module"):
                    loose.append((number, entity.text))
                elif entity.text[0] != "!" and entity.name and entity.name[0] == "@":
                    self._add((number, entity.name[1:].removeprefix("\x01")), entity)
        self.reach(place for place, each in self.definitions.items() if each.is_root)
        for number, text in loose:
            self.reach(self._meant_in(number, text))

    def _add(self, place: _Place, entity: Entity) -> None:
        header = entity.text.partition("{\n")[0] if entity.is_definition else entity.text
        words = set(re.findall(r"(?<![-\w.$@%])[a-z_]+(?![-\w.$])", code_of(header)))
        if not words & _DEFINED_ELSEWHERE:
            is_local = bool(words & _LOCAL)
            is_root = bool(words & _FOUND_BY_THE_LINKER)
            self.definitions[place] = _Definition(entity, is_local, is_root)
            if not is_local:
                self.exported.setdefault(place[1], []).append(place)

    def _meant_in(self, number: int, text: str) -> Iterable[_Place]:
        for name in _mentioned(text):
            own = self.definitions.get((number, name))
            yield from [(number, name)] if own and own.is_local else self.exported.get(name, ())

    def reach(self, places: Iterable[_Place]) -> None:
        pending = list(places)
        while pending:
            if (place := pending.pop()) not in self.reached:
                self.reached.add(place)
                pending += self._meant_in(place[0], self.definitions[place].entity.text)

    def reach_exported(self, is_wanted: Callable[[str], bool]) -> None:
        for name, places in self.exported.items():
            if places[0] not in self.reached and is_wanted(name):
                self.reach(places)


def unreachable(texts: Sequence[str], is_known_outside: Callable[[str], bool]) -> list[set[str]]:
    """For each text, the functions and variables that an executable of all of them does not need.

    `is_known_outside` says whether a library might name a symbol. It is asked as little as can be.
    """
    program = _Program(texts)
    dead = [set[str]() for _ in texts]
    if "main" not in program.exported:
        return dead
    # The linker is to choose among, or complain of, several definitions.
    program.reach_exported(lambda name: name == "main" or len(program.exported[name]) > 1)
    program.reach_exported(is_known_outside)
    for number, name in program.definitions.keys() - program.reached:
        dead[number].add(name)
    return dead
