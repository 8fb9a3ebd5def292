"""Writing a tree out as `scf` loops, with its arithmetic as it was and its accesses by pointer.

A jammed loop has no loop for its remainder. Its last tile moves back, or repeats its last vector or
iteration, until it fits. That is harmless, because all copies load before any stores: those that
repeat an iteration store the same values. Two *tiles* never share an iteration.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.nests.tree import (
    Access,
    Assign,
    Body,
    Choice,
    Compute,
    Jam,
    Loop,
    Nest,
    Node,
    PanelAccess,
    Variation,
    defined,
    variation,
)
from ...analysis.polynomial import Polynomial
from ...dialects.core.arith import DIALECT as WIDER_ARITH
from ...dialects.ext import Intrinsic, build, layout
from ...dialects.ext.lanes import is_vector, vector_type
from ...ir import create
from ..core.casts import lowered, retyped
from ..core.elements import load_element, store_element
from ..core.extents import Extent, add, as_value, multiply
from ..core.types import lower_type
from .addressing import Addresses, Path, Place, Symbols, advance, extreme, paths_of
from .regions import Values, all_of, branch, counted_loop
from .register_tiles import stated_flags

_ON_VECTORS = {kind.name: kind for kind in WIDER_ARITH.operations}
"""Where xDSL's class takes only scalars."""

Copy = dict[SSAValue, int]
"""For the counter of each jammed loop around, which of its copies is meant."""


class _Key(NamedTuple):
    """One copy of a value."""

    value: SSAValue
    copy: tuple[int, ...]
    is_splat: bool = False


def write_tree(
    emit: build.Emitter, nest: Nest, symbols: Symbols, body: Body, panel: SSAValue | None
) -> None:
    _Scope(nest, symbols, paths_of(emit, symbols, body), panel, Addresses(emit)).write(body)


def none_negative(emit: build.Emitter, extents: Sequence[Extent]) -> SSAValue:
    return all_of(emit, [emit.compare("sge", as_value(emit, each), 0) for each in extents])


