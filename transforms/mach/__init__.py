"""The machine layer: passes that serve every target."""

PASSES: dict[str, str] = {}
