"""`hir-vectorize`: the loop vectoriser, on methods whose arrays have become plain memory."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...analysis.cfg import ops_in
from ...dialects import hir
from ...rewriting import PatternPass
from ...rewriting.monitor import remarks_for
from ...rewriting.passes import late_patterns
from ..ext.capabilities import capabilities_of
from ..ext.expand import ExpandPass
from ..ext.library import Library
from ..ext.vectorize import loop_patterns
from ..lir.selection import NATIVE_INTRINSICS
from ..loops.loop_pass import Workspace, simple_loops
from ..ssa.dce import remove_dead_code
from .methods import is_method


@dataclass(frozen=True)
class VectorizePass(PatternPass):
    """Does what `ext-vectorize` does to the loops of lowered methods that are marked as short.

    Such a loop has no safepoint once its checks are gone. Nor have the vector loops, and the scalar
    one goes on from an index, so the collector never meets a pointer into an array.
    """

    name = "hir-vectorize"
    patterns = late_patterns(loop_patterns)

    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        changed = False
        for method in list(op.ops):
            if isinstance(method, hir.FuncOp) and not is_method(method):
                changed |= self._run(method, op)
        if changed:  # Lanes that have become scalars again may be narrower than they were.
            ExpandPass(native=NATIVE_INTRINSICS).apply(ctx, op)

    def _run(self, method: hir.FuncOp, module: ModuleOp) -> bool:
        marked = {op.parent for op in ops_in(method.body) if type(op) is hir.ShortLoopOp}
        if not marked:
            return False
        from ..ext.vectorize.loops import vectorize_loops
        from ..ext.vectorize.plan import Setting
        from ..ext.vectors.splitting import split_for_unit

        loops = [loop for loop in simple_loops(method.body) if loop.header in marked]
        setting = Setting(capabilities_of(method, "x86_64"), marks=(hir.ShortLoopOp,))
        if not vectorize_loops(loops, Workspace(method), setting, remarks_for(self.explain)):
            return False
        split_for_unit(method, setting.capabilities.unit, Library(module))  # pyright: ignore[reportArgumentType]
        remove_dead_code(method.body)
        return True
