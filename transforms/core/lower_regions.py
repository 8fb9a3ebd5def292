"""What lets the optimiser take functions whose loops are still regions."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...ir import has_inner_regions
from ...rewriting import PatternPass

_STRUCTURED = frozenset({"scf", "affine", "linalg", "memref", "tensor"})


class LowerRegionsPass(PatternPass):
    """Run `convert-core-to-llvm` if a function holds a region of `scf`, `affine`, `linalg`,
    `memref` or `tensor`, since the optimiser sees only into plain CFGs."""

    name = "core-lower-regions"
    patterns = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        bodies = (body for top in op.ops for body in top.regions if has_inner_regions(body))
        nested = (inner for body in bodies for inner in body.walk() if inner.regions)
        if any(inner.dialect_name() in _STRUCTURED for inner in nested):
            from .convert import ConvertCoreToLLVM  # Slow to import, and C never needs it.

            ConvertCoreToLLVM().apply(ctx, op)
