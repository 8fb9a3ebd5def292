"""What the parts of one attempt at a proof share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..flow import Flow
from ..graph import Graph
from ..nodes import Node
from ..program import Access, Block, Event, Supplier
from .context import Context, Guess, Supply
from .memory import Memory, Place
from .prover import Prover

BEFORE, AFTER = SIDES = (0, 1)
Values: TypeAlias = dict[Node, Node]
Site: TypeAlias = tuple[int, int]
"""Where each version stands: twice its block's rank, and one more at the block's exit."""


class Strategy(NamedTuple):
    """Each of these costs time, or may hide an equality, so the first attempt has none."""

    uses_memory_facts: bool = False
    uses_hints: bool = False
    """It asks z3 whether values that seem to correspond are equal, and guesses their ranges."""
    counts_turns: bool = False
    """It relates the variables that grow by a constant in each turn of a loop."""


@dataclass(eq=False)
class Attempt:
    graph: Graph
    flows: Sequence[Flow]
    strategy: Strategy
    prover: Prover
    memory: Memory
    supplies: Callable[[Sequence[Supplier]], Iterable[Supply] | None]


class Doubt(Exception):
    """Why there is no proof, and the block of the first version where that showed."""

    def __init__(self, reason: str, block: Block | None = None) -> None:
        self.reason = f"{reason}, in {block.name}" if block else reason
        self.block = block


@dataclass(eq=False, slots=True)
class State:
    """The value of each variable of each version, in terms of symbols that both share."""

    values: Sequence[Values]
    context: Context

    def copy(self) -> State:
        return State([each.copy() for each in self.values], self.context)


class Obligation(NamedTuple):
    first: Node
    second: Node
    """It must equal the first."""
    context: Context
    reason: str


class Touch(NamedTuple):
    """An access that was made."""

    address: Node
    place: Place
    access: Access
    stored: Node | None


@dataclass(eq=False, slots=True)
class Effects:
    """What one version has done in one block."""

    has_moved: bool = False
    touches: list[Touch] = field(default_factory=list[Touch])
    required: dict[Node, str] = field(default_factory=dict[Node, str])
    promises: list[tuple[str, Node, Node]] = field(default_factory=list[tuple[str, Node, Node]])
    """The name of each, with the variable and the value that it is made of."""


@dataclass(eq=False, slots=True)
class Visit:
    """One step of the two versions together, from one site."""

    site: Site
    index: int
    block: Block
    """Of the first version."""
    arrivals: list[Arrival]
    """From earlier visits."""
    returns: list[Arrival] = field(default_factory=list)
    """From itself and later ones."""
    targets: list[Site] = field(default_factory=list[Site])
    effects: Sequence[Effects] = field(default_factory=lambda: (Effects(), Effects()))
    event: Event | None = None
    end: State | None = None
    obligations: list[Obligation] = field(default_factory=list[Obligation])
    guesses: list[Guess] = field(default_factory=list[Guess])


class Arrival(NamedTuple):
    source: Visit | None
    state: State
