"""Builds ops of the core dialects for the pattern that is running."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects import arith, memref, scf, tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    LocationAttr,
    MemRefType,
    TensorType,
    i32,
    i64,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap

from ...analysis.tensors.lifetimes import block_of_op
from ...analysis.tensors.slices import Index, Slice
from ...diagnostics import Error
from ...dialects.linalg.generic import element_of
from ...ir import links, ops_of
from ...rewriting import current_rewriter

Values = Sequence[SSAValue]
INDEX = IndexType()


def ranked_shape(type_: Attribute) -> Sequence[int]:
    if not isinstance(type_, TensorType | MemRefType):
        raise Error(f"the rank of {type_} must be known here")
    return type_.get_shape()


def static_part(indices: Sequence[Index]) -> list[int]:
    return [each if isinstance(each, int) else DYNAMIC_INDEX for each in indices]


def dynamic_part(indices: Sequence[Index]) -> list[SSAValue]:
    return [each for each in indices if not isinstance(each, int)]


@dataclass
class Builder:
    block: Block
    before: Operation | None
    location: LocationAttr

    @classmethod
    def ahead_of(cls, op: Operation) -> Builder:
        """A `vector.mask` holds one op and no more, so what that needs goes ahead of the mask."""
        parent = op.parent_op()
        anchor = parent if parent is not None and parent.name == "vector.mask" else op
        return cls(block_of_op(anchor), anchor, op.location)

    def inside(self, types: Sequence[Attribute] = ()) -> Builder:
        """For a new block, which the caller puts in a region."""
        return Builder(Block(arg_types=types), None, self.location)

    def insert(self, op: Operation) -> Values:
        op.location = self.location
        self._link(op)
        return op.results

    def _link(self, op: Operation) -> None:
        if self.before is None:
            current_rewriter().append(op, self.block)
        else:
            current_rewriter().insert_before(op, self.before)

    def __call__(self, op: Operation) -> SSAValue:
        return self.insert(op)[0]

    def make(self, kind: type[Operation], type_: Attribute, *operands: SSAValue) -> SSAValue:
        return self(kind.create(operands=operands, result_types=[type_]))

    def inline(self, block: Block, arguments: Values) -> Operation:
        """Move a block's ops here, but for its terminator, which is given."""
        for old, new in zip(block.args, arguments, strict=True):
            current_rewriter().replace_all_uses_with(old, new)
        *ops, terminator = ops_of(block)
        for op in ops:
            links.unlink(op)
            self._link(op)
        return terminator

    def value(self, index: Index) -> SSAValue:
        return (
            self(arith.ConstantOp(IntegerAttr(index, INDEX))) if isinstance(index, int) else index
        )

    def compute(self, kind: type[Operation], a: Index, b: Index) -> SSAValue:
        return self.make(kind, INDEX, self.value(a), self.value(b))

    def add(self, a: Index, b: Index) -> Index:
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        return b if a == 0 else a if b == 0 else self.compute(arith.AddiOp, a, b)

    def size(self, shaped: SSAValue, axis: int) -> Index:
        if (size := ranked_shape(shaped.type)[axis]) != DYNAMIC_INDEX:
            return size
        kind = tensor.DimOp if isinstance(shaped.type, TensorType) else memref.DimOp
        return self.make(kind, INDEX, shaped, self.value(axis))

    def sizes(self, shaped: SSAValue) -> list[Index]:
        return [self.size(shaped, axis) for axis in range(len(ranked_shape(shaped.type)))]

    def left_open(self, type_: Attribute, sizes: Sequence[Index]) -> list[SSAValue]:
        """Those of the sizes that the type does not give."""
        if len(sizes) != len(shape := ranked_shape(type_)):
            raise Error(f"expected {len(sizes)} dimension(s) in {type_}")
        pairs = zip(sizes, shape, strict=True)
        return [self.value(size) for size, given in pairs if given == DYNAMIC_INDEX]

    def empty(self, type_: Attribute, sizes: Sequence[Index]) -> SSAValue:
        return self(tensor.EmptyOp(self.left_open(type_, sizes), type_))

    def extract(self, source: SSAValue, indices: Sequence[Index]) -> SSAValue:
        return self(tensor.ExtractOp(source, [*map(self.value, indices)], element_of(source)))

    def sliced(
        self, kind: type[Operation], shaped: Values, part: Slice, type_: Attribute
    ) -> SSAValue:
        """An op that has offsets, sizes and strides after its `shaped` operands."""
        groups = [dynamic_part(each) for each in part]
        properties: dict[str, Attribute] = {
            f"static_{name}": DenseArrayBase.from_list(i64, static_part(each))
            for name, each in zip(Slice._fields, part, strict=True)
        }
        counts = [1] * len(shaped) + [len(each) for each in groups]
        properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, counts)
        operands = [*shaped, *(each for group in groups for each in group)]
        return self(kind.create(operands=operands, result_types=[type_], properties=properties))

    def insert_at(self, source: SSAValue, dest: SSAValue, offsets: Sequence[Index]) -> SSAValue:
        part = Slice(tuple(offsets), tuple(self.sizes(source)), (1,) * len(offsets))
        return self.sliced(tensor.InsertSliceOp, [source, dest], part, dest.type)

    def generic(
        self,
        inputs: Values,
        outputs: Values,
        body: Callable[[Builder, Values], Values],
        maps: Sequence[AffineMap] = (),
    ) -> Values:
        """`body` is given an element of each operand. Without `maps`, all have one shape."""
        operands = [*inputs, *outputs]
        maps = maps or [AffineMap.identity(len(ranked_shape(each.type))) for each in operands]
        kept = maps[-1].used_dims()
        iterators = [
            IteratorTypeAttr.parallel() if loop in kept else IteratorTypeAttr.reduction()
            for loop in range(maps[-1].num_dims)
        ]
        inner = self.inside([element_of(each) for each in operands])
        inner.insert(linalg.YieldOp(*body(inner, inner.block.args)))
        attributes, types = [*map(AffineMapAttr, maps)], [each.type for each in outputs]
        return self.insert(
            linalg.GenericOp(inputs, outputs, Region(inner.block), attributes, iterators, types)
        )

    def generate(self, dest: SSAValue, element: Callable[[Builder, Values], SSAValue]) -> SSAValue:
        """Fill a tensor with what `element` makes of each element's indices."""

        def body(inner: Builder, _: Values) -> Values:
            loops = range(len(ranked_shape(dest.type)))
            return [element(inner, [inner(linalg.IndexOp(loop)) for loop in loops])]

        return self.generic([], [dest], body)[0]

    def loops(
        self,
        ranges: Sequence[Sequence[Index]],
        initial: Values,
        body: Callable[[Builder, Values, Values], Values],
        counters: Values = (),
    ) -> Values:
        """Each range is a start, an end and a step. `body` is given the counters and the state."""
        if not ranges:
            return body(self, counters, initial)
        inner = self.inside([INDEX, *(each.type for each in initial)])
        counter, *carried = inner.block.args
        inner.insert(scf.YieldOp(*inner.loops(ranges[1:], carried, body, [*counters, counter])))
        start, end, step = map(self.value, ranges[0])
        return self.insert(scf.ForOp(start, end, step, initial, inner.block))

    def choose(self, condition: SSAValue, *branches: Callable[[Builder], Values]) -> Values:
        """An `scf.if`, of one branch or of two."""
        regions, types = list[Region](), list[Attribute]()
        for branch in branches:
            inner = self.inside()
            inner.insert(scf.YieldOp(*(results := branch(inner))))
            regions.append(Region(inner.block))
            types = [each.type for each in results]
        otherwise = regions[1] if len(regions) > 1 else None
        return self.insert(scf.IfOp(condition, types, regions[0], otherwise))
