"""Passes that only Java needs."""

PASSES: dict[str, str] = {}
