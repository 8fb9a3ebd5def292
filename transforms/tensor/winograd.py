"""The three steps of Winograd's convolution. Each multiplies tiles by a matrix from both sides.

F(m, r) makes `m` results of a filter of `r` taps, from tiles of `m + r - 1` inputs. Its matrices
are not unique, and the steps' results can be seen, so these are scaled as MLIR's are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, DenseIntOrFPElementsAttr, FloatAttr, TensorType
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from ...analysis.tensors.slices import Index
from ...diagnostics import Error
from ...dialects.core.linalg import WINOGRAD_FILTER, WINOGRAD_INPUT, WINOGRAD_OUTPUT
from ...dialects.linalg.generic import element_of
from .building import Builder, Values, ranked_shape, static_part
from .expansions import Expansion

Matrix = Sequence[Sequence[float]]


def _matrix(rows: str, divisor: int = 1) -> Matrix:
    return [[int(each) / divisor for each in row.split()] for row in rows.split(",")]


@dataclass(frozen=True)
class _Scheme:
    filter: Matrix
    input: Matrix
    output: Matrix

    @property
    def results(self) -> int:
        return len(self.output)

    @property
    def taps(self) -> int:
        return len(self.filter[0])

    @property
    def tile(self) -> int:
        return len(self.input)


_UNCHANGED = _Scheme([[1.0]], [[1.0]], [[1.0]])
"""For an axis along which the filter has one tap."""
_SCHEMES = {
    "F_2_3": _Scheme(
        _matrix("-2 0 0, 1 -1 1, 1 1 1, 0 0 2", 2),
        _matrix("-1 0 1 0, 0 -1 1 0, 0 1 1 0, 0 -1 0 1"),
        _matrix("1 1 1 0, 0 -1 1 1"),
    ),
    "F_4_3": _Scheme(
        _matrix("12 0 0, -4 4 -4, -4 -4 -4, 1 -2 4, 1 2 4, 0 0 12", 12),
        _matrix(
            "4 0 -5 0 1 0, 0 4 -4 -1 1 0, 0 -4 -4 1 1 0, 0 4 -2 -4 2 0, 0 -4 -2 4 2 0,0 4 0 -5 0 1",
            16,
        ),
        _matrix("4 8 8 4 4 0, 0 -8 8 -8 8 0, 0 8 8 16 16 0, 0 -8 8 -32 32 16"),
    ),
    "F_2_5": _Scheme(
        _matrix(
            "60 0 0 0 0, 10 -10 10 -10 10, -10 -10 -10 -10 -10, -16 8 -4 2 -1, 1 2 4 8 16,"
            "0 0 0 0 60",
            60,
        ),
        _matrix(
            "2 3 -4 -3 2 0, 0 2 1 -5 2 0, 0 -2 -5 -1 2 0, 0 4 -2 -4 2 0, 0 -2 -4 2 4 0,"
            "0 2 3 -4 -3 2",
            16,
        ),
        _matrix("8 16 16 32 16 0, 0 -16 16 -16 32 8"),
    ),
}


def _schemes(op: Any, transformed: SSAValue) -> list[_Scheme]:
    """For the height and for the width, which are the first two axes of `transformed`."""
    if not isinstance(element_of(op.source), AnyFloat) or (
        element_of(op.source) != element_of(op.dest)
    ):
        raise Error(f"'{op.name}' needs one type of floats")
    scheme = _SCHEMES[op.scheme]
    return [_UNCHANGED if size == 1 else scheme for size in ranked_shape(transformed.type)[:2]]


def _expect(op: Any, tensor: SSAValue, sizes: Sequence[Index | None]) -> None:
    """Of the sizes, those that are numbers are compared."""
    for axis, (found, wanted) in enumerate(zip(ranked_shape(tensor.type), sizes, strict=True)):
        if isinstance(wanted, int) and 0 <= found != wanted:
            raise Error(f"'{op.name}' needs the size {wanted} in dimension {axis} of {tensor.type}")


def _span(tiles: Index, step: int, overlap: int = 0) -> int | None:
    return tiles * step + overlap if isinstance(tiles, int) else None


def _product(
    build: Builder,
    matrix: Matrix,
    axis: int,
    source: SSAValue,
    subscripts: Callable[..., tuple[AffineExpr, ...]],
    result: SSAValue | Sequence[Index],
) -> SSAValue:
    """The rows of `matrix` lie along an axis of the result, which is a tensor or a new one's sizes.

    `subscripts` is given the result's indices and then a column, and gives those in `source`.
    """
    element: Any = element_of(source)
    if not isinstance(result, SSAValue):
        result = build.empty(TensorType(element, static_part(result)), result)
    zero = build(arith.ConstantOp(FloatAttr(0.0, element)))
    zeros = build.generic([], [result], lambda *_: [zero])
    type_ = TensorType(element, [len(matrix), len(matrix[0])])
    numbers = [each for row in matrix for each in row]
    factors = build(arith.ConstantOp(DenseIntOrFPElementsAttr.from_list(type_, numbers)))
    *indices, column = map(AffineExpr.dimension, range(len(ranked_shape(result.type)) + 1))
    accesses = (indices[axis], column), subscripts(*indices, column), tuple(indices)

    def accumulate(inner: Builder, xs: Values) -> Values:
        term = inner.make(arith.MulfOp, element, *xs[:2])
        return [inner.make(arith.AddfOp, element, xs[2], term)]

    maps = [AffineMap(len(indices) + 1, 0, each) for each in accesses]
    return build.generic([factors, source], zeros, accumulate, maps)[0]


class ExpandWinogradFilter(Expansion):
    """From filter, height, width and channel to the tile's two axes, channel and filter."""

    roots = (WINOGRAD_FILTER,)

    def expand(self, op: Any, build: Builder) -> Values:
        down, across = _schemes(op, op.dest)
        filters, _, _, channels = build.sizes(op.source)
        _expect(op, op.source, [None, down.taps, across.taps, None])
        _expect(op, op.dest, [down.tile, across.tile, channels, filters])
        sizes = [down.tile, across.taps, channels, filters]
        half = _product(build, down.filter, 0, op.source, lambda _, x, c, f, k: (f, k, x, c), sizes)
        return [
            _product(build, across.filter, 1, half, lambda y, _, c, f, k: (y, k, c, f), op.dest)
        ]


