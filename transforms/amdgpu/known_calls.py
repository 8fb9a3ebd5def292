"""Lets a value stay in any register across a call, if the callee is known to leave that one alone.

It stands in for llc's interprocedural allocation, which a split run must switch off. Callees come
first in MIR, so each is allocated before its callers, unless they are in a cycle.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

from xdsl.dialects.builtin import ModuleOp

from ...analysis.liveness import AccessTable, Liveness
from ...analysis.registers import register_file
from ...dialects import mach
from ...dialects.gcn import WWMState, words_of
from ...dialects.gcn.banks import Bank, bank_of
from ...dialects.gcn.lanes import physical_words
from ...dialects.gcn.machine import (
    AGPRS,
    AS_LISTED,
    CALLEE_SAVED_AGPRS,
    CALLEE_SAVED_VGPRS,
    VGPRS,
    GCNMachine,
)
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import (
    DEAD,
    DEF,
    IMPLICIT,
    Clobbers,
    FuncOp,
    Instr,
    Reg,
    RegisterList,
    mir_yaml,
)
from ...rewriting import Pattern, Rewriter
from ...rewriting.planned import FunctionRewrite

CHANGED = "gcn.changed_registers"
"""An allocated function's attribute: the only vector registers that a call of it can change."""

_FOR_AGPR_COPIES = 3
"""The VGPRs through which llc may copy gfx908's AGPRs."""
_SCRATCH_VGPRS = tuple(each for each in VGPRS if each not in CALLEE_SAVED_VGPRS)


def known_calls(function: FuncOp) -> dict[Instr, tuple[str, ...] | None]:
    """Each call, with the vector registers that it can change if those are known."""
    calls = [op for op in function.instructions() if op.form.clobbers or _is_tail_call(op)]
    found: dict[Instr, tuple[str, ...] | None] = dict.fromkeys(calls)
    module = function.parent_op()
    siblings = mach.functions(module) if calls and isinstance(module, ModuleOp) else ()
    changed = {each.sym_name.data: each.attributes.get(CHANGED) for each in siblings}
    for op in calls:
        match op.form.data:
            case [_, _, mach.Symbol(name), *_] | [_, mach.Symbol(name), *_]:
                mask, listed = op.form.clobbers, changed.get(name)
                if mask and mask.name in GCNMachine.conventions:
                    found[op] = listed.data if isinstance(listed, RegisterList) else None
            case _:
                pass
    return found


def _is_tail_call(op: Instr) -> bool:
    return (op.mir_name or "").startswith(("SI_TCRETURN", "SI_CS_CHAIN"))


@dataclass(eq=False, repr=False)
class NarrowCall(Pattern):
    """For the time of allocation, a call defines just the registers that its callee changes."""

    roots = (Instr,)

    calls: dict[Instr, tuple[str, ...] | None]
    originals: dict[Instr, mach.Form]
    """It gains the form of each call that is changed."""

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (changed := self.calls.get(op)) is None or op in self.originals or _is_tail_call(op):
            return
        self.originals[op] = op.form
        fields = (Clobbers(AS_LISTED) if type(each) is Clobbers else each for each in op.form.data)
        results = {w for r in op.form.registers if r.flags & DEF for w in physical_words(r)}
        lost = (Reg(each, IMPLICIT | DEF | DEAD) for each in changed if each not in results)
        op.properties["form"] = mach.form_of((*fields, *lost))
        rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class PassThroughCall(Pattern):
    """A call gets its convention back, and to llc it reads and defines what it leaves alone."""

    roots = (Instr,)
    is_required = True

    forms: dict[Instr, mach.Form]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (form := self.forms.pop(op, None)) is not None:
            op.properties["form"] = form
            rewriter.notify_op_modified(op)


def final_forms(function: FuncOp, originals: dict[Instr, mach.Form]) -> dict[Instr, mach.Form]:
    """Of the calls that `NarrowCall` has changed, now that the function is allocated."""
    found: dict[Instr, mach.Form] = {}
    file = register_file(function)
    liveness = Liveness(function, slots=False, accesses=AccessTable(function))
    for block in dict.fromkeys(op.parent for op in originals if op.parent):
        for op, live in liveness.backwards(block):
            if (old := originals.get(op)) is not None and old.clobbers:
                kept = (live & file.clobbered(old.clobbers.name)) - liveness.accesses[op].writes
                names = file.words_covering(kept)
                added = (Reg(name, IMPLICIT | role) for role in (0, DEF) for name in names)
                pairs = zip(old.data, op.form.data, strict=False)
                fields = (was if type(was) is Clobbers else now for was, now in pairs)
                found[op] = mach.form_of((*fields, *added))
    return found


def changed_registers(function: FuncOp) -> tuple[str, ...] | None:
    """Those that a call of an allocated function can change, or None if that could be any."""
    subtarget = Subtarget.of(function)
    # Another definition may be linked, or llc may need VGPRs to address the frame.
    if not subtarget.is_only_definition or any(
        mir_yaml.records(function, key) for key in ("stack", "fixedStack")
    ):
        return None
    operands = (each for op in function.instructions() for each in op.form.registers)
    named = {word for each in operands for word in physical_words(each)}
    for changed in known_calls(function).values():
        if changed is None:
            return None
        named.update(changed)
    if subtarget.generation.shares_file_with_agprs and not named.isdisjoint(CALLEE_SAVED_AGPRS):
        return None  # llc would save those in any VGPRs.
    # llc takes the lowest free VGPRs for whole-wave values, and may save VGPRs in the lowest AGPRs.
    whole_wave = sum(len(words_of(each)) for each in WWMState.of(function).reserved)
    copies = subtarget.generation.copies_agprs_through_vgpr and Bank.AGPR in map(bank_of, named)
    saves = whole_wave + len(named.intersection(CALLEE_SAVED_VGPRS))
    for registers, count in (
        (_SCRATCH_VGPRS, whole_wave + (_FOR_AGPR_COPIES if copies else 0)),
        (AGPRS[: subtarget.agpr_budget], saves),
    ):
        named.update([*islice((each for each in registers if each not in named), count)])
    return tuple(each for each in (*_SCRATCH_VGPRS, *AGPRS) if each in named)


@dataclass(eq=False, repr=False)
class RecordChangedRegisters(FunctionRewrite[FuncOp]):
    """An allocated function tells its callers which vector registers it changes."""

    changed: tuple[str, ...]

    def carry_out(self, rewriter: Rewriter) -> None:
        self.function.attributes[CHANGED] = RegisterList(self.changed)
        rewriter.notify_op_modified(self.function)
