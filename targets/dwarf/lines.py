"""The rows of a function's line table, and the code that each inlined call has become."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

from xdsl.ir import Block, Operation

from ...diagnostics.locations import Frame, frames_of
from ...dialects import mach
from ...dialects.ext.debug_info import DebugInfo
from ...ir import ops_of, successors_of

_UNSAFE = re.compile(rb'[^ -~]|["\\]')
_FILE_OF_ROW = re.compile(r"(?<=^\t\.loc )\d+", re.M)
_LARGEST_NUMBER = 2**31 - 1


def quoted(text: str) -> str:
    """A string for the assembler. DWARF's end at a zero, so that cannot be in one."""
    data = text.replace("\0", "?").encode(errors="surrogateescape")
    return '"' + _UNSAFE.sub(lambda byte: b"\\%03o" % byte[0][0], data).decode() + '"'


class Row(NamedTuple):
    file: int
    line: int
    column: int

    def directive(self, flags: str = "") -> str:
        return f"\t.loc {self.file} {self.line} {self.column}{flags}"


class Range(NamedTuple):
    """Between two labels."""

    start: str
    end: str


@dataclass(eq=False)
class Scope:
    """A function, or a copy of one that was inlined."""

    name: str
    row: Row
    """Where the function is defined, or where the copy was called."""
    is_external: bool = False
    ranges: list[Range] = field(default_factory=list[Range])
    inlined: dict[tuple[str, Row], Scope] = field(default_factory=dict[tuple[str, Row], "Scope"])
    lines: set[tuple[int, int]] = field(default_factory=set[tuple[int, int]])
    """The files and lines that have a row directly in it."""


class _Position(NamedTuple):
    scopes: tuple[Scope, ...]
    """From the function inwards."""
    row: Row


class LineTables:
    """Those of one module."""

    def __init__(self, info: DebugInfo) -> None:
        self.info = info
        self.functions: list[Scope] = []
        self._files = {info.file: 1}

    @property
    def files(self) -> list[str]:
        return list(self._files)

    def file_directives(self) -> Iterator[str]:
        """They must precede all code, but are known only after it."""
        info = self.info
        if info.version >= 5:
            # clang's assembler loses file 1 if file 0 is spelled the same.
            folder, slash, name = self.path(info.file).rpartition("/")
            main = f"{folder}{slash}./{name}"
            yield f"\t.file 0 {quoted(self.path(info.directory))} {quoted(main)}"
        for file, number in self._files.items():
            yield f"\t.file {number} {quoted(self.path(file))}"

    def path(self, name: str) -> str:
        return self.info.mapped(name) or "."

    def add(self, function: mach.FuncOp, is_external: bool, prefix: str) -> FunctionLines | None:
        """None for a function that has no place in any source. `prefix` starts its labels."""
        header = frames_of(function.location)[-1]
        if not header.file:
            return None
        scope = Scope(header.function or function.sym_name.data, self.row(header), is_external)
        self.functions.append(scope)
        return FunctionLines(self, function, scope, prefix)

    def adopt(self, function: Scope, files: Sequence[str], text: str) -> str:
        """Add a function of other tables, which had these files. Gives its text for these."""
        numbers = {old: self._number(file) for old, file in enumerate(files, 1)}
        self.functions.append(function)
        scopes = [function]
        for scope in scopes:  # It grows.
            scope.row = scope.row._replace(file=numbers[scope.row.file])
            scopes += scope.inlined.values()
        return _FILE_OF_ROW.sub(lambda old: str(numbers.get(int(old[0]), old[0])), text)

    def row(self, frame: Frame) -> Row:
        file = self._number(frame.file or self.info.file)
        line, column = (each if 0 < each <= _LARGEST_NUMBER else 0 for each in frame[2:])
        return Row(file, line, column)

    def _number(self, file: str) -> int:
        return self._files.setdefault(file, len(self._files) + 1)


class FunctionLines:
    """What goes before a function's code, before some of its instructions, and after it."""

    def __init__(
        self, tables: LineTables, function: mach.FuncOp, scope: Scope, prefix: str
    ) -> None:
        self._tables = tables
        self._labels = (f".Ldebug{prefix}{number}" for number in count())
        self._header = _Position((scope,), scope.row)
        self._known: dict[int, _Position | None] = {}
        self._starts: dict[Scope, str] = {}
        """Of the scopes that are open, from the function inwards."""
        self.opening = [self._switch_to((scope,)), scope.row.directive()]
        self.directives: dict[Operation, list[str]] = {}
        current = None
        for op, position in list(self._positions(function)):
            if position != current:
                lines = self.directives[op] = self._enter(position.scopes)
                lines.append(position.row.directive("" if current else " prologue_end"))
                current = position
        self.closing = [self._switch_to(())]

    def _positions(self, function: mach.FuncOp) -> Iterator[tuple[Operation, _Position]]:
        """From the end of the prologue. Code without a place serves what follows in its block."""
        is_in_prologue = True
        for block in function.body.blocks:
            waiting: Operation | None = None
            for op in _written_ops(block):
                position = self._position(op)
                if position is None and is_in_prologue and op is block.last_op:
                    position = self._header
                if position is not None:
                    yield waiting or op, position
                    waiting, is_in_prologue = None, False
                elif not is_in_prologue:
                    waiting = waiting or op

    def _position(self, op: Operation) -> _Position | None:
        key = id(op.location)
        if key not in self._known:
            self._known[key] = self._resolve(frames_of(op.location))
        return self._known[key]

    def _resolve(self, frames: list[Frame]) -> _Position | None:
        rows = [self._tables.row(frame) for frame in frames]
        if not rows[-1].line or rows == [self._header.row]:
            return None
        scopes = [*self._header.scopes]
        for frame, call in zip(frames[1:], rows, strict=False):
            name = frame.function or "inlined"
            scopes.append(scopes[-1].inlined.setdefault((name, call), Scope(name, call)))
        scopes[-1].lines.add(rows[-1][:2])
        return _Position(tuple(scopes), rows[-1])

    def _enter(self, scopes: tuple[Scope, ...]) -> list[str]:
        if scopes == tuple(self._starts):
            return []
        lines = [self._switch_to(scopes)]
        for caller, callee in pairwise(scopes):
            # A line that is nothing but an inlined call still needs a row, to take a breakpoint.
            if callee.row.line and callee.row[:2] not in caller.lines:
                caller.lines.add(callee.row[:2])
                lines.append(callee.row.directive())
        return lines

    def _switch_to(self, scopes: tuple[Scope, ...]) -> str:
        """Defines the label at which these scopes, and no others, are open."""
        label = next(self._labels)
        for scope, start in self._starts.items():
            if scope not in scopes:
                scope.ranges.append(Range(start, label))
        self._starts = {scope: self._starts.get(scope, label) for scope in scopes}
        return f"{label}:"


def _written_ops(block: Block) -> list[Operation]:
    """A jump to the next block takes no room. Its row would stop all that enters that block."""
    ops = ops_of(block)
    falls_through = (
        isinstance(last := block.last_op, mach.Instr)
        and last.opcode.flow is mach.Flow.JUMP
        and successors_of(last)[0] is block.next_block
    )
    return ops[:-1] if falls_through else ops
