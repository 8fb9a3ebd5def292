"""What a function's indices, sizes and loop counters are, as quantities."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    MemRefType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ..core.geometry import Geometry, geometry_of
from .quantities import (
    ZERO,
    Applied,
    Atom,
    Extent,
    Function,
    Leaf,
    Measure,
    Quantity,
    apply,
    evaluate,
    fold,
    product,
)

SAME_ARRAY = ("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
"""The ops whose result has the elements of their operand, under the same indices."""
_HEAVIEST = 48
"""A value whose formula is longer stands for itself."""
_PROOF_STEPS = 64
_BINARY: dict[str, Callable[[Quantity, Quantity], Quantity]] = {
    **dict.fromkeys(("arith.addi", "index.add"), Quantity.__add__),
    **dict.fromkeys(("arith.subi", "index.sub"), Quantity.__sub__),
    **dict.fromkeys(("arith.muli", "index.mul"), Quantity.__mul__),
    **dict.fromkeys(("arith.minsi", "index.mins"), lambda a, b: apply(Function.MIN, a, b)),
    **dict.fromkeys(("arith.maxsi", "index.maxs"), lambda a, b: apply(Function.MAX, a, b)),
}


@dataclass(frozen=True)
class Counter:
    """It runs from `start` in steps, while it is less than `stop`."""

    value: SSAValue
    start: Quantity
    stop: Quantity
    step: Quantity

    @property
    def last(self) -> Quantity:
        """If the loop runs at all."""
        distance = self.stop - self.start - 1
        return self.start + apply(Function.QUOTIENT, distance, self.step) * self.step


def geometry(array: SSAValue) -> Geometry:
    return geometry_of(cast("MemRefType[Attribute]", array.type))


def is_ranked(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType)


def uncast(array: SSAValue) -> SSAValue:
    while isinstance(array.owner, Operation) and array.owner.name in SAME_ARRAY:
        array = array.owner.operands[0]
    return array


class Formulas:
    """It learns from each op in turn, so a long chain of them takes no recursion."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, Quantity] = {}
        self._sizes: dict[SSAValue, Sequence[Quantity]] = {}
        self._counters: dict[Atom, Counter] = {}
        self.loops: dict[Operation, list[Counter]] = {}
        """Those that run their first region once for each value of these counters."""

    def __getitem__(self, value: SSAValue) -> Quantity:
        return self._known.get(value) or Quantity.of(value)

    def all(self, values: Iterable[SSAValue]) -> list[Quantity]:
        return [self[value] for value in values]

    def mixed(self, static: DenseArrayBase[Any], dynamic: Iterable[SSAValue]) -> list[Quantity]:
        return self._filled(static.get_values(), dynamic)

    def _filled(self, static: Iterable[int], dynamic: Iterable[SSAValue]) -> list[Quantity]:
        others = iter(self.all(dynamic))
        return [next(others, ZERO) if each == DYNAMIC_INDEX else Quantity(each) for each in static]

    def mapped(self, map_: AffineMapAttr, operands: Iterable[SSAValue]) -> list[Quantity]:
        known = self.all(operands)
        return [evaluate(each, known, map_.data.num_dims) for each in map_.data.results]

    def sizes(self, array: SSAValue) -> Sequence[Quantity]:
        return self._sizes.get(array) or [
            Quantity.of(Extent(array, Measure.SIZE, at)) if size is None else Quantity(size)
            for at, size in enumerate(geometry(array).sizes)
        ]

    def strides(self, array: SSAValue) -> Sequence[Quantity]:
        if geometry(array).is_row_major:
            sizes = self.sizes(array)
            return [product(sizes[at + 1 :]) for at in range(len(sizes))]
        return [
            Quantity.of(Extent(array, Measure.STRIDE, at)) if stride is None else Quantity(stride)
            for at, stride in enumerate(geometry(array).strides)
        ]

    def renamed(self, leaf: Leaf, value: SSAValue) -> Quantity:
        """What `leaf` is, with `value` in place of the one that it is about."""
        if not isinstance(leaf, Extent):
            return self[value]
        if not is_ranked(value):
            return Quantity.of(replace(leaf, array=value))
        numbers = self.sizes(value) if leaf.measure is Measure.SIZE else self.strides(value)
        return numbers[leaf.dimension]

    def learn(self, op: Operation) -> None:
        if counters := self._counters_of(op):
            self.loops[op] = counters
            self._counters |= {counter.value: counter for counter in counters}
        elif len(op.results) != 1:
            return
        elif is_ranked(result := op.results[0]):
            stated, found = geometry(result).sizes, self._sizes_of(op)
            if len(found) == len(stated) and all(each.weight <= _HEAVIEST for each in found):
                pairs = zip(stated, found, strict=True)
                self._sizes[result] = [each if n is None else Quantity(n) for n, each in pairs]
        elif (formula := self._formula_of(op)) is not None and formula.weight <= _HEAVIEST:
            self._known[result] = formula

    def _formula_of(self, op: Any) -> Quantity | None:
        name, type_ = op.name, op.results[0].type
        if name in ("arith.constant", "index.constant") and isinstance(op.value, IntegerAttr):
            return Quantity(op.value.value.data)
        if not isinstance(type_, IndexType) and type_ != i64:
            return None
        match name:
            case _ if name in _BINARY:
                return _BINARY[name](*self.all(op.operands))
            case "arith.index_cast" | "arith.extsi" | "index.casts":
                return self[op.operands[0]]
            case "affine.apply" | "affine.min" | "affine.max":
                extreme = Function.MAX if name == "affine.max" else Function.MIN
                return fold(extreme, self.mapped(op.map, op.operands))
            case "memref.dim" if is_ranked(op.source):
                dimension = self[op.index].number
                sizes = (s for at, s in enumerate(self.sizes(op.source)) if at == dimension)
                return next(sizes, None)
            case _:
                return None

    def _sizes_of(self, op: Any) -> Sequence[Quantity]:
        shape = op.results[0].type.get_shape()
        match op.name:
            case name if name in SAME_ARRAY and is_ranked(op.operands[0]):
                return self.sizes(op.operands[0])
            case "memref.alloc" | "memref.alloca":
                return self._filled(shape, op.dynamic_sizes)
            case "memref.subview" | "memref.view" | "memref.reinterpret_cast":
                # Only dimensions of the static size 1 can be dropped, so the dynamic ones line up.
                is_aligned = shape.count(DYNAMIC_INDEX) == len(op.sizes)
                return self._filled(shape, op.sizes) if is_aligned else ()
            case _:
                return ()

    def _counters_of(self, op: Any) -> list[Counter]:
        match op.name:
            case "scf.for" if op.get_attr_or_prop("unsignedCmp") is None:
                starts, stops, steps = ([each] for each in self.all((op.lb, op.ub, op.step)))
            case "scf.parallel":
                starts, stops, steps = map(self.all, (op.lowerBound, op.upperBound, op.step))
            case "scf.forall":
                starts = self.mixed(op.staticLowerBound, op.lower_bounds)
                stops = self.mixed(op.staticUpperBound, op.upper_bounds)
                steps = self.mixed(op.staticStep, op.steps)
            case "affine.for":
                starts = [fold(Function.MAX, self.mapped(op.lowerBoundMap, op.lowerBoundOperands))]
                stops = [fold(Function.MIN, self.mapped(op.upperBoundMap, op.upperBoundOperands))]
                steps = [Quantity(op.step.value.data)]
            case "affine.parallel":
                split = op.lowerBoundsMap.data.num_dims + op.lowerBoundsMap.data.num_symbols
                lower = self.mapped(op.lowerBoundsMap, op.operands[:split])
                upper = self.mapped(op.upperBoundsMap, op.operands[split:])
                starts = _grouped(Function.MAX, lower, op.lowerBoundsGroups.get_values())
                stops = _grouped(Function.MIN, upper, op.upperBoundsGroups.get_values())
                steps = [Quantity(step.value.data) for step in op.steps]
            case _:
                return []
        values = op.regions[0].block.args
        return [Counter(*each) for each in zip(values, starts, stops, steps, strict=False)]

    def is_never_negative(self, quantity: Quantity) -> bool:
        """Tries to prove it, by putting bounds in the place of atoms."""
        return self._prove(quantity, iter(range(_PROOF_STEPS)))

    def _prove(self, quantity: Quantity, steps: Iterator[int]) -> bool:
        if next(steps, None) is None:
            return False
        for atom, coefficient in quantity.terms.items():
            if isinstance(atom, Applied):
                return self._prove_by_cases(quantity, atom, coefficient > 0, steps)
        counters = [self._counters[atom] for atom in quantity.terms if atom in self._counters]
        if counters:
            # An inner counter goes first, as its bounds may cancel an outer one.
            counter = max(counters, key=_depth)
            greatest = counter.stop - 1 if counter.last.number is None else counter.last
            bound = counter.start if quantity.terms[counter.value] > 0 else greatest
            return self._prove(quantity.replace(counter.value, bound), steps)
        terms = quantity.terms.items()
        return quantity.constant >= 0 and all(is_size(atom) and by > 0 for atom, by in terms)

    def _prove_by_cases(
        self, quantity: Quantity, atom: Applied, is_added: bool, steps: Iterator[int]
    ) -> bool:
        def holds_with(bound: Quantity) -> bool:
            return self._prove(quantity.replace(atom, bound), steps)

        sides, divisor = (atom.lhs, atom.rhs), atom.rhs.number or 0
        match atom.function:
            case Function.MIN | Function.MAX:
                needs_both = is_added == (atom.function is Function.MIN)
                return (all if needs_both else any)(map(holds_with, sides))
            case Function.REMAINDER if divisor > 0:
                return holds_with(ZERO if is_added else atom.rhs - 1)
            case Function.QUOTIENT if divisor > 0 and self._prove(atom.lhs, steps):
                return holds_with(ZERO if is_added else atom.lhs)
            case _:
                return False


def is_size(atom: Atom) -> bool:
    """These are never negative, and far from overflow."""
    return isinstance(atom, Extent) and atom.measure in (Measure.RANK, Measure.SIZE)


def _depth(counter: Counter) -> int:
    depth, op = 0, counter.value.owner.parent_op()
    while op is not None:
        depth, op = depth + 1, op.parent_op()
    return depth


def _grouped(function: Function, bounds: list[Quantity], counts: Sequence[int]) -> list[Quantity]:
    return [fold(function, bounds[a:b]) for a, b in pairwise(accumulate(counts, initial=0))]
