"""Whether two accesses of one function may overlap, and what a call may do to a location.

Two locations are compared as they are at one moment: an SSA value that both use is taken to have
one value. That holds within one turn of a loop, and across turns if either location is invariant.

There are three questions, each of which knows more than the one before. `overlap` goes by the
addresses alone. `may_alias` also believes `restrict`, which holds of two accesses that both run.
`may_feed` also believes types. Those only say that a load does not read what a store before it has
written: a store may give memory a new type.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import gcd
from typing import cast

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    FUNCTION,
    GLOBAL,
    SLOT,
    Load,
    Store,
    Transfer,
    effects_of,
    size_of,
)
from ..ir import operands_of, type_of
from .access_tags import NO_TAGS, Tags, tags_of
from .addresses import Address, address_of, reach_of
from .origins import Origin, Unknown, is_slot
from .pointers import stays_in_function
from .program import Partition, Program

_MOST_PAIRS = 32
_WORLD, _ANYTHING = Unknown.WORLD, Unknown.ANYTHING
_INDEX_SPAN = 1 << 31
"""Constants are taken out of indices of 32 bits or more, which is exact modulo twice this."""


@dataclass(slots=True, eq=False)
class Location:
    address: Address
    size: int | None
    origins: frozenset[Origin]
    partition: Hashable | None = None
    tags: Tags = NO_TAGS
    is_only_as_tagged: bool = False
    """What is known of it holds only for accesses with the same tags."""

    def only_as_tagged(self) -> Location:
        if self.is_only_as_tagged:
            return self
        return Location(self.address, self.size, self.origins, self.partition, self.tags, True)

    def speaks_for(self, other: Location) -> bool:
        return not self.is_only_as_tagged or self.tags == other.tags

    @property
    def key(self) -> Hashable:
        """Equal for two locations that are the same bytes."""
        return self.address.variable_part, self.address.constant, self.size, self.partition

    def covers(self, other: Location) -> bool:
        if self.size is None or other.size is None or self.partition != other.partition:
            return False
        distance = other.address.constant - self.address.constant
        same = self.address.variable_part == other.address.variable_part
        return same and 0 <= distance <= self.size - other.size and self.speaks_for(other)


class Aliasing:
    """Answers for the ops of any one function of `program` at a time."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._pointers = program.pointers
        self._overlaps: dict[tuple[frozenset[Origin], frozenset[Origin]], bool] = {}
        self._locations: dict[int, tuple[SSAValue, Location, Operation]] = {}
        """By the `id` of an op, which is held so that it keeps it."""
        self._stays_in_function = cache(stays_in_function)
        self._is_restricted = cache(_is_restricted)

    def location(self, op: Operation) -> Location | None:
        """What a load reads, or a store or a transfer writes. None for any other op."""
        if (access := ACCESS[type(op)]) is None:
            return None
        operands = [*operands_of(op)]
        pointer = operands[access.address]
        if (known := self._locations.get(id(op))) is not None and known[0] is pointer:
            return known[1]
        if isinstance(access, Transfer):
            size = access.length(op)
        else:
            (value,) = (operands[access.value],) if isinstance(access, Store) else op.results
            size = size_of(type_of(value))
        location = self.at(pointer, size, access.partition(op))
        location.tags = tags_of(op)
        self._locations[id(op)] = pointer, location, op
        return location

    def forget(self, op: Operation) -> None:
        """Its tags have changed."""
        self._locations.pop(id(op), None)

    def at(self, pointer: SSAValue, size: int | None, partition: Hashable = None) -> Location:
        address = address_of(pointer)
        base = address.base
        origins = frozenset((base,)) if isinstance(base, str) else self._pointers.origins(base)
        return Location(address, size, origins, partition)

    def may_alias(self, first: Location, second: Location) -> bool:
        return self.overlap(first, second) and not first.tags.has_other_pointer(second.tags)

    def may_feed(self, written: Location, read: Location) -> bool:
        """Whether a load may get bytes from a store that has run before it."""
        return self.overlap(written, read) and tags_let_feed(written, read)

    def may_supply(self, op: Operation, read: Location) -> bool:
        """As `may_feed`, for any op in place of the store."""
        if not self.may_write(op, read):
            return False
        written = None if effects_of(op).observable else self.location(op)
        return written is None or not _differ_in_type(written, read)

    def may_observe(self, op: Operation, written: Location) -> bool:
        """As `may_feed`, for any op in place of the load."""
        if not self.may_read(op, written):
            return False
        is_plain_load = isinstance(ACCESS[type(op)], Load) and not effects_of(op).observable
        read = self.location(op) if is_plain_load else None
        return read is None or not _differ_in_type(written, read)

    def overlap(self, first: Location, second: Location) -> bool:
        if first.partition != second.partition and None not in (first.partition, second.partition):
            return False
        a, b = first.address, second.address
        if a.base is not b.base and (type(a.base) is not str or a.base != b.base):
            if (a.is_fresh and _avoids_fresh(second)) or (b.is_fresh and _avoids_fresh(first)):
                return False
            return self._may_overlap(first.origins, second.origins)
        if first.size is None or second.size is None:
            return True
        if a.variable_part != b.variable_part and _are_out_of_reach(first, second):
            return False
        # They differ by their constants, plus some multiple of each scale that they do not share.
        period = _INDEX_SPAN * 2 if a.terms or b.terms else 1 << 64
        if a.variable_part != b.variable_part:
            period = gcd(period, *(scale for _, scale in {*a.terms} ^ {*b.terms}))
        distance = (b.constant - a.constant) % period
        return distance < first.size or period - distance < second.size

    def may_write(self, op: Operation, location: Location) -> bool:
        effects = effects_of(op)
        if not effects.writes or self.is_constant(location):
            return False
        if not effects.observable and (written := self.location(op)) is not None:
            return self.may_alias(written, location)
        return self.touches(self.program.footprint(op).writes, location)

    def may_read(self, op: Operation, location: Location) -> bool:
        """If `op` can unwind, this includes what the code that catches may read."""
        effects = effects_of(op)
        if not effects.reads:
            return False
        if not effects.observable and isinstance(ACCESS[type(op)], Load):
            read = self.location(op)
            return read is None or self.may_alias(read, location)
        footprint = self.program.footprint(op)
        if footprint.unwinds and not self.is_private(location):
            return True
        return self.touches(footprint.reads, location)

    def touches(self, touched: Iterable[Origin | Partition], location: Location) -> bool:
        """Whether one side of a `Footprint` may include a location."""
        origins = frozenset(touched)
        if Partition in map(type, origins):
            partitions = {each for each in origins if type(each) is Partition}
            if location.partition is None or Partition(location.partition) in partitions:
                return True
            origins -= partitions
        return self._may_overlap(cast("frozenset[Origin]", origins), location.origins)

    def is_constant(self, location: Location) -> bool:
        base = location.address.base
        return type(base) is str and self.program.is_constant(base)

    def is_private(self, location: Location) -> bool:
        """It lies in slots of its own function that do not escape."""
        escapes = self._pointers.escapes
        return all(is_slot(o) and not escapes(o) for o in location.origins)

    def is_dereferenceable(self, location: Location) -> bool:
        """It lies inside a global or a slot, so that reading it never faults."""
        address, size = location.address, self.object_size(location.address.base)
        if size is None or location.size is None or address.terms:
            return False
        return 0 <= address.constant <= size - location.size

    def object_size(self, base: SSAValue | str) -> int | None:
        if isinstance(base, str):
            symbol = self.program.symbol(base)
            if symbol is None or (facts := GLOBAL[type(symbol)]) is None:
                return None
            return size_of(facts.value_type(symbol)) if facts.is_final(symbol) else None
        return slot_size(base.op) if type(base) is OpResult else None

    def _may_overlap(self, first: frozenset[Origin], second: frozenset[Origin]) -> bool:
        if (known := self._overlaps.get((first, second))) is None:
            known = any(self._may_meet(a, b) for a in first for b in second)
            self._overlaps[first, second] = known
        return known

    def _may_meet(self, a: Origin, b: Origin) -> bool:
        if a is _WORLD or b is _WORLD:
            return False
        if type(b) is BlockArgument and type(a) is not BlockArgument:
            a, b = b, a
        if type(a) is BlockArgument:
            if is_slot(b):
                return False  # The slot was made after the argument was passed.
            is_restricted = self._is_restricted
            if type(b) is Unknown:
                if b is not _ANYTHING and is_restricted(a) and self._stays_in_function(a):
                    return False
            elif a is not b and (is_restricted(a) or is_restricted(b)):
                return False
            targets = self._pointers.targets
            others = targets(b) if type(b) is BlockArgument else frozenset((b,))
            if a is not b and not self._may_overlap(targets(a), others):
                return False
            return type(b) is not BlockArgument or self._are_passed_together(a, b)
        if type(b) is Unknown and type(a) is not Unknown:
            a, b = b, a
        if type(a) is not Unknown:
            return a == b
        if type(b) is Unknown or a is _ANYTHING:
            return True
        object_ = cast("str | Operation", b)
        return type(b) is str if a is Unknown.GLOBALS else self._pointers.escapes(object_)

    def _are_passed_together(self, first: BlockArgument, second: BlockArgument) -> bool:
        """Whether one call may point two parameters of a function into the same object."""
        seen = {(first, second)}
        pending = [(first, second)]
        while pending:
            first, second = pending.pop()
            calls = self._pointers.passed_together(first, second)
            if first is second or calls is None or len(seen) > _MOST_PAIRS:
                return True
            for a, b in (pair for left, right in calls for pair in product(left, right)):
                if type(a) is not BlockArgument or type(b) is not BlockArgument:
                    if self._may_meet(a, b):
                        return True
                elif (a, b) not in seen:
                    seen.add((a, b))
                    pending.append((a, b))
        return False


