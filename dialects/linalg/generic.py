"""Any structured `linalg` op, seen as the `linalg.generic` that does the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    LocationAttr,
    MemRefType,
    TensorType,
)
from xdsl.dialects.linalg.abstract_ops import NamedOperation
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Data, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap
from xdsl.utils.hints import isa

from ...diagnostics import Error
from .bodies import BODIES, Body
from .named import ELEMENTWISE, NAMED, WINDOW_LOOPS, Named

STRUCTURED = frozenset(
    {f"linalg.{name}" for name in ("generic", "map", "reduce", "transpose", "broadcast")}
    | {"linalg.elementwise", *NAMED}
)


def is_structured(op: Operation | type[Operation]) -> bool:
    return op.name in STRUCTURED


def shape_of(value: SSAValue) -> Sequence[int]:
    """Empty for a scalar."""
    return value.type.get_shape() if isinstance(value.type, MemRefType | TensorType) else ()


def element_of(value: SSAValue) -> Attribute:
    type_ = value.type
    return type_.get_element_type() if isa(type_, MemRefType | TensorType) else type_


class Dimension(NamedTuple):
    operand: int
    axis: int


@dataclass(frozen=True)
class Generic:
    op: Operation
    inputs: Sequence[SSAValue]
    outputs: Sequence[SSAValue]
    maps: Sequence[AffineMap]
    """From the loops to the subscripts of each operand, the inputs first."""
    iterators: Sequence[IteratorType]

    def loop_sources(self) -> list[Dimension]:
        """For each loop, a dimension that it alone subscripts: a static one if there is any."""
        shapes = [shape_of(each) for each in self.op.operands]
        mismatch = Error(f"the operands of '{self.op.name}' do not match")
        expected = [(len(self.iterators), 0, len(shape)) for shape in shapes]
        if [(m.num_dims, m.num_symbols, len(m.results)) for m in self.maps] != expected:
            raise mismatch
        sources: dict[int, Dimension] = {}
        counts: dict[int, int] = {}
        for operand, map_ in enumerate(self.maps):
            for axis, subscript in enumerate(map_.results):
                if not isinstance(subscript, AffineDimExpr):
                    continue
                loop, size = subscript.position, shapes[operand][axis]
                if size == DYNAMIC_INDEX:
                    sources.setdefault(loop, Dimension(operand, axis))
                elif counts.setdefault(loop, size) == size:
                    sources[loop] = Dimension(operand, axis)
                else:
                    raise mismatch
        if len(sources) != len(self.iterators):
            raise mismatch
        if len(counts) == len(sources) and all(counts.values()):
            last = [counts[loop] - 1 for loop in range(len(counts))]
            for map_, shape in zip(self.maps, shapes, strict=True):
                for index, size in zip(map_.eval(last, []), shape, strict=True):
                    if size != DYNAMIC_INDEX and not 0 <= index < size:
                        raise mismatch
        return [sources[loop] for loop in range(len(sources))]

    def body(self) -> Region:
        """The body that MLIR would run. It is the op's own region, unless xDSL made that up."""
        op = self.op
        if isinstance(op, NamedOperation) and _has_default_body(op):
            attributes = {**op.attributes, **op.properties}
            return named_body(op.name, op.operands, attributes, op.location)
        return op.regions[0]

    def visits_once(self, operand: int) -> bool:
        """Whether each iteration has an element of the operand to itself, and none is left out."""
        results = self.maps[operand].results
        loops = {each.position for each in results if isinstance(each, AffineDimExpr)}
        return len(loops) == len(results) == len(self.iterators)

    def overwrites(self, operand: int) -> bool:
        """Whether nothing that an output held before matters."""
        arguments = self.body().block.args
        is_unused = operand < len(arguments) and arguments[operand].first_use is None
        return is_unused and self.visits_once(operand)


def generic_of(op: Operation) -> Generic:
    inputs = _input_count(op)
    if len(op.regions) != 1 or not 0 <= inputs <= len(op.operands):
        raise Error(f"'{op.name}' needs a body and an output")
    maps = _maps(op)
    if isa(given := op.get_attr_or_prop("iterator_types"), ArrayAttr[IteratorTypeAttr]):
        iterators = [each.data for each in given]
    else:
        kept = maps[-1].used_dims()
        iterators = [
            IteratorType.PARALLEL if loop in kept else IteratorType.REDUCTION
            for loop in range(maps[-1].num_dims)
        ]
    return Generic(op, op.operands[:inputs], op.operands[inputs:], maps, iterators)


