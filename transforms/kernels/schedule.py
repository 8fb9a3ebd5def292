"""Rearranging a nest's tree.

The unit is the *band*: loops that hold nothing but each other, and whose bounds do not depend on
each other. Distribution makes bands as deep as they can be. In a band that accumulates, the serial
loops go inside, in their order, and the parallel ones are tiled for registers around them:

    for the parallel loops that move a packed operand
      for a block of rows                      A's block stays in the second cache
        for a block of the first serial loop
          for a tile of vectors
            pack B into the panel              which stays in the first cache
            for a tile of rows
              load C; run the serial loops; store C

Any other band gets the innermost loop that walks along memory, and tiles if its arrays disagree.
Each element sees its operations in the same order as before, unless the nest is unordered.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import prod

from xdsl.ir import SSAValue

from ...analysis.nests.dependences import allows_order, is_parallel, is_written, sites
from ...analysis.nests.tree import (
    Access,
    Body,
    Choice,
    Jam,
    Loop,
    Loops,
    Nest,
    Node,
    PanelAccess,
    accesses_in,
    fresh_value,
    loops_in,
    nested,
    number,
    variable,
)
from ...analysis.polynomial import Polynomial
from ..ext.capabilities import Capabilities
from .accumulators import with_accumulators
from .distribution import distributed
from .recurrences import Forwarder
from .register_tiles import Side, Tile, TileChooser
from .strides import (
    CACHE_LINE,
    contiguous_axis,
    crowds_one_set,
    element_size,
    likely_count,
    likely_stride,
    traffic,
    unproven_arrays,
)

PANEL_BYTES = 16 << 10
"""Half of the smallest first cache."""
LEAST_WORK = 128
"""With fewer iterations than this, the tests before a rearranged nest cost what it gains."""
_BLOCK_OF_ROWS = 240
_STREAMS = 32
"""How many rows a tile walks down before it moves along them: what a prefetcher can follow."""
_SQUARE = 256
"""The side of a tile of a transposition. One line of each of its rows fits the first cache."""
_WAYS = 8
"""How many lines that cache holds, of rows that compete for one set."""
_LEAST_INNER_COUNT = 8
_MOST_PANEL_COLUMNS = 64
"""Of the serial loops that are not blocked, all together."""


@dataclass
class Schedule:
    """A new tree, and what has to hold for it to do what the old one did."""

    body: Body = ()
    conditions: list[Polynomial] = field(default_factory=list)
    """None may be negative."""
    contiguous: list[SSAValue] = field(default_factory=list)
    """The arrays whose last stride must be 1."""
    is_reordered: bool = False
    """If so, no array that is written may overlap another, or itself."""
    changes: list[str] = field(default_factory=list)
    """In words. If there are none, the tree is the old one."""


def band_of(loop: Loop) -> list[Loop]:
    band: list[Loop] = []
    body: Body = (loop,)
    while len(body) == 1 and isinstance(inner := body[0], Loop):
        is_free = inner.bound_variables.isdisjoint(each.counter for each in band)
        if inner.carried or inner.step != 1 or not is_free:
            break
        band.append(inner)
        body = inner.body
    return band


def _most_iterations(loop: Loop) -> int | None:
    inner = [_most_iterations(node) for node in loop.body if isinstance(node, Loop)]
    known = [each for each in inner if each is not None]
    return None if loop.count is None or known != inner else loop.count * max(known, default=1)


def _blocked(loop: Loop, size: int) -> tuple[list[Loop], Loop]:
    """A loop over blocks, unless one is enough, and the loop over one block."""
    if loop.count is not None and loop.count <= size:
        return [], loop
    blocks = replace(loop, counter=fresh_value(), step=size, jam=None)
    start = variable(blocks.counter)
    is_whole = loop.count is not None and loop.count % size == 0
    upper = (start + size,) if is_whole else (start + size, *loop.upper)
    return [blocks], replace(loop, lower=(start,), upper=upper)


def _jammed(side: Side) -> Loop:
    is_whole = side.loop.count is not None and side.loop.count % side.span == 0
    return replace(side.loop, jam=Jam(side.copies, side.lanes, is_whole))


def _has_accumulators(core: Body) -> bool:
    return any(loop.carried for loop in loops_in(core)[:1])


class Scheduler:
    def __init__(self, nest: Nest, cpu: Capabilities, *, may_pack: bool) -> None:
        self._nest, self._cpu, self._may_pack = nest, cpu, may_pack
        self._result = Schedule()
        self._numbers = {loop.counter: at for at, loop in enumerate(loops_in([nest.root]), 1)}

    def schedule(self) -> Schedule:
        root, result = self._nest.root, self._result
        result.body = self._improved(root, ()) or (root,)
        if (_most_iterations(root) or LEAST_WORK) < LEAST_WORK:
            return result
        forwarder = Forwarder()
        result.body = forwarder.forwarded(result.body, ())
        for loop in forwarder.changed:
            self._note(f"{self._name(loop)} hands what it stores to its next iteration")
        if self._nest.is_simplified:
            result.changes.insert(0, "loops over contiguous dimensions are joined")
        return result

    def _name(self, loop: Loop) -> str:
        hint = loop.counter.name_hint
        return f"%{hint}" if hint else f"loop {self._numbers[loop.counter]}"

    def _note(self, change: str, *, reorders: bool = True) -> None:
        self._result.changes.append(change)
        self._result.is_reordered |= reorders

    def _improved(self, loop: Loop, outer: Loops) -> Body | None:
        """A loop stays in one piece unless a piece gains by it."""
        work = _most_iterations(loop)
        if work is not None and work < LEAST_WORK:
            return None
        pieces = [loop] if self._nest.loads_first else distributed(loop, outer)
        changes = len(self._result.changes)
        bands = [self._band(piece, outer) for piece in pieces]
        if not any(bands):
            return self._improved_inside(loop, outer)
        if len(pieces) > 1:
            self._result.changes.insert(changes, f"{self._name(loop)} is split in {len(pieces)}")
            self._result.is_reordered = True
        bodies = (
            band or self._improved_inside(piece, outer) or (piece,)
            for piece, band in zip(pieces, bands, strict=True)
        )
        return tuple(node for body in bodies for node in body)

    def _improved_inside(self, loop: Loop, outer: Loops) -> Body | None:
        inner = (*outer, loop)
        bodies = [self._improved(e, inner) if isinstance(e, Loop) else None for e in loop.body]
        if not any(bodies):
            return None
        pairs = zip(bodies, loop.body, strict=True)
        return (loop.around(each for body, node in pairs for each in body or (node,)),)

    def _band(self, root: Loop, outer: Loops) -> Body | None:
        band = band_of(root)
        if not band or any(loop.count == 0 for loop in band):
            return None
        inside = band[-1].body
        if not any(each.is_store for each in accesses_in(inside)):
            return None
        parallel = [loop for loop in band if is_parallel(loop, root, outer)]
        serial = [loop for loop in band if loop not in parallel]
        if loops_in(inside):
            if serial or _has_parallel_loop(inside, (*outer, *band)):
                return None
            return self._register_tiled(band, parallel, [], outer)
        core = with_accumulators(nested(serial, inside), (*outer, *parallel), serial)
        if not _has_accumulators(core):
            order = self._along_memory(band, outer)
            if order[-1] in parallel or not parallel:
                return self._streamed(band, order, outer)
            serial = [loop for loop in order if loop in serial]
        elif self._nest.is_unordered:
            accesses = accesses_in(inside)
            serial.sort(key=lambda loop: -sum(likely_stride(each, loop) for each in accesses))
        return self._register_tiled(band, parallel, serial, outer)

    def _along_memory(self, band: Loops, outer: Loops) -> Loops:
        accesses = accesses_in(band[-1].body)
        stores = [each for each in accesses if each.is_store]
        for loop in sorted(band[:-1], key=lambda each: traffic(accesses, each)):
            is_long = likely_count(loop) >= _LEAST_INNER_COUNT
            is_better = traffic(accesses, loop) * 4 <= traffic(accesses, band[-1]) * 3
            if is_long and is_better and all(loop.counter in each.variables for each in stores):
                order = [*(each for each in band if each is not loop), loop]
                if allows_order(band, order, outer):
                    return order
        return band

    def _streamed(self, band: Loops, order: Loops, outer: Loops) -> Body | None:
        inside, innermost = band[-1].body, order[-1]
        accesses, changes = accesses_in(inside), len(self._result.changes)
        if innermost is not band[-1]:
            self._note(f"{self._name(innermost)} goes innermost")
        width = _WAYS if any(crowds_one_set(each, innermost) for each in accesses) else _SQUARE
        is_long = innermost.count is None or innermost.count > 2 * width
        if is_long and (across := self._transposing_loop(band, order, outer)):
            self._note(f"{self._name(across)} and {self._name(innermost)} are tiled for the cache")
            (rows, row), (columns, column) = _blocked(across, _SQUARE), _blocked(innermost, width)
            others = [each for each in order[:-1] if each is not across]
            order = [*others, *rows, *columns, row, column]
        elif self._cpu.vector_bytes and (arrays := unproven_arrays(accesses, innermost)):
            self._result.contiguous += arrays
            self._note("it has a version for strides of 1", reorders=False)
        return nested(order, inside) if len(self._result.changes) > changes else None

    def _transposing_loop(self, band: Loops, order: Loops, outer: Loops) -> Loop | None:
        """One along which an array is contiguous that the innermost loop strides through."""
        innermost = order[-1]
        accesses = accesses_in(band[-1].body)
        strided = [each for each in accesses if likely_stride(each, innermost) >= CACHE_LINE]
        for loop in reversed(order[:-1]):
            if any(contiguous_axis(each, loop) is not None for each in strided):
                others = [each for each in order[:-1] if each is not loop]
                both = ([*others, loop, innermost], [*others, innermost, loop])
                if all(allows_order(band, each, outer) for each in both):
                    return loop
        return None

    def _register_tiled(
        self, band: Loops, parallel: Loops, serial: Loops, outer: Loops
    ) -> Body | None:
        inside, around = band[-1].body, (*outer, *parallel)
        core = with_accumulators(nested(serial, inside), around, serial)
        packable = self._packable(band, serial, outer) if _has_accumulators(core) else []
        chooser = TileChooser(self._nest, self._cpu, core, parallel, packable)
        tile = chooser.best()
        if not tile.sides and not (serial and _has_accumulators(core)):
            return None
        if tile.packed and not self._is_worth_packing(tile, serial):
            tile = Tile(tile.sides)
        self._note_tile(tile, serial)
        for loop in chooser.left_to_vectoriser(tile):
            self._result.contiguous += unproven_arrays(accesses_in(loop.body), loop)
        conditions = [span - 1 for loop in band for span in loop.spans]
        if tile.lanes > 1:
            along = tile.sides[0].loop
            unpacked = [each for each in accesses_in(inside) if each not in tile.packed]
            self._result.contiguous += unproven_arrays(unpacked, along)
            conditions = [span - 1 for loop in band if loop is not along for span in loop.spans]
            conditions += [span - tile.lanes for span in along.spans]
        body = self._tiled(tile, parallel, serial, inside, around)
        return self._provided(conditions, body, (band[0],) if tile.lanes > 1 else (), outer)

    def _note_tile(self, tile: Tile, serial: Loops) -> None:
        for side in tile.sides:
            vectors = "vector" if side.copies == 1 else "vectors"
            units = f"{vectors} of {side.lanes}" if side.lanes > 1 else "iterations"
            self._note(f"{self._name(side.loop)} runs {side.copies} {units} at once")
        if not tile.sides:
            self._note(f"what {self._name(serial[0])} updates stays in a register")
        for each in tile.packed:
            self._note(f"%{each.array.name_hint or 'operand'} is packed")

    def _provided(
        self, conditions: Iterable[Polynomial], body: Body, otherwise: Body, outer: Loops
    ) -> Body:
        """What is the same for the whole nest is tested once, which saves a copy of `otherwise`."""
        counters, local = {loop.counter for loop in outer}, list[Polynomial]()
        for condition in conditions:
            if not counters.isdisjoint(condition.variables()):
                local.append(condition)
            elif condition.constant is None or condition.constant < 0:
                self._result.conditions.append(condition)
        return (Choice(tuple(local), body, otherwise),) if local else body

    def _packable(self, band: Loops, serial: Loops, outer: Loops) -> list[Access]:
        columns = prod(loop.count or _MOST_PANEL_COLUMNS + 1 for loop in serial[1:])
        if not self._may_pack or not serial or columns > _MOST_PANEL_COLUMNS:
            return []
        counters = {loop.counter for loop in serial}
        loads = [
            site.access
            for site in sites(band[:1], outer)
            if not site.access.is_store
            and counters <= site.access.variables
            and not is_written(site, band[0], outer)
        ]
        return loads if len(loads) <= 4 else []

    def _is_worth_packing(self, tile: Tile, serial: Loops) -> bool:
        """A contiguous operand gains only if its rows lie too far apart to stay in the cache."""
        along = tile.sides[0].loop
        if _slice_bytes(tile.packed, tile, serial) > PANEL_BYTES:
            return False
        if any(contiguous_axis(each, along) is None for each in tile.packed):
            return True
        reach = sum(likely_stride(each, serial[0]) for each in tile.packed) * likely_count(
            serial[0]
        )
        return len(serial) == 1 and (reach > PANEL_BYTES or None in (along.count, serial[0].count))

    def _tiled(
        self, tile: Tile, parallel: Loops, serial: Loops, inside: Body, around: Loops
    ) -> Body:
        sides = [_jammed(side) for side in tile.sides]
        others = [each for each in parallel if all(each is not side.loop for side in tile.sides)]
        if tile.packed:
            return _packed(tile, sides, others, serial, inside, around)
        blocks: list[Loop] = []
        walks_down = tile.lanes > 1 and len(sides) == len(serial) == 1
        if walks_down and likely_count(tile.sides[0].loop) > tile.sides[0].span:
            blocks, block = _blocked(serial[0], _STREAMS)
            serial = [block]
        core = with_accumulators(nested(serial, inside), (*around, *blocks), serial)
        # The loop along memory goes outside only to keep in the cache what the rows share.
        counters = {side.counter for side in sides}
        shared = (each for each in accesses_in(inside) if len(counters & each.variables) == 1)
        if not any(sides[0].counter in each.variables for each in shared):
            sides.reverse()
        return nested([*others, *blocks, *sides], core)


def _has_parallel_loop(body: Body, outer: Loops) -> bool:
    return any(
        is_parallel(node, node, outer) or _has_parallel_loop(node.body, (*outer, node))
        for node in body
        if isinstance(node, Loop)
    )


def _slice_bytes(loads: Iterable[Access], tile: Tile, serial: Loops) -> int:
    """What a panel needs for one iteration of the first serial loop."""
    elements = tile.sides[0].span * prod(loop.count or 1 for loop in serial[1:])
    return elements * sum(element_size(each.array) for each in loads)


def _packed(
    tile: Tile, sides: Loops, others: Loops, serial: Loops, inside: Body, around: Loops
) -> Body:
    along, rows = sides
    moving = {value for each in tile.packed for value in each.variables}
    reusing = [each for each in others if each.counter not in moving]
    row_blocks: list[Loop] = []
    if not reusing:
        copies = tile.sides[1].copies
        row_blocks, rows = _blocked(rows, _BLOCK_OF_ROWS // copies * copies)

    depth = PANEL_BYTES // _slice_bytes(tile.packed, tile, serial)
    blocks, block = _blocked(serial[0], depth)
    serial = [block, *serial[1:]]
    row = number(0)
    for loop in serial:
        first = max(loop.lower, key=lambda each: each.constant_term)  # They differ only by that.
        row = row * (loop.count or depth) + variable(loop.counter) - first

    filling, reads, start = list[Node](), dict[Node, Node](), 0
    for load in sorted(tile.packed, key=lambda each: -element_size(each.array)):  # For alignment.
        reads[load] = read = PanelAccess(start, row, along.counter, load.value)
        filling += [load, replace(read, is_store=True)]
        start += depth * _slice_bytes([load], tile, serial)
    body = nested(serial, (reads.get(node, node) for node in inside))
    core = with_accumulators(body, (*around, *blocks), serial)
    outermost = [each for each in others if each not in reusing]
    with_panel = (*nested(serial, filling), *nested([*reusing, rows], core))
    return nested([*outermost, *row_blocks, *blocks, along], with_panel)
