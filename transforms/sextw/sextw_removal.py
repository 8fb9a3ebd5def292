"""The `sextw-removal` pass: finds the RV64 code in a module, and runs its patterns on it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects import mach
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once, current_rewriter
from ...rewriting.rewriter import made_current
from .analyses import AnalysisCache
from .extensions import MIR_SIGN
from .machine_unit import MachineUnit
from .patterns import (
    ExtendAtDefinition,
    NarrowToWordForms,
    RemoveExtensionOfSmallValue,
    RemoveSextBeforeUnsignedCompare,
    RemoveSextOfExtendedValue,
    RemoveUnreadExtension,
    ZeroUndefinedValue,
)
from .remarks import Remarks
from .unit import Unit, is_xdsl_function, own_ops


@dataclass(frozen=True)
class SextWRemovalPass(PatternPass):
    """Removes needless `sext.w` and other extensions from RV64 code in SSA form.

    It works on `rv` and on xDSL's own RISC-V dialects. `classic=true` keeps to `sext.w` and to
    rules like LLVM's, without ranges. `explain=true` says on standard error why each extension
    went, and which instructions keep each `sext.w` that stays.
    """

    name = "sextw-removal"
    patterns = (
        RemoveUnreadExtension,
        RemoveSextOfExtendedValue,
        RemoveExtensionOfSmallValue,
        RemoveSextBeforeUnsignedCompare,
        NarrowToWordForms,
        ZeroUndefinedValue,
        ExtendAtDefinition,
    )
    mir_sign = MIR_SIGN
    follows_calls = True

    classic: bool = False
    explain: bool = False

    def patterns_for(self, function: Operation) -> list[Pattern]:
        """The patterns for one function, in the order that this pass runs them.

        They are right in any order, under any walker and beside any other patterns. Each edit by
        another pattern makes them analyse afresh, so they are quickest one after the other.
        """
        if isinstance(function, mach.FuncOp):
            unit = MachineUnit([function], is_whole_module=False)
        else:
            unit = _xdsl_unit(function)
        return list(self._in_order(AnalysisCache(unit), remarks=None))

    def _in_order(self, cache: AnalysisCache, remarks: Remarks | None) -> Iterator[Pattern]:
        # What LLVM does. It needs no ranges, and leaves few `sext.w` to find ranges for.
        yield RemoveUnreadExtension(cache, remarks)
        yield NarrowToWordForms(cache, remarks)
        yield RemoveSextOfExtendedValue(cache, remarks)
        if self.classic:
            return

        yield RemoveUnreadExtension(cache, remarks, only_sext_w=False)
        yield RemoveExtensionOfSmallValue(cache, remarks)
        yield RemoveSextOfExtendedValue(cache, remarks, use_ranges=True)
        yield RemoveSextBeforeUnsignedCompare(cache, remarks)

        # What is left cannot go for nothing: make its source extended, and try again.
        yield ZeroUndefinedValue(cache, remarks)
        yield ExtendAtDefinition(cache, remarks)
        yield NarrowToWordForms(cache, remarks, use_ranges=True)
        yield RemoveExtensionOfSmallValue(cache, remarks, only_sext_w=False)
        yield RemoveSextOfExtendedValue(cache, remarks, use_ranges=True)
        yield RemoveSextBeforeUnsignedCompare(cache, remarks)
        yield RemoveUnreadExtension(cache, remarks)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remarks = Remarks() if self.explain else None
        for unit in _units_in(op):
            cache = AnalysisCache(unit)
            # One rewriter around all the patterns, so that the cache knows that it missed no edit.
            with made_current(Rewriter(current_rewriter())) as rewriter:
                cache.listen_to(rewriter)
                for pattern in self._in_order(cache, remarks):
                    apply_once([pattern], list(cache.analyses().view.candidates))
            if remarks is not None:
                analyses = cache.analyses()
                for each in analyses.view.sext_ws():
                    remarks.kept(each, analyses.obstacles_if_narrowed, analyses.demand)
        if remarks is not None:
            sys.stderr.writelines(f"{line}\n" for line in remarks.lines)


def _units_in(module: ModuleOp) -> Iterator[Unit]:
    """Each module's machine functions, each function of xDSL's, and the ops outside any."""
    by_module: dict[Operation | None, list[mach.FuncOp]] = {}
    for function in mach.functions(module):
        by_module.setdefault(function.parent_op(), []).append(function)
    for functions in by_module.values():
        yield MachineUnit(functions, is_whole_module=True)

    roots: list[Operation] = [module]
    for root in roots:
        ops = list(own_ops(root))
        roots += (op for op in ops if op is not root and is_xdsl_function(op))
        if any(op.name.startswith(("riscv.", "rv64.", "rv32.")) for op in ops):
            yield _xdsl_unit(root)


def _xdsl_unit(root: Operation) -> Unit:
    from .xdsl_unit import XDSLUnit  # xDSL's RISC-V dialects are slow to import.

    return XDSLUnit(root)