@dataclass
class _Scope:
    """Writes the nodes of one block."""

    nest: Nest
    symbols: Symbols
    paths: dict[Access, Path]
    panel: SSAValue | None
    addresses: Addresses
    places: dict[SSAValue, list[Place]] = field(default_factory=dict)
    """For each counter around, from the outermost: its value in each copy."""
    jams: dict[SSAValue, Jam] = field(default_factory=dict)
    varies: Variation = field(default_factory=dict)
    values: dict[_Key, SSAValue] = field(default_factory=dict)

    @property
    def emit(self) -> build.Emitter:
        return self.addresses.emit

    def inside(self, emit: build.Emitter) -> _Scope:
        addresses, places = self.addresses.inside(emit), dict(self.places)
        return replace(self, addresses=addresses, places=places, values=dict(self.values))

    def write(self, body: Body) -> None:
        statement: list[Node] = []
        for node in body:
            if not isinstance(node, Loop | Choice) and defined(node):
                statement.append(node)
                continue
            self._define(statement)
            statement.clear()
            if isinstance(node, Loop):
                self._loop(node)
            elif isinstance(node, Choice):
                self._choice(node)
            elif isinstance(node, Access | PanelAccess):
                for copy in self._copies():
                    self._store(node, copy)
        self._define(statement)

    def _copies(self) -> Iterator[Copy]:
        """Row by row, so that only what the rows share has to stay in registers."""
        counters = list(reversed(self.jams))
        for numbers in product(*(range(self.jams[each].copies) for each in counters)):
            yield dict(zip(counters, numbers, strict=True))

    def _key(self, value: SSAValue, copy: Copy) -> _Key:
        return _Key(value, tuple(copy[each] for each in self.jams if self._moves(value, each)))

    def _moves(self, value: SSAValue, counter: SSAValue) -> bool:
        return counter in self.varies.get(value, ())

    def _vector_counter(self) -> SSAValue | None:
        return next((counter for counter, jam in self.jams.items() if jam.lanes > 1), None)

    def _lanes(self, value: SSAValue | None = None) -> int:
        """Of a value, or else of the tile."""
        counter = self._vector_counter()
        if counter is None or (value is not None and not self._moves(value, counter)):
            return 1
        return self.jams[counter].lanes

    def _get(self, value: SSAValue, copy: Copy, lanes: int = 1) -> SSAValue:
        """A scalar is spread over the lanes that are asked for."""
        key = self._key(value, copy)
        if key not in self.values and (value in self.places or value in self.nest.sizes):
            self.values[key] = self._index(value, copy)
        found = self.values.get(key, value)
        if lanes == 1 or is_vector(found.type):
            return found
        if (key := _Key(found, (), is_splat=True)) not in self.values:
            splat = self.emit.splat(lowered(self.emit, found), lanes)
            self.values[key] = retyped(self.emit, splat, vector_type(found.type, lanes))
        return self.values[key]

    def _index(self, value: SSAValue, copy: Copy) -> SSAValue:
        """A counter or a size, for arithmetic that uses it."""
        emit, lanes = self.emit, self._lanes(value)
        if value in self.places:
            first = as_value(emit, add(emit, *self.places[value][copy.get(value, 0)]))
        else:
            first = as_value(emit, self.symbols.extents[value])
        if lanes == 1:
            return retyped(emit, first, IndexType())
        steps = emit(build.vector_constant(range(lanes), vector_type(i64, lanes)))
        indices = as_value(emit, add(emit, emit.splat(first, lanes), steps))
        return retyped(emit, indices, vector_type(IndexType(), lanes))

    def _define(self, nodes: Sequence[Node]) -> None:
        done: set[tuple[Node, _Key]] = set()
        for copy in self._copies():
            for node in nodes:
                keys = [self._key(each, copy) for each in defined(node)]
                if (node, keys[0]) not in done:
                    done.add((node, keys[0]))
                    self.values.update(zip(keys, self._results(node, copy), strict=True))

    def _results(self, node: Node, copy: Copy) -> Values:
        if isinstance(node, Compute):
            return self._compute(node.op, copy)
        if isinstance(node, Assign):
            return [self._get(node.source, copy)]
        assert isinstance(node, Access | PanelAccess)
        return [self._load(node, copy)]

    def _compute(self, op: Operation, copy: Copy) -> Values:
        lanes, kind, properties = self._lanes(op.results[0]), type(op), dict(op.properties)
        if flags := self.nest.flags.get(op):
            properties["fastmath"] = arith.FastMathFlagsAttr(tuple(flags | stated_flags(op)))
        types = list(op.result_types)
        if lanes > 1:
            kind, types = _ON_VECTORS.get(op.name, kind), [vector_type(t, lanes) for t in types]
            if kind is not type(op):
                properties.pop("overflowFlags", None)
        operands = [self._get(each, copy, lanes) for each in op.operands]
        new = self.emit.insert(create(kind, operands, types, properties=properties))
        new.location = op.location
        return new.results

    def _address(self, access: Access | PanelAccess, copy: Copy) -> SSAValue:
        if isinstance(access, PanelAccess):
            path = self._panel_path(access, copy)
        else:
            path = self.paths[access]
        places = [(each, found[copy.get(each, 0)]) for each, found in self.places.items()]
        jammed = [at for at, (counter, _) in enumerate(places, 1) if counter in self.jams]
        outer = max(jammed, default=len(places))
        return self.addresses.of(path, dict(places[:outer]), dict(places[outer:]))

    def _panel_path(self, access: PanelAccess, copy: Copy) -> Path:
        assert self.panel is not None
        jam, element = self.jams[access.along], lower_type(access.value.type)
        span, row = jam.copies * jam.lanes, access.row
        offset = access.start // layout.size_of(element) + copy[access.along] * jam.lanes
        steps: dict[SSAValue, Extent] = {
            each: row.terms[each,] * span for each in row.variables() if each in self.places
        }
        first = self.symbols.evaluate(self.emit, row, dict.fromkeys(steps, 0))
        if isinstance(first, int):
            return Path(self.panel, element, steps, offset + first * span)
        start = advance(self.emit, self.panel, element, multiply(self.emit, first, span))
        return Path(start, element, steps, offset)

    def _load(self, access: Access | PanelAccess, copy: Copy) -> SSAValue:
        emit, address = self.emit, self._address(access, copy)
        element, lanes = access.value.type, self._lanes(access.value)
        if lanes == 1:
            return retyped(emit, load_element(emit, address, element), element)
        lane, counter = lower_type(element), self._vector_counter()
        assert counter is not None
        step = self.paths[access].steps[counter] if isinstance(access, Access) else 1
        if step == 1:
            vector = emit(build.load(address, vector_type(lane, lanes), _alignment(lane)))
        else:
            vector = emit(build.undef(vector_type(lane, lanes)))
            for at in range(lanes):
                scalar = build.load(advance(emit, address, lane, multiply(emit, step, at)), lane)
                vector = emit.insert_lane(vector, emit(scalar), at)
        return retyped(emit, vector, vector_type(element, lanes))

    def _store(self, access: Access | PanelAccess, copy: Copy) -> None:
        emit, element, lanes = self.emit, access.value.type, self._lanes()
        value = lowered(emit, self._get(access.value, copy, lanes))
        if lanes == 1:
            store_element(emit, value, self._address(access, copy), element)
        else:
            emit.insert(build.store(value, self._address(access, copy), _alignment(element)))

    def _evaluate(self, index: Polynomial) -> Extent:
        counters = {
            each: self.places[each][0].base for each in {*index.variables()} & {*self.places}
        }
        return self.symbols.evaluate(self.emit, index, counters)

    def _choice(self, choice: Choice) -> None:
        branch(
            self.emit,
            none_negative(self.emit, [self._evaluate(each) for each in choice.conditions]),
            lambda emit: self.inside(emit).write(choice.then),
            lambda emit: self.inside(emit).write(choice.otherwise),
        )

    def _loop(self, loop: Loop) -> None:
        emit, jam, lanes = self.emit, loop.jam, self._lanes()
        start = extreme(emit, Intrinsic.SMAX, map(self._evaluate, loop.lower))
        end = extreme(emit, Intrinsic.SMIN, map(self._evaluate, loop.upper))
        step = loop.step if jam is None else jam.copies * jam.lanes
        slots = [(each, copy) for copy in self._copies() for each in loop.carried]

        def iteration(emit: build.Emitter, counter: Extent, carried: Values) -> Values:
            scope = self.inside(emit)
            scope.places[loop.counter] = [Place(counter)]
            if jam is not None:
                scope.places[loop.counter] = _places(emit, loop, jam, counter, end)
                scope.jams = {**self.jams, loop.counter: jam}
                scope.varies = variation(loop.body, scope.jams)
            keys = (scope._key(each.argument, copy) for each, copy in slots)
            scope.values.update(zip(keys, carried, strict=True))
            scope.write(loop.body)
            return [scope._get(each.following, copy, lanes) for each, copy in slots]

        initial = [self._get(each.initial, copy, lanes) for each, copy in slots]
        if loop.count is not None and 0 < loop.count <= (1 if jam is None else step):
            results = iteration(emit, start, initial)
        else:
            results = counted_loop(emit, (start, end, step), initial, iteration, as_is=lanes > 1)
        keys = (self._key(each.result, copy) for each, copy in slots)
        self.values.update(zip(keys, results, strict=True))


def _alignment(element: Attribute) -> int:
    return layout.alignment_of(lower_type(element))


def _places(emit: build.Emitter, loop: Loop, jam: Jam, counter: Extent, end: Extent) -> list[Place]:
    """Where each copy of a tile starts. The loop has at least `jam.lanes` iterations."""
    lanes, span = jam.lanes, jam.copies * jam.lanes
    offsets = range(0, span, lanes)
    if jam.is_whole:
        return [Place(counter, each) for each in offsets]
    if loop.count is not None and loop.count <= span:
        return [Place(counter, min(each, loop.count - lanes)) for each in offsets]
    first, last = counter, add(emit, end, -lanes)
    if lanes > 1:
        # A tile that is not the final one leaves that a whole vector.
        first = extreme(emit, Intrinsic.SMIN, [counter, last])
        is_final = emit.compare("sge", as_value(emit, add(emit, counter, span)), end)
        last = emit.select(is_final, as_value(emit, last), add(emit, last, -lanes))
    later = (extreme(emit, Intrinsic.SMIN, [add(emit, first, each), last]) for each in offsets[1:])
    return [Place(first), *map(Place, later)]
