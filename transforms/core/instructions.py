"""What MLIR's `llvm` dialect has beyond the middle level, spelt out as the `.ll` reader does it."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, IntegerType, UnitAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects.core.llvm import CARRIED
from ...dialects.ext import atomics, build, layout
from ...dialects.ext.expressions import Expression
from ...dialects.ext.lanes import is_vector, lane_count, lane_type, with_lanes
from .intrinsics import LowerIntrinsic
from .literals import literal
from .lowering import Lowering, LowerOp, Values


def _carried(*names: str) -> tuple[type[Operation], ...]:
    return tuple(CARRIED[f"llvm.{name}"] for name in names)


def _number(op: Operation, name: str) -> int:
    if not isinstance(found := op.get_attr_or_prop(name), IntegerAttr):
        raise Error(f"'{op.name}' needs the integer '{name}'")
    return found.value.data


def _operands(lowering: Lowering, count: int) -> list[SSAValue]:
    op = lowering.op
    if len(op.operands) != count or len(op.results) != 1:
        raise Error(f"'{op.name}' takes {count} operands and gives one result")
    return lowering.all(op.operands)


def _checked(op: Operation, result: SSAValue) -> Values:
    if (result.type,) != op.result_types:
        raise Error(f"this '{op.name}' gives {result.type}")
    return [result]


def _is_pointer(type_: Attribute) -> bool:
    return isinstance(lane_type(type_), llvm.LLVMPointerType)


def _as_integer(emit: build.Emitter, value: SSAValue) -> SSAValue:
    if not _is_pointer(value.type):
        return value
    kind = llvm.BitcastOp if is_vector(value.type) else llvm.PtrToIntOp
    return emit(build.unary(kind, value, with_lanes(value.type, i64)))


def _from_integer(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    if not isinstance(lane_type(value.type), IntegerType):
        raise Error(f"{value.type} is neither an integer nor a pointer")
    if not _is_pointer(type_):
        return emit.resize(value, type_)
    kind = llvm.BitcastOp if is_vector(type_) else llvm.IntToPtrOp
    return emit(build.unary(kind, emit.resize(value, i64), type_))


class LowerWideComparison(LowerOp):
    """Compares pointers as integers, and vectors of floats with `ext.compare`."""

    roots = _carried("icmp", "fcmp")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        flags = llvm.ICmpPredicateFlag if op.name == "llvm.icmp" else llvm.FCmpPredicateFlag
        if not 0 <= (number := _number(op, "predicate")) < len(flags):
            raise Error(f"'{op.name}' has no predicate {number}")
        a, b = (_as_integer(lowering.emit, each) for each in _operands(lowering, 2))
        return _checked(op, lowering.emit.compare(flags.from_int(number).value, a, b))


class LowerLanewiseSelect(LowerOp):
    """Becomes `ext.blend`."""

    roots = _carried("select")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return _checked(op, lowering.emit.select(*_operands(lowering, 3)))


class LowerPointerCast(LowerOp):
    """Goes by way of `i64`. The address spaces that we accept are all one."""

    roots = _carried("ptrtoint", "inttoptr", "addrspacecast")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        bits = _as_integer(lowering.emit, *_operands(lowering, 1))
        return _checked(op, _from_integer(lowering.emit, bits, op.results[0].type))


def _with_arrays(type_: Attribute) -> Attribute:
    """A type whose members lie where those of `type_` do, with arrays for its vectors."""
    return llvm.LLVMArrayType(lane_count(type_), lane_type(type_)) if is_vector(type_) else type_


class LowerLanewiseAddress(LowerOp):
    """A `getelementptr` of vectors, or into one, as arithmetic on integers."""

    roots = _carried("getelementptr")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        type_, steps = op.attributes.get("elem_type"), op.attributes.get("rawConstantIndices")
        if type_ is None or not isa(steps, DenseArrayBase[IntegerType]):
            raise Error(f"'{op.name}' needs 'elem_type' and 'rawConstantIndices'")
        emit, count = lowering.emit, steps.get_values().count(llvm.GEP_USE_SSA_VAL)
        base, *variable = _operands(lowering, 1 + count)
        (result,) = op.result_types

        def word(value: SSAValue) -> Expression:
            value = emit.resize(_as_integer(emit, value), i64, signed=True)
            is_splat = is_vector(result) and not is_vector(value.type)
            return Expression(emit, emit.splat(value, lane_count(result)) if is_splat else value)

        address = word(base)
        for depth, raw in enumerate(steps.get_values()):
            index = variable.pop(0) if raw == llvm.GEP_USE_SSA_VAL else raw
            outer = _with_arrays(type_) if depth else llvm.LLVMArrayType(1, type_)
            is_member = isinstance(index, int) and 0 <= index < layout.member_count(outer)
            if not is_member and not isinstance(outer, llvm.LLVMArrayType):
                raise Error(f"an index of this '{op.name}' is not a member of {outer}")
            constant, terms = layout.offset_at(outer, [0, index])
            type_ = layout.member_type(outer, index)
            address = sum((word(each) * scale for each, scale in terms), address + constant)
        return _checked(op, _from_integer(emit, address.value, result))


class LowerLiteral(LowerOp):
    """A list or a string becomes an aggregate, and a zero a constant."""

    roots = _carried("mlir.constant", "mlir.zero")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        _operands(lowering, 0)
        (type_,) = op.result_types
        if "value" in op.attributes:
            return [literal(lowering.emit, op.attributes["value"], type_)]
        return [lowering.emit.constant(0, type_)]


class LowerCompareExchange(LowerOp):
    """Becomes `ext.compare_exchange`, with an ordering that covers success and failure."""

    roots = _carried("cmpxchg")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        emit, (address, expected, desired) = lowering.emit, _operands(lowering, 3)
        size = layout.size_of(expected.type)
        if expected.type not in atomics.ATOMIC_TYPES:
            raise Error(f"an atomic access to {expected.type} is not supported")
        if "alignment" in op.attributes and 0 < _number(op, "alignment") < size:
            raise Error("an atomic access that is not aligned to its size is not supported")
        on_success, on_failure = (
            atomics.ordering_numbered(_number(op, f"{case}_ordering"))
            for case in ("success", "failure")
        )
        ordering = atomics.covering(on_success, on_failure)
        exchange = atomics.CompareExchangeOp(address, expected, desired, ordering)
        if "volatile_" in op.attributes:
            exchange.volatile = UnitAttr()
        found = emit(exchange)
        held = emit.compare("eq", _as_integer(emit, found), _as_integer(emit, expected))
        return _checked(op, build.pair(emit, found, held))


PATTERNS = (
    LowerWideComparison,
    LowerLanewiseSelect,
    LowerPointerCast,
    LowerLanewiseAddress,
    LowerLiteral,
    LowerCompareExchange,
    LowerIntrinsic,
)
