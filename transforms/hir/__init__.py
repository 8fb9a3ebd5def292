"""Passes that only Java needs."""

PASSES: dict[str, str] = {
    "hir-devirtualize": "devirtualize:DevirtualizePass",
    "hir-inline": "inline:InlinePass",
    "hir-remove-checks": "checks:RemoveChecksPass",
    "hir-remove-bounds-checks": "bounds:RemoveBoundsChecksPass",
    "hir-version-loops": "version:VersionLoopsPass",
    "hir-strength-reduce": "strength_reduction:StrengthReducePass",
    "hir-unroll": "unroll:UnrollPass",
    "hir-replace-objects": "escape:ReplaceObjectsPass",
    "hir-resolve-throws": "throws:ResolveThrowsPass",
    "hir-mark-short-loops": "short_loops:MarkShortLoopsPass",
    "hir-lower": "lower:LowerPass",
    "hir-vectorize": "vectorize:VectorizePass",
    "hir-optimize": "pipeline:OptimizePass",
    "hir-codegen": "pipeline:CodegenPass",
}
