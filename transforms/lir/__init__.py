"""Selection and lowering for x86-64."""

PASSES: dict[str, str] = {}
