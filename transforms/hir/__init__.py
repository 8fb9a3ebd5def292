"""Passes that only Java needs."""

PASSES: dict[str, str] = {
    "hir-lower": "lower:LowerPass",
}
