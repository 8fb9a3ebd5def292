"""Whether `memref`s overlap each other or themselves: by their origins, or else at run time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, i64
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialects.ext import Intrinsic, build
from ..core.addresses import KEEPS_NO_ADDRESS, VIEWS
from ..core.buffers import Buffer
from ..core.casts import unpack
from ..core.extents import Extent, add, as_value, multiply, product
from .regions import all_of
from .strides import element_size, geometry

ALLOCATIONS = ("memref.alloc", "memref.alloca")


def buffer_of(emit: build.Emitter, array: SSAValue) -> Buffer:
    buffer = unpack(emit, array)
    if isinstance(cast := buffer.start.owner, Operation) and array in cast.operands:
        cast.attributes[KEEPS_NO_ADDRESS] = UnitAttr()
    return buffer


def _origin(array: SSAValue) -> SSAValue:
    while isinstance(op := array.owner, Operation) and op.name in VIEWS and len(op.results) == 1:
        array = op.operands[0]
    return array


def _maker(array: SSAValue) -> str:
    if isinstance(array, BlockArgument):
        function = array.block.parent_op()
        is_entry = function and function.name == "func.func" and array.block.prev_block is None
        return "parameter" if is_entry else ""
    assert isinstance(array.owner, Operation)
    return array.owner.name


def are_apart(first: SSAValue, second: SSAValue) -> bool:
    """Whether their origins show that two arrays share no memory."""
    a, b = _origin(first), _origin(second)
    makers = {_maker(a), _maker(b)}
    if a is b or not makers <= {*ALLOCATIONS, "memref.get_global", "parameter"}:
        return False
    if makers == {"memref.get_global"}:
        assert isinstance(a.owner, Operation) and isinstance(b.owner, Operation)
        return a.owner.properties["name"] != b.owner.properties["name"]
    return not makers.isdisjoint(ALLOCATIONS)


def _axes_outwards(array: SSAValue) -> list[int]:
    """From the shortest stride to the longest, as far as one can tell."""
    known = geometry(array)
    axes = [axis for axis in reversed(range(len(known.sizes))) if known.sizes[axis] != 1]
    if None not in known.strides:
        return sorted(axes, key=lambda axis: abs(known.strides[axis] or 0))
    return axes[::-1] if known.strides[0] == 1 else axes


def has_distinct_elements(array: SSAValue) -> bool:
    """Whether its type shows that no two of its elements share memory."""
    known, run = geometry(array), 1
    if known.is_row_major:
        return True
    for axis in _axes_outwards(array):
        size, stride = known.sizes[axis], known.strides[axis]
        if stride is None or run is None or abs(stride) < run:
            return False
        run = None if size is None else abs(stride) * size
    return True


class _Pair(NamedTuple):
    first: SSAValue
    second: SSAValue
    may_coincide: bool


@dataclass
class Separation:
    """What is left to be tested at run time."""

    pairs: list[_Pair] = field(default_factory=list)
    layouts: list[SSAValue] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.pairs or self.layouts)

    def keep_apart(self, first: SSAValue, second: SSAValue, *, may_coincide: bool = False) -> None:
        """With `may_coincide`, the two may also be the very same elements."""
        may_coincide = may_coincide and element_size(first) == element_size(second)
        pair = _Pair(first, second, may_coincide)
        if not are_apart(first, second) and pair not in self.pairs:
            if _Pair(second, first, may_coincide) not in self.pairs:
                self.pairs.append(pair)

    def keep_elements_distinct(self, array: SSAValue) -> None:
        if not has_distinct_elements(array) and array not in self.layouts:
            self.layouts.append(array)

    def holds(self, emit: build.Emitter) -> SSAValue:
        arrays = [*self.layouts, *(each for pair in self.pairs for each in pair[:2])]
        places = {each: _Place.of(emit, each) for each in dict.fromkeys(arrays)}
        tests = [test for each in self.layouts for test in _nest(emit, each, places[each].buffer)]
        for first, second, may_coincide in self.pairs:
            a, b = places[first], places[second]
            ahead, behind = emit.compare("ule", a.end, b.low), emit.compare("ule", b.end, a.low)
            test = emit.binary(llvm.OrOp, ahead, behind)
            tests.append(
                emit.binary(llvm.OrOp, test, a.coincides(emit, b)) if may_coincide else test
            )
        return all_of(emit, tests)


class _Place(NamedTuple):
    """The addresses are integers."""

    buffer: Buffer
    start: SSAValue
    low: SSAValue
    end: SSAValue

    @staticmethod
    def of(emit: build.Emitter, array: SSAValue) -> "_Place":
        buffer = buffer_of(emit, array)
        start = emit(build.unary(llvm.PtrToIntOp, buffer.start, i64))
        low, end = (
            as_value(emit, add(emit, start, multiply(emit, each, element_size(array))))
            for each in _reach(emit, buffer)
        )
        return _Place(buffer, start, low, end)

    def coincides(self, emit: build.Emitter, other: "_Place") -> SSAValue:
        pairs = zip(self.buffer.strides, other.buffer.strides, strict=True)
        tests = [
            emit.compare("eq", as_value(emit, a), b)
            for a, b in ((self.start, other.start), *pairs)
            if a != b
        ]
        return all_of(emit, tests)


def _reach(emit: build.Emitter, buffer: Buffer) -> tuple[Extent, Extent]:
    """From its lowest element to past its highest. For an empty array any answer will do."""
    if buffer.geometry.is_row_major:
        return 0, product(emit, buffer.sizes)
    low, end = 0, 1
    for size, stride in zip(buffer.sizes, buffer.strides, strict=True):
        last = multiply(emit, add(emit, size, -1), stride)
        if isinstance(stride, int):
            down, up = (last, 0) if stride < 0 else (0, last)
        else:
            ends = as_value(emit, last), as_value(emit, 0)
            down, up = emit.intrinsic(Intrinsic.SMIN, *ends), emit.intrinsic(Intrinsic.SMAX, *ends)
        low, end = add(emit, low, down), add(emit, end, up)
    return low, end


def _nest(emit: build.Emitter, array: SSAValue, buffer: Buffer) -> Iterator[SSAValue]:
    """Tests that each stride steps over all that the shorter ones reach."""
    run: Extent = 1
    for axis in _axes_outwards(array):
        stride = buffer.strides[axis]
        stride = abs(stride) if isinstance(stride, int) else stride
        yield emit.compare("sge", as_value(emit, stride), run)
        run = multiply(emit, stride, buffer.sizes[axis])
