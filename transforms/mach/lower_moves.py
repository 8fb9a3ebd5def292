"""From the moves that every machine has to a target's own instructions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Machine, Reg, Slot
from ...ir import operands_of
from .stage import MachinePass, expand

_MOVES = {mach.COPY, mach.SPILL, mach.RELOAD, mach.SWAP, mach.IMPLICIT_DEF, mach.PARALLEL_COPY}


@dataclass(frozen=True)
class LowerMovesPass(MachinePass):
    """Writes copies, swaps, spills and reloads as the target's instructions.

    `mach.implicit_def`, and a copy of a register to itself, become nothing.
    """

    name = "mach-lower-moves"

    def run(self, function: FuncOp, machine: Machine) -> None:
        slots = function.slots
        for op in function.instructions():
            if type(op) in _MOVES:
                expand(op, lowered(op, machine, slots))


def lowered(op: Instr, machine: Machine, slots: Sequence[mach.FrameSlot]) -> Sequence[Instr]:
    if operands_of(op) or op.results or any(each.is_virtual for each in op.form.registers):
        raise error_at(op, "a virtual register is left: run mach-allocate-registers first")
    match type(op), op.form.data:
        case mach.COPY, [Reg(str(written)), Reg(str(read)), *_]:
            return () if written == read else machine.copy(written, read)
        case mach.SPILL, [Slot() as slot, Reg(str(read)), *_]:
            return machine.spill(read, slot, slots[slot.index].size)
        case mach.RELOAD, [Reg(str(written)), Slot() as slot, *_]:
            return machine.reload(written, slot, slots[slot.index].size)
        case mach.SWAP, [Reg(str(first)), Reg(str(second)), *_]:
            if (code := machine.swap(first, second)) is None:
                raise error_at(op, f"{first} and {second} cannot be swapped")
            return code
        case mach.IMPLICIT_DEF, _:
            return ()
        case _:
            raise error_at(op, "a parallel copy is left: run mach-expand-copies first")
