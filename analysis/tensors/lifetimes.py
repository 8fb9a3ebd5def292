"""Where a value is still needed, in a function with nested regions and with branches."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block, Operation

from ...ir import ops_of
from ..cfg import CFG, edges_into, successors

CHOICES = frozenset(
    {"scf.if", "scf.index_switch", "affine.if"}
    | {"scf.execute_region", "memref.alloca_scope", "vector.mask"}
)
"""Each runs one of its regions, once. The regions of any other op may run again and again."""


def block_of_op(op: Operation) -> Block:
    assert op.parent is not None
    return op.parent


class Positions(dict[Operation | Block, int]):
    """Of ops in their blocks, and of blocks in reverse postorder, found on first need."""

    def __missing__(self, key: Operation | Block) -> int:
        assert key.parent is not None
        peers = ops_of(key.parent) if isinstance(key, Operation) else CFG(key.parent).blocks
        self.update((each, at) for at, each in enumerate(peers))
        return self[key]


class Need(NamedTuple):
    op: Operation
    is_nested: bool
    """It is an op inside `op` that has the need."""
    hole: Hashable | None
    """A part of the value that is not needed."""


class Lifetime:
    """The needs of one value, which are added in the order of the program."""

    def __init__(self, home: Block, positions: Positions) -> None:
        self.home = home
        self.positions = positions
        self.needs: dict[Block, list[Need]] = {}

    def add(self, op: Operation, hole: Hashable | None = None) -> None:
        for holder in self._holders(op):
            needs = self.needs.setdefault(block_of_op(holder), [])
            need = Need(holder, holder is not op, hole)
            if needs[-1:] != [need]:
                needs.append(need)

    def _holders(self, op: Operation) -> list[Operation]:
        """The op and those around it, out to the value's region. Empty if that is elsewhere."""
        holders = [op]
        while holders[-1].parent_region() is not self.home.parent:
            if (outer := holders[-1].parent_op()) is None:
                return []
            holders.append(outer)
        return holders

    @cached_property
    def _live_in(self) -> set[Block]:
        found = set[Block]()
        pending = [*self.needs]
        while pending:
            if (block := pending.pop()) is not self.home and block not in found:
                found.add(block)
                pending += (edge.source for edge in edges_into(block))
        return found

    @cached_property
    def _last_block(self) -> int:
        blocks = (each for each in self._live_in if each.parent is self.home.parent)
        return max(self.positions[each] for each in (self.home, *blocks))

    def outlives(self, block: Block) -> bool:
        return any(each in self._live_in for each in successors(block))

    def holes_after(self, op: Operation) -> Iterator[Hashable | None]:
        """One for each need that may arise once `op` has begun, but for its own operands."""
        for holder in self._holders(op):
            block, position = block_of_op(holder), self.positions[holder]
            for need in reversed(self.needs.get(block, ())):
                if self.positions[need.op] < position:
                    break
                if need.op is not holder:
                    yield need.hole
                elif need.is_nested and (holder is op or holder.name not in CHOICES):
                    yield None
            if self.outlives(block):
                yield None

    def is_over(self, op: Operation) -> bool:
        """No op that a walk meets from `op` on can need it."""
        if not (holders := self._holders(op)):
            return True
        if (block := block_of_op(holders[-1])) is not self.home:
            return self.positions[block] > self._last_block
        if self.outlives(self.home):
            return False
        needs = self.needs.get(self.home)
        return not needs or self.positions[needs[-1].op] < self.positions[holders[-1]]
