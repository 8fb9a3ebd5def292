"""Dead-code removal, in both forms of machine code."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass

from ...analysis.liveness import Liveness
from ...analysis.machine_code import MachineCode
from ...dialects import mach
from ...dialects.mach import Effect, Flow, FuncOp, Instr, Machine
from ...dialects.mach.llc_stage import Stage
from ...dialects.mach.mir import ENVELOPE
from ...rewriting import Pattern, Rewriter
from ..ssa.dce import DeadCodePass, remove_dead_code
from .stage import MachinePass, pruned_code, rewrite_within_blocks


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
        code = pruned_code(function)
        if code.has_values:
            remove_dead_code(function.body)
            return
        if ENVELOPE not in function.attributes:
            found = _dead_writes(code) if code.is_allocated else ()
        else:
            is_virtual = any(op.form.is_virtual for ops in code.ops for op in ops)
            found = () if is_virtual else _dead_writes_in_mir(code)
        if dead := dict.fromkeys(found):
            rewrite_within_blocks(code, [EraseDeadWrite(dead)], dead)


def _dead_writes(code: MachineCode) -> Iterator[Instr]:
    """One that only dead writes in its block read comes after them."""
    footprints, shared = code.footprints, ~code.bits.of(code.private_places)
    for node, live in enumerate(code.live_out):
        index = len(footprints[node])
        for each in reversed(footprints[node]):
            index -= 1
            is_unread = each.writes and not each.writes & live and not each.writes & shared
            if is_unread and _only_writes(op := code.ops[node][index]):
                yield op
            else:
                live = live & each.keeps | each.reads


def _dead_writes_in_mir(code: MachineCode) -> Iterator[Instr]:
    """The same, with the accesses that LLVM's tables give."""
    liveness = Liveness(code.function, code.cfg)
    private = liveness.accesses.file.open_units(code.function)
    for block, ops in zip(code.cfg.blocks, code.ops, strict=True):
        live = set(liveness.live_out[block])
        for op in reversed(ops):
            reads, _, writes = liveness.accesses[op]
            is_unread = writes and live.isdisjoint(writes) and writes <= private
            if is_unread and _only_writes_allocated_registers(op):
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