def named_body(
    name: str,
    operands: Sequence[SSAValue],
    attributes: Mapping[str, Attribute],
    location: LocationAttr,
) -> Region:
    """The body that the custom syntax of an op leaves out."""
    named = _description(name, attributes)
    if len(operands) != named.inputs + 1:
        raise Error(f"'{name}' takes {named.inputs} input(s) and one output")
    body = Body(name, [element_of(each) for each in operands], location)
    body.casts_unsigned = "cast_unsigned" in str(attributes.get("cast"))
    result = BODIES[named.body](body, named.body)
    if result.type != body.output.type:
        raise Error(f"the operands of '{name}' need one element type")
    return body.yielding(result)


def _description(name: str, attributes: Mapping[str, Attribute]) -> Named:
    if name != "linalg.elementwise":
        return NAMED.get(name) or Named("copy", 1)  # A transpose or a broadcast only moves.
    kind = attributes.get("kind")
    if not isinstance(kind, Data) or kind.data not in ELEMENTWISE:
        raise Error(f"'{name}' needs a 'kind'")
    return Named(kind.data, ELEMENTWISE[kind.data])


def _has_default_body(op: NamedOperation) -> bool:
    try:
        default = op.get_hidden_region(op.inputs, op.outputs)
    except (AssertionError, IndexError, TypeError):  # xDSL has no body for these operands.
        return False
    is_default = default.is_structurally_equivalent(op.body)
    default.erase()
    return is_default


def _input_count(op: Operation) -> int:
    if op.name == "linalg.generic":
        return _integers(op, "operandSegmentSizes")[0]
    if op.name == "linalg.reduce":
        return len(op.operands) // 2 if op.operands else -1
    return len(op.operands) - 1


def _integers(op: Operation, name: str) -> Sequence[int]:
    found = op.get_attr_or_prop(name)
    if not isinstance(found, DenseArrayBase) and not isa(found, DenseIntElementsAttr):
        raise Error(f"'{op.name}' needs integers for '{name}'")
    return [int(each) for each in found.get_values()]


def projection(loops: int, kept: Sequence[int]) -> AffineMap:
    return AffineMap(loops, 0, tuple(map(AffineExpr.dimension, kept)))


def _maps(op: Operation) -> Sequence[AffineMap]:
    given = op.get_attr_or_prop("indexing_maps")
    if isa(given, ArrayAttr[AffineMapAttr]) and (given or op.name == "linalg.generic"):
        return [each.data for each in given]
    if op.name in ("linalg.generic", "linalg.contract"):
        raise Error(f"'{op.name}' needs 'indexing_maps'")
    if op.name in NAMED and NAMED[op.name].subscripts:
        return _default_maps(op)
    rank = len(shape_of(op.operands[0 if op.name == "linalg.reduce" else -1]))
    identity = AffineMap.identity(rank)
    if op.name == "linalg.transpose":
        order = _integers(op, "permutation")
        if sorted(order) != [*range(rank)]:
            raise Error(f"'{op.name}' needs a permutation of its operands' dimensions")
        return [projection(rank, [order.index(axis) for axis in range(rank)]), identity]
    if op.name in ("linalg.broadcast", "linalg.reduce"):
        dropped = _integers(op, "dimensions")
        smaller = projection(rank, [loop for loop in range(rank) if loop not in dropped])
        if op.name == "linalg.broadcast":
            return [smaller, identity]
        return [identity] * _input_count(op) + [smaller] * _input_count(op)
    return [identity if shape_of(each) else projection(rank, ()) for each in op.operands]


def _default_maps(op: Operation) -> list[AffineMap]:
    """Those that the table gives a named op with subscripts."""
    named = NAMED[op.name]
    letters = {letter: AffineExpr.dimension(at) for at, letter in enumerate(named.loops)}
    windows = [letter for letter in WINDOW_LOOPS if letter in named.subscripts]
    strides, dilations = (_steps(op, name, len(windows)) for name in ("strides", "dilations"))
    for letter, stride, dilation in zip(windows, strides, dilations, strict=True):
        corner, within = letters[letter.lower()], letters[WINDOW_LOOPS[letter]]
        letters[letter] = _scaled(corner, stride) + _scaled(within, dilation)
    return [
        AffineMap(len(named.loops), 0, tuple(letters[letter] for letter in operand))
        for operand in named.subscripts.replace("->", ",").split(",")
    ]


def _scaled(loop: AffineExpr, factor: int) -> AffineExpr:
    return loop if factor == 1 else loop * factor


def _steps(op: Operation, name: str, count: int) -> Sequence[int]:
    if op.get_attr_or_prop(name) is None:
        return [1] * count
    if len(steps := _integers(op, name)) != count:
        raise Error(f"'{op.name}' takes {count} '{name}'")
    return steps