class ExpandWinogradInput(Expansion):
    """From images to their overlapping tiles: the tile's two axes, its place, image and channel."""

    roots = (WINOGRAD_INPUT,)

    def expand(self, op: Any, build: Builder) -> Values:
        down, across = _schemes(op, op.dest)
        _, _, rows, columns, images, channels = build.sizes(op.dest)
        height = _span(rows, down.results, down.taps - 1)
        width = _span(columns, across.results, across.taps - 1)
        _expect(op, op.source, [images, height, width, channels])
        _expect(op, op.dest, [down.tile, across.tile, *[None] * 4])
        half = _product(
            build,
            down.input,
            0,
            op.source,
            lambda _, row, x, n, c, k: (n, row * down.results + k, x, c),
            [down.tile, rows, build.size(op.source, 2), images, channels],
        )
        whole = _product(
            build,
            across.input,
            1,
            half,
            lambda y, _, row, column, n, c, k: (y, row, column * across.results + k, n, c),
            op.dest,
        )
        return [whole]


class ExpandWinogradOutput(Expansion):
    """Adds the results of each tile to their place in the images."""

    roots = (WINOGRAD_OUTPUT,)

    def expand(self, op: Any, build: Builder) -> Values:
        down, across = _schemes(op, op.source)
        _, _, *others = build.sizes(op.source)
        rows, columns, images, filters = others
        _expect(op, op.source, [down.tile, across.tile, *[None] * 4])
        height, width = _span(rows, down.results), _span(columns, across.results)
        _expect(op, op.dest, [images, height, width, filters])
        sizes = [down.results, across.tile, *others]
        half = _product(build, down.output, 0, op.source, lambda *d: (d[6], *d[1:6]), sizes)
        sizes = [down.results, across.results, *others]
        tiles = _product(build, across.output, 1, half, lambda *d: (d[0], d[6], *d[2:6]), sizes)

        def add(inner: Builder, xs: Values) -> Values:
            n, y, x, f = (inner(linalg.IndexOp(loop)) for loop in range(4))
            place = [
                inner.compute(kind, index, scheme.results)
                for kind in (arith.RemUIOp, arith.DivUIOp)
                for index, scheme in ((y, down), (x, across))
            ]
            found = inner.extract(tiles, [*place, n, f])
            return [inner.make(arith.AddfOp, found.type, found, xs[0])]

        return build.generic([], [op.dest], add)


PATTERNS = (ExpandWinogradFilter, ExpandWinogradInput, ExpandWinogradOutput)
