"""Assembly for GNU as and clang: all that does not depend on the CPU.

A target subclasses `AssemblyPrinter` to spell its instructions, and `AssemblyTarget` to name it.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import IO, ClassVar, cast

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.utils.target import Target

from ..analysis.call_frame import is_described
from ..diagnostics import Error
from ..diagnostics.ir import error_at, placed_at
from ..dialects import mach
from ..dialects.ext import Image, abi, linkage
from ..dialects.ext.assembly import module_assembly
from ..dialects.ext.debug_info import debug_info_of
from ..dialects.interfaces import wants_small_code
from ..dialects.mach import Field, Flow, Instr, Symbol
from ..dialects.mach.exceptions import PERSONALITY
from ..dialects.mach.function import TLS_LOOKUP
from ..dialects.mach.machine import FRAME_SIZE
from ..ir import operands_of, ops_of, successors_of
from .branch_protection import BranchProtection, property_note, protecting_lines
from .data import defined_image, global_lines
from .exception_tables import ExceptionTable, Pointers
from .jump_tables import address_tables, table_targets
from .printed import Printed
from .sections import Sections
from .symbols import (
    Spelling,
    alias_lines,
    binding_lines,
    label_prefix,
    linkage_of,
    name_of,
    visibility_lines,
)
from .unwind_tables import frame_directives

_LINES_PER_TERMINATOR = 8
_LINES_BY_FLOW: dict[Flow | None, int] = {Flow.JUMP: 1, Flow.EXIT: 1, Flow.BRANCH: 3}
"""The most that a terminator can take, where that is fewer."""
_SIZED_DIRECTIVE = re.compile(r"\.(rept|irpc?|space|skip|zero|fill|incbin|macro|(p2|b)?align)\b")
_ANY_LENGTH = 1 << 18
"""In lines: so far that every branch across them takes its long form."""
_ESCAPE = re.compile(r"\$(?:\$|\{(\d{1,9}|:uid)\})")


class ModulePrinter(ABC):
    """Sections, symbols and data, around the bodies of functions."""

    target: ClassVar[str]
    mnemonics: ClassVar[Mapping[type[Instr], Sequence[str]]] = {}
    """For `common`: those of `mach` ops. A call has one for a symbol, and one for a register."""
    tls_lookup: ClassVar[Sequence[str]] = ()
    """The lines of a call that gives the address of the thread-local variable `{0}`."""
    preamble: ClassVar[Sequence[str]] = ()
    branch_protection: ClassVar[BranchProtection | None] = None
    function_alignment: ClassVar[int] = 4
    least_alignment: ClassVar[int] = 4
    """Of a function that is to be small. C++ needs the lowest bit of its address clear."""
    small_data: ClassVar[int] = 0
    """The size of the largest variable that goes in `.sdata`."""

    def __init__(self, module: ModuleOp, printed: Mapping[str, Printed] | None = None) -> None:
        """`printed` is from `each_alone`, if the module's functions were compiled in others."""
        self.module = module
        self._printed = printed
        self.is_library = linkage.LIBRARY_CODE in module.attributes
        linkages = {name_of(op): linkage_of(op) for op in module.body.ops}
        for op in module.body.ops:
            linkages.update((alias.name, alias.linkage) for alias in linkage.aliases_of(op))
        self.names = Spelling(linkages, self.is_reserved)
        self.definitions = _definitions(module, printed or {})
        self.sections = Sections(self.definitions, self.small_data)
        self.lines: list[str] = []
        self.directives: dict[Operation, list[str]] = {}
        """The lines that `body` must write before an instruction of the function in hand."""
        self._has_unwind_tables = linkage.NO_UNWIND_TABLES not in module.attributes or any(
            PERSONALITY in op.attributes for op in self.definitions
        )
        self._pointers = Pointers(self.names)
        self.prefix = ""
        """Of the labels of the function in hand."""
        self._has_unique_numbers = False
        self._statement_numbers = count()
        self._line_tables = None
        if (info := debug_info_of(module)) is not None:
            from .dwarf.lines import LineTables

            self._line_tables = LineTables(info)

    @abstractmethod
    def body(self, function: mach.FuncOp) -> None: ...

    def is_reserved(self, name: str) -> object:
        """Whether an assembler could take this symbol for a register or an operator."""
        return False

    def write(self, text: str) -> None:
        self.lines.append(f"\t{text}")

    def symbol(self, symbol: Symbol) -> str:
        is_table = symbol.modifier == mach.OWN_TABLE
        name = self.table_label(symbol) if is_table else self.names[symbol.name]
        return f"{name}{symbol.offset:+}" if symbol.offset else name

    def table_label(self, table: Symbol) -> str:
        if not (table.name.isascii() and table.name.isalnum()):
            raise Error(f"{table.name!r} cannot be the name of a jump table")
        return f"{self.prefix}.{table.name}"

    def write_address_tables(self, function: mach.FuncOp, tables: Mapping[str, list[str]]) -> None:
        """Each is a label, with the labels whose addresses it holds."""
        if tables:
            self.write(f".pushsection {self.sections.beside(function, '.data.rel.ro')}")
            self.write(".balign 8")
            for label, entries in tables.items():
                self.lines += (f"{label}:", *(f"\t.quad {entry}" for entry in entries))
            self.write(".popsection")

    def look_up(self, variable: Symbol) -> list[str]:
        return [line.format(self.names[variable.name]) for line in self.tls_lookup]

    def inline_assembly(self, op: Instr) -> list[str]:
        """The lines of a `mach.asm`."""
        fields, number = dict(enumerate(op.form.data)), next(self._statement_numbers)

        def expanded(match: re.Match[str]) -> str:
            if match[1] in (None, ":uid"):
                self._has_unique_numbers |= bool(match[1])
                return str(number) if match[1] else "$"
            if type(symbol := fields.get(int(match[1]))) is not Symbol:
                raise error_at(op, f"field {match[1]} of {op.name} is not a symbol")
            return self.symbol(symbol)

        if type(text := fields.get(0)) is not str:
            raise error_at(op, f"{op.name} must start with its text")
        return f"\t{_ESCAPE.sub(expanded, text)}".split("\n")

    def text(self) -> str:
        self.lines += (f"\t{line}" for line in self.preamble)
        self.lines += module_assembly(self.module)
        for op in self.module.body.ops:
            try:
                self.top_level(op)
                self.lines += alias_lines(op, self.names)
            except Error as error:
                raise (error if error.place else error_at(op, error.cause)) from None
        self._join_new_symbols()
        self.lines += self._pointers.lines()
        for op in self.module.body.ops:
            # The linker demands a definition of each hidden symbol that it hears of.
            if op not in self.definitions and name_of(op) in self.names.used:
                self.lines += visibility_lines(op, self.names[name_of(op)])
        if self._line_tables is not None and self._line_tables.functions:
            from .dwarf.entries import unit_sections

            self.lines[:0] = self._line_tables.file_directives()
            self.lines += unit_sections(self._line_tables)
        self.lines += property_note(self.module, self.branch_protection)
        self.write('.section .note.GNU-stack, "", @progbits')
        return "\n".join(self.lines) + "\n"

    def each_alone(self, definitions: Iterable[Operation]) -> dict[str, Printed] | None:
        """By name. None if inline assembly has asked for a number that is unique in the file."""
        printed: dict[str, Printed] = {}
        tables = self._line_tables
        for op in definitions:
            self.lines, self.names.used, self._pointers = [], set(), Pointers(self.names)
            with placed_at(op):
                self.top_level(op)
            section, *lines = self.lines
            printed[self.names.final(name_of(op))] = Printed(
                section,
                "\n".join(lines),
                frozenset(map(self.names.final, self.names.used)),
                list(self._pointers.symbols),
                tables.functions.pop() if tables and tables.functions else None,
                tables.files if tables else (),
            )
        return None if self._has_unique_numbers else printed

    def _join(self, printed: Printed) -> None:
        text = printed.text
        if self._line_tables is not None and printed.scope is not None:
            text = self._line_tables.adopt(printed.scope, printed.files, text)
        self.lines.append(text)
        self.names.used |= printed.uses
        for symbol in printed.pointers:
            self._pointers.label(symbol)

    def _join_new_symbols(self) -> None:
        """Those that passes have made in the other modules, if what is printed here needs them."""
        if self._printed is None:
            return
        own = set(map(name_of, self.module.body.ops))
        new = {name: each for name, each in self._printed.items() if name not in own}
        while needed := [name for name in new if name in self.names.used]:
            for printed in map(new.pop, needed):
                self.lines.append(printed.section)
                self._join(printed)

    def top_level(self, op: Operation) -> None:
        if isinstance(op, mach.FuncOp):
            self.function(op)
        elif self._printed is not None and isinstance(op, llvm.FuncOp) and op.body.first_block:
            if op in self.definitions:
                self.write(self.sections.directive(op))  # Its flags depend on all that it holds.
                self._join(self._printed[name_of(op)])
        elif isinstance(op, llvm.GlobalOp) and (image := self.definitions.get(op)) is not None:
            self.lines += global_lines(op, image, self.names, self.sections)
        elif isinstance(op, llvm.GlobalOp | llvm.FuncOp) and op.body.first_block is None:
            if linkage_of(op) == "extern_weak":
                self.write(f".weak {self.names[op.sym_name.data]}")
        else:
            raise Error(f"{op.name} is not machine code; run lowerdeck-codegen first")

    def function(self, function: mach.FuncOp) -> None:
        if function.target.data != self.target:
            raise Error(f"this function is for {function.target.data}, not for {self.target}")
        if FRAME_SIZE not in function.attributes:
            raise Error("this function has no frame yet; run the rest of lowerdeck-codegen first")
        symbol = self.names[function.sym_name.data]
        self.prefix = label_prefix(self.names.final(function.sym_name.data))
        self.write(self.sections.directive(function))
        self.lines += binding_lines(function, symbol)
        self.write(f".type {symbol}, @function")
        usual = self.least_alignment if wants_small_code(function) else self.function_alignment
        self.write(f".balign {max(usual, linkage.stated_alignment(function) or 1)}")
        self.lines.append(f"{symbol}:")
        is_external = linkage_of(function) not in abi.LOCAL_LINKAGES
        rows = self._line_tables and self._line_tables.add(function, is_external, self.prefix)
        self.lines += rows.opening if rows else ()
        self.directives = rows.directives if rows else {}
        if self._has_unwind_tables and is_described(function):
            self._described_body(function)
        else:
            self._protected_body(function, is_described=False)
        self.lines += rows.closing if rows else ()
        self.write(f".size {symbol}, .-{symbol}")

    def _described_body(self, function: mach.FuncOp) -> None:
        for op, lines in frame_directives(function).items():
            self.directives.setdefault(op, []).extend(lines)
        self.write(".cfi_startproc")
        if PERSONALITY in function.attributes:
            table = ExceptionTable(function, self._pointers, self.prefix)
            for op, label in table.labels.items():
                self.directives.setdefault(op, []).append(f"{label}:")
            self.lines += table.opening()
            self._protected_body(function, is_described=True)
            self.lines += table.closing(self.sections.beside(function, ".gcc_except_table"))
        else:
            self._protected_body(function, is_described=True)
        self.write(".cfi_endproc")

    def _protected_body(self, function: mach.FuncOp, is_described: bool) -> None:
        added = protecting_lines(function, self.module, self.branch_protection, is_described)
        for op, lines in added.items():
            self.directives.setdefault(op, []).extend(lines)
        self.body(function)


