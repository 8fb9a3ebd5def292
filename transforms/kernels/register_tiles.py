"""Choosing how many iterations of which parallel loops run at once, by an estimate of the cycles.

The *core* is what those loops hold: the loops that must run in order, with their accumulators. A
tile has copies of it along one or two loops. The copies share the loads that do not differ between
them, and their chains of additions overlap in time.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IndexType, f32, f64, i1, i8, i16, i32, i64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.nests.reading import ASSOCIATIVE, ROUNDING
from ...analysis.nests.tree import (
    Access,
    Assign,
    Body,
    Choice,
    Compute,
    Loop,
    Loops,
    Nest,
    Node,
    accesses_in,
    defined,
    loops_in,
    operands,
    variation,
    walk,
)
from ...analysis.polynomial import Polynomial
from ..core.types import lower_type
from ..ext.capabilities import Capabilities
from .strides import USUAL_COUNT, contiguous_axis, element_size, likely_count, likely_stride

_LANE_TYPES = (i8, i16, i32, i64, f32, f64, IndexType())
_MOST_VECTORS, _MOST_ROWS = 4, 6
_MOST_POINTERS = 10
_MOST_OPS = 260
"""In all copies together."""
_OPS_PER_DOUBLING = 1500
"""So many more ops to compile are worth it only if they halve the time."""
_MOST_UNROLLED, _MOST_FIELDS = 16, 4
_SHUFFLING = 1.5
"""By this much the work grows if records have to be taken apart."""
_LEAST_REUSE = 16
"""How many iterations must read an element for packing it to pay."""

# In cycles, on a CPU that starts two loads, one store and four operations in each. A fused
# product and sum counts as two.
_FLOAT_LATENCY, _MEMORY_LATENCY = 6, 10
"""With some slack, since a tile that only just hides a latency stalls at any delay."""
_OVERLAPPING_STEPS = 12
"""The CPU itself runs a chain this short beside the next."""
_LOOP_OVERHEAD, _HORIZONTAL_REDUCTION = 2, 5
_WEIGHTS = {"arith.constant": 0, "arith.divf": 16, "math.sqrt": 24}
_WEIGHTS |= dict.fromkeys(("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"), 4)
_WEIGHTS |= dict.fromkeys(("math.absf", "math.absi", "math.fma", "math.floor", "math.ceil"), 1)
_APPROXIMATED = ("math.exp", "math.log", "math.tanh")
_INSERTION, _SPLAT = 4, 2
_DEAR = 30
"""The weight of a call or of an integer division, which vectors do lane by lane."""


class Side(NamedTuple):
    """One side of a tile."""

    loop: Loop
    copies: int
    lanes: int = 1

    @property
    def span(self) -> int:
        return self.copies * self.lanes

    @property
    def useful_span(self) -> float:
        """On average, since the last tile repeats iterations to fill up."""
        if (count := self.loop.count) is not None:
            return count / -(-count // self.span)
        return self.span * USUAL_COUNT / (USUAL_COUNT + (self.span - 1) / 2)


@dataclass(frozen=True)
class Tile:
    sides: tuple[Side, ...] = ()
    """Only the first may have lanes."""
    packed: tuple[Access, ...] = ()

    @property
    def lanes(self) -> int:
        return self.sides[0].lanes if self.sides else 1


def stated_flags(op: Operation) -> set[FastMathFlag]:
    flags = op.properties.get("fastmath")
    return set(flags.data) if isinstance(flags, arith.FastMathFlagsAttr) else set()


@dataclass
class _Work:
    loads: float = 0
    stores: float = 0
    operations: float = 0

    @property
    def cycles(self) -> float:
        issued = (self.loads + self.stores + self.operations + _LOOP_OVERHEAD) / 6
        return max(self.loads / 2, self.stores, self.operations / 4, issued)


class TileChooser:
    """`packable` are the loads of the core that could be read from a panel."""

    def __init__(
        self, nest: Nest, cpu: Capabilities, core: Body, parallel: Loops, packable: list[Access]
    ) -> None:
        self._nest, self._cpu, self._core = nest, cpu, core
        self._parallel, self._packable = parallel, packable
        self._nodes, self._loops = list(walk(core)), loops_in(core)
        self._innermost = [each for each in self._loops if not loops_in(each.body)]
        self._varies = variation(core, (loop.counter for loop in parallel))
        self._vectorised = {loop: self._inner_lanes(loop) for loop in self._innermost}

    def best(self) -> Tile:
        return min([Tile(), *filter(self._fits, self._tiles())], key=self._price)

    def left_to_vectoriser(self, tile: Tile) -> list[Loop]:
        """The innermost loops that it is expected to take."""
        return [loop for loop, lanes in self._vectorised.items() if lanes > 1 == tile.lanes]

    def _tiles(self) -> Iterator[Tile]:
        """Of equally good ones the first wins, so inner loops come first: an outer one is often a
        batch of one."""
        bounds = {value for loop in self._loops for value in loop.bound_variables}
        loops = [each for each in reversed(self._parallel) if each.counter not in bounds]
        for loop in loops:
            for first in self._sides(loop):
                yield self._tile(first)
                for other in loops:
                    for rows in range(2, min(_MOST_ROWS, likely_count(other)) + 1):
                        if other is not loop:
                            yield self._tile(first, Side(other, rows))

    def _sides(self, loop: Loop) -> Iterator[Side]:
        count = loop.count
        if (lanes := self._outer_lanes(loop)) > 1:
            # A lone vector cannot share the last iterations with the tile before it.
            least = 1 if count is not None and count % lanes == 0 else 2
            most = min(_MOST_VECTORS, max(-(-likely_count(loop) // lanes), least))
            yield from (Side(loop, copies, lanes) for copies in range(least, most + 1))
        yield from (
            Side(loop, copies) for copies in (2, 3, 4, 6, 8) if copies <= likely_count(loop)
        )

    def _tile(self, *sides: Side) -> Tile:
        if sides[0].lanes == 1 or len(sides) == 1:
            return Tile(sides)
        along, rows = (side.loop.counter for side in sides)
        packed = [
            each
            for each in self._packable
            if along in each.variables and rows not in each.variables
        ]
        moving = {value for each in packed for value in each.variables}
        reuse = prod(likely_count(each) for each in self._parallel if each.counter not in moving)
        return Tile(sides, tuple(packed) if reuse >= _LEAST_REUSE else ())

    def _lanes_for(self, nodes: list[Node], values: list[SSAValue]) -> list[int]:
        """How many lanes these can have, the most first."""
        types = {each.type for each in values}
        in_memory = {node.value.type for node in nodes if isinstance(node, Access)}
        ops = [node.op for node in nodes if isinstance(node, Compute)]
        is_lane_wise = all(op.name.startswith(("arith.", "math.")) for op in ops)
        if not (types - {i1}) or not is_lane_wise or i1 in in_memory or types - {i1, *_LANE_TYPES}:
            return []
        counts = (self._cpu.unit.counts(lower_type(each)) for each in types - {i1})
        return sorted(min(counts, key=lambda each: (max(each, default=0), len(each))), reverse=True)

    def _outer_lanes(self, loop: Loop) -> int:
        moving = [node for node in self._nodes if loop.counter in self._causes(node)]
        stores = [each for each in accesses_in(self._core) if each.is_store]
        if any(contiguous_axis(each, loop) is None for each in stores):
            return 1
        values = [value for node in moving for value in (*defined(node), *operands(node))]
        fitting = (each for each in self._lanes_for(moving, values) if each <= likely_count(loop))
        return next(fitting, 1)

    def _inner_lanes(self, loop: Loop) -> int:
        """Those that the vectoriser would give an innermost loop."""
        taken = {value for node in loop.body for value in operands(node)}
        aliases = {node.value: node.source for node in loop.body if isinstance(node, Assign)}
        for each in loop.carried:
            op = each.following.owner
            if each.following in taken or not (
                isinstance(op, Operation) and self._is_associative(op)
            ):
                return 1
            if each.argument not in (aliases.get(value, value) for value in op.operands):
                return 1
        moving = [each for each in accesses_in(loop.body) if loop.counter in each.variables]
        if not loop.carried or any(contiguous_axis(each, loop) is None for each in moving):
            return 1
        values = [value for node in loop.body for value in defined(node)]
        lanes = max(self._lanes_for(list(loop.body), values), default=1)
        return lanes if 2 * lanes <= likely_count(loop) else 1

    def _unrolls_to_records(self) -> bool:
        """Whether the core is short enough to be unrolled, and then reads neighbouring elements as
        the fields of records, which the vectoriser loads whole. So does a strided pooling."""
        counts = [loop.count or _MOST_UNROLLED + 1 for loop in self._loops]
        if not self._parallel or prod(counts) > _MOST_UNROLLED:
            return False
        loop, accesses = self._parallel[-1], accesses_in(self._core)
        strides = [likely_stride(each, loop) // element_size(each.array) for each in accesses]
        return 1 < max(strides) <= _MOST_FIELDS

    def _flags(self, op: Operation) -> set[FastMathFlag]:
        return stated_flags(op) | self._nest.flags.get(op, set())

    def _is_associative(self, op: Operation) -> bool:
        may_round = op.name in ROUNDING and FastMathFlag.REASSOC in self._flags(op)
        return may_round or op.name in ASSOCIATIVE

    def _causes(self, node: Node) -> frozenset[SSAValue]:
        """The parallel counters with which it changes."""
        if isinstance(node, Access) and node.is_store:
            return frozenset(loop.counter for loop in self._parallel)
        return self._varies[values[0]] if (values := defined(node)) else frozenset()

    def _copies(self, causes: frozenset[SSAValue], tile: Tile) -> int:
        return prod(side.copies for side in tile.sides if side.loop.counter in causes)

    def _lanes(self, node: Node, tile: Tile) -> int:
        return tile.lanes if tile.sides and tile.sides[0].loop.counter in self._causes(node) else 1

    def _is_gathered(self, node: Node, tile: Tile) -> bool:
        if not isinstance(node, Access) or self._lanes(node, tile) == 1:
            return False
        return contiguous_axis(node, tile.sides[0].loop) is None

    def _size(self, tile: Tile) -> int:
        return sum(
            self._copies(self._causes(node), tile)
            * (3 * tile.lanes if self._is_gathered(node, tile) else 1)
            for node in self._nodes
            if isinstance(node, Access | Compute)
        )

    def _fits(self, tile: Tile) -> bool:
        return self._size(tile) <= _MOST_OPS and all(
            self._fits_registers(loop, tile) for loop in self._innermost
        )

    def _fits_registers(self, loop: Loop, tile: Tile) -> bool:
        """What stays live through the body: accumulators, what comes from outside, and what the
        rows share. Two more registers are for each copy's own work."""
        has_stores = any(each.is_store for each in accesses_in(loop.body))
        if has_stores and self._vectorised[loop] > 1 == tile.lanes:
            return False  # The vectoriser would have to test every two copies for overlap.
        rows = tile.sides[-1].loop.counter
        live = {each.argument for each in loop.carried}
        inside = {value for node in loop.body for value in defined(node)}
        for node in loop.body:
            for value in operands(node):
                is_shared = rows in self._causes(node) and rows not in self._varies.get(value, ())
                if is_shared or value not in inside:
                    live.add(value)
        walks = {
            (each.array, *map(_moving_part, each.subscripts)): each
            for each in accesses_in(loop.body)
        }
        pointers = sum(self._copies(self._causes(each), tile) for each in walks.values())
        numbers = 0
        for value in live:
            copies = self._copies(self._varies.get(value, frozenset()), tile)
            if isinstance(value.type, AnyFloat) or tile.lanes > 1 or self._vectorised[loop] > 1:
                numbers += copies
            else:
                pointers += copies
        registers = self._cpu.vector_registers or 16
        return numbers + 2 <= registers and pointers <= _MOST_POINTERS

    def _price(self, tile: Tile) -> float:
        useful = prod(side.useful_span for side in tile.sides)
        if not tile.sides and self._unrolls_to_records():
            useful = self._outer_lanes(self._parallel[-1]) / _SHUFFLING
        return self._cycles(self._core, tile) / useful * (1 + self._size(tile) / _OPS_PER_DOUBLING)

    def _cycles(self, body: Body, tile: Tile) -> float:
        """For one tile."""
        total = self._work(body, tile).cycles
        for node in body:
            if isinstance(node, Choice):
                total += self._cycles(node.then, tile)
            elif isinstance(node, Loop):
                total += self._loop_cycles(node, tile)
        return total

    def _loop_cycles(self, loop: Loop, tile: Tile) -> float:
        count, cycles = likely_count(loop), self._cycles(loop.body, tile)
        if loop not in self._innermost:
            return count * cycles
        latency = max((_latency(each.argument.type) for each in loop.carried), default=None)
        if (lanes := self._vectorised[loop]) == 1 or tile.lanes > 1:
            is_short = prod(map(likely_count, self._loops)) <= _OVERLAPPING_STEPS
            return count * (cycles if is_short else max(cycles, latency or _MEMORY_LATENCY))
        copies = len(loop.carried) * prod(side.copies for side in tile.sides)
        ending = copies * _HORIZONTAL_REDUCTION + cycles * (count % lanes if loop.count else 2)
        return count / lanes * cycles + ending

    def _work(self, body: Body, tile: Tile) -> _Work:
        work = _Work()
        for node in body:
            copies, lanes = self._copies(self._causes(node), tile), self._lanes(node, tile)
            if isinstance(node, Compute):
                spreading = _SPLAT if lanes < tile.lanes and node.op.operands else 0
                work.operations += copies * (self._weight(node.op, lanes) + spreading)
            elif isinstance(node, Access) and node.is_store:
                work.stores += copies
            elif self._is_gathered(node, tile) and node not in tile.packed:
                work.loads += copies * lanes
                work.operations += copies * lanes * _INSERTION
            elif isinstance(node, Access):
                work.loads += copies
        return work

    def _weight(self, op: Operation, lanes: int) -> int:
        if op.name in _WEIGHTS:
            return _WEIGHTS[op.name]
        if op.name in _APPROXIMATED and FastMathFlag.APPROX_FUNC in self._flags(op):
            return _DEAR
        is_dear = op.name.startswith("math.") or "div" in op.name or "rem" in op.name
        return _DEAR * lanes if is_dear else 1


def _moving_part(index: Polynomial) -> Polynomial:
    return index - index.constant_term


def _latency(type_: Attribute) -> int:
    return _FLOAT_LATENCY if isinstance(type_, AnyFloat) else 1
