"""Passes that only Java needs."""

PASSES: dict[str, str] = {
    "hir-lower": "lower:LowerPass",
    "hir-optimize": "pipeline:OptimizePass",
    "hir-codegen": "pipeline:CodegenPass",
}
