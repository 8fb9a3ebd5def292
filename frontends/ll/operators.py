"""The pure operators, which instructions and constant expressions share."""

from collections.abc import Collection, Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BFloat16Type,
    Float16Type,
    Float32Type,
    Float64Type,
    IntegerType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.fast_math import flags_named, permit
from ...dialects.ext.lanes import is_vector, lane_bits, lane_type, total_bits, with_lanes
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.types import Type
from .constants import Expression
from .type_table import Types

_INT, _FLOAT, _POINTER = "an integer", "a float", "a pointer"
_CLASSES: dict[type, str] = {
    IntegerType: _INT,
    Float16Type: _FLOAT,
    BFloat16Type: _FLOAT,
    Float32Type: _FLOAT,
    Float64Type: _FLOAT,
    llvm.LLVMPointerType: _POINTER,
}
BINARY: dict[str, type[Operation]] = {
    kind.name.removeprefix("llvm."): kind
    for kind in (
        *(llvm.AddOp, llvm.SubOp, llvm.MulOp, llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp),
        *(llvm.AndOp, llvm.OrOp, llvm.XOrOp, llvm.ShlOp, llvm.LShrOp, llvm.AShrOp),
        *(llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp, llvm.FRemOp),
    )
}
# Each with what it takes and gives, and whether the result is narrower (-1) or wider (1).
_CASTS: dict[str, tuple[type[Operation], str, str, int]] = {
    "trunc": (llvm.TruncOp, _INT, _INT, -1),
    "zext": (llvm.ZExtOp, _INT, _INT, 1),
    "sext": (llvm.SExtOp, _INT, _INT, 1),
    "fptrunc": (llvm.FPTruncOp, _FLOAT, _FLOAT, -1),
    "fpext": (llvm.FPExtOp, _FLOAT, _FLOAT, 1),
    "fptosi": (ext.FPToSIOp, _FLOAT, _INT, 0),
    "fptoui": (ext.FPToUIOp, _FLOAT, _INT, 0),
    "sitofp": (llvm.SIToFPOp, _INT, _FLOAT, 0),
    "uitofp": (ext.UIToFPOp, _INT, _FLOAT, 0),
    "ptrtoint": (llvm.PtrToIntOp, _POINTER, _INT, 0),
    "inttoptr": (llvm.IntToPtrOp, _INT, _POINTER, 0),
}
_PREDICATES = {
    "icmp": {flag.value: flag.value for flag in llvm.ICmpPredicateFlag},
    "fcmp": {flag.value.lstrip("_"): flag.value for flag in llvm.FCmpPredicateFlag},
}


def is_integer(value: SSAValue) -> bool:
    return type(value.type) is IntegerType


def is_float(value: SSAValue) -> bool:
    return _CLASSES.get(type(value.type)) == _FLOAT


def bit_width(type_: Attribute) -> int:
    return type_.width.data if type(type_) is IntegerType else 8 * layout.size_of(type_)


def _require(opcode: str, wanted: str, *types_: Attribute) -> None:
    for type_ in types_:
        if _CLASSES.get(type(type_)) != wanted:
            raise Error(f"'{opcode}' needs {wanted}, not {type_}")


def _require_lanes(opcode: str, wanted: str, type_: Attribute) -> None:
    _require(opcode, wanted, lane_type(type_))


def integer_lanes(opcode: str, value: SSAValue) -> SSAValue:
    _require_lanes(opcode, _INT, value.type)
    return value


def pointer(opcode: str, value: SSAValue) -> SSAValue:
    _require(opcode, _POINTER, value.type)
    return value


def integer(opcode: str, value: SSAValue) -> SSAValue:
    _require(opcode, _INT, value.type)
    return value


def _require_alike(opcode: str, lhs: SSAValue, rhs: SSAValue) -> None:
    if lhs.type is not rhs.type and lhs.type != rhs.type:
        raise Error(f"the operands of '{opcode}' are {lhs.type} and {rhs.type}")


def binary(
    emit: build.Emitter, opcode: str, lhs: SSAValue, rhs: SSAValue, flags: Collection[str] = ()
) -> SSAValue:
    kind = BINARY[opcode]
    _require_lanes(opcode, _FLOAT if opcode[0] == "f" else _INT, lhs.type)
    _require_alike(opcode, lhs, rhs)
    overflow = 0
    if flags and issubclass(kind, llvm.ArithmeticBinOpOverflow):
        overflow = build.NSW * ("nsw" in flags) | build.NUW * ("nuw" in flags)
    op = build.binary(kind, lhs, rhs, overflow)
    if "exact" in flags and issubclass(kind, llvm.ArithmeticBinOpExact):
        op.properties["isExact"] = UnitAttr()
    if flags and issubclass(kind, llvm.AbstractFloatArithOp):
        permit(op.results[0], flags_named(flags))
    return emit(op)


