"""`.debug_info` and its tables: one compile unit, its functions, and the calls inlined in them.

Every address is a whole label and never a difference, since a linker may shorten RISC-V code or
drop a function's section.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import PurePath
from typing import NamedTuple

from .lines import LineTables, Range, Scope, quoted


class Tag(IntEnum):
    COMPILE_UNIT = 0x11
    INLINED_SUBROUTINE = 0x1D
    SUBPROGRAM = 0x2E


class At(IntEnum):
    NAME = 0x03
    STMT_LIST = 0x10
    LOW_PC = 0x11
    HIGH_PC = 0x12
    LANGUAGE = 0x13
    COMP_DIR = 0x1B
    INLINE = 0x20
    PRODUCER = 0x25
    ABSTRACT_ORIGIN = 0x31
    DECL_FILE = 0x3A
    DECL_LINE = 0x3B
    EXTERNAL = 0x3F
    RANGES = 0x55
    CALL_COLUMN = 0x57
    CALL_FILE = 0x58
    CALL_LINE = 0x59
    LINKAGE_NAME = 0x6E


class Form(NamedTuple):
    code: int
    directive: str


_ADDRESS, _DATA4, _STRING = Form(0x01, ".8byte"), Form(0x06, ".4byte"), Form(0x08, ".asciz")
_FLAG, _NUMBER, _REFERENCE = Form(0x0C, ".byte"), Form(0x0F, ".uleb128"), Form(0x13, ".4byte")
_SECTION_OFFSET = Form(0x17, ".4byte")

_C, _CXX, _RUST = 0x0C, 0x04, 0x1C
_LANGUAGES = {".cpp": _CXX, ".cc": _CXX, ".cxx": _CXX, ".rs": _RUST}
_MANGLED = ("_Z", "_RN", "_RI")
_START_END, _END_OF_LIST = 6, 0
_FULL_UNIT, _WAS_INLINED, _ADDRESS_SIZE = 1, 1, 8


class Value(NamedTuple):
    attribute: At
    form: Form
    text: object


class _Abbreviation(NamedTuple):
    tag: Tag
    has_children: bool
    fields: tuple[tuple[At, Form], ...]


def unit_sections(tables: LineTables) -> list[str]:
    """What follows a module's code."""
    return list(_Unit(tables).sections())


