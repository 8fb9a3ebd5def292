"""LLVM's llc, with our machine passes or a user's among its own."""

from .cuts import Changes
from .request import read_request
from .split_run import SplitRun, list_passes

__all__ = ["Changes", "SplitRun", "list_passes", "read_request"]
