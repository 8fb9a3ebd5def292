"""The lines of a machine function's body, parsed but not yet connected."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ...diagnostics import Error
from ...diagnostics.source import Source
from ...dialects.mach import DEF, BlockRef, Entry, LiveIn, Opaque, Reg
from ...dialects.mach.instruction import BUNDLED
from ...dialects.mach.mir import INSTRUCTION_FLAGS
from .operands import Malformed, parse_operand, split_list

_NOTES = (
    *("debug-location ", "debug-instr-number ", "pre-instr-symbol ", "post-instr-symbol "),
    *("heap-alloc-marker ", "pcsections ", "mmra ", "cfi-type ", "deactivation-symbol "),
)
_COMMENT_OR_QUOTE = re.compile(r'("[^"]*"|`[^`]*`)|;.*|/\*.*?(?:\*/|$)')
_MEMORY_OR_QUOTE = re.compile(r'"[^"]*"|::')
_BRACE_OR_QUOTE = re.compile(r'"[^"]*"|`[^`]*`|( \{\s*)(?=\S)')
_HEADER = re.compile(r"bb\.(\d{1,9})((?:\.[\w.$-]*)?\s*(?:\(.*?\))?)\s*:(.*)")
_SUCCESSOR = re.compile(r"%bb\.(\d{1,9})(?:\.[\w.$-]+)?\s*(?:\((0x[\da-fA-F]{1,8}|\d{1,10})\))?")
_LIVE_IN = re.compile(r"\$(\w+)\s*(?::\s*(0x[\da-fA-F]{1,16}|\d{1,20}))?", re.ASCII)
_INSTRUCTION = re.compile(
    r"(?:(?P<defs>(?:[a-z-]+\s+)*[%$_][^=]*)=\s*)?"
    rf"(?P<flags>(?:(?:{'|'.join(INSTRUCTION_FLAGS)})\s+)*)"
    r"(?P<opcode>[A-Za-z]\w*)(?:\s+(?P<rest>.*))?",
    re.ASCII,
)


@dataclass(slots=True)
class Line:
    """One instruction."""

    number: int
    opcode: str
    entries: list[Entry]
    flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()

    @property
    def is_phi(self) -> bool:
        return self.opcode in ("PHI", "G_PHI")

    @property
    def targets(self) -> list[int]:
        return [entry.number for entry in self.entries if type(entry) is BlockRef]


@dataclass(slots=True)
class BlockText:
    line: int
    number: int
    title: str
    successors: list[tuple[int, int | None]] | None = None
    """Each with its weight. None where they are left implicit."""
    successors_line: int = 0
    live_ins: list[LiveIn] = field(default_factory=list[LiveIn])
    live_ins_line: int = 0
    lines: list[Line] = field(default_factory=list[Line])


def error_in_line(source: Source, line: int, cause: str, piece: str = "") -> Error:
    """An error that points at `piece` of a line, or else at its start."""
    text = source.line(line)
    found = re.search(re.escape(piece) + r"(?!\d)", text) if piece else None
    column = found.start() if found else len(text) - len(text.lstrip())
    return Error(cause, source.place(line, column + 1))


def parse_body(source: Source, text: str, first_line: int) -> list[BlockText]:
    blocks: list[BlockText] = []
    in_bundle = False
    number = first_line
    try:
        for number, line in enumerate(text.split("\n"), first_line):
            if ";" in line or "/*" in line:
                line = _COMMENT_OR_QUOTE.sub(lambda match: match[1] or "", line)
            if not (line := line.strip()):
                continue
            if line.startswith("bb."):
                if in_bundle:
                    raise Malformed("the bundle before this block is not closed")
                block, line = _parse_header(line, number)
                blocks.append(block)
                if not line:
                    continue
            if not blocks:
                raise Malformed("expected a block, such as 'bb.0:', before the first instruction")
            if line.startswith("successors:"):
                _add_successors(blocks[-1], line.removeprefix("successors:"), number)
            elif line.startswith("liveins:"):
                _add_live_ins(blocks[-1], line.removeprefix("liveins:"), number)
            else:
                for piece in _at_bundle_starts(line) if " {" in line else (line,):
                    in_bundle = _add_instruction(blocks[-1], piece, number, in_bundle)
        if in_bundle:
            number = blocks[-1].lines[-1].number
            raise Malformed("the function ends inside a bundle")
    except Malformed as error:
        raise error_in_line(source, number, error.cause, error.piece) from None
    return blocks


def _integer(text: str | None) -> int | None:
    return None if text is None else int(text, 16 if text.startswith("0x") else 10)


def _parse_header(line: str, number: int) -> tuple[BlockText, str]:
    """The block, and what follows its colon."""
    if not (match := _HEADER.fullmatch(line)):
        raise Malformed("expected a block's header, such as 'bb.1.name (align 4):'")
    return BlockText(number, int(match[1]), match[2].rstrip()), match[3].strip()


def _add_successors(block: BlockText, text: str, number: int) -> None:
    block.successors, block.successors_line = block.successors or [], number
    for item in map(str.strip, text.split(",") if text else ()):
        if not (match := _SUCCESSOR.fullmatch(item)):
            raise Malformed("expected a successor, such as '%bb.1(0x40000000)'", item)
        block.successors.append((int(match[1]), _integer(match[2])))


def _add_live_ins(block: BlockText, text: str, number: int) -> None:
    block.live_ins_line = number
    for item in split_list(text):
        if not (match := _LIVE_IN.fullmatch(item)):
            raise Malformed("expected a physical register", item)
        block.live_ins.append(LiveIn(match[1], _integer(match[2])))


def _at_bundle_starts(line: str) -> list[str]:
    """The first instruction of a bundle may stand on the line of its brace."""
    for match in _BRACE_OR_QUOTE.finditer(line):
        if match[1]:
            return [line[: match.end()].rstrip(), line[match.end() :]]
    return [line]


def _add_instruction(block: BlockText, text: str, number: int, in_bundle: bool) -> bool:
    """Add the instruction on a line, and say whether a bundle is open after it."""
    if text == "}":
        if not in_bundle:
            raise Malformed("no bundle is open")
        return False
    opens = text.endswith("{")
    if opens and in_bundle:
        raise Malformed("bundles do not nest", "{")
    parsed = _parse_instruction(text.removesuffix("{").rstrip() if opens else text)
    flags = (*parsed.flags, BUNDLED) if in_bundle else parsed.flags
    entries = parsed.entries.copy()
    block.lines.append(Line(number, parsed.opcode, entries, flags, parsed.notes, parsed.memory))
    return opens or in_bundle


@lru_cache(maxsize=1 << 14)
def _parse_instruction(text: str) -> Line:
    """Without a number, since many lines recur."""
    memory: tuple[str, ...] = ()
    if "::" in text:
        if found := next((m for m in _MEMORY_OR_QUOTE.finditer(text) if m[0] == "::"), None):
            text, memory = text[: found.start()].rstrip(), _parse_accesses(text[found.end() :])
    if not (match := _INSTRUCTION.fullmatch(text)):
        raise Malformed("expected a machine instruction")
    defs, flags, opcode, rest = match.groups()
    entries = [*_parse_definitions(defs)] if defs else []
    notes: tuple[str, ...] = ()
    for item in split_list(rest.removesuffix(",")) if rest else ():
        if item.startswith(_NOTES):
            notes += (item,)
        else:
            entries.append(Opaque(item) if opcode == "CFI_INSTRUCTION" else parse_operand(item))
    return Line(0, opcode, entries, tuple(flags.split()), notes, memory)


@lru_cache(maxsize=1 << 14)
def _parse_definitions(text: str) -> tuple[Entry, ...]:
    registers: list[Entry] = []
    for item in split_list(text):
        register = parse_operand(item) or Reg("noreg")
        if not isinstance(register, Reg):
            raise Malformed("only registers can stand before '='", item)
        registers.append(register.with_flags(register.flags | DEF))
    return tuple(registers)


@lru_cache(maxsize=1 << 14)
def _parse_accesses(text: str) -> tuple[str, ...]:
    accesses = split_list(text)
    if not (accesses and all(each[:1] == "(" and each[-1] == ")" for each in accesses)):
        raise Malformed("expected memory operands in parentheses", "::")
    return tuple(each[1:-1] for each in accesses)
