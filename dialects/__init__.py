"""Ops, types, verifiers and the interfaces that generic passes ask. Nothing here changes IR."""
