"""Fast constructors for the middle level.

They skip IRDL's checks and intern their attributes. Each op gets exactly the properties that
xDSL's parser would give it, so built and parsed ops compare equal. Where LLVM's
instruction takes vectors, so does its constructor.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i1,
    i8,
    i16,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...ir import create, links
from .intrinsics import Intrinsic, IntrinsicOp
from .lanes import (
    FloatLane,
    bits_of,
    has_integer_lanes,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    vector_type,
    with_lanes,
)
from .layout import alignment_of, member_type
from .vector_ops import BlendOp, CompareOp, ExtractElementOp, SplatOp, VectorConstantOp

PTR = llvm.LLVMPointerType()
VOID = llvm.LLVMVoidType()
NSW, NUW = 1, 2
"""The bits of `overflowFlags`."""

_COMMON = {type_.width.data: type_ for type_ in (i1, i8, i16, i32, i64)}
symbol = lru_cache(maxsize=4096)(SymbolRefAttr)
_linkage = cache(llvm.LinkageAttr)
_UNIT = UnitAttr()
_STRICT = {"fastmathFlags": llvm.FastMathAttr(None)}
_ICMP = {p.value: {"predicate": IntegerAttr(p.to_int(), i64)} for p in llvm.ICmpPredicateFlag}
_FCMP = {
    p.value: {"predicate": IntegerAttr(p.to_int(), i64), **_STRICT} for p in llvm.FCmpPredicateFlag
}
_ICMP_NAMES, _FCMP_NAMES = tuple(_ICMP), tuple(_FCMP)
_OVERFLOW = [{"overflowFlags": IntegerAttr(flags, i32)} for flags in range(4)]
_LOAD = {"ordering": IntegerAttr(0, i64)}
DEFAULT_PROPERTIES: dict[type[Operation], Mapping[str, Attribute]] = {
    **dict.fromkeys((llvm.AddOp, llvm.SubOp, llvm.MulOp, llvm.ShlOp), _OVERFLOW[0]),
    **dict.fromkeys((llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp), _STRICT),
    **dict.fromkeys((llvm.FRemOp, llvm.FNegOp, llvm.SelectOp), _STRICT),
    llvm.TruncOp: {"overflowFlags": llvm.OverflowAttr(None)},
}
_CALL = {
    **_STRICT,
    "CConv": llvm.CallingConventionAttr("ccc"),
    "TailCallKind": llvm.TailCallKindAttr(llvm.TailCallKind.NONE),
    "op_bundle_sizes": DenseArrayBase.from_list(i32, ()),
}
_NONE: dict[str, Attribute] = {}


@cache
def integer_type(width: int) -> IntegerType:
    return _COMMON.get(width) or IntegerType(width)


@lru_cache(maxsize=4096)
def _dense(*values: int) -> DenseArrayBase:
    return DenseArrayBase.from_list(i32, values)


@lru_cache(maxsize=8192)
def integer_attribute(value: int, width: int) -> IntegerAttr:
    """`value` wrapped to a signed integer of `width` bits; so `true` is -1."""
    sign = 1 << (width - 1)
    return IntegerAttr((value + sign) % (sign * 2) - sign, integer_type(width))


def constant(value: int | float, type_: Attribute) -> Operation:
    """An integer, which wraps, a float, or the null pointer. A vector has it in each lane."""
    if type(type_) is IntegerType:
        attribute = integer_attribute(int(value), type_.width.data)
    elif isinstance(type_, FloatLane):
        attribute = FloatAttr(float(value), type_)
    elif is_vector(type_):
        return vector_constant([value], type_)
    else:
        assert not value
        return create(llvm.ZeroOp, result_types=(type_,))
    return create(llvm.ConstantOp, result_types=(type_,), properties={"value": attribute})


def vector_constant(numbers: Sequence[int | float], type_: Attribute) -> Operation:
    """A number for each lane, or one for all. `VectorConstantOp` itself takes their bits."""
    return VectorConstantOp([bits_of(each, lane_type(type_)) for each in numbers], type_)


def constant_bits(vector: SSAValue) -> tuple[int, ...] | None:
    """The unsigned bits of each lane of an `ext.constant`; None for any other value."""
    if type(op := vector.owner) is not VectorConstantOp:
        return None
    return op.bits.data * (lane_count(vector.type) // len(op.bits.data))


def integer_value(value: SSAValue) -> int | None:
    """The signed value of an `llvm.mlir.constant` integer; None for any other value."""
    if type(op := value.owner) is llvm.ConstantOp:
        attribute = op.properties["value"]
        if type(attribute) is IntegerAttr:
            return attribute.value.data
    return None


def undef(type_: Attribute) -> Operation:
    return create(llvm.UndefOp, result_types=(type_,))


def binary(kind: type[Operation], lhs: SSAValue, rhs: SSAValue, overflow: int = 0) -> Operation:
    """Integer or float arithmetic. `overflow` is `NSW`, `NUW` or both, for the ops that have it."""
    properties = _OVERFLOW[overflow] if overflow else DEFAULT_PROPERTIES.get(kind, _NONE)
    return create(kind, operands=(lhs, rhs), result_types=(lhs.type,), properties=properties)


def unary(kind: type[Operation], value: SSAValue, type_: Attribute | None = None) -> Operation:
    """A conversion to `type_`, or `llvm.fneg`."""
    result = value.type if type_ is None else type_
    properties = DEFAULT_PROPERTIES.get(kind, _NONE)
    return create(kind, operands=(value,), result_types=(result,), properties=properties)


def compare(predicate: str, lhs: SSAValue, rhs: SSAValue) -> Operation:
    """`llvm.icmp` or `llvm.fcmp`, by the operands' type. Vectors give a mask of `i1`."""
    if is_vector(lhs.type):
        mask = with_lanes(lhs.type, i1)
        if predicate in ("_true", "_false"):
            return constant(predicate == "_true", mask)
        return CompareOp(predicate, lhs, rhs, mask)
    kind, table = (llvm.ICmpOp, _ICMP) if type(lhs.type) is IntegerType else (llvm.FCmpOp, _FCMP)
    return create(kind, operands=(lhs, rhs), result_types=(i1,), properties=table[predicate])


