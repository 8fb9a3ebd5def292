"""Dead-code removal, in both forms of machine code."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass

from ...analysis.cfg import CFG
from ...analysis.liveness import Liveness, instructions_of, private_places
from ...dialects import mach
from ...dialects.mach import Effect, Flow, FuncOp, Instr, Machine
from ...dialects.mach.llc_stage import Stage
from ...dialects.mach.mir import ENVELOPE
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.dce import DeadCodePass, remove_dead_code
from ..ssa.edit.edges import pruned_cfg
from .stage import MachinePass

_MOST_SLOT_FACTS = 1 << 20
"""Beyond this many slots times blocks, dead spills are not looked for."""


@dataclass(eq=False, repr=False)
class EraseDeadWrite(Pattern):
    """An instruction goes if it only writes registers and spill slots that nothing then reads."""

    roots = (Instr,)

    dead: Container[Instr]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op in self.dead:
            rewriter.erase(op)


class EliminateDeadCodePass(MachinePass):
    """Removes instructions that have no effect, and whose results nothing reads.

    In SSA form, block arguments go too. After allocation, so do spills that are never reloaded.
    A write to a reserved register always stays.
    """

    name = "mach-eliminate-dead-code"
    patterns = (*DeadCodePass.patterns, EraseDeadWrite)
    # No instruction reads the registers that an epilogue restores.
    mir_stages = (Stage.SSA, Stage.VIRTUAL, Stage.ALLOCATED)

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        if any(op.results for op in function.instructions()):
            remove_dead_code(function.body)
        elif not any(
            each.is_virtual for op in function.instructions() for each in op.form.registers
        ):
            dead = dict.fromkeys(dead_writes(function, cfg))
            apply_once([EraseDeadWrite(dead)], dead)


def dead_writes(function: FuncOp, cfg: CFG) -> Iterator[Instr]:
    """Those of allocated code. One that only dead writes in its block read comes after them."""
    follows_slots = len(function.slots) * len(cfg.blocks) <= _MOST_SLOT_FACTS
    liveness = Liveness(function, cfg, follows_slots)
    is_mir = ENVELOPE in function.attributes
    private = liveness.accesses.file.open_units(function) if is_mir else private_places(function)
    if not follows_slots:
        private = {place for place in private if place >= 0}
    may_go = _only_writes_allocated_registers if is_mir else _only_writes
    for block in cfg.blocks:
        live = set(liveness.live_out[block])
        for op in reversed(instructions_of(block)):
            reads, _, writes = liveness.accesses[op]
            is_unread = writes and live.isdisjoint(writes) and writes <= private
            if is_unread and may_go(op):
                yield op
            else:
                live -= writes
                live |= reads


def _only_writes(op: Instr) -> bool:
    if op.opcode.flow is not Flow.NEXT or op.form.clobbers or mach.VOLATILE in op.flags:
        return False
    return op.opcode.effect in (Effect.NONE, Effect.READ) or type(op) is mach.SPILL


def _only_writes_allocated_registers(op: Instr) -> bool:
    """One that is not `renamable` or `dead` may be reserved, as by `-ffixed-x18`."""
    defined = (each for each in op.form.registers if each.flags & mach.DEF)
    if not all(each.flags & (mach.RENAMABLE | mach.DEAD) for each in defined):
        return False
    return op.behaviour.is_removable if isinstance(op, mach.GENERIC) else _only_writes(op)
