"""Bringing what MIR says of physical registers' lives up to date."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...analysis.liveness import Liveness
from ...dialects import mach
from ...dialects.mach import DEAD, KILLED, FuncOp, Instr, LabelOp, Reg
from ...dialects.mach.mir import ENVELOPE
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once


@dataclass(eq=False, repr=False)
class DropStaleFlags(Pattern):
    """A register that is still read loses its `killed` or `dead`."""

    roots = (Instr,)
    is_required = True

    stale: Mapping[Instr, set[Reg]]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        for position, entry in enumerate(op.form.data):
            if isinstance(entry, Reg) and entry in self.stale[op]:
                op.set_field(position, entry.with_flags(entry.flags & ~(KILLED | DEAD)))
        rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class ListLiveIns(Pattern):
    """A block's label gains the registers that are live into it and that it does not list."""

    roots = (LabelOp,)
    is_required = True

    liveness: Liveness

    def rewrite(self, op: LabelOp, rewriter: Rewriter) -> None:
        assert op.parent is not None
        file, old = self.liveness.accesses.file, op.info.live_ins
        listed = file.units_of(each.register for each in old)
        live = self.liveness.live_into(op.parent)
        missing = [n for n in live if isinstance(n, str) and listed.isdisjoint(file.units(n))]
        if missing:
            op.set_live_ins([*old, *map(mach.LiveIn, missing)])
            rewriter.notify_op_modified(op)


class MendLivenessPass(PatternPass):
    """Makes the `killed` and `dead` flags and the live-ins of MIR true again.

    Run it after a pass that moves or renames registers outside SSA form. It drops flags and adds
    live-ins, and never the other way round.
    """

    name = "mach-mend-liveness"
    patterns = (DropStaleFlags, ListLiveIns)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op):
            if ENVELOPE in function.attributes:
                _mend(function)


def _mend(function: FuncOp) -> None:
    liveness = Liveness(function)
    stale = {
        op: wrong
        for block in liveness.cfg.blocks
        for op, live in liveness.backwards(block)
        if (wrong := _wrongly_flagged(liveness, op, live))
    }
    apply_once([DropStaleFlags(stale)], stale)
    apply_once([ListLiveIns(liveness)], filter(None, map(mach.label_of, liveness.cfg.blocks)))


def _wrongly_flagged(liveness: Liveness, op: Instr, live: set[int]) -> set[Reg]:
    """A flag speaks only of the parts that no other field of the instruction defines."""
    flagged = [each for each in op.form.registers if each.flags & (KILLED | DEAD)]
    if not flagged or op.mir_name == "BUNDLE":
        return set()
    places = liveness.accesses.places
    defined = [each for each in op.form.registers if each.flags & mach.DEF]
    renewed = {place for each in defined if not each.flags & DEAD for place in places(each)}
    return {
        each for each in flagged if live.intersection(places(each)) - renewed - liveness.always_live
    }