def predicate_of(op: Operation) -> str:
    """The name of the predicate of an `llvm.icmp`, `llvm.fcmp` or `ext.compare`."""
    if type(op) is CompareOp:
        return op.predicate.data
    number = op.properties["predicate"]
    assert isinstance(number, IntegerAttr)
    return (_ICMP_NAMES if type(op) is llvm.ICmpOp else _FCMP_NAMES)[number.value.data]


def select(condition: SSAValue, then: SSAValue, otherwise: SSAValue) -> Operation:
    if is_vector(condition.type):
        return BlendOp(condition, then, otherwise)
    operands = (condition, then, otherwise)
    return create(llvm.SelectOp, operands=operands, result_types=(then.type,), properties=_STRICT)


def alloca(type_: Attribute, count: SSAValue, alignment: int | None = None) -> Operation:
    aligned = integer_attribute(alignment or alignment_of(type_), 64)
    properties = {"elem_type": type_, "alignment": aligned}
    return create(llvm.AllocaOp, operands=(count,), result_types=(PTR,), properties=properties)


def load(address: SSAValue, type_: Attribute, alignment: int | None = None) -> Operation:
    """`alignment` is needed only where it is less than the type's."""
    op = create(llvm.LoadOp, operands=(address,), result_types=(type_,), properties=_LOAD)
    if alignment is not None:
        op.properties["alignment"] = integer_attribute(alignment, 64)
    return op


def store(value: SSAValue, address: SSAValue, alignment: int | None = None) -> Operation:
    op = create(llvm.StoreOp, operands=(value, address), properties=_LOAD)
    if alignment is not None:
        op.properties["alignment"] = integer_attribute(alignment, 64)
    return op


def fits_gep(index: int) -> bool:
    """Whether `gep` can hold this index as a constant."""
    return llvm.GEP_USE_SSA_VAL < index < -llvm.GEP_USE_SSA_VAL


def gep(
    base: SSAValue, type_: Attribute, indices: Sequence[int | SSAValue], inbounds: bool = True
) -> Operation:
    raw = [index if isinstance(index, int) else llvm.GEP_USE_SSA_VAL for index in indices]
    properties = {
        "rawConstantIndices": _dense(*raw),
        "elem_type": type_,
        "noWrapFlags": integer_attribute(0, 32),
    }
    if inbounds:
        properties["inbounds"] = _UNIT
    operands = [base, *(index for index in indices if not isinstance(index, int))]
    return create(llvm.GEPOp, operands=operands, result_types=(base.type,), properties=properties)


