"""Python's cycle collector, kept from slowing work that builds or walks much IR."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """IR is one live cyclic graph, which the collector would search again and again as it grows."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():
                # This pair ages every object at once, which saves a search for each generation.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
