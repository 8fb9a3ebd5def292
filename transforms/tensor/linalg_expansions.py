"""The `linalg` ops that are no single nest of loops over affine subscripts."""

from collections.abc import Sequence
from functools import reduce
from math import inf

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, FloatAttr, TensorType, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineMap

from ...analysis.tensors import is_tensor
from ...analysis.tensors.slices import Index, mixed
from ...diagnostics import Error
from ...dialects.core.bufferization import MaterializeInDestinationOp, ToTensorOp
from ...dialects.core.linalg import PackOp, SoftmaxOp, UnpackOp
from ...dialects.linalg.generic import element_of, projection
from .building import Builder, Values, ranked_shape, static_part
from .expansions import Expansion


class ExpandSoftmax(Expansion):
    """`exp(x - max) / sum`, along one dimension. Memrefs are taken for tensors meanwhile."""

    roots = (SoftmaxOp,)

    def expand(self, op: SoftmaxOp, build: Builder) -> Values:
        if is_tensor(op.output):
            return [_softmax(op, op.input, op.output, build)]
        source = _as_tensor(op.input, build)
        result = _softmax(op, source, build.empty(source.type, build.sizes(source)), build)
        build.insert(
            MaterializeInDestinationOp.create(
                operands=[result, op.output], properties={"writable": UnitAttr()}
            )
        )
        return []


def _as_tensor(memref: SSAValue, build: Builder) -> SSAValue:
    type_ = TensorType(element_of(memref), ranked_shape(memref.type))
    flags = {"restrict": UnitAttr()}
    return build(ToTensorOp.create(operands=[memref], result_types=[type_], properties=flags))


def _softmax(op: SoftmaxOp, source: SSAValue, dest: SSAValue, build: Builder) -> SSAValue:
    from xdsl.dialects.math import ExpOp

    sizes, axis, element = build.sizes(source), op.dimension.value.data, element_of(source)
    if not isinstance(element, AnyFloat) or element != element_of(dest):
        raise Error(f"'{op.name}' needs one type of floats")
    if not 0 <= axis < len(sizes):
        raise Error(f"'{op.name}' has no dimension {axis}")
    others = [at for at in range(len(sizes)) if at != axis]
    whole, row = AffineMap.identity(len(sizes)), projection(len(sizes), others)
    row_sizes = [sizes[at] for at in others]

    def reduced(kind: type[Operation], start: float, values: SSAValue) -> SSAValue:
        empty = build.empty(TensorType(element, static_part(row_sizes)), row_sizes)
        constant = build(arith.ConstantOp(FloatAttr(start, element)))
        filled = build.generic([], [empty], lambda *_: [constant])
        return build.generic(
            [values], filled, lambda inner, xs: [inner.make(kind, element, *xs)], [whole, row]
        )[0]

    def exponential(inner: Builder, xs: Values) -> Values:
        return [inner.make(ExpOp, element, inner.make(arith.SubfOp, element, *xs[:2]))]

    def quotient(inner: Builder, xs: Values) -> Values:
        return [inner.make(arith.DivfOp, element, *xs[:2])]

    maps = [whole, row, whole]
    greatest = reduced(arith.MaxnumfOp, -inf, source)
    (powers,) = build.generic([source, greatest], [dest], exponential, maps)
    return build.generic([powers, reduced(arith.AddfOp, 0.0, powers)], [powers], quotient, maps)[0]


class _Tiling:
    """A packed tensor has a dimension for each plain one, perhaps permuted, and then the tile's."""

    def __init__(self, op: PackOp | UnpackOp, plain: SSAValue, packed: SSAValue) -> None:
        rank, tiled = len(ranked_shape(plain.type)), op.inner_dims_pos.get_values()
        self.outer: Sequence[int] = (
            op.outer_dims_perm.get_values() if op.outer_dims_perm else range(rank)
        )
        """The plain dimension that each outer one counts the tiles of."""
        sizes = mixed(op.static_inner_tiles, iter(op.inner_tiles))
        self.tiles: dict[int, Index] = dict(zip(tiled, sizes, strict=False))
        counts = {len(tiled), len(sizes), len(self.tiles), len(ranked_shape(packed.type)) - rank}
        if sorted(self.outer) != [*range(rank)] or len(counts) > 1 or {*tiled} - {*self.outer}:
            raise Error(f"the tiles of '{op.name}' do not match its operands")


class ExpandPack(Expansion):
    """Looks up each element of the tiles, or takes the padding."""

    roots = (PackOp,)

    def expand(self, op: PackOp, build: Builder) -> Values:
        tiling = _Tiling(op, op.source, op.dest)
        sizes = build.sizes(op.source)
        padding: Values = [] if op.padding_value is None else [op.padding_value]

        def element(inner: Builder, position: Values) -> SSAValue:
            found: dict[int, Index] = dict(zip(tiling.outer, position, strict=False))
            within = position[len(sizes) :]
            for (axis, tile), offset in zip(tiling.tiles.items(), within, strict=True):
                found[axis] = inner.add(inner.compute(arith.MuliOp, found[axis], tile), offset)
            indices = [found[axis] for axis in range(len(sizes))]
            if not padding or not tiling.tiles:
                return inner.extract(op.source, indices)
            inside = [
                inner(arith.CmpiOp(inner.value(found[axis]), inner.value(sizes[axis]), "ult"))
                for axis in tiling.tiles
            ]
            return inner.choose(
                reduce(lambda a, b: inner(arith.AndIOp(a, b)), inside),
                lambda then: [then.extract(op.source, indices)],
                lambda _: padding,
            )[0]

        return [build.generate(op.dest, element)]


class ExpandUnpack(Expansion):
    """Looks up each element in its tile."""

    roots = (UnpackOp,)

    def expand(self, op: UnpackOp, build: Builder) -> Values:
        tiling = _Tiling(op, op.dest, op.source)
        tiles = tiling.tiles

        def element(inner: Builder, at: Values) -> SSAValue:
            outer = [
                inner.compute(arith.DivUIOp, at[axis], tiles[axis]) if axis in tiles else at[axis]
                for axis in tiling.outer
            ]
            within = [inner.compute(arith.RemUIOp, at[axis], tiles[axis]) for axis in tiles]
            return inner.extract(op.source, [*outer, *within])

        return [build.generate(op.dest, element)]


PATTERNS = (ExpandSoftmax, ExpandPack, ExpandUnpack)
