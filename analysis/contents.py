"""Whether a function has what a pass acts on. One walk answers until the function changes."""

from collections.abc import Collection

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation

from ..ir.census import Census, census_of
from .cfg import ops_in
from .kept import kept


def _take_census(function: Operation) -> Census:
    return census_of(function.regions[0])


def contents_of(function: Operation) -> Census:
    return kept(_take_census, function)


def has_vectors(function: Operation) -> bool:
    return VectorType in map(type, contents_of(function).types)


def ops_among(function: Operation, op_classes: Collection[type[Operation]]) -> list[Operation]:
    """The ops of the function's own blocks that are of exactly these classes."""
    if contents_of(function).op_classes.isdisjoint(op_classes):
        return []
    return [op for op in ops_in(function.regions[0]) if type(op) in op_classes]
