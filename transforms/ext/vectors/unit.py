"""What a CPU can do with vectors. One table both guides legalisation and selects instructions."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import (
    has_float_lanes,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    total_bits,
)
from ....dialects.ext.masked import MaskedAccess, Scattered
from ....dialects.interfaces import BRANCH
from ....ir import operands_of, type_of

SHIFTS = (llvm.ShlOp, llvm.LShrOp, llvm.AShrOp)
PASSING_ON = (llvm.CallOp, ext.InvokeOp, llvm.ReturnOp, llvm.InsertValueOp, llvm.ExtractValueOp)
"""The ops that hand whole vectors to and from other functions."""
_MOVING = (
    *(llvm.LoadOp, llvm.StoreOp, ext.VolatileLoadOp, ext.VolatileStoreOp),
    *(llvm.UndefOp, ext.FreezeOp, ext.BarrierOp, ext.AssemblyOp, *PASSING_ON),
)

Select = Callable[[Any, Any], SSAValue | None]
"""Takes a selector and an op, emits instructions, and gives the result's register."""
_Select = TypeVar("_Select", bound=Select)


class Form(NamedTuple):
    """An operation on one type.

    | `name` | Is |
    |---|---|
    | `add`, `fneg`, `smin`, `sadd.sat`, ... | The op or the intrinsic of that name |
    | `sgt`, `foeq`, ... | `ext.compare`, giving a mask whose lanes are as wide as its operands' |
    | `blend`, `masked_load`, `masked_store`, `mask_bits` | That op, taking such a mask |
    | `shl.constant`, `shl.splat`, ... | A shift of all lanes by one count; a constant is in range |
    | `sext`, `sitofp`, `bitcast`, ... | A conversion to `other` |
    | `gather`, `scatter` | With indices of the type `other` |
    | `shufflevector` | To `other` if the length changes, for the picks that `shuffles` allows |
    | `reduce.add`, ... | `ext.reduce`, in any order and without a first value |
    | `target` | Any `ext.target` whose widest vector this is |
    | `constant`, `splat`, `extractelement`, `insertelement` | Needed for each register type |
    """

    name: str
    type: Attribute
    other: Attribute | None = None


class VectorUnit:
    """`registers` are the vector types that fit one, which may be its lower part. On those, loads,
    stores and bitcasts of one size are taken for granted.

    `shuffles(type, picks)` says whether a `shufflevector` form serves these picks, and
    `shuffle_cost` what they cost, where that is not the same for all.
    """

    def __init__(
        self,
        registers: Sequence[Attribute] = (),
        shuffles: Callable[[Attribute, Sequence[int]], bool] = lambda type_, picks: True,
        register_count: int = 16,
        shuffle_cost: Callable[[Attribute, Sequence[int]], int] | None = None,
    ) -> None:
        self.register_count = register_count
        self._costs: dict[Form, int] = {}
        self.registers = tuple(registers)
        self._shuffles = shuffles
        self._shuffle_cost = shuffle_cost
        self._forms: dict[Form, Select] = {}
        self._counts: dict[Attribute, list[int]] = {}
        for each in sorted(registers, key=lane_count, reverse=True):
            self._counts.setdefault(lane_type(each), []).append(lane_count(each))

    def add(
        self,
        name: str,
        select: Select,
        *types: Attribute,
        other: Attribute | None = None,
        cost: int = 1,
    ) -> None:
        """`cost` is how many simple instructions take as long in a loop."""
        for form in (Form(name, each, other) for each in types):
            self._forms[form], self._costs[form] = select, cost

    def selects(
        self, name: str, *types: Attribute, other: Attribute | None = None, cost: int = 1
    ) -> Callable[[_Select], _Select]:
        """`add`, as a decorator."""

        def register(select: _Select) -> _Select:
            self.add(name, select, *types, other=other, cost=cost)
            return select

        return register

    def counts(self, element: Attribute) -> Sequence[int]:
        """How many such lanes a register can be taken to have, the most first."""
        return self._counts.get(element, ())

    def holds(self, type_: Attribute) -> bool:
        return lane_count(type_) in self.counts(lane_type(type_)) if is_vector(type_) else True

    def has(self, form: Form) -> bool:
        return form in self._forms

    def has_shuffle(self, type_: Attribute, picks: Sequence[int]) -> bool:
        return self.has(_shuffle_form(type_, picks)) and self._shuffles(type_, picks)

    def selection(self, op: Operation) -> Select | None:
        """The code for the most particular form that `op` has."""
        if type(op) is llvm.ShuffleVectorOp and not self.has_shuffle(op.v1.type, picks_of(op)):
            return None
        return next((self._forms[form] for form in forms_of(op) if self.has(form)), None)

    def cost(self, op: Operation) -> int:
        """Of an op that it `takes`. Constants are made outside loops."""
        if not vector_types(op) or type(op) in (ext.VectorConstantOp, llvm.BitcastOp):
            return 0
        if type(op) is llvm.ShuffleVectorOp and self._shuffle_cost is not None:
            return self._shuffle_cost(op.v1.type, picks_of(op))
        return next((self._costs[form] for form in forms_of(op) if self.has(form)), 1)

    def takes(self, op: Operation) -> bool:
        """Whether `op` can be selected as it stands."""
        types = vector_types(op)
        if not all(map(self.holds, types)):
            return False
        return not types or needs_no_form(op) or self.selection(op) is not None


