"""The requirements of each op. Ops are known by name, so that no dialect is imported for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import MemRefType, VectorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from ...dialects.core.dma import transfer_of
from ...dialects.ext import layout
from ..core.elements import storage_type
from .formulas import SAME_ARRAY, Formulas, geometry, is_ranked, is_size
from .quantities import (
    ONE,
    ZERO,
    Extent,
    Function,
    Measure,
    Quantity,
    apply,
    product,
)
from .requirements import (
    NO_LIMIT,
    Complaint,
    Guard,
    Lanes,
    OutOfBounds,
    Requirement,
    below,
    equal,
    mismatch,
)

Requirements = Iterable[Requirement]
Demand = Callable[[Any, Formulas], Requirements]
_BEFORE: dict[str, Demand] = {}
_AFTER: dict[str, Demand] = {}
_MOST_ELEMENTS = Quantity(1 << 48)
"""Of an allocation, so that its size in bytes cannot overflow."""


def requirements_before(op: Operation, formulas: Formulas) -> Requirements:
    if op in formulas.loops:
        return _positive_steps(op, formulas)
    if op.dialect_name() == "linalg":
        from .structured import structured_requirements  # Importing the dialect is slow.

        return structured_requirements(op, formulas)
    return _BEFORE[op.name](op, formulas) if op.name in _BEFORE else ()


def requirements_after(op: Operation, formulas: Formulas) -> Requirements:
    """For an op that touches no element, and whose result says best what it did."""
    return _AFTER[op.name](op, formulas) if op.name in _AFTER else ()


def _of(*names: str, table: dict[str, Demand] = _BEFORE) -> Callable[[Demand], Demand]:
    def register(demand: Demand) -> Demand:
        table.update(dict.fromkeys(names, demand))
        return demand

    return register


def _positive_steps(op: Operation, formulas: Formulas) -> Requirements:
    complaint = Complaint(op, "the step of a loop is not positive")
    for counter in formulas.loops[op]:
        yield below(counter.step - 1, NO_LIMIT, complaint, Guard(counter.start, counter.stop))


def _out_of_range(op: Operation, array: SSAValue, dimension: int) -> Complaint:
    template = f"index {{value}} is outside dimension {dimension} of {{0}}, of size {{limit}}"
    return Complaint(op, template, (array,), OutOfBounds)


def _outside(op: Operation, array: SSAValue) -> Complaint:
    template = "element {value} is outside {0}, which has {limit}"
    return Complaint(op, template, (array,), OutOfBounds)


def _box(
    op: Operation,
    formulas: Formulas,
    array: SSAValue,
    indices: Sequence[Quantity],
    shape: Sequence[int] = (),
) -> Requirements:
    """The elements from `indices` on, so many in each of the last dimensions."""
    lengths = [*[1] * (len(indices) - len(shape)), *shape[-len(indices) :]]
    spans = zip(indices, lengths, formulas.sizes(array), strict=False)
    for at, (index, length, size) in enumerate(spans):
        yield Requirement(index, index + (length - 1), size, _out_of_range(op, array, at))


@_of("memref.load", "memref.store", "memref.atomic_rmw", "memref.generic_atomic_rmw")
def _element(op: Any, formulas: Formulas) -> Requirements:
    return _box(op, formulas, op.memref, formulas.all(op.indices))


@_of("affine.load", "affine.store", "affine.vector_load", "affine.vector_store")
def _affine_access(op: Any, formulas: Formulas) -> Requirements:
    shape = _vector_shape(op, op.memref) if "vector" in op.name else ()
    return _box(op, formulas, op.memref, formulas.mapped(op.map, op.indices), shape)


def _vector_shape(op: Operation, array: SSAValue) -> Sequence[int]:
    """How many elements a load or a store moves in each dimension. They may be vectors too."""
    shape = cast(VectorType, (op.results or op.operands)[0].type).get_shape()
    element = _element_type(array)
    return shape[: len(shape) - element.get_num_dims()] if type(element) is VectorType else shape


def _element_type(array: SSAValue) -> Attribute:
    return cast("MemRefType[Attribute]", array.type).element_type


def _element_size(array: SSAValue) -> int:
    return layout.size_of(storage_type(_element_type(array)))


def _position(formulas: Formulas, array: SSAValue, indices: Sequence[SSAValue]) -> Quantity:
    pairs = zip(formulas.all(indices), formulas.strides(array), strict=False)
    return sum((index * stride for index, stride in pairs), ZERO)


@_of("vector.load", "vector.store")
def _vector_access(op: Any, formulas: Formulas) -> Requirements:
    shape, sizes = _vector_shape(op, op.base), formulas.sizes(op.base)
    if len(shape) != 1 or len(sizes) < 2 or not geometry(op.base).is_row_major:
        return _box(op, formulas, op.base, formulas.all(op.indices), shape)
    # It may run on into the next row.
    start = _position(formulas, op.base, op.indices)
    return [Requirement(start, start + (shape[0] - 1), product(sizes), _outside(op, op.base))]


@_of("vector.maskedload", "vector.maskedstore", "vector.gather", "vector.scatter")
@_of("vector.expandload", "vector.compressstore")
def _masked_access(op: Any, formulas: Formulas) -> Requirements:
    is_packed = op.name in ("vector.expandload", "vector.compressstore")
    lanes, array = Lanes(op.mask, getattr(op, "offsets", None), is_packed), op.base
    indices, sizes = formulas.all(op.indices), formulas.sizes(array)
    if geometry(array).is_row_major or not indices:
        start, limit = _position(formulas, array, op.indices), product(sizes)
    else:
        yield from _box(op, formulas, array, indices[:-1])
        start, limit = indices[-1], sizes[-1]
    complaint = Complaint(op, "a lane is outside {0}", (array,), OutOfBounds)
    yield Requirement(start, start, limit, complaint, lanes=lanes)


def is_masked_transfer(op: Any) -> bool:
    """Its `in_bounds` says nothing of the lanes that are off."""
    return op.mask is not None or op.parent_op().name == "vector.mask"


@_of("vector.transfer_read", "vector.transfer_write")
def _transfer(op: Any, formulas: Formulas) -> Requirements:
    promises = [bool(each.value.data) and not is_masked_transfer(op) for each in op.in_bounds]
    moved = zip(
        op.permutation_map.data.results, _vector_shape(op, op.source), promises, strict=False
    )
    lengths = {
        subscript.position: length if is_in_bounds else None
        for subscript, length, is_in_bounds in moved
        if isinstance(subscript, AffineDimExpr)
    }
    for at, (index, size) in enumerate(
        zip(formulas.all(op.indices), formulas.sizes(op.source), strict=False)
    ):
        if (length := lengths.get(at, 1)) is None:  # The op itself stops at the end.
            complaint = Complaint(op, "index {value} of {0} is negative", (op.source,), OutOfBounds)
            yield below(index, Quantity(1 << 62), complaint)
        else:
            yield Requirement(index, index + (length - 1), size, _out_of_range(op, op.source, at))


@_of("memref.dim")
def _dimension(op: Any, formulas: Formulas) -> Requirements:
    if not is_ranked(op.source):
        complaint = Complaint(op, "{0} has no dimension {value}: its rank is {limit}", (op.source,))
        yield below(formulas[op.index], _rank(op.source), complaint)


def _rank(array: SSAValue) -> Quantity:
    if is_ranked(array):
        return Quantity(len(geometry(array).sizes))
    return Quantity.of(Extent(array, Measure.RANK))


def _sensible_sizes(op: Operation, sizes: Sequence[Quantity]) -> Requirements:
    """None is negative, and their product does not overflow."""
    if all(len(size.terms) <= 1 and all(map(is_size, size.terms)) for size in sizes):
        limits = [NO_LIMIT] * len(sizes)
    else:
        counts = (apply(Function.MAX, product(sizes[:at]), ONE) for at in range(len(sizes)))
        limits = [apply(Function.QUOTIENT, _MOST_ELEMENTS, count) for count in counts]
    for size, limit in zip(sizes, limits, strict=True):
        yield below(size, limit, Complaint(op, "an array cannot have the size {value}"))


@_of("memref.alloc", "memref.alloca", "memref.realloc")
def _allocation(op: Any, formulas: Formulas) -> Requirements:
    if op.name == "memref.realloc":
        return _sensible_sizes(op, formulas.all(op.operands[1:]))
    return _sensible_sizes(op, formulas.sizes(op.memref))


@_of("memref.subview")
def _subview(op: Any, formulas: Formulas) -> Requirements:
    offsets = formulas.mixed(op.static_offsets, op.offsets)
    counts = formulas.mixed(op.static_sizes, op.sizes)
    steps = formulas.mixed(op.static_strides, op.strides)
    slices = zip(offsets, counts, steps, formulas.sizes(op.source), strict=False)
    for at, (first, count, step, size) in enumerate(slices):
        complaint, guard = _out_of_range(op, op.source, at), Guard(ZERO, count)
        last = first + (count - 1) * step
        if (step.number or 0) > 0:
            yield Requirement(first, last, size, complaint, (guard,))
        else:
            yield from (below(end, size, complaint, guard) for end in (first, last))
        # So that the product above cannot wrap around into the range.
        limit = NO_LIMIT if step.number == 1 else size + 1
        yield below(count, limit, Complaint(op, "a view cannot have the size {value}"))
        if step.number is None:
            stride = apply(Function.MAX, step, step * -1)
            too_long = Complaint(op, "a view of {0} cannot have the step {value}", (op.source,))
            yield below(stride, size, too_long, Guard(ONE, count))


@_of("memref.view")
def _view(op: Any, formulas: Formulas) -> Requirements:
    sizes, shift = formulas.sizes(op.result), formulas[op.byte_shift]
    yield from _sensible_sizes(op, sizes)
    length, room = product(sizes) * _element_size(op.result), formulas.sizes(op.source)[0]
    complaint = _out_of_range(op, op.source, 0)
    yield Requirement(shift, shift + length - 1, room, complaint, (Guard(ZERO, length),))


_SAME_BASE = (
    *SAME_ARRAY,
    *("memref.subview", "memref.reinterpret_cast", "memref.extract_strided_metadata"),
    *("memref.collapse_shape", "memref.expand_shape", "memref.reshape"),
)


@_of("memref.reinterpret_cast")
def _reinterpretation(op: Any, formulas: Formulas) -> Requirements:
    """Only a contiguous array says how much memory there is."""
    base = op.source
    while isinstance(base.owner, Operation) and base.owner.name in _SAME_BASE:
        base = base.owner.operands[0]
    if not is_ranked(base) or not geometry(base).is_row_major or geometry(base).offset != 0:
        return
    sizes = formulas.mixed(op.static_sizes, op.sizes)
    yield from _sensible_sizes(op, sizes)
    low = high = sum(formulas.mixed(op.static_offsets, op.offsets), ZERO)
    for size, stride in zip(sizes, formulas.mixed(op.static_strides, op.strides), strict=True):
        low += (size - 1) * apply(Function.MIN, stride, ZERO)
        high += (size - 1) * apply(Function.MAX, stride, ZERO)
    guards = tuple(Guard(ZERO, size) for size in sizes)
    yield Requirement(low, high, product(formulas.sizes(base)), _outside(op, base), guards)


@_of("memref.expand_shape", "memref.reshape", table=_AFTER)
def _reshaping(op: Any, formulas: Formulas) -> Requirements:
    source, result = op.operands[0], op.results[0]
    if not is_ranked(source) or not is_ranked(result):
        return
    old = formulas.sizes(source)
    new = [
        Quantity.of(Extent(result, Measure.UNCHECKED_SIZE, at)) if size is None else Quantity(size)
        for at, size in enumerate(geometry(result).sizes)
    ]
    complaint = Complaint(op, "{0} has {value} elements where {limit} are needed", (source,))
    if op.name == "memref.reshape":
        groups = [(product(old), new)]
    else:
        parts = ([new[each.value.data] for each in group] for group in op.reassociation)
        groups = zip(old, parts, strict=False)
    for count, sizes in groups:
        yield from _sensible_sizes(op, sizes)
        yield equal(count, product(sizes), complaint)


@_of("memref.collapse_shape")
def _collapse(op: Any, formulas: Formulas) -> Requirements:
    """Each group must be contiguous within itself."""
    if geometry(op.src).is_row_major:
        return
    sizes, strides = formulas.sizes(op.src), formulas.strides(op.src)
    for group in op.reassociation:
        dimensions = [each.value.data for each in group]
        for position, outer in enumerate(dimensions):
            between: list[Guard] = []  # A dimension of size 1 has no say.
            for inner in dimensions[position + 1 :]:
                guards = (Guard(ONE, sizes[outer]), Guard(ONE, sizes[inner]), *between)
                wanted = strides[inner] * sizes[inner]
                yield equal(strides[outer], wanted, _wrong_stride(op, op.src, outer), *guards)
                between.append(Guard(sizes[inner], ONE + 1))


def _wrong_stride(op: Operation, array: SSAValue, dimension: int) -> Complaint:
    template = f"{{0}} has the stride {{value}} in dimension {dimension}, not {{limit}}"
    return Complaint(op, template, (array,))


def _same_rank(op: Operation, array: SSAValue, other: SSAValue) -> Requirement:
    complaint = Complaint(op, "{0} has {value} dimensions, not {limit}", (array,))
    return equal(_rank(array), _rank(other), complaint)


def _extents(formulas: Formulas, array: SSAValue, measure: Measure, rank: int) -> list[Quantity]:
    """Of an array that may be unranked, once its rank has been checked."""
    return [formulas.renamed(Extent(array, measure, at, rank), array) for at in range(rank)]


@_of("memref.cast")
def _cast(op: Any, formulas: Formulas) -> Requirements:
    if not is_ranked(op.dest):
        return
    source, wanted = op.source, geometry(op.dest)
    yield _same_rank(op, source, op.dest)
    sizes = _extents(formulas, source, Measure.SIZE, len(wanted.sizes))
    for at, size in enumerate(wanted.sizes):
        if size is not None:
            template = f"{{0}} has the size {{value}} in dimension {at}, not {{limit}}"
            yield equal(sizes[at], Quantity(size), Complaint(op, template, (source,)))
    if wanted.is_row_major and is_ranked(source) and geometry(source).is_row_major:
        return
    strides = _extents(formulas, source, Measure.STRIDE, len(wanted.sizes))
    for at, stride in enumerate(wanted.strides):
        if stride is not None or wanted.is_row_major:
            needed = product(sizes[at + 1 :]) if stride is None else Quantity(stride)
            guards = Guard(ONE, sizes[at]), Guard(ZERO, product(sizes))
            yield equal(strides[at], needed, _wrong_stride(op, source, at), *guards)


@_of("memref.dma_start", "affine.dma_start")
def _dma(op: Operation, formulas: Formulas) -> Requirements:
    """It may run on into the next row. The tag is never touched."""
    transfer = transfer_of(op)
    count = formulas[transfer.count]
    copies = Guard(ZERO, count)
    for side in transfer.sides:
        indices, strides = formulas.mapped(side.map, side.operands), formulas.strides(side.array)
        start = sum((index * stride for index, stride in zip(indices, strides, strict=True)), ZERO)
        size, outside = product(formulas.sizes(side.array)), _outside(op, side.array)
        if transfer.stride is None or transfer.chunk is None or not transfer.is_strided(side):
            yield Requirement(start, start + count - 1, size, outside, (copies,))
            continue
        stride, chunk = formulas[transfer.stride], formulas[transfer.chunk]
        complaint = Complaint(op, "the number of elements per stride is not positive")
        yield below(chunk - 1, NO_LIMIT, complaint, copies)
        has_several = copies, Guard(chunk, count)
        yield below(stride, size, outside, *has_several)
        earlier_chunks = apply(Function.QUOTIENT, count - 1, chunk)
        last_start = start + earlier_chunks * stride
        last_length = count - earlier_chunks * chunk
        yield Requirement(start, last_start + last_length - 1, size, outside, (copies,))
        # If chunks overlap, a short last one may end before the one ahead of it.
        yield below(last_start - stride + chunk - 1, size, outside, *has_several)


@_of("memref.copy")
def _copy(op: Any, formulas: Formulas) -> Requirements:
    source, target = op.source, op.destination
    yield _same_rank(op, *((source, target) if is_ranked(target) else (target, source)))
    rank = _rank(source).number if is_ranked(source) else _rank(target).number
    if rank is None:
        return  # `insertion` compares their sizes in a loop.
    given, wanted = (_extents(formulas, each, Measure.SIZE, rank) for each in (target, source))
    for at in range(rank):
        yield equal(given[at], wanted[at], mismatch(op, (target, at), (source, at)))
