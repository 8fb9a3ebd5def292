"""From the moves that every machine has to a target's own instructions."""

from __future__ import annotations

from dataclasses import dataclass

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import Entry, Field, FuncOp, Instr, Machine, Reg, Slot
from ...rewriting import Pattern, Rewriter
from .stage import MachinePass, pruned_code, rewrite_within_blocks

_MOVES = {mach.COPY, mach.SPILL, mach.RELOAD, mach.SWAP, mach.IMPLICIT_DEF, mach.PARALLEL_COPY}


@dataclass(eq=False, repr=False)
class LowerCopy(Pattern):
    """A copy becomes the target's move, or nothing if it copies a register to itself."""

    roots = (mach.COPY,)
    is_required = True

    machine: Machine

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        destination, source, *_ = op.form.data
        written, read = _physical(op, destination), _physical(op, source)
        rewriter.replace(op, () if written == read else self.machine.copy(written, read))


@dataclass(eq=False, repr=False)
class LowerSpill(Pattern):
    """A spill becomes a store of its slot's size."""

    roots = (mach.SPILL,)
    is_required = True

    machine: Machine

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        read, slot = _physical(op, op.rs1), op.slot
        rewriter.replace(op, self.machine.spill(read, slot, _size_of(op, slot)))


@dataclass(eq=False, repr=False)
class LowerReload(Pattern):
    """A reload becomes a load of its slot's size."""

    roots = (mach.RELOAD,)
    is_required = True

    machine: Machine

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        written, slot = _physical(op, op.rd), op.slot
        rewriter.replace(op, self.machine.reload(written, slot, _size_of(op, slot)))


@dataclass(eq=False, repr=False)
class LowerSwap(Pattern):
    """A swap becomes the target's exchange."""

    roots = (mach.SWAP,)
    is_required = True

    machine: Machine

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        first, second = _physical(op, op.rd), _physical(op, op.rd2)
        if (code := self.machine.swap(first, second)) is None:
            raise error_at(op, f"{first} and {second} cannot be swapped")
        rewriter.replace(op, code)


class EraseImplicitDef(Pattern):
    """Whatever a register holds will do as its arbitrary value."""

    roots = (mach.IMPLICIT_DEF,)
    is_required = True

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        _physical(op, op.rd)
        rewriter.erase(op)


class LowerMovesPass(MachinePass):
    """Writes copies, swaps, spills and reloads as the target's instructions.

    `mach.implicit_def`, and a copy of a register to itself, become nothing.
    """

    name = "mach-lower-moves"
    patterns = (LowerCopy, LowerSpill, LowerReload, LowerSwap, EraseImplicitDef)

    def run(self, function: FuncOp, machine: Machine) -> None:
        code = pruned_code(function)
        moves = [op for ops in code.ops for op in ops if type(op) in _MOVES]
        if not moves:
            return
        for op in moves:
            if type(op) is mach.PARALLEL_COPY:
                raise error_at(op, "a parallel copy is left: run mach-expand-copies first")
        lowerings = (LowerCopy, LowerSpill, LowerReload, LowerSwap)
        patterns = [*(lowering(machine) for lowering in lowerings), EraseImplicitDef()]
        rewrite_within_blocks(code, patterns, moves)


def _physical(op: Instr, field: Field | Entry) -> str:
    if type(field) is not Reg or not isinstance(field.name, str):
        raise error_at(op, "a virtual register is left: run mach-allocate-registers first")
    return field.name


def _size_of(op: Instr, slot: Slot) -> int:
    function = op.parent_op()
    assert isinstance(function, FuncOp)
    return function.slots[slot.index].size
