"""How the virtual machine is set up."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..frontends.java.classes import Method
    from ..transforms.insertion import Insertion


class Tier(IntEnum):
    """What a method's code came from. A method only ever moves up."""

    STUB = 0
    JET = 1
    OPT = 2


class Mode(Enum):
    TIERED = "tiered"
    JET = "jet"
    OPT = "opt"


@dataclass(frozen=True)
class Options:
    mode: Mode = Mode.TIERED
    hot_entries: int | None = None
    """A method goes to OPT when it has been entered this often..."""
    hot_back_edges: int | None = None
    """...or one of its loops has turned this often. With neither, code goes once that pays."""
    largest_optimized: int = 8000
    """In bytes of bytecode. Of a larger method, OPT compiles only loops."""
    batch: bool = False
    """Whether a hot method's thread waits for OPT, which makes a run repeatable."""
    heap_limit: int = 0
    """In bytes, as is `stack_size`; 0 is the default."""
    stack_size: int = 0
    stress: int = 0
    """Collect at every nth safepoint."""
    log: bool = False
    """Whether to report each compilation on standard error."""
    dump: tuple[str, ...] = ()
    """Patterns, such as `App.ma*`, of the methods whose IR and code go to standard error."""
    dump_after: tuple[str, ...] = ()
    """Passes, such as `ssa-licm:2`, after which those methods are dumped instead."""
    dump_folder: Path | None = None
    """Where each of these dumps gets a file, in place of standard error."""
    disabled_passes: tuple[str, ...] = ()
    jdk: Path | None = None
    insertions: "tuple[Insertion, ...]" = ()
    """Passes to add to OPT's pipeline."""
    march: str = "native"
    """The instructions that OPT may use."""
    cache: bool = False
    """Whether to take the code of earlier runs from the cache, and to leave this one's there."""

    @property
    def uses_cache(self) -> bool:
        """A user's choice of passes, and dumps, are there to be seen at work."""
        return self.cache and not (self.insertions or self.disabled_passes or self.dump)

    @property
    def is_eager(self) -> bool:
        """Whether code goes to OPT at its first alarm, whatever that costs."""
        has_counts = self.hot_entries is not None or self.hot_back_edges is not None
        return has_counts or self.batch or self.mode is Mode.OPT

    def allows_optimizing(self, method: "Method") -> bool:
        """As a whole. An initialiser has no next call."""
        size = len(method.code.bytecode) if method.code else 0
        return method.name != "<clinit>" and size <= self.largest_optimized

    def first_alarm(self, is_loop: bool) -> int:
        return (self.hot_back_edges or 100_000) if is_loop else (self.hot_entries or 10_000)
