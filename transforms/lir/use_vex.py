"""With AVX, no SSE encoding is left, since some CPUs stall wherever the two kinds meet."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG
from ...dialects.ext.march import has_feature
from ...dialects.lir import TARGET, VEX_FORMS, VZEROUPPER, WIDE_SSE, X86Instr
from ...dialects.mach import DEF, UNREACHABLE, Flow, FuncOp, Instr, Machine
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass


class TakeVexForm(Pattern):
    """An SSE instruction becomes its VEX form, which overwrites no source."""

    is_required = True

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class in VEX_FORMS

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        op.become(VEX_FORMS[type(op)], *op.flagged_fields)
        rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class ClearUpperHalves(Pattern):
    """Code that has used 256 bits runs `vzeroupper` before it calls or returns."""

    roots = (Instr,)

    departures: list[Instr]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if self.departures and op is self.departures[-1]:
            rewriter.insert_before(VZEROUPPER(), self.departures.pop())


def _names_wide(op: Instr, flags: int) -> bool:
    """Whether it reads such a register, or with `DEF` defines one."""
    return any(each.name in WIDE_SSE and each.flags & DEF == flags for each in op.form.registers)


def _walk(block: Block, is_dirty: bool, departures: list[Instr]) -> bool:
    """Gives whether upper halves may be in use at the block's end."""
    for op in ops_of(block):
        if not isinstance(op, Instr) or type(op) is UNREACHABLE:
            continue
        if op.opcode.is_call or op.opcode.flow is Flow.EXIT:
            passes_wide = _names_wide(op, 0)
            if is_dirty and not passes_wide:
                departures.append(op)
            is_dirty = passes_wide or _names_wide(op, DEF)
        elif type(op) is VZEROUPPER:
            is_dirty = False
        elif not is_dirty and isinstance(op, X86Instr):
            is_dirty = op.opcode.is_wide
    return is_dirty


def _dirty_departures(function: FuncOp) -> list[Instr]:
    cfg = CFG(function.body)
    pending = [block for block in cfg.blocks if _walk(block, False, [])]
    dirty: set[Block] = set()
    while pending:
        last = pending.pop().last_op
        for successor in last.successors if last else ():
            if successor not in dirty:
                dirty.add(successor)
                pending += [successor] if _walk(successor, True, []) else []
    departures: list[Instr] = []
    for block in cfg.blocks:
        _walk(block, block in dirty, departures)
    return departures


class UseVex(MachinePass):
    """If the module's `ext.march` has AVX, give each SSE instruction its VEX form.

    Once registers are allocated, it also puts `vzeroupper` before the calls and returns that follow
    a use of 256 bits, unless they pass such a vector.
    """

    name = "lir-use-vex"
    target = TARGET
    patterns = (TakeVexForm, ClearUpperHalves)

    def applies_to(self, function: FuncOp) -> bool:
        return has_feature(function, "avx")

    def run(self, function: FuncOp, machine: Machine) -> None:
        code = list(function.instructions())
        apply_once([TakeVexForm()], [op for op in code if type(op) in VEX_FORMS])
        is_wide = any(isinstance(op, X86Instr) and op.opcode.is_wide for op in code)
        if is_wide and not any(op.results for op in code):
            departures = _dirty_departures(function)
            apply_once([ClearUpperHalves(departures[::-1])], departures)
