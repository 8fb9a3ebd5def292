"""The counters that JET's code keeps, and what OPT learns from them.

Threads update them without locks, so counts are approximate.
"""

from collections import Counter
from dataclasses import dataclass, field

from ..frontends.java.classes import ClassFile, Method
from ..frontends.java.profile import Profile
from .linker import Linker
from .native import read_words

RECEIVER_SAMPLES = 8


@dataclass(frozen=True)
class Counters:
    """One method's, as addresses of 32-bit words."""

    entries: int
    """Counts down to the moment at which the method is hot; so does `back_edges`."""
    back_edges: int
    branches: dict[int, int] = field(default_factory=dict[int, int])
    """By bytecode offset: how often the `if` was reached, and how often it fell through."""
    calls: dict[int, int] = field(default_factory=dict[int, int])
    """By bytecode offset: a count, and then a ring of the last receivers' classes."""


class RunningProfile(Profile):
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self.counters: dict[Method, Counters] = {}

    def is_initialised(self, cls: ClassFile) -> bool:
        return self._linker.is_initialised(cls)

    def branch(self, method: Method, offset: int) -> tuple[int, int] | None:
        counters = self.counters.get(method)
        if counters is None or offset not in counters.branches:
            return None
        reached, fell = read_words(counters.branches[offset], 2)
        return (max(reached - fell, 0), fell) if reached else None

    def _call_site(self, method: Method, offset: int) -> list[int]:
        counters = self.counters.get(method)
        address = counters and counters.calls.get(offset)
        return read_words(address, 1 + RECEIVER_SAMPLES) if address else []

    def calls(self, method: Method, offset: int) -> int | None:
        return next(iter(self._call_site(method, offset)), None)

    def receivers(self, method: Method, offset: int) -> list[ClassFile]:
        known = self._linker.classes_by_address
        samples = Counter(self._call_site(method, offset)[1:])
        return [known[address] for address, _ in samples.most_common() if address in known]
