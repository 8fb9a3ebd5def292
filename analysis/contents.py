"""Whether a function has what a pass acts on. One walk answers until the function changes."""

from collections.abc import Collection

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, OpResult

from ..ir import type_of, users_of
from ..ir.census import Census, census_of
from .kept import kept


def _take_census(function: Operation) -> Census:
    return census_of(function.regions[0])


def contents_of(function: Operation) -> Census:
    return kept(_take_census, function)


def has_vectors(function: Operation) -> bool:
    return VectorType in map(type, contents_of(function).types)


def ops_among(function: Operation, op_classes: Collection[type[Operation]]) -> list[Operation]:
    """The ops of the function's own blocks that are of exactly these classes."""
    return contents_of(function).ops_among(op_classes)


def ops_on_vectors(function: Operation) -> list[Operation]:
    """Those that take or give one, in order."""
    census, found = contents_of(function), set[Operation]()
    for value in census.values:
        if type(type_of(value)) is VectorType:
            found.update(users_of(value))
            if type(value) is OpResult:
                found.add(value.op)
    return [*filter(found.__contains__, census.ops)]
