"""How the virtual machine is set up."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    hot_entries: int = 10_000
    """A method goes to OPT when it has been entered this often..."""
    hot_back_edges: int = 100_000
    """...or has gone round its loops this often."""
    largest_optimized: int = 8000
    """In bytes of bytecode. A larger method stays in JET."""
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
    jdk: Path | None = None
    insertions: "tuple[Insertion, ...]" = ()
    """Passes to add to OPT's pipeline."""
    march: str = "native"
    """The instructions that OPT may use."""