class AssemblyPrinter(ModulePrinter):
    """Labels, fall-through and jump tables, for a target that spells one op at a time."""

    loop_alignment: ClassVar[str | None] = None
    """The directive that goes before the target of a backward branch."""
    longest_line: ClassVar[int] = 4
    """The most bytes that one line of code can take."""

    def __init__(self, module: ModuleOp, printed: Mapping[str, Printed] | None = None) -> None:
        super().__init__(module, printed)
        self._labels: dict[Block, str] = {}
        self._label_count = 0
        self._starts: dict[Block | None, int] = {}
        self._end = 0
        self._tables: dict[str, list[str]] = {}

    @abstractmethod
    def instruction(self, op: Instr) -> None:
        """`write` an instruction that is no jump. Of a branch or an invoke, the printer adds the
        jump to the successor that would follow it."""

    @abstractmethod
    def jump(self, target: Block) -> None: ...

    def common(self, op: Instr, spell: Callable[[Field], str]) -> None:
        """`write` an op of the `mach` dialect."""
        forms = self.mnemonics.get(mach.CALL if type(op) is mach.INVOKE else type(op))
        if forms is None:
            raise error_at(op, f"{op.name} has no form in assembly for {self.target}")
        if type(op) is mach.JUMP_THROUGH:
            self.write(f"{forms[0]} {spell(op.rs1)}")
        elif op.form.explicit_count:
            callee = op.callee
            if type(callee) is Symbol and callee.modifier == TLS_LOOKUP:
                self.lines += (f"\t{line}" for line in self.look_up(callee))
                return
            direct, indirect = forms
            self.write(f"{direct if type(callee) is Symbol else indirect} {spell(callee)}")
        else:
            self.write(*forms)

    def label(self, block: Block) -> str:
        return self._labels[block]

    def new_label(self) -> str:
        self._label_count += 1
        return f"{self.prefix}{self._label_count}"

    def distance(self, target: Block) -> int:
        """No fewer than the bytes between the terminator in hand and `target`."""
        return (abs(self._starts[target] - self._end) + _LINES_PER_TERMINATOR) * self.longest_line

    def table(self, op: Instr) -> str:
        """The label of the addresses that a jump table's `mach.Numbers` field lists."""
        label = self.new_label()
        self._tables[label] = [self.label(block) for block in table_targets(op)]
        return label

    def body(self, function: mach.FuncOp) -> None:
        """Terminators are written last, when the distances that they must span are known."""
        output, blocks = self.lines, list(function.body.blocks)
        self._label_count = 0
        self._labels = {block: self.new_label() for block in blocks}
        self._starts = {}
        bodies: list[list[str]] = []
        ends: dict[Block, int] = {}
        total = 0
        for block in blocks:
            self.lines = []
            self._starts[block] = total
            for op in ops_of(block):
                directives = self.directives.get(op, ())
                self.lines += directives
                # Those that take no room must not change the code.
                total -= sum(line.lstrip().startswith(".") for line in directives)
                if op is not block.last_op:
                    self._checked(op)
                if type(op) is mach.ASM:
                    total += _further_lines(str(op.form.data[0]))
            bodies.append(self.lines)
            ends[block] = total + len(self.lines)
            total = ends[block] + _LINES_BY_FLOW.get(_flow_of(block), _LINES_PER_TERMINATOR)
        self.lines = output
        for block, lines in zip(blocks, bodies, strict=True):
            start = self._starts[block]
            sources = [self._starts[use.operation.parent] for use in block.uses]
            if self.loop_alignment is not None and any(source >= start for source in sources):
                self.write(self.loop_alignment)
            if sources:
                output.append(f"{self._labels[block]}:")
            output += lines
            self._end = ends[block]
            self._terminator(cast(Instr, block.last_op), block.next_block)
        for table, targets in address_tables(function).items():
            self._tables[self.table_label(table)] = [self.label(block) for block in targets]
        self.write_address_tables(function, self._tables)
        self._tables = {}

    def _terminator(self, op: Instr, following: Block | None) -> None:
        flow = op.opcode.flow
        if flow is not Flow.JUMP:
            self._checked(op)
        if flow in (Flow.JUMP, Flow.BRANCH, Flow.INVOKE):
            rest = successors_of(op)[1 if flow is Flow.BRANCH else 0]
            if rest is not following:
                self.jump(rest)

    def _checked(self, op: Operation) -> None:
        if not isinstance(op, Instr) or op.results or operands_of(op):
            raise error_at(op, f"{op.name} is not an instruction on physical registers")
        if type(op) is mach.ASM:
            self.lines += self.inline_assembly(op)
        else:
            self.instruction(op)


def _flow_of(block: Block) -> Flow | None:
    return block.last_op.opcode.flow if isinstance(block.last_op, Instr) else None


def _further_lines(text: str) -> int:
    """At most how many lines of code inline assembly has beyond the lines of its text."""
    return _ANY_LENGTH if _SIZED_DIRECTIVE.search(text) else text.count(";")


def _definitions(module: ModuleOp, printed: Container[str]) -> dict[Operation, Image | None]:
    found: dict[Operation, Image | None] = {}
    for op in module.body.ops:
        if isinstance(op, mach.FuncOp) or name_of(op) in printed:
            found[op] = None
        elif isinstance(op, llvm.GlobalOp) and (image := defined_image(op)) is not None:
            found[op] = image
    return found


@dataclass(frozen=True)
class AssemblyTarget(Target):
    printer: ClassVar[type[ModulePrinter]]

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(self.printer(module).text())
