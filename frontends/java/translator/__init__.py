"""Bytecode to HIR. `flow` is the first pass; this is the second, which optimises as it goes."""

from .activation import Caller, inline, translate
from .builder import Builder, Optimizations
from .loop_entry import translate_loop

__all__ = ["Builder", "Caller", "Optimizations", "inline", "translate", "translate_loop"]
