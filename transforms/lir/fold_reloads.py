"""After allocation, a reload becomes the memory operand of the instruction that it serves."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.kept import cfg_of
from ...analysis.liveness import Liveness, place_key
from ...dialects.lir import OPS, TARGET, X86Instr
from ...dialects.mach import FuncOp, Machine, Reg, SlotKind
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .memory_forms import memory_forms

_RELOADS = tuple(OPS[f"{name}rm"] for name in ("mov64", "movsd", "vmovsd", "vmovups", "vmovupsy"))
_FURTHEST = 4
"""How many instructions before its user a reload is looked for."""


def _is_reload(op: X86Instr) -> bool:
    if type(op) not in _RELOADS or op.flags or op.attributes:
        return False
    return op.index is None and type(base := op.base) is Reg and base.name == "rsp"


class Reloads:
    """Finds the reloads that serve one instruction alone."""

    def __init__(self, function: FuncOp) -> None:
        liveness = Liveness(function, cfg_of(function.body), slots=False)
        self._accesses = liveness.accesses
        self._stack = place_key(self._accesses.file, "rsp")
        self.last_reads: dict[Operation, set[int]] = {}
        """For each instruction with a memory form, the registers whose values die in it."""
        for block in liveness.cfg.blocks:
            if not any(_is_reload(op) for op in ops_of(block) if isinstance(op, X86Instr)):
                continue
            for op, live in liveness.backwards(block):
                if memory_forms(type(op)):
                    reads, defines, _ = self._accesses[op]
                    self.last_reads[op] = {r for r in reads if r not in live or r in defines}

    def only_for(self, user: X86Instr, register: Reg) -> X86Instr | None:
        """The reload of a register, if only `user` reads it and nothing could change the slot."""
        unit = place_key(self._accesses.file, str(register.name))
        if unit not in self.last_reads.get(user, ()):
            return None
        op = user.prev_op
        for _ in range(_FURTHEST):
            if not isinstance(op, X86Instr) or op.opcode.writes_memory:
                return None
            reads, _, writes = self._accesses[op]
            if unit in writes:
                return op if _is_reload(op) else None
            if unit in reads or self._stack in writes:
                return None
            op = op.prev_op
        return None


@dataclass(eq=False, repr=False)
class FoldReload(Pattern):
    """`mov b, [rsp + 8]` and `add a, b` are `add a, [rsp + 8]`."""

    reloads: Reloads

    def accepts(self, op_class: type[Operation]) -> bool:
        return bool(memory_forms(op_class))

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        fields = op.fields
        sources = [each.name for each in fields[op.opcode.def_count :] if type(each) is Reg]
        for form in memory_forms(type(op)):
            source = fields[form.position]
            if type(source) is not Reg or sources.count(source.name) > 1:
                continue
            reload = self.reloads.only_for(op, source)
            if reload and (read := reload.opcode.memory) and read.bits >= form.bits:
                op.become(form.op_class, *form.fields(fields, reload.memory))
                rewriter.notify_op_modified(op)
                rewriter.erase(reload)
                return


class FoldReloads(MachinePass):
    """Read a spilled value straight from the stack, where one instruction uses its reload."""

    name = "lir-fold-reloads"
    target = TARGET
    patterns = (FoldReload,)

    def applies_to(self, function: FuncOp) -> bool:
        return any(slot.kind is SlotKind.SPILL for slot in function.slots)

    def run(self, function: FuncOp, machine: Machine) -> None:
        reloads = Reloads(function)
        apply_once([FoldReload(reloads)], reloads.last_reads)
