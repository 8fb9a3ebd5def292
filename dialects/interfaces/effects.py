"""What running an op does besides giving its results, and so where it may be moved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from xdsl.ir import Operation
from xdsl.traits import MemoryEffectKind, get_effects, is_speculatable

from .registry import Interface


@dataclass(frozen=True, slots=True)
class Effects:
    reads: bool = False
    """It reads memory: where `ACCESS` says, or else anything whose address has escaped."""
    writes: bool = False
    observable: bool = False
    """It may throw, never return, or be seen from outside. It stays, in order with its like."""
    allocates: bool = False
    """Each run gives a result of its own."""
    speculatable: bool = False
    """It is harmless wherever its operands are available."""

    # These follow from the others. They are stored, as passes ask for them of each op.
    removable: bool = field(init=False, repr=False, compare=False)
    """It can go if its results are unused."""
    repeatable: bool = field(init=False, repr=False, compare=False)
    """A second run on the same operands does nothing new, and gives the same results."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "removable", not (self.writes or self.observable))
        object.__setattr__(self, "repeatable", not (self.reads or self.writes or self.allocates))


PURE = Effects(speculatable=True)
GUARDED = Effects()
"""Pure where it stands, but may trap or mean something else earlier: a division."""
CHECKS = Effects(observable=True)
"""May throw, and whether it does depends on its operands alone."""
READS = Effects(reads=True)
WRITES = Effects(writes=True)
ALLOCATES = Effects(allocates=True)
BARRIER = Effects(reads=True, writes=True, observable=True)
"""May do anything: an unknown call, a volatile access, a monitor."""

EFFECTS = Interface[Effects | Callable[[Operation], Effects]]()
"""A terminator's effects leave out the jump itself. Unregistered ops go by xDSL's traits."""


def effects_of(op: Operation) -> Effects:
    effects = EFFECTS[type(op)]
    if isinstance(effects, Effects):
        return effects
    return _effects_by_traits(op) if effects is None else effects(op)


def _effects_by_traits(op: Operation) -> Effects:
    instances = None if op.regions else get_effects(op)
    if instances is None:
        return BARRIER
    kinds = {instance.kind for instance in instances}
    if not kinds:
        return PURE if is_speculatable(op) else GUARDED
    return READS if kinds == {MemoryEffectKind.READ} else BARRIER
