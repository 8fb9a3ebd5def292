"""Selection and lowering for AArch64."""

PASSES: dict[str, str] = {}
