"""The `memref` dialect. `buffers.py`, one folder up, says what a `memref` becomes."""

from . import accesses, allocation, copying, queries, views

PATTERNS = (
    *allocation.PATTERNS,
    *accesses.PATTERNS,
    *copying.PATTERNS,
    *queries.PATTERNS,
    *views.PATTERNS,
)
