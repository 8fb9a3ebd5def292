"""Loop passes for any region with a CFG."""

PASSES: dict[str, str] = {}
