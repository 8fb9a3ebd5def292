"""Lets a value stay in any register across a call, if the callee is known to leave that one alone.

It stands in for llc's interprocedural allocation, which a split run must switch off. Callees come
first in MIR, so each is allocated before its callers, unless they are in a cycle.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.dialects.builtin import ModuleOp

from ...analysis.liveness import AccessTable, Liveness
from ...analysis.registers import register_file
from ...dialects import mach
from ...dialects.gcn import TARGET, WWMState, envelope, words_of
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
from ...dialects.gcn.subtarget import VGPR_COUNT, Subtarget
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
from ...dialects.mach.tables.registers import custom_mask
from ...rewriting import Pattern, Rewriter
from ...rewriting.planned import FunctionRewrite

CHANGED = "gcn.changed_registers"
"""An allocated function's attribute: the only vector registers that a call of it can change."""

_FOR_AGPR_COPIES = 3
"""The VGPRs through which llc may copy gfx908's AGPRs."""
_SGPRS = tuple(f"sgpr{n}" for n in range(106))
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


def _named_words(function: FuncOp) -> set[str]:
    operands = (each for op in function.instructions() for each in op.form.registers)
    return {word for each in operands for word in physical_words(each)}


def _whole_wave_words(function: FuncOp) -> int:
    return sum(len(words_of(each)) for each in WWMState.of(function).reserved)


def spare_vgprs(function: FuncOp) -> list[str]:
    """Low VGPRs that neither an allocated function nor its narrowed calls touch.

    llc moves whole-wave registers, and saves the frame pointer, to the lowest VGPRs that every
    call's mask keeps. By the convention's those start at v40, which can cost waves.
    """
    masks = {op.form.clobbers.name for op in function.instructions() if op.form.clobbers}
    if masks != {AS_LISTED}:
        return []
    named = _named_words(function)
    free = (each for each in VGPRS[: VGPRS.index(CALLEE_SAVED_VGPRS[0])] if each not in named)
    frame_pointers = 0 if envelope.is_kernel(function) else 1
    return list(islice(free, _whole_wave_words(function) + frame_pointers))


def _also_keeping(mask: Clobbers, spare: Sequence[str], function: FuncOp) -> Clobbers:
    """Of the thousands of tuples that it keeps, it lists those that the function could ask for."""
    table = mach.register_table(TARGET)
    assert table is not None
    lost = table.clobbered(mask.name) - table.units_of(spare)
    named = (each.name for op in function.instructions() for each in op.form.registers)
    wholes = {*_SGPRS, *VGPRS[:VGPR_COUNT], *AGPRS, *(x for x in named if isinstance(x, str))}
    parts = (part for each in wholes if each in table for part in table.subregisters(each).values())
    known = (each for each in {*wholes, *parts} if each in table)
    return Clobbers(custom_mask(sorted(x for x in known if lost.isdisjoint(table.units(x)))))


def final_forms(
    function: FuncOp, originals: dict[Instr, mach.Form], spare: Sequence[str]
) -> dict[Instr, mach.Form]:
    """Of the calls that `NarrowCall` has changed, now that the function is allocated."""
    masks = {old.clobbers for old in originals.values() if old.clobbers}
    final = {each: _also_keeping(each, spare, function) if spare else each for each in masks}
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
                fields = (final[was] if type(was) is Clobbers else now for was, now in pairs)
                found[op] = mach.form_of((*fields, *added))
    return found


def changed_registers(function: FuncOp, spare: Sequence[str]) -> tuple[str, ...] | None:
    """Those that a call of an allocated function can change, or None if that could be any."""
    subtarget = Subtarget.of(function)
    # Another definition may be linked, or llc may need VGPRs to address the frame.
    if not subtarget.is_only_definition or any(
        mir_yaml.records(function, key) for key in ("stack", "fixedStack")
    ):
        return None
    named = _named_words(function)
    for changed in known_calls(function).values():
        if changed is None:
            return None
        named.update(changed)
    if subtarget.generation.shares_file_with_agprs and not named.isdisjoint(CALLEE_SAVED_AGPRS):
        return None  # llc would save those in any VGPRs.
    # llc takes the lowest free VGPRs for whole-wave values, and may save VGPRs in the lowest AGPRs.
    whole_wave = max(_whole_wave_words(function), len(spare))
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
