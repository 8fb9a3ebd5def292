"""Spells the ops that compute tensors with a few: `linalg.generic`, loops, inserts and slices."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Operation, SSAValue

from ...analysis.tensors import is_tensor
from ...analysis.tensors.slices import Index, folded, mixed, slice_of
from ...diagnostics import Error
from ...diagnostics.ir import placed_at
from ...dialects.core import tensor as more
from ...dialects.linalg.generic import element_of
from ...ir import ops_of, uses_of
from ...rewriting import Pattern, Rewriter
from .building import INDEX, Builder, Values, ranked_shape


class Expansion(Pattern):
    is_required = True

    @abstractmethod
    def expand(self, op: Any, build: Builder, /) -> Values | None:
        """Gives the values that stand for the op's results, or None to leave it."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        with placed_at(op):
            if (results := self.expand(op, Builder.ahead_of(op))) is not None:
                rewriter.replace(op, (), results)


def _per_element(op: Operation, kind: type[Operation], build: Builder) -> Values:
    sizes = build.sizes(op.operands[0])
    types = [element_of(each) for each in op.results]

    def body(inner: Builder, elements: Values) -> Values:
        operands = elements[: len(op.operands)]
        return inner.insert(
            kind.create(
                operands=operands,
                result_types=types,
                properties=op.properties,
                attributes=op.attributes,
            )
        )

    return build.generic(op.operands, [build.empty(each, sizes) for each in op.result_types], body)


class ExpandElementwise(Expansion):
    """An `arith`, `math` or `complex` op on tensors is a `linalg.generic` of the op on scalars.
    A select between whole tensors is an `scf.if`."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name.startswith(("arith.", "math.", "complex."))

    def expand(self, op: Operation, build: Builder) -> Values | None:
        if not any(map(is_tensor, op.operands)):
            return None
        if op.name == "arith.select" and not is_tensor(op.operands[0]):
            condition, first, second = op.operands
            return build.choose(condition, lambda _: [first], lambda _: [second])
        return _per_element(op, type(op), build)


class ExpandBitcast(Expansion):
    """Casts each element."""

    roots = (more.BitcastOp,)

    def expand(self, op: more.BitcastOp, build: Builder) -> Values:
        return _per_element(op, arith.BitcastOp, build)


class ExpandPoison(Expansion):
    """Any tensor will do for a `ub.poison`."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name == "ub.poison"

    def expand(self, op: Operation, build: Builder) -> Values | None:
        if not isinstance(type_ := op.result_types[0], TensorType):
            return None
        return [build.empty(type_, [0] * type_.get_num_dims())]


class ExpandSplat(Expansion):
    """Fills an empty tensor."""

    roots = (tensor.SplatOp,)

    def expand(self, op: tensor.SplatOp, build: Builder) -> Values:
        empty = build(tensor.EmptyOp(op.dynamicSizes, op.result.type))
        return build.generic([], [empty], lambda *_: [op.input])


class ExpandFromElements(Expansion):
    """Inserts the elements one by one."""

    roots = (tensor.FromElementsOp,)

    def expand(self, op: tensor.FromElementsOp, build: Builder) -> Values:
        shape = ranked_shape(op.result.type)
        if DYNAMIC_INDEX in shape or prod(shape) != len(op.elements):
            raise Error(f"{len(op.elements)} element(s) do not make a {op.result.type}")
        result = build.empty(op.result.type, shape)
        numbers = [build.value(each) for each in range(min(max(shape, default=0), prod(shape)))]
        places = product(*(numbers[:size] for size in shape))
        for element, indices in zip(op.elements, places, strict=True):
            result = build(tensor.InsertOp(element, result, indices))
        return [result]


def _generated(op: Operation, empty: SSAValue, build: Builder) -> SSAValue:
    block = op.regions[0].block
    yielded = block.last_op.operand_types if block.last_op else ()
    if len(block.args) != len(ranked_shape(empty.type)) or yielded != (element_of(empty),):
        raise Error(f"the body of '{op.name}' does not match its result")
    return build.generate(empty, lambda inner, indices: inner.inline(block, indices).operands[0])


class ExpandGenerate(Expansion):
    """Runs the body for each element."""

    roots = (more.GenerateOp,)

    def expand(self, op: more.GenerateOp, build: Builder) -> Values:
        return [_generated(op, build(tensor.EmptyOp(op.dynamic_sizes, op.result.type)), build)]


class ExpandPad(Expansion):
    """Generates the padding everywhere, and inserts the source."""

    roots = (tensor.PadOp, more.PadOp)

    def expand(self, op: tensor.PadOp | more.PadOp, build: Builder) -> Values:
        low, high = mixed(op.static_low, iter(op.low)), mixed(op.static_high, iter(op.high))
        parts = zip(low, build.sizes(op.source), high, strict=True)
        empty = build.empty(op.result.type, [reduce(build.add, each) for each in parts])
        return [build.insert_at(op.source, _generated(op, empty, build), low)]


class ExpandConcat(Expansion):
    """Inserts each input after the last."""

    roots = (tensor.ConcatOp,)

    def expand(self, op: tensor.ConcatOp, build: Builder) -> Values:
        axis, ends = op.dim.value.data, list[Index]([0])
        for each in op.inputs:
            ends.append(build.add(ends[-1], build.size(each, axis)))
        sizes = build.sizes(op.inputs[0])
        sizes[axis] = ends[-1]
        result = build.empty(op.result.type, sizes)
        for each, start in zip(op.inputs, ends, strict=False):
            offsets = [start if at == axis else 0 for at in range(len(sizes))]
            result = build.insert_at(each, result, offsets)
        return [result]


