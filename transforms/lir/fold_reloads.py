"""After allocation, a reload becomes the memory operand of the instruction that it serves."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.liveness import Liveness, place_key
from ...dialects.lir import OPS, X86Instr
from ...dialects.mach import FuncOp, Reg, SlotKind
from .fold_loads import MEMORY_FORMS
from .function_pass import X86Pass

_RELOADS = (OPS["mov64rm"], OPS["movsdrm"])
_FURTHEST = 4
"""How many instructions before its user a reload is looked for."""


def _is_reload(op: Operation | None) -> bool:
    if not isinstance(op, _RELOADS) or op.flags or op.attributes:
        return False
    _, base, index, *_ = op.form.data
    return index is None and type(base) is Reg and base.name == "rsp"


class _Folder:
    def __init__(self, function: FuncOp) -> None:
        self.liveness = Liveness(function)
        self.accesses = self.liveness.accesses
        self.stack = place_key(self.accesses.file, "rsp")

    def reload_for(self, user: X86Instr, unit: int) -> X86Instr | None:
        """The reload of a register, if nothing up to `user` reads it or could change the slot."""
        op = user.prev_op
        for _ in range(_FURTHEST):
            if not isinstance(op, X86Instr) or op.opcode.writes_memory:
                return None
            reads, _, writes = self.accesses[op]
            if unit in writes:
                return op if _is_reload(op) else None
            if unit in reads or self.stack in writes:
                return None
            op = op.prev_op
        return None

    def fold(self, op: X86Instr, live_after: set[int]) -> None:
        fields = op.fields
        sources = [each.name for each in fields[op.opcode.def_count :] if type(each) is Reg]
        for form in MEMORY_FORMS[type(op)]:
            source = fields[form.position]
            if type(source) is not Reg or sources.count(source.name) > 1:
                continue
            unit = place_key(self.accesses.file, str(source.name))
            if unit in live_after and unit not in self.accesses[op].defines:
                continue
            if (reload := self.reload_for(op, unit)) is not None:
                op.become(form.op_class, *form.fields(fields, reload.memory))
                reload.detach()
                return


@dataclass(frozen=True)
class FoldReloads(X86Pass):
    """Read a spilled value straight from the stack, where one instruction uses its reload."""

    name = "lir-fold-reloads"

    def run(self, function: FuncOp) -> None:
        if all(slot.kind is not SlotKind.SPILL for slot in function.slots):
            return
        folder = _Folder(function)
        for block in folder.liveness.cfg.blocks:
            for op, live in folder.liveness.backwards(block):
                if type(op) in MEMORY_FORMS and isinstance(op, X86Instr):
                    folder.fold(op, live)
