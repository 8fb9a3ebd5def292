"""What a region holds, found in one quick walk. A pass asks it whether there is work at all."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from operator import attrgetter

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from .walking import blocks_of, ops_of_blocks, parameters_of, type_of


@dataclass
class Census:
    """Of a region's own blocks. Its types must be asked for before the region changes."""

    blocks: list[Block]
    ops: list[Operation]
    op_classes: set[type[Operation]]

    def ops_among(self, op_classes: Iterable[type[Operation]]) -> list[Operation]:
        if not (wanted := self.op_classes.intersection(op_classes)):
            return []
        return [*compress(self.ops, map(wanted.__contains__, map(type, self.ops)))]

    @cached_property
    def values(self) -> list[SSAValue]:
        """The block arguments and the results."""
        groups = chain(map(parameters_of, self.blocks), map(attrgetter("results"), self.ops))
        return [*chain.from_iterable(groups)]

    @cached_property
    def types(self) -> list[Attribute]:
        """Of the values. Equal types may be listed several times, as hashing one is slow."""
        types = [*map(type_of, self.values)]
        return [*dict(zip(map(id, types), types, strict=True)).values()]


def census_of(region: Region) -> Census:
    blocks = blocks_of(region)
    ops = ops_of_blocks(blocks)
    return Census(blocks, ops, set(map(type, ops)))