class _Unit:
    def __init__(self, tables: LineTables) -> None:
        self._tables = tables
        self._version = tables.info.version
        self._offset = _SECTION_OFFSET if self._version >= 4 else _DATA4
        self._abbreviations: dict[_Abbreviation, int] = {}
        self._origins: dict[str, str] = {}
        """The label of the entry that all inlined copies of a function refer to."""
        self._range_lists: dict[str, Sequence[Range]] = {}

    def sections(self) -> Iterator[str]:
        abbreviations = "\t.4byte .Ldebug_abbrev"
        if self._version >= 5:
            header = [f"\t.byte {_FULL_UNIT}, {_ADDRESS_SIZE}", abbreviations]
        else:
            header = [abbreviations, f"\t.byte {_ADDRESS_SIZE}"]
        yield from self._counted("debug_info", [*header, *self._unit()])
        yield from _section("debug_abbrev")
        yield from self._abbreviation_table()
        if self._version >= 5:
            header = [f"\t.byte {_ADDRESS_SIZE}, 0", "\t.4byte 0"]
            yield from self._counted("debug_rnglists", [*header, *self._ranges()])
        else:
            yield from (*_section("debug_ranges"), *self._ranges())
        yield from _section("debug_line")

    def _counted(self, name: str, contents: Sequence[str]) -> Iterator[str]:
        yield from _section(name)
        yield f"\t.4byte .L{name}_end - .L{name} - 4"
        yield f"\t.2byte {self._version}"
        yield from (*contents, f".L{name}_end:")

    def _unit(self) -> Iterator[str]:
        tables = self._tables
        values = [
            Value(At.PRODUCER, _STRING, quoted("lowerdeck")),
            Value(At.LANGUAGE, _NUMBER, self._language()),
            Value(At.NAME, _STRING, quoted(tables.path(tables.info.file))),
            Value(At.COMP_DIR, _STRING, quoted(tables.path(tables.info.directory))),
            Value(At.STMT_LIST, self._offset, ".Ldebug_line"),
            Value(At.LOW_PC, _ADDRESS, 0),
            self._range_list([each for function in tables.functions for each in function.ranges]),
        ]
        yield from self._entry(Tag.COMPILE_UNIT, values, has_children=True)
        for function in tables.functions:
            values = [
                _name(function.name),
                Value(At.EXTERNAL, _FLAG, int(function.is_external)),
                Value(At.DECL_FILE, _NUMBER, function.row.file),
                Value(At.DECL_LINE, _NUMBER, function.row.line),
            ]
            yield from self._scope(Tag.SUBPROGRAM, function, values)
        for name, label in self._origins.items():
            yield f"{label}:"
            values = [_name(name), Value(At.INLINE, _NUMBER, _WAS_INLINED)]
            yield from self._entry(Tag.SUBPROGRAM, values)
        yield "\t.byte 0"

    def _language(self) -> int:
        """It tells a debugger how to show names."""
        is_mangled = any(each.name.startswith(_MANGLED) for each in self._tables.functions)
        return _LANGUAGES.get(PurePath(self._tables.info.file).suffix, _CXX if is_mangled else _C)

    def _scope(self, tag: Tag, scope: Scope, values: Sequence[Value]) -> Iterator[str]:
        yield from self._entry(tag, [*values, *self._extent(scope)], bool(scope.inlined))
        for copy in scope.inlined.values():
            origin = self._origins.setdefault(copy.name, f".Ldebug_origin{len(self._origins)}")
            call = [
                Value(At.ABSTRACT_ORIGIN, _REFERENCE, f"{origin} - .Ldebug_info"),
                Value(At.CALL_FILE, _NUMBER, copy.row.file),
                Value(At.CALL_LINE, _NUMBER, copy.row.line),
                Value(At.CALL_COLUMN, _NUMBER, copy.row.column),
            ]
            yield from self._scope(Tag.INLINED_SUBROUTINE, copy, call)
        if scope.inlined:
            yield "\t.byte 0"

    def _extent(self, scope: Scope) -> list[Value]:
        if len(scope.ranges) > 1:
            return [self._range_list(scope.ranges)]
        ((start, end),) = scope.ranges
        return [Value(At.LOW_PC, _ADDRESS, start), Value(At.HIGH_PC, _ADDRESS, end)]

    def _range_list(self, ranges: Sequence[Range]) -> Value:
        label = f".Ldebug_ranges{len(self._range_lists)}"
        self._range_lists[label] = ranges
        return Value(At.RANGES, self._offset, label)

    def _entry(
        self, tag: Tag, values: Sequence[Value], has_children: bool = False
    ) -> Iterator[str]:
        fields = tuple((value.attribute, value.form) for value in values)
        known = self._abbreviations
        code = known.setdefault(_Abbreviation(tag, has_children, fields), len(known) + 1)
        yield f"\t.uleb128 {code}"
        yield from (f"\t{value.form.directive} {value.text}" for value in values)

    def _abbreviation_table(self) -> Iterator[str]:
        """Each of these numbers is below 128, and so is its own LEB128."""
        for (tag, has_children, fields), code in self._abbreviations.items():
            pairs = "".join(f"{attribute}, {form.code}, " for attribute, form in fields)
            yield f"\t.byte {code}, {tag}, {has_children:d}, {pairs}0, 0"
        yield "\t.byte 0"

    def _ranges(self) -> Iterator[str]:
        is_tagged = self._version >= 5
        for label, ranges in self._range_lists.items():
            yield f"{label}:"
            for start, end in ranges:
                if is_tagged:
                    yield f"\t.byte {_START_END}"
                yield f"\t.8byte {start}, {end}"
            yield f"\t.byte {_END_OF_LIST}" if is_tagged else "\t.8byte 0, 0"


def _section(name: str) -> list[str]:
    return [f'\t.section .{name}, "", @progbits', f".L{name}:"]


def _name(name: str) -> Value:
    return Value(At.LINKAGE_NAME if name.startswith(_MANGLED) else At.NAME, _STRING, quoted(name))
