"""The `<2 x float>` in which x86-64 passes two floats of a struct, as a `double` of its bits.

clang's optimiser works on it lane by lane even when it does not vectorise.
"""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i32, i64
from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects.ext import build
from ..llvm_syntax import types
from ..llvm_syntax.types import parse_type
from .body import Body
from .operators import cast

OPCODES = ("extractelement", "insertelement", "shufflevector")
_MASK = types.Vector(2, types.Integer(32))


def lanes(emit: build.Emitter, pair: SSAValue) -> list[SSAValue]:
    bits = cast(emit, "bitcast", pair, i64)
    halves = (bits, emit.binary(llvm.LShrOp, bits, 32))
    return [cast(emit, "bitcast", emit.resize(half, i32), f32) for half in halves]


def joined(emit: build.Emitter, floats: Sequence[SSAValue]) -> SSAValue:
    low, high = (emit.resize(cast(emit, "bitcast", each, i32), i64) for each in floats)
    bits = emit.binary(llvm.OrOp, low, emit.binary(llvm.ShlOp, high, 32))
    return cast(emit, "bitcast", bits, f64)


def read_instruction(body: Body, opcode: str) -> SSAValue:
    floats = _operand(body)
    if opcode == "extractelement":
        return floats[_lane(body.next_operand(), 2)]
    if opcode == "insertelement":
        value = body.next_operand()
        floats[_lane(body.next_operand(), 2)] = value
        return joined(body.emit, floats)
    cursor = body.cursor
    cursor.expect(",")
    floats += _operand(body)
    cursor.expect(",")
    if parse_type(cursor) != _MASK:
        raise Error("vectors are not supported")
    mask = body.unit.constants.lanes(cursor, _MASK)
    return joined(body.emit, [floats[_lane(body.constant(_MASK.element, n), 4)] for n in mask])


def _operand(body: Body) -> list[SSAValue]:
    if not body.types.is_float_pair(type_ := parse_type(body.cursor)):
        raise Error("vectors are not supported")
    return lanes(body.emit, body.operand(type_))


def _lane(index: SSAValue, count: int) -> int:
    number = 0 if isinstance(index.owner, llvm.UndefOp) else build.integer_value(index)
    if number is None or not 0 <= number < count:
        raise Error(f"a lane's number must be a constant below {count}")
    return number
