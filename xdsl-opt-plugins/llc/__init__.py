"""LLVM's llc, with our machine passes in place of its own."""

from .request import read_request
from .split_run import SplitRun

__all__ = ["SplitRun", "read_request"]
