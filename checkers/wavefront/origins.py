"""Traces undefined bits back to the load that gave them.

Such a load is no fault by itself, since LLVM widens loads and hoists them over conditions. Tracing
starts with a wave's first one, and follows registers as wholes, so it only explains a fault.
"""

from __future__ import annotations

from contextlib import suppress

from ...diagnostics.ir import place_of
from ...dialects.mach import DEF, Instr, Slot
from .operands import Register, register_operand
from .values import UNDEFINED, Fault, all_defined, is_defined
from .wave import Cell, Wave


def _cells(op: Instr, role: int) -> list[Cell]:
    cells: list[Cell] = []
    for register in op.form.registers:
        with suppress(Fault):
            operand = register_operand(register)
            if register.flags & DEF == role and isinstance(operand, Register):
                cells += operand.cells
    if (op.mir_name or "").endswith("_SAVE" if role == DEF else "_RESTORE"):
        cells += [entry for entry in op.form.data if isinstance(entry, Slot)]
    return cells


class Origins:
    """Of the words of one wave."""

    def __init__(self) -> None:
        self.loads: dict[Cell, str] = {}

    def of(self, op: Instr, wave: Wave) -> str | None:
        """Where the undefined bits that an instruction has just used came from, if from memory."""
        if (span := wave.undefined_load) is None:
            return next((self.loads[cell] for cell in _cells(op, 0) if cell in self.loads), None)
        for word in span.words:
            if word in span.region.origins:
                return span.region.origins[word]
        read = span.region.why_undefined(span.offset, span.size)
        return f"{op.mir_name} at {place_of(op)}, which read {read}"

    def follow(self, op: Instr, wave: Wave) -> None:
        origin, wave.undefined_load = self.of(op, wave), None
        if wave.undefined_stores:
            stored = origin or f"{op.mir_name} at {place_of(op)}, which stored undefined bits"
            for span in wave.undefined_stores:
                span.region.origins.update(dict.fromkeys(span.words, stored))
            wave.undefined_stores = []
        for cell in _cells(op, DEF):
            if cell in wave.vectors:
                is_clean = all_defined(wave.vectors[cell])
            else:
                is_clean = is_defined(wave.scalars.get(cell, UNDEFINED))
            if is_clean:
                self.loads.pop(cell, None)
            elif origin is not None:
                self.loads[cell] = origin