NO_VECTORS = VectorUnit()


def vector_types(op: Operation) -> list[Attribute]:
    types = map(type_of, (*operands_of(op), *op.results))
    return [each for each in types if type(each) is VectorType]


def needs_no_form(op: Operation) -> bool:
    """Whether `op` only moves its vectors, whatever their lanes are."""
    if type(op) is llvm.BitcastOp:
        return is_vector(op.arg.type) and is_vector(op.result.type)
    return type(op) in _MOVING or BRANCH[type(op)] is not None


def picks_of(op: llvm.ShuffleVectorOp) -> Sequence[int]:
    return op.mask.get_values()


def mask_lane(type_: Attribute) -> Attribute:
    """The lane of a mask that goes with this type in a register."""
    return build.integer_type(lane_bits(type_))


def uniform_bits(vector: SSAValue) -> int | None:
    """The bits of a constant whose lanes are all alike."""
    op = vector.owner
    return op.bits.data[0] if type(op) is ext.VectorConstantOp and len(op.bits.data) == 1 else None


def comparison_name(predicate: str, type_: Attribute) -> str:
    return f"f{predicate}" if has_float_lanes(type_) else predicate


def _shuffle_form(type_: Attribute, picks: Sequence[int]) -> Form:
    is_resized = len(picks) != lane_count(type_)
    other = build.vector_type(lane_type(type_), len(picks)) if is_resized else None
    return Form("shufflevector", type_, other)


def _fits(mask: SSAValue, data: SSAValue) -> bool:
    return lane_bits(mask.type) == lane_bits(data.type)


def forms_of(op: Operation) -> Iterator[Form]:
    """The most particular first."""
    name = op.name.partition(".")[2]
    match op:
        case ext.VectorConstantOp() | ext.SplatOp() | llvm.SelectOp():
            yield Form(name, op.results[0].type)
        case ext.ExtractElementOp() | llvm.InsertElementOp():
            if build.integer_value(op.index) in range(lane_count(op.vector.type)):
                yield Form(name, op.vector.type)
        case llvm.ShuffleVectorOp():
            yield _shuffle_form(op.v1.type, picks_of(op))
        case ext.CompareOp():
            if _fits(op.result, op.lhs):
                yield Form(comparison_name(op.predicate.data, op.lhs.type), op.lhs.type)
        case ext.BlendOp():
            if _fits(op.mask, op.result):
                yield Form(name, op.result.type)
        case MaskedAccess():
            if _fits(op.mask, op.data):
                indices = op.indices.type if isinstance(op, Scattered) else None
                yield Form(name, op.data.type, indices)
        case ext.ReduceOp():
            if op.start is None and not op.is_ordered:
                yield Form(f"{name}.{op.reduction}", op.vector.type)
        case ext.TargetOp():
            yield Form(name, max(vector_types(op), key=total_bits))
        case ext.MaskBitsOp():
            yield Form(name, op.mask.type)
        case ext.IntrinsicOp():
            yield Form(op.intrinsic.value, op.result.type)
        case _ if op.operands and op.results:
            source, result = op.operands[0].type, op.results[0].type
            if isinstance(op, SHIFTS):
                if 0 < (uniform_bits(op.rhs) or 0) < lane_bits(source):
                    yield Form(f"{name}.constant", source)
                if type(op.rhs.owner) is ext.SplatOp:
                    yield Form(f"{name}.splat", source)
            yield Form(name, source, None if result == source else result)
        case _:
            pass
