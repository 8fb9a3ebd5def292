"""The base of every pass that changes IR."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.passes import ModulePass

from .patterns import Pattern


@dataclass(frozen=True)
class PatternPass(ModulePass):
    """A pass that makes the analyses which its patterns need, and hands both to the driver."""

    patterns: ClassVar[Sequence[type[Pattern] | Pattern]] = ()
    """Its pattern classes and rules, for the reference and for those who would reuse them."""
