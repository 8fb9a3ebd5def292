"""The pipeline from `llvm` and `ext` to allocated machine code."""

PASSES: dict[str, str] = {}