def lazy_aliasing(module: Operation) -> Callable[[], Aliasing]:
    """For a pass that may well raise no question, and asks only while the IR is valid."""
    return cache(lambda: Aliasing(Program(module, lazy=True)))


def tags_let_feed(written: Location, read: Location) -> bool:
    """`may_feed`, for two that are known to `overlap`."""
    return not (written.tags.has_other_pointer(read.tags) or _differ_in_type(written, read))


def _differ_in_type(first: Location, second: Location) -> bool:
    """Where the addresses plainly overlap, the program puns on purpose, whatever C says."""
    is_plain = first.address.variable_part == second.address.variable_part
    return not is_plain and first.tags.has_other_type(second.tags)


def _avoids_fresh(location: Location) -> bool:
    """Whether it cannot lie in the fresh memory of another base."""
    return location.address.is_fresh or Unknown not in map(type, location.origins)


def _are_out_of_reach(first: Location, second: Location) -> bool:
    """For one base. A table that is indexed by a byte, say, ends before the next field."""
    ours, theirs = (reach_of(each.address, each.size or 0) for each in (first, second))
    if ours is None or theirs is None:
        return False
    return ours.stop <= theirs.start or theirs.stop <= ours.start


def _is_restricted(origin: Origin) -> bool:
    function = origin.block.parent_op() if type(origin) is BlockArgument else None
    facts = None if function is None else FUNCTION[type(function)]
    return facts is not None and facts.is_restricted(function, origin.index)  # pyright: ignore


def slot_size(op: Operation) -> int | None:
    """The bytes of a stack slot of constant size. None for any other op."""
    if (describe := SLOT[type(op)]) is None:
        return None
    type_, count = describe(op)
    size = size_of(type_)
    return None if size is None or count is None else size * count
