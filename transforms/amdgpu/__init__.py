"""AMDGPU's whole-wave register allocation."""

PASSES: dict[str, str] = {}
