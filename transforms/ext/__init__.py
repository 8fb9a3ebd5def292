"""Passes over the extended LLVM IR."""

PASSES: dict[str, str] = {}
