"""DWARF call-frame information, as directives from which the assembler makes `.eh_frame`."""

from collections.abc import Iterator

from xdsl.ir import Operation

from ..analysis.call_frame import CallFrame, Row
from ..dialects import mach


def frame_directives(function: mach.FuncOp) -> dict[Operation, list[str]]:
    """The lines that go before each instruction whose row differs from that above it."""
    frame, machine = CallFrame(function), mach.machine_of(function)
    directives: dict[Operation, list[str]] = {}
    current = frame.on_entry
    for rows in frame.rows.values():
        for op, row in rows.items():
            if row is not current and row != current:
                directives[op] = [f"\t{line}" for line in _difference(current, row, machine)]
            current = row
    return directives


def _difference(old: Row, new: Row, machine: mach.Machine) -> Iterator[str]:
    number = machine.dwarf_number
    link = number(machine.return_address or "rip")
    if old.base is None:
        yield f".cfi_restore {link}"
    if new.base is not None and new.base != old.base:
        yield f".cfi_def_cfa {number(new.base)}, {new.offset}"
    elif new.base is not None and new.offset != old.offset:
        yield f".cfi_def_cfa_offset {new.offset}"
    for register in old.saved:
        if register not in new.saved:
            yield f".cfi_restore {number(register)}"
    for register, offset in new.saved.items():
        if old.saved.get(register) != offset:
            yield f".cfi_offset {number(register)}, {offset}"
    if new.base is None:  # An unwinder must stop here, rather than guess.
        yield f".cfi_undefined {link}"
