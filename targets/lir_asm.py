"""Assembly for x86-64, in AT&T's syntax."""

from __future__ import annotations

from dataclasses import dataclass

from ..dialects import lir, mach
from ..dialects.ext.hardening import LANDING_MARKS, SHADOW_STACK
from ..dialects.lir.sites import is_managed
from ..dialects.mach import Symbol
from ..dialects.mach.function import TLS_LOOKUP
from .assembly import AssemblyTarget, ModulePrinter
from .branch_protection import BranchProtection
from .x86.att import template_of
from .x86.listing import Destination, Instruction, Label, Listing, Text

_DATA = {32: ".long", 64: ".quad"}
_WORDS_IN_LINE = 16


class X86Printer(ModulePrinter):
    target = lir.TARGET
    function_alignment, least_alignment = 16, 2
    branch_protection = BranchProtection(
        call_mark="endbr64",
        jump_mark="endbr64",
        property_type=0xC0000002,
        bits={LANDING_MARKS: 1, SHADOW_STACK: 2},
    )
    # The prefixes pad it to the length that the linker's replacements need.
    tls_lookup = (
        ".byte 0x66",
        "leaq {0}@TLSGD(%rip), %rdi",
        ".byte 0x66, 0x66, 0x48",
        "call __tls_get_addr@PLT",
    )
    _named: set[Label]
    """The labels of this function that something refers to."""

    def name(self, place: Label | Symbol) -> str:
        if isinstance(place, Label):
            self._named.add(place)
            return f"{self.prefix}{place.number}"
        if place.modifier == mach.OWN_TABLE:
            return self.symbol(place)
        name = self.names[place.name] + (f"@{place.modifier.upper()}" if place.modifier else "")
        return f"{name}{place.offset:+}" if place.offset else name

    def _spell(self, instruction: Instruction) -> str:
        line, places = template_of(instruction)
        if not places:
            return line
        if type(callee := places[0]) is Symbol and type(instruction.operands[0]) is Destination:
            if callee.modifier == TLS_LOOKUP:
                return "\n".join(f"\t{each}" for each in self.look_up(callee))
            if self.is_library and not self.names.is_local(callee.name):
                # Otherwise the assembler itself binds a jump to a function of this file.
                places = [Symbol(callee.name, modifier="plt")]
        return line.format(*map(self.name, places))

    def body(self, function: mach.FuncOp) -> None:
        listing = Listing(function)
        self._named = set()
        spelled = [
            self._spell(line) if type(line) is Instruction else line for line in listing.code
        ]
        output, self.lines = self.lines, []
        self.data(function, listing)
        data, self.lines = self.lines, output
        before = {listing.starts[op]: lines for op, lines in self.directives.items()}
        for index, line in enumerate(spelled):
            if index in before:
                output += before[index]
            if type(line) is str:
                output.append(line)
            elif type(line) is Label:
                if line in self._named:
                    self.define(line)
            elif type(line) is Text:
                output += self.inline_assembly(line.op)
            else:
                self.write(".p2align 4,,10")
        output += data

    def data(self, function: mach.FuncOp, listing: Listing) -> None:
        if listing.constants or listing.tables or is_managed(function):
            self.write(f".pushsection {self.sections.beside(function, '.rodata')}")
            self.constant_area(listing)
            if is_managed(function):
                self.runtime_tables(function, listing)
            self.write(".popsection")
        tables = listing.address_tables.items()
        self.write_address_tables(
            function, {self.name(table): [*map(self.name, entries)] for table, entries in tables}
        )

    def define(self, label: Label) -> None:
        self.lines.append(f"{self.name(label)}:")

    def constant_area(self, listing: Listing) -> None:
        widest = max((bits for bits, _ in listing.constants), default=0)
        self.write(f".balign {max(widest // 8, 8)}")
        for (bits, value), label in sorted(listing.constants.items(), key=lambda item: -item[0][0]):
            self.define(label)
            words = (f"{value >> at & (1 << 64) - 1:#x}" for at in range(0, bits, 64))
            self.write(f"{_DATA[min(bits, 64)]} {', '.join(words)}")
        for table, entries in listing.tables.items():
            self.define(table)
            for entry in entries:
                self.write(f".long {self.name(entry)}-{self.name(table)}")

    def runtime_tables(self, function: mach.FuncOp, listing: Listing) -> None:
        # Only Java pays for these imports.
        from ..runtime.java import tables
        from .x86.code_table import code_table

        table = code_table(
            function, listing, lambda label, by: self.name(label) + f"+{by}" * bool(by)
        )
        words = [str(word) for word in tables.encode(table)]
        self.lines.append(f"{self.prefix}table:")
        for start in range(0, len(words), _WORDS_IN_LINE):
            self.write(f".long {','.join(words[start : start + _WORDS_IN_LINE])}")
        self.write(f'.section {tables.SECTION}, "a"')
        self.write(f".long {self.prefix}table")


@dataclass(frozen=True)
class LIRAsmTarget(AssemblyTarget):
    """Assembly for x86-64. A Java method is followed by its tables for the runtime."""

    name = "lir-asm"

    printer = X86Printer
