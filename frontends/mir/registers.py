"""The virtual registers of one function: their numbers, their classes, and whether they are SSA."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from ...diagnostics import Error
from ...diagnostics.source import Source
from ...dialects.mach import DEBUG_USE, DEF, UNDEF, Reg
from ...dialects.mach.mir import Spelling
from .body import BlockText, Line, error_in_line
from .envelope import Document, Tree

_NUMBER = re.compile("[0-9]{1,9}")
_DEBUG_OPCODES = ("DBG_VALUE", "DBG_VALUE_LIST", "DBG_PHI")
_NAMED = re.compile(
    r"%(?!(?:bb|stack|fixed-stack|ir|ir-block|const|jump-table|subreg)\.\S)[A-Za-z_]"
)


class Registers:
    """Checks every register of a body, and gives each named virtual register a number."""

    def __init__(
        self, source: Source, document: Document, blocks: list[BlockText], spelling: Spelling
    ) -> None:
        self._source = source
        self._blocks = blocks
        self._spelling = spelling
        self._physical = {"noreg"}
        self.classes: dict[int, str] = {}
        self.names: dict[int, str] = {}
        self.definitions = Counter[int]()
        self.mentioned: set[int] = set()
        self.has_partial_definition = False
        self._declare(document)
        if isinstance(document.tree, dict) and _NAMED.search(str(document.tree.get("body"))):
            self._number_named()
        self._scan()
        self._check_uses(document)

    @property
    def is_ssa(self) -> bool:
        return not self.has_partial_definition and max(self.definitions.values(), default=0) <= 1

    def undeclared(self, entries: Tree) -> list[Tree]:
        """Those entries of `registers:` that say more than the body does."""
        assert isinstance(entries, list | None)
        return [
            entry
            for entry in entries or ()
            if isinstance(entry, dict)
            and (
                int(str(entry["id"])) not in self.mentioned
                or (len(entry) > 2 and any(entry[key] for key in entry.keys() - {"id", "class"}))
            )
        ]

    def _declare(self, document: Document) -> None:
        assert isinstance(document.tree, dict)
        entries = document.tree.get("registers") or []
        for entry in entries if isinstance(entries, list) else [None]:
            keys = entry if isinstance(entry, dict) else {}
            number, name = keys.get("id"), keys.get("class")
            if not (type(number) is str and type(name) is str and _NUMBER.fullmatch(number)):
                cause = "each entry of 'registers' needs a number as its 'id', and a 'class'"
                raise error_in_line(self._source, document.lines["registers"], cause)
            self.classes[int(number)] = name

    def _operands(self) -> Iterator[tuple[Line, int, Reg]]:
        for block in self._blocks:
            for line in block.lines:
                for position, entry in enumerate(line.entries):
                    if type(entry) is Reg:
                        yield line, position, entry

    def _number_named(self) -> None:
        named = [found for found in self._operands() if str(found[2].name).startswith("%")]
        if not named:
            return
        taken = (r.name for _, _, r in self._operands() if isinstance(r.name, int))
        fresh = count(max([-1, *taken, *self.classes]) + 1)
        numbers: dict[str | int, int] = {}
        for line, position, register in named:
            if register.name not in numbers:
                numbers[register.name] = next(fresh)
                self.names[numbers[register.name]] = str(register.name)[1:]
            line.entries[position] = replace(register, name=numbers[register.name])

    def _scan(self) -> None:
        for block in self._blocks:
            for live_in in block.live_ins:
                self._check_physical(live_in.register, block.live_ins_line)
        types: dict[int, str] = {}
        for line, _, register in self._operands():
            if isinstance(number := register.name, str):
                if number not in self._physical:
                    self._check_physical(number, line.number)
                continue
            self.mentioned.add(number)
            if register.flags & DEF:
                self.definitions[number] += 1
                self.has_partial_definition |= register.sub is not None
            if register.reg_class is None:
                continue
            stated, bracket, type_ = register.reg_class.partition("(")
            if stated and (known := self.classes.setdefault(number, stated)) != stated:
                raise self._error(line, number, f"is a {known}, and cannot also be a {stated}")
            if bracket:
                types[number] = bracket + type_
        for number in types.keys() & self.classes.keys():
            self.classes[number] += types[number]

    def _check_physical(self, name: str, line: int) -> None:
        if name not in self._physical:
            if not self._spelling.registers.fullmatch(name):
                raise error_in_line(self._source, line, f"unknown register ${name}", f"${name}")
            self._physical.add(name)

    def _check_uses(self, document: Document) -> None:
        assert isinstance(document.tree, dict)
        live_ins = set(re.findall(r"%(\d+)", str(document.tree.get("liveins"))))
        if all(number in self.definitions and number in self.classes for number in self.mentioned):
            return
        for line, _, register in self._operands():
            if isinstance(number := register.name, str):
                continue
            may_be_undefined = (
                register.flags & (UNDEF | DEBUG_USE)
                or line.opcode in _DEBUG_OPCODES
                or str(number) in live_ins
            )
            if number not in self.definitions and not may_be_undefined:
                raise self._error(line, number, "is used but never defined")
            if number not in self.classes:
                raise self._error(line, number, "has no register class")

    def _error(self, line: Line, number: int, cause: str) -> Error:
        name = f"%{self.names.get(number, number)}"
        return error_in_line(self._source, line.number, f"the register {name} {cause}", name)
