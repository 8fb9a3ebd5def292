"""The decoders of all instructions, which register themselves when they are imported."""

from . import assembly, calls, control, cross_lane, loads_and_stores, matrix, moves, scalar, vector

__all__ = [
    "assembly",
    "calls",
    "control",
    "cross_lane",
    "loads_and_stores",
    "matrix",
    "moves",
    "scalar",
    "vector",
]
