"""The instructions on lanes, addresses in vectors, and the vectors that cannot be passed."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, i64
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects.ext import abi, build, layout
from ...dialects.ext.lanes import is_vector, lane_bits, lane_count, lane_type, vector_type
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.types import Type, parse_type
from . import operators
from .body import Body
from .constants import Aggregate, Zero

OPCODES = ("extractelement", "insertelement", "shufflevector")
_REGISTER = 16


def read_instruction(body: Body, opcode: str) -> SSAValue:
    vector, second = body.typed_operand(), body.next_operand()
    if not is_vector(vector.type):
        raise Error(f"'{opcode}' needs a vector, not {vector.type}")
    if opcode == "extractelement":
        return body.emit.extract_lane(vector, operators.integer(opcode, second))
    expected = vector.type if opcode == "shufflevector" else lane_type(vector.type)
    if second.type != expected:
        raise Error(f"'{opcode}' needs {expected}, not {second.type}")
    if opcode == "insertelement":
        return body.emit.insert_lane(vector, second, operators.integer(opcode, body.next_operand()))
    body.cursor.expect(",")
    return body.emit.shuffle(vector, second, _picks(body, 2 * lane_count(vector.type)))


def _picks(body: Body, limit: int) -> list[int]:
    constants, type_ = body.unit.constants, parse_type(body.cursor)
    if not isinstance(type_, types.Vector) or type_.element != types.Integer(32):
        raise Error("the mask of a shuffle must be a vector of i32")
    count, mask = lane_count(body.types.value(type_)), constants.read(body.cursor, type_)
    lanes = [each for _, each in mask.members] if isinstance(mask, Aggregate) else [mask] * count
    picks: list[int] = []
    for lane in lanes:
        if isinstance(lane, Zero):
            picks.append(-1 if lane.is_undefined else 0)
        elif isinstance(lane, int) and 0 <= lane < limit:
            picks.append(lane)
        else:
            raise Error(f"a lane's number must be a constant below {limit}")
    return picks


def element_addresses(body: Body, type_: Type, operands: Sequence[SSAValue]) -> SSAValue:
    """A `getelementptr` with a vector among its operands, as sums in each lane."""
    emit, table, (base, *indices) = body.emit, body.types, operands
    counts = {lane_count(each.type) for each in operands if is_vector(each.type)}
    if len(counts) > 1:
        raise Error("the vectors of a 'getelementptr' must be equally long")
    (count,) = counts

    def in_lanes(value: SSAValue) -> SSAValue:
        return value if is_vector(value.type) else emit.splat(value, count)

    total = operators.cast(emit, "ptrtoint", in_lanes(base), vector_type(i64, count))
    for position, index in enumerate(map(in_lanes, indices)):
        wide = operators.integer_lanes("getelementptr", index)
        if position and isinstance(table.resolve(type_), types.Struct):
            fields = set(build.constant_bits(wide) or ())
            type_, offset = table.member(type_, fields.pop() if len(fields) == 1 else None)
            total = emit.binary(llvm.AddOp, total, offset)
        else:
            type_ = table.member(type_, 0)[0] if position else type_
            scaled = emit.binary(llvm.MulOp, emit.resize(wide, i64, signed=True), table.size(type_))
            total = emit.binary(llvm.AddOp, total, scaled)
    return emit.bitcast(total, vector_type(build.PTR, count))


def check_passable(
    body: Body, arguments: Sequence[Attribute], result: Attribute, is_declared: bool
) -> None:
    """For a function that other compilers' code calls, or that `is_declared` in such code."""
    caller = body.header
    features = body.unit.with_groups(caller.attributes).get('"target-features"')
    for type_ in filter(is_vector, (*arguments, result)):
        is_wide = layout.size_of(type_) > _REGISTER
        if is_wide and "+avx" in str(features):
            if layout.size_of(type_) > 2 * _REGISTER and "+avx512" in str(features):
                raise Error(f"passing {type_} in a register of AVX-512 is not supported")
            body.function.attributes[abi.AVX_CALLS] = UnitAttr()
            is_wide = layout.size_of(type_) > 2 * _REGISTER
        if is_declared and ((is_wide and type_ in arguments) or lane_bits(type_) % 8):
            raise Error(f"passing {type_} to another module is not supported: llc and C disagree")