def compare(
    emit: build.Emitter, opcode: str, predicate: str, lhs: SSAValue, rhs: SSAValue
) -> SSAValue:
    if predicate not in _PREDICATES[opcode]:
        raise Error(f"'{opcode}' has no predicate '{predicate}'")
    _require_alike(opcode, lhs, rhs)
    if opcode == "icmp" and lane_type(lhs.type) == build.PTR:
        lhs, rhs = (cast(emit, "ptrtoint", each, with_lanes(each.type, i64)) for each in (lhs, rhs))
    _require_lanes(opcode, _INT if opcode == "icmp" else _FLOAT, lhs.type)
    if predicate in ("true", "false"):
        return emit.constant(predicate == "true", with_lanes(lhs.type, i1))
    return emit(build.compare(_PREDICATES[opcode][predicate], lhs, rhs))


def select(emit: build.Emitter, condition: SSAValue, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    if condition.type not in (i1, with_lanes(lhs.type, i1)):
        raise Error(f"a condition must be i1, not {condition.type}")
    _require_alike("select", lhs, rhs)
    return emit.select(condition, lhs, rhs)


def _cast_vector(emit: build.Emitter, opcode: str, value: SSAValue, type_: Attribute) -> SSAValue:
    source, refusal = value.type, Error(f"'{opcode}' cannot make {type_} from {value.type}")
    if opcode == "bitcast":
        are_numbers = all(
            _CLASSES.get(type(lane_type(each))) in (_INT, _FLOAT) for each in (source, type_)
        )
        if source != type_ and (not are_numbers or total_bits(source) != total_bits(type_)):
            raise refusal
        return emit.bitcast(value, type_)
    kind, before, after, growth = _CASTS[opcode]
    _require_lanes(opcode, before, source)
    _require_lanes(opcode, after, type_)
    is_resized = not growth or (lane_bits(type_) - lane_bits(source)) * growth > 0
    if not is_resized or with_lanes(source, lane_type(type_)) != type_:
        raise refusal
    if before == _POINTER:
        return emit.resize(emit.bitcast(value, with_lanes(type_, i64)), type_)
    if after == _POINTER:
        return emit.bitcast(emit.resize(value, i64), type_)
    return emit(build.unary(kind, value, type_))


def cast(emit: build.Emitter, opcode: str, value: SSAValue, type_: Attribute) -> SSAValue:
    if is_vector(value.type) or is_vector(type_):
        return _cast_vector(emit, opcode, value, type_)
    if opcode == "bitcast":
        if value.type == type_:
            return value
        classes = {_CLASSES.get(type(each)) for each in (value.type, type_)}
        if not classes <= {_INT, _FLOAT} or bit_width(value.type) != bit_width(type_):
            raise Error(f"'bitcast' cannot make {type_} from {value.type}")
        return emit(build.unary(llvm.BitcastOp, value, type_))
    kind, source, result, growth = _CASTS[opcode]
    _require(opcode, source, value.type)
    _require(opcode, result, type_)
    if growth and (bit_width(type_) - bit_width(value.type)) * growth <= 0:
        raise Error(f"'{opcode}' cannot make {type_} from {value.type}")
    if kind is llvm.PtrToIntOp:
        is_null = type(value.owner) is llvm.ZeroOp
        return emit.resize(
            emit(build.constant(0, i64) if is_null else build.unary(kind, value, i64)), type_
        )
    return emit(build.unary(kind, emit.resize(value, i64) if result == _POINTER else value, type_))


def element_address(
    emit: build.Emitter, table: Types, type_: Type, operands: Sequence[SSAValue], inbounds: bool
) -> SSAValue:
    """Through arrays alone, one `getelementptr`. Through a struct, one for each variable index."""
    address = pointer("getelementptr", operands[0])
    indices = [integer("getelementptr", index) for index in operands[1:]]
    known = [build.integer_value(index) for index in indices]
    steps: list[tuple[Type, int]] = []
    reached, through_struct = type_, False
    for position, index in enumerate(known):
        if position:
            through_struct |= isinstance(table.resolve(reached), types.Struct)
            steps.append(table.member(reached, index))
        else:
            steps.append((type_, (index or 0) * table.size(type_)))
        reached = steps[-1][0]
    if indices and not through_struct:
        mixed = [
            value if number is None or not build.fits_gep(number) else number
            for number, value in zip(known, indices, strict=True)
        ]
        return emit(build.gep(address, table.memory(type_), mixed, inbounds))
    pending = 0
    for (element, offset), number, index in zip(steps, known, indices, strict=True):
        pending += offset
        if number is None:
            address, pending = emit.offset(address, pending, inbounds), 0
            address = emit(build.gep(address, table.memory(element), [index], inbounds))
    return emit.offset(address, pending, inbounds)


def evaluate(
    emit: build.Emitter,
    table: Types,
    expression: Expression,
    operands: list[SSAValue],
    type_: Attribute,
) -> SSAValue:
    opcode = expression.opcode
    if expression.source_type is not None:
        value = element_address(emit, table, expression.source_type, operands, inbounds=False)
    elif opcode in BINARY:
        value = binary(emit, opcode, operands[0], operands[1])
    elif opcode in _PREDICATES:
        value = compare(emit, opcode, expression.predicate, *operands)
    elif opcode == "select":
        value = select(emit, *operands)
    else:
        value = cast(emit, opcode, operands[0], type_)
    if value.type != type_:
        raise Error(f"this '{opcode}' gives {value.type}, not {type_}")
    return value
