"""Selection of switches, as ranges, tables and a binary search. Likely cases are found first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from xdsl.dialects import llvm
from xdsl.ir import Block, OpResult, SSAValue

from ...dialects import ext, mach
from ...dialects.ext.abi import NO_JUMP_TABLES
from ...dialects.interfaces import branch_of, wants_small_code
from ...ir import operands_of, successors_of
from ...ir.creation import new_block
from .addresses import Address, Index
from .clusters import Case, Cluster, clusters, padded, ranges_of
from .conditions import Condition
from .control import Detour, fill_detours, weight_of
from .selection import Selection, selects, width, wrap
from .selector import Destination, Selector

_LONGEST_LINEAR_SEARCH = 3
_DOMINANT = 2 / 3
"""A case that is this likely is tested before all others."""
_PADDING = 4
_PADDING_IN_INTERPRETER = 256
"""How many entries a table may gain, to save a subtraction or a test."""
_FEWEST_HANDLERS = 12
"""A loop with fewer is more likely a scanner, whose default is common and should need no table."""
_DEEPEST_BOUND = 4


@selects(ext.SwitchOp)
def select_switch(selector: Selector, op: ext.SwitchOp) -> None:
    # Edges that are alike share one block, which has no arguments: a table cannot pass any.
    landings: dict[tuple[object, ...], Block] = {}
    detours: list[Detour] = []
    edges: list[Case] = []
    assert op.parent is not None
    chances = selector.frequencies.chances(op.parent)
    for target, arguments, chance in zip(
        successors_of(op), branch_of(op).all_arguments(op), chances, strict=True
    ):
        if not arguments:
            landing = selector.blocks[target]
        elif (landing := landings.get(key := (target, *arguments))) is None:
            landing = landings[key] = new_block()
            detours.append(Detour(landing, target, arguments))
        edges.append(Case(landing, chance))
    has_default = type(successors_of(op)[0].first_op) is not llvm.UnreachableOp
    _Search.of(selector, op.value, edges[0], has_default).select(op.cases, edges[1:])
    fill_detours(selector, detours)


@dataclass(slots=True)
class _Bounds:
    """What is known of the value at one point of the search."""

    least: int
    most: int
    default_chance: float
    """The part of the default's chance that comes this way."""