def extract(aggregate: SSAValue, position: Sequence[int]) -> Operation:
    type_ = reduce(member_type, position, aggregate.type)
    return llvm.ExtractValueOp(DenseArrayBase.from_list(i64, position), aggregate, type_)


def insert(aggregate: SSAValue, value: SSAValue, position: Sequence[int]) -> Operation:
    return llvm.InsertValueOp(DenseArrayBase.from_list(i64, position), aggregate, value)


def splat(scalar: SSAValue, count: int) -> Operation:
    """Of a constant, an `ext.constant`."""
    type_, op = vector_type(scalar.type, count), scalar.owner
    if type(op) is llvm.ConstantOp and isinstance(op.value, IntegerAttr | FloatAttr):
        if (number := op.value.value.data) == number:  # Python may change a NaN's bits.
            return vector_constant([number], type_)
    return create(SplatOp, (scalar,), (type_,))


def shuffle(first: SSAValue, second: SSAValue, picks: Sequence[int]) -> Operation:
    """The lanes that `picks` number, counting on through `second`. For -1, any value."""
    type_, properties = vector_type(lane_type(first.type), len(picks)), {"mask": _dense(*picks)}
    return create(llvm.ShuffleVectorOp, (first, second), (type_,), properties)


def address_of(name: str) -> Operation:
    return create(llvm.AddressOfOp, result_types=(PTR,), properties={"global_name": symbol(name)})


def call(
    callee: str | SSAValue,
    arguments: Sequence[SSAValue],
    result: Attribute | None = None,
    variadic: llvm.LLVMFunctionType | None = None,
) -> Operation:
    """A call by name or through a pointer. `variadic` is the type of a callee that is variadic."""
    properties: dict[str, Attribute] = dict(_CALL)
    if isinstance(callee, str):
        properties["callee"] = symbol(callee)
    else:
        arguments = [callee, *arguments]
    if variadic is not None:
        properties["var_callee_type"] = variadic
    properties["operandSegmentSizes"] = _dense(len(arguments), 0)
    results = () if result is None or type(result) is llvm.LLVMVoidType else (result,)
    return create(llvm.CallOp, operands=arguments, result_types=results, properties=properties)


