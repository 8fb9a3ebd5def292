"""What a load or a store says of itself in its attributes, to set it apart from others.

All are promises that a pass may drop, and that an op of any dialect may make.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from xdsl.dialects.builtin import DenseArrayBase, StringAttr
from xdsl.ir import Operation

from ..dialects.interfaces import dense_sizes, read_sizes

TBAA = "ext.tbaa"
"""A string such as `Line+8 > Point+4 > int`: the types around the access from the outside in, each
with the offset in it. A load reads nothing that a store has written, unless the outermost step of
one of them is a step of the other."""
STEP = " > "

RESTRICT = "ext.restrict"
"""An array of pairs: a scope, and a pointer within it. A scope is one run of an inlined function,
and is entered at most once in a run of the function that holds it. Two accesses through different
pointers of one scope do not overlap, unless both read."""
SCOPES = "ext.restrict_scopes"
"""On a function, as an array of one number: its scopes are numbered below this."""

FRESH = "ext.fresh"
"""A unit attribute on a call, as of `malloc`: no earlier pointer leads into what it returns."""


class Tags(NamedTuple):
    types: str = ""
    pointers: tuple[tuple[int, int], ...] = ()

    def has_other_type(self, other: Tags) -> bool:
        return bool(self.types and other.types) and _are_unrelated(self.types, other.types)

    def has_other_pointer(self, other: Tags) -> bool:
        if not self.pointers:
            return False
        return any(s == t and p != q for s, p in self.pointers for t, q in other.pointers)


NO_TAGS = Tags()


def tags_of(op: Operation) -> Tags:
    if not (attributes := op.attributes):
        return NO_TAGS
    types = attributes.get(TBAA)
    numbers = _numbers(op, RESTRICT) if RESTRICT in attributes else ()
    return _tags(types.data if type(types) is StringAttr else "", numbers)


@lru_cache(maxsize=1 << 12)
def _tags(types: str, numbers: tuple[int, ...]) -> Tags:
    return Tags(types, tuple(zip(numbers[::2], numbers[1::2], strict=False)))


def set_pointers(access: Operation, pointers: Mapping[int, int]) -> None:
    """By scope."""
    access.attributes.pop(RESTRICT, None)
    if pointers:
        access.attributes[RESTRICT] = dense_sizes(sum(pointers.items(), ()))


def keep_common_tags(access: Operation, others: Iterable[Operation]) -> None:
    """Make `access` fit to stand for `others` as well."""
    for name, other in product((TBAA, RESTRICT), others):
        if access.attributes.get(name) != other.attributes.get(name):
            access.attributes.pop(name, None)


def scope_count(function: Operation) -> int:
    return max(_numbers(function, SCOPES), default=0)


def _numbers(op: Operation, name: str) -> tuple[int, ...]:
    stated = op.attributes.get(name)
    return tuple(read_sizes(stated)) if type(stated) is DenseArrayBase else ()


@lru_cache(maxsize=1 << 14)
def _are_unrelated(first: str, second: str) -> bool:
    ours, theirs = first.split(STEP), second.split(STEP)
    return ours[0] not in theirs and theirs[0] not in ours