@dataclass
class _Search:
    selector: Selector
    value: SSAValue
    """A source value of 32 or 64 bits, or else a register."""
    bits: int
    is_signed: bool
    bounds: _Bounds
    default: Block
    has_default: bool
    """Otherwise one of the cases is sure to match."""

    @staticmethod
    def of(selector: Selector, value: SSAValue, default: Case, has_default: bool) -> _Search:
        bits, largest = width(value), _largest(selector, value)
        is_signed = bits >= 32 or not selector.is_extended(value, False)
        least = -(1 << bits - 1) if is_signed else 0
        bounds = _Bounds(least, least + (1 << bits) - 1, default.chance)
        if largest is not None and largest <= bounds.most:
            bounds = _Bounds(0, largest, default.chance)
        compared = value if bits >= 32 else selector.extended(value, is_signed)
        return _Search(selector, compared, bits, is_signed, bounds, default.target, has_default)

    def select(self, numbers: Sequence[int], edges: Sequence[Case]) -> None:
        bounds = self.bounds
        every = zip((wrap(each, self.bits, self.is_signed) for each in numbers), edges, strict=True)
        cases = {
            number: case
            for number, case in every
            if bounds.least <= number <= bounds.most and case.target is not self.default
        }
        likeliest = max(cases, key=lambda number: cases[number].chance, default=0)
        if len(cases) > _LONGEST_LINEAR_SEARCH and cases[likeliest].chance >= _DOMINANT:
            case, rest = cases.pop(likeliest), new_block()
            self._branch(Condition("eq", self.value, likeliest), case, Case(rest, 1 - case.chance))
            self.selector.enter(rest)
        if NO_JUMP_TABLES in self.selector.function.attributes:
            found = ranges_of(cases)
        else:
            found = clusters(cases, self.default if self.has_default else None)
        if len(found) == 1 and found[0].is_table:
            is_hot = self.selector.is_in_loop and not wants_small_code(self.selector.function)
            is_interpreter = is_hot and len(set(found[0].targets)) >= _FEWEST_HANDLERS
            room = _PADDING_IN_INTERPRETER if is_interpreter else _PADDING
            filler = self.default if self.has_default else found[0].targets[0]
            most = bounds.most if self.has_default and bounds.least == 0 else None
            found = [padded(found[0], filler, most, room)]
        self._search(found, bounds)

    def _branch(self, test: Condition, then: Case, otherwise: Case) -> None:
        total = then.chance + otherwise.chance
        self.selector.branch(
            test,
            Destination(then.target, (), weight_of(then.chance / total)),
            Destination(otherwise.target, (), weight_of(otherwise.chance / total)),
        )

    def _search(self, found: Sequence[Cluster], bounds: _Bounds) -> None:
        """By halves that are equally likely, as far as that keeps the search shallow."""
        if len(found) <= _LONGEST_LINEAR_SEARCH:
            self._try_in_turn(found, bounds)
            return
        sums = [0.0, *accumulate(each.chance for each in found)]
        margin = max(len(found) // 4, 1)
        middle = min(
            range(margin, len(found) - margin + 1), key=lambda at: abs(sums[-1] - 2 * sums[at])
        )
        pivot, half = found[middle].low, bounds.default_chance / 2
        below, above = new_block(), new_block()
        self._branch(
            Condition("slt", self.value, pivot),
            Case(below, sums[middle] + half),
            Case(above, sums[-1] - sums[middle] + half),
        )
        self.selector.enter(below)
        self._search(found[:middle], _Bounds(bounds.least, pivot - 1, half))
        self.selector.enter(above)
        self._search(found[middle:], _Bounds(pivot, bounds.most, half))

    def _try_in_turn(self, found: Sequence[Cluster], bounds: _Bounds) -> None:
        covered = sum(each.high - each.low + 1 for each in found)
        is_complete = not self.has_default or covered > bounds.most - bounds.least
        pending = sorted(found, key=lambda each: -each.chance)
        while pending:
            cluster = pending.pop(0)
            if is_complete and not pending:
                self._enter(cluster, None)
                return
            rest = Case(new_block(), bounds.default_chance + sum(each.chance for each in pending))
            self._try(cluster, rest, bounds)
            self.selector.enter(rest.target)
        self.selector.jump(Destination(self.default))

    def _try(self, cluster: Cluster, otherwise: Case, bounds: _Bounds) -> None:
        low, high, index = cluster.low, cluster.high, None
        if low == high:
            test = Condition("eq", self.value, low)
        elif low == bounds.least:
            test = Condition("slt", self.value, high + 1)
        elif high == bounds.most:
            test = Condition("sge", self.value, low)
        elif low == 0:
            test = Condition("ult", self.value, high + 1)
        else:
            index = self._index(cluster)
            test = Condition("ult", index, wrap(high - low + 1, 64))
        hit = new_block() if cluster.is_table else cluster.targets[0]
        self._branch(test, Case(hit, cluster.chance), otherwise)
        if cluster.is_table:
            self.selector.enter(hit)
            self._enter(cluster, index)

    def _index(self, cluster: Cluster) -> SSAValue:
        """How far the value is from the cluster's start, in 64 bits."""
        selector = self.selector
        # A negative value misses a cluster of positive ones, however it is extended.
        is_signed = cluster.low < 0 or selector.is_extended(self.value, True)
        extended = selector.extended(self.value, is_signed)
        return selector.displaced(extended, wrap(-cluster.low, 64)) if cluster.low else extended

    def _enter(self, cluster: Cluster, index: SSAValue | None) -> None:
        """Go where the cluster says for a value that lies in it."""
        selector = self.selector
        if not cluster.is_table:
            selector.jump(Destination(cluster.targets[0]))
            return
        numbers = {block: number for number, block in enumerate(dict.fromkeys(cluster.targets))}
        entries = mach.Numbers(tuple(numbers[block] for block in cluster.targets))
        if selector.is_in_loop and selector.has_address_tables:
            is_direct = cluster.low == 0 and width(self.value) == 64
            index = index or (self.value if is_direct else self._index(cluster))
            table = selector.new_table()
            address = Address(selector.table_address(table), 0, (Index(index, 8),))
            selector.jump_through(address, table, entries, list(numbers))
        else:
            selector.jump_table(index or self._index(cluster), entries, list(numbers))
        chances: dict[Block, float] = defaultdict(float)
        for case in cluster.cases:
            chances[case.target] += case.chance / cluster.chance
        chances[self.default] += self.bounds.default_chance / 2
        selector.listing.last_added.weights = [weight_of(chances[block]) for block in numbers]


def _largest(selection: Selection, value: SSAValue, depth: int = _DEEPEST_BOUND) -> int | None:
    """An unsigned bound that follows from the ops which make `value`."""
    if type(value) is not OpResult or not depth or not operands_of(value.op):
        return None
    kind, (source, *others) = type(value.op), operands_of(value.op)
    if kind in (llvm.ZExtOp, llvm.SExtOp, llvm.TruncOp):
        inner, all_ones = _largest(selection, source, depth - 1), (1 << width(source)) - 1
        if kind is llvm.ZExtOp:
            return all_ones if inner is None else min(inner, all_ones)
        return inner if inner is not None and inner <= all_ones >> 1 else None
    constant = selection.constant(others[0]) if others else None
    if constant is None or constant <= 0:
        return None
    if kind is llvm.LShrOp and constant < width(value):
        return (_largest(selection, source, depth - 1) or (1 << width(value)) - 1) >> constant
    return constant if kind is llvm.AndOp else constant - 1 if kind is llvm.URemOp else None
