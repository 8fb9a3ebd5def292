"""Scalar and whole-program passes for any region with a CFG."""

PASSES: dict[str, str] = {}
