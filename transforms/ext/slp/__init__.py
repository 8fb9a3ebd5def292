"""Packing straight-line code into vectors: superword-level parallelism.

`seeds` finds where to start and carries a plan out, and `trees` grows the packs from there.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp

from ....analysis.aliasing import lazy_aliasing
from ....ir import blocks_of, ops_of
from ....rewriting import Pattern, PatternPass
from ....rewriting.monitor import remarks_for
from ....rewriting.passes import late_patterns
from ...ssa.function_pass import plain_functions
from ..capabilities import capabilities_of


def _patterns() -> Sequence[type[Pattern]]:
    from .seeds import PackStores, PackTerms

    return PackStores, PackTerms


@dataclass(frozen=True)
class SLPPass(PatternPass):
    """Pack like ops of one block into vectors, where that costs less.

    It starts from stores to neighbouring elements, and from the terms of a sum, a minimum or the
    like. `target` and `explain` are as for `ext-vectorize`.
    """

    name = "ext-slp"
    patterns = late_patterns(_patterns)

    target: str | None = None
    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        aliasing, remarks = lazy_aliasing(op), remarks_for(self.explain)
        for function in plain_functions(op):
            for block in blocks_of(function.body) if type(function) is llvm.FuncOp else ():
                if len(ops := ops_of(block)) < 3:
                    continue
                kinds = [*map(type, ops)]
                has_stores, has_loads = kinds.count(llvm.StoreOp) > 1, kinds.count(llvm.LoadOp) > 3
                if not has_stores and not has_loads:
                    continue
                from .seeds import Surroundings, pack_stores, pack_terms

                unit = capabilities_of(function, self.target).unit
                around = Surroundings(unit, aliasing, remarks)
                if has_stores:
                    pack_stores(ops, around)
                if has_loads:
                    pack_terms(ops_of(block), around)
