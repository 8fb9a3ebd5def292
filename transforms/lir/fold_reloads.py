"""After allocation, a reload becomes the memory operand of the instruction that it serves."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.machine_code import Footprint, code_of
from ...dialects.lir import OPS, TARGET, X86Instr
from ...dialects.mach import FuncOp, Instr, Machine, Reg, SlotKind
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .memory_forms import memory_forms

_RELOADS = {OPS[f"{name}rm"] for name in ("mov64", "movsd", "vmovsd", "vmovups", "vmovupsy")}
_FURTHEST = 4
"""How many instructions before its user a reload is looked for."""


def _is_reload(op: Instr) -> bool:
    if type(op) not in _RELOADS or op.flags or op.attributes:
        return False
    return op.index is None and type(base := op.base) is Reg and base.name == "rsp"


class Reloads:
    """Finds the reloads that serve one instruction alone."""

    def __init__(self, function: FuncOp) -> None:
        code = code_of(function)
        self._bits = code.bits
        self._stack = code.bits.of_registers(["rsp"])
        self._footprints: dict[Operation, Footprint] = {}
        self.last_reads: dict[Operation, int] = {}
        """For each instruction with a memory form, the registers whose values die in it."""
        for node, ops in enumerate(code.ops if code.is_allocated else ()):
            if not any(_is_reload(op) for op in ops if type(op) in _RELOADS):
                continue
            self._footprints.update(zip(ops, code.footprints[node], strict=True))
            live = code.live_out[node]
            for op, footprint in zip(ops[::-1], code.footprints[node][::-1], strict=True):
                live &= footprint.keeps
                if (dying := footprint.reads & ~live) and memory_forms(type(op)):
                    self.last_reads[op] = dying
                live |= footprint.reads

    def only_for(self, user: X86Instr, register: Reg) -> X86Instr | None:
        """The reload of a register, if only `user` reads it and nothing could change the slot."""
        unit = self._bits.of_registers([str(register.name)])
        if not unit & self.last_reads.get(user, 0):
            return None
        op = user.prev_op
        for _ in range(_FURTHEST):
            if not isinstance(op, X86Instr) or op.opcode.writes_memory:
                return None
            footprint = self._footprints[op]
            if unit & footprint.writes:
                return op if _is_reload(op) else None
            if unit & footprint.reads or self._stack & footprint.writes:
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
