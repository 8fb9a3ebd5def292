"""The `vector` dialect. `rearranging.py`, one folder up, says what a vector becomes.

The patterns make ops on whole vectors, and leave it to the target to split those.
"""

from . import accesses, masks, printing, products, reductions, shapes, transfers

PATTERNS = (
    *shapes.PATTERNS,
    *reductions.PATTERNS,
    *products.PATTERNS,
    *accesses.PATTERNS,
    *transfers.PATTERNS,
    *masks.PATTERNS,
    *printing.PATTERNS,
)
