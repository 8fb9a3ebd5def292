"""The `memref` dialect. `buffers.py`, one folder up, says what a `memref` becomes."""

from . import accesses, allocation, atomics, copying, queries, reshape, views

PATTERNS = (
    *allocation.PATTERNS,
    *accesses.PATTERNS,
    *atomics.PATTERNS,
    *reshape.PATTERNS,
    *copying.PATTERNS,
    *queries.PATTERNS,
    *views.PATTERNS,
)