def br(target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
    return create(llvm.BrOp, operands=arguments, successors=(target,))


def cond_br(
    condition: SSAValue,
    then: Block,
    otherwise: Block,
    then_arguments: Sequence[SSAValue] = (),
    otherwise_arguments: Sequence[SSAValue] = (),
) -> Operation:
    sizes = _dense(1, len(then_arguments), len(otherwise_arguments))
    return create(
        llvm.CondBrOp,
        operands=(condition, *then_arguments, *otherwise_arguments),
        successors=(then, otherwise),
        properties={"operandSegmentSizes": sizes},
    )


def ret(value: SSAValue | None = None) -> Operation:
    return create(llvm.ReturnOp, operands=() if value is None else (value,))


@lru_cache(maxsize=4096)
def function_type(
    inputs: tuple[Attribute, ...], output: Attribute, is_variadic: bool = False
) -> llvm.LLVMFunctionType:
    return llvm.LLVMFunctionType(inputs, output, is_variadic)


def function(
    name: str, type_: llvm.LLVMFunctionType, linkage: str = "external", body: Region | None = None
) -> llvm.FuncOp:
    """A definition, or without `body` a declaration."""
    properties = {
        "sym_name": StringAttr(name),
        "function_type": type_,
        "CConv": _CALL["CConv"],
        "linkage": _linkage(linkage),
        "visibility_": integer_attribute(0, 64),
    }
    op = create(llvm.FuncOp, properties=properties)
    op.add_region(Region() if body is None else body)
    return op


def variable(name: str, type_: Attribute, linkage: str) -> llvm.GlobalOp:
    """A global without a value so far."""
    properties = {
        "global_type": type_,
        "sym_name": StringAttr(name),
        "linkage": _linkage(linkage),
        "addr_space": integer_attribute(0, 32),
    }
    op = create(llvm.GlobalOp, properties=properties)
    op.add_region(Region())
    return op


class Emitter:
    """Inserts ops at the end of `block`, or ahead of `before`, and gives them `location`."""

    __slots__ = ("before", "block", "location")

    def __init__(
        self, block: Block, before: Operation | None = None, location: LocationAttr | None = None
    ) -> None:
        self.block = block
        self.before = before
        self.location = location

    @classmethod
    def ahead_of(cls, op: Operation) -> "Emitter":
        assert op.parent is not None
        return cls(op.parent, op, op.location)

    @contextmanager
    def standing_for(self, op: Operation) -> Iterator[None]:
        """What is inserted meanwhile gets the location of `op`."""
        outer, self.location = self.location, op.location
        try:
            yield
        finally:
            self.location = outer

    def insert(self, op: Operation) -> Operation:
        if self.location is not None:
            op.location = self.location
        if self.before is None:
            links.link_last(op, self.block)
        else:
            self.block.insert_op_before(op, self.before)
        return op

    def __call__(self, op: Operation) -> SSAValue:
        """Insert an op for its result."""
        return self.insert(op).results[0]

    def constant(self, value: int | float, type_: Attribute) -> SSAValue:
        return self(constant(value, type_))

    def _operand(self, value: SSAValue | int | float, like: SSAValue) -> SSAValue:
        return self.constant(value, like.type) if isinstance(value, int | float) else value

    def binary(self, kind: type[Operation], lhs: SSAValue, rhs: SSAValue | int | float) -> SSAValue:
        return self(binary(kind, lhs, self._operand(rhs, lhs)))

    def compare(self, predicate: str, lhs: SSAValue, rhs: SSAValue | int | float) -> SSAValue:
        return self(compare(predicate, lhs, self._operand(rhs, lhs)))

    def select(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue | int) -> SSAValue:
        return self(select(condition, then, self._operand(otherwise, then)))

    def intrinsic(self, intrinsic: Intrinsic, *args: SSAValue) -> SSAValue:
        return self(IntrinsicOp(intrinsic, *args))

    def resize(self, value: SSAValue, type_: Attribute, signed: bool = False) -> SSAValue:
        """An integer, or each lane, truncated or extended to `type_` or to its lanes."""
        assert has_integer_lanes(value.type) and has_integer_lanes(type_)
        growth = lane_bits(type_) - lane_bits(value.type)
        if not growth:
            return value
        kind = llvm.TruncOp if growth < 0 else llvm.SExtOp if signed else llvm.ZExtOp
        return self(unary(kind, value, with_lanes(value.type, lane_type(type_))))

    def bitcast(self, value: SSAValue, type_: Attribute) -> SSAValue:
        return value if value.type == type_ else self(unary(llvm.BitcastOp, value, type_))

    def splat(self, scalar: SSAValue, count: int) -> SSAValue:
        return self(splat(scalar, count))

    def _index(self, index: SSAValue | int) -> SSAValue:
        return self.constant(index, i32) if isinstance(index, int) else index

    def extract_lane(self, vector: SSAValue, index: SSAValue | int) -> SSAValue:
        operands = (vector, self._index(index))
        return self(create(ExtractElementOp, operands, (lane_type(vector.type),)))

    def insert_lane(self, vector: SSAValue, scalar: SSAValue, index: SSAValue | int) -> SSAValue:
        operands = (vector, scalar, self._index(index))
        return self(create(llvm.InsertElementOp, operands, (vector.type,)))

    def shuffle(self, first: SSAValue, second: SSAValue, picks: Sequence[int]) -> SSAValue:
        return self(shuffle(first, second, picks))

    def offset(self, address: SSAValue, offset: int, inbounds: bool = True) -> SSAValue:
        """`address` plus a number of bytes."""
        if not offset:
            return address
        index = offset if fits_gep(offset) else self.constant(offset, i64)
        return self(gep(address, integer_type(8), [index], inbounds))


def pair(emit: Emitter, first: SSAValue, second: SSAValue) -> SSAValue:
    """The struct of two values."""
    value = emit(undef(llvm.LLVMStructType.from_type_list([first.type, second.type])))
    return emit(insert(emit(insert(value, first, [0])), second, [1]))