class _Picks:
    """How a gather or a scatter picks slices of `whole`, of which `picked` holds all.

    `indices` has a vector of coordinates for each slice. `picked` has its leading dimensions, and
    then those of a slice, with or without the `axes` that the coordinates fix.
    """

    def __init__(
        self, whole: SSAValue, indices: SSAValue, picked: SSAValue, axes: Sequence[int]
    ) -> None:
        self.whole, self.indices, self.axes = whole, indices, list(axes)
        self.rank, self.leading = len(ranked_shape(whole.type)), len(ranked_shape(indices.type)) - 1
        slice_rank = len(ranked_shape(picked.type)) - self.leading
        self.kept = [at for at in range(self.rank) if slice_rank == self.rank or at not in axes]
        if len(self.kept) != slice_rank or self.leading < 0:
            raise Error(f"{picked.type} does not hold slices of {whole.type}")

    def sizes(self, build: Builder) -> list[Index]:
        inner = [1 if at in self.axes else build.size(self.whole, at) for at in self.kept]
        return [*build.sizes(self.indices)[:-1], *inner]

    def in_whole(self, build: Builder, position: Values) -> Values:
        found = dict(zip(self.kept, position[self.leading :], strict=True))
        for number, axis in enumerate(self.axes):
            found[axis] = build.extract(self.indices, [*position[: self.leading], number])
            if found[axis].type != INDEX:
                found[axis] = build.make(arith.IndexCastOp, INDEX, found[axis])
        return [found[axis] for axis in range(self.rank)]


class ExpandGather(Expansion):
    """Looks up each element of the result."""

    roots = (more.GatherOp,)

    def expand(self, op: more.GatherOp, build: Builder) -> Values:
        picks = _Picks(op.source, op.indices, op.result, op.gather_dims.get_values())
        empty = build.empty(op.result.type, picks.sizes(build))
        return [
            build.generate(
                empty, lambda inner, at: inner.extract(op.source, picks.in_whole(inner, at))
            )
        ]


class ExpandScatter(Expansion):
    """Inserts each element of the source."""

    roots = (more.ScatterOp,)

    def expand(self, op: more.ScatterOp, build: Builder) -> Values:
        picks = _Picks(op.dest, op.indices, op.source, op.scatter_dims.get_values())

        def body(inner: Builder, at: Values, state: Values) -> Values:
            element = inner.extract(op.source, at)
            return inner.insert(tensor.InsertOp(element, state[0], picks.in_whole(inner, at)))

        return build.loops([(0, size, 1) for size in build.sizes(op.source)], [op.dest], body)


class ExpandForall(Expansion):
    """An `scf.forall` with shared outputs is a nest of loops that insert slices in turn."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name == "scf.forall"

    def expand(self, op: Operation, build: Builder) -> Values | None:
        if not op.results:
            return None
        operands = iter(op.operands)
        names = "staticLowerBound", "staticUpperBound", "staticStep"
        bounds = [mixed(op.properties[name], operands) for name in names]

        def body(inner: Builder, counters: Values, shared: Values) -> Values:
            inserts = inner.inline(op.regions[0].block, [*counters, *shared]).regions[0].block
            latest = {each: each for each in shared}
            for each in ops_of(inserts):
                if not isinstance(each, more.ParallelInsertSliceOp) or each.dest not in latest:
                    raise Error(f"'{each.name}' must insert a slice into a shared output")
                shaped = [each.source, latest[each.dest]]
                latest[each.dest] = inner.sliced(
                    tensor.InsertSliceOp, shaped, slice_of(each), each.dest.type
                )
            return [*latest.values()]

        return build.loops([*zip(*bounds, strict=True)], [*operands], body)


class SinkEmpty(Pattern):
    """Gives each user of a `tensor.empty` its own, so that none has to copy it or keep it."""

    roots = (tensor.EmptyOp,)
    is_required = True

    def rewrite(self, op: tensor.EmptyOp, rewriter: Rewriter) -> None:
        if op.tensor.has_one_use() and op.tensor.get_user_of_unique_use() is op.next_op:
            return
        for user, position in uses_of(op.tensor):
            build = Builder.ahead_of(user)
            if (size := self._size_asked_by(user, op)) is not None:
                rewriter.replace(user, (), [build.value(size)])
            else:
                own = build(tensor.EmptyOp(op.dynamic_sizes, op.tensor.type))
                rewriter.set_operand(user, position, own)
        rewriter.erase(op)

    def _size_asked_by(self, user: Operation, op: tensor.EmptyOp) -> Index | None:
        if not isinstance(user, tensor.DimOp) or not isinstance(op.tensor.type, TensorType):
            return None
        dynamic = iter(op.dynamic_sizes)
        shape = op.tensor.type.get_shape()
        sizes = [next(dynamic, None) if each == DYNAMIC_INDEX else each for each in shape]
        return dict[Index, Index | None](enumerate(sizes)).get(folded(user.index))


PATTERNS = (
    ExpandElementwise,
    ExpandBitcast,
    ExpandPoison,
    ExpandSplat,
    ExpandFromElements,
    ExpandGenerate,
    ExpandPad,
    ExpandConcat,
    ExpandGather,
    ExpandScatter,
    ExpandForall,
)
