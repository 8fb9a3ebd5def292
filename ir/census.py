"""What a region holds, found in one quick walk. A pass asks it whether there is work at all."""

from typing import NamedTuple

from xdsl.ir import Attribute, Operation, Region

from .walking import blocks_of


class Census(NamedTuple):
    """Of a region's own blocks."""

    op_classes: set[type[Operation]]
    types: list[Attribute]
    """Of results and block arguments. Equal types may be listed several times."""


def census_of(region: Region) -> Census:
    op_classes: set[type[Operation]] = set()
    types: dict[int, Attribute] = {}  # Hashing a type would run Python code.
    for block in blocks_of(region):
        for argument in block._args:
            types[id(argument._type)] = argument._type
        op = block._first_op
        while op is not None:
            op_classes.add(type(op))
            for result in op.results:
                types[id(result._type)] = result._type
            op = op._next_op
    return Census(op_classes, [*types.values()])
