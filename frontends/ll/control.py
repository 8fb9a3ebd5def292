"""Phis, and the terminators that have nothing to do with exceptions."""

import re
from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Block, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.dispatch import DispatchTable
from ...dialects.ext import build
from ...dialects.ext.lanes import lane_bits
from ...dialects.llvm_syntax.tokens import Cursor
from ...dialects.llvm_syntax.types import parse_type
from . import calls, operators
from .body import Body, Phi
from .constants import read_flags

READERS = DispatchTable[str, Callable[[Body, str], SSAValue | None]]()
_reads = READERS.on
_PLAIN_CASE = re.compile(r"\s*i([0-9]{1,4}) (-?[0-9]{1,19}), label %([-\w.$]+)", re.ASCII)


@_reads("phi")
def _phi(body: Body, opcode: str) -> SSAValue:
    cursor, emit, block = body.cursor, body.emit, body.target(body.label)
    if block.prev_block is None:
        raise Error("the entry block cannot have a phi")
    read_flags(cursor)
    offset, type_ = cursor.offset, parse_type(cursor)
    incoming: dict[str, SSAValue] = {}
    body.emit = body.prologue  # A constant expression must be ready in the predecessor.
    while not incoming or body.has_another():
        cursor.expect("[")
        value = body.operand(type_)
        cursor.expect(",")
        incoming[body.local_name()] = value
        cursor.expect("]")
    body.emit = emit
    body.phis.setdefault(block, []).append(Phi(offset, incoming))
    return block.insert_arg(body.types.stored_value(type_), len(block.args))


@_reads("ret")
def _ret(body: Body, opcode: str) -> None:
    value = None if body.cursor.accept("void") else body.typed_operand()
    expected = body.function.function_type.output
    if (build.VOID if value is None else value.type) != expected:
        raise Error(f"this function must return {expected}")
    body.emit.insert(build.ret(value))


@_reads("unreachable")
def _unreachable(body: Body, opcode: str) -> None:
    body.emit.insert(llvm.UnreachableOp.create())


@_reads("br")
def _br(body: Body, opcode: str) -> None:
    if body.cursor.token == "label":
        body.jump(body.successor())
        return
    if (condition := body.typed_operand()).type != i1:
        raise Error(f"a condition must be i1, not {condition.type}")
    names: list[str] = []
    for _ in range(2):
        body.cursor.expect(",")
        names.append(body.successor())
    then, otherwise = map(body.target, names)
    body.branch(build.cond_br(condition, then, otherwise))


def _terminate_with_switch(
    body: Body, value: SSAValue, default: Block, cases: dict[int, str]
) -> None:
    blocks = [default, *map(body.target, cases.values())]
    body.branch(ext.SwitchOp(value, list(cases), blocks))


@_reads("switch")
def _switch(body: Body, opcode: str) -> None:
    cursor = body.cursor
    value = operators.integer(opcode, body.typed_operand())
    cursor.expect(",")
    default = body.successor()
    cursor.expect("[")
    cases = _plain_cases(cursor, lane_bits(value.type))
    while not cursor.accept("]"):
        offset, given = cursor.offset, body.typed_operand()
        case = build.integer_value(given)
        if case is None or given.type != value.type or case in cases or case >> 63 not in (0, -1):
            cause = f"a case must be a new constant of the type {value.type}, within 64 bits"
            raise body.unit.source.error(offset, cause)
        cursor.expect(",")
        cases[case] = body.successor()
    _terminate_with_switch(body, value, body.target(default), cases)


def _plain_cases(cursor: Cursor, width: int) -> dict[int, str]:
    """Pass those that are as a compiler writes them, without looking at their tokens."""
    cases: dict[int, str] = {}
    end, limit = cursor.offset, 1 << (min(width, 64) - 1)
    while (case := _PLAIN_CASE.match(cursor.source.text, end)) and int(case[1]) == width:
        if (number := int(case[2])) in cases or not -limit <= number < limit:
            break
        cases[number], end = case[3], case.end()
    cursor.seek(end)
    return cases


@_reads("callbr")
def _assembly_goto(body: Body, opcode: str) -> SSAValue | None:
    cursor = body.cursor
    output = body.types.value(parse_type(cursor))
    cursor.expect("asm")
    value, taken = calls.read_assembly(body, output)
    cursor.expect("to")
    default = body.successor()
    cursor.expect("[")
    cases = dict(enumerate(cursor.items("]", body.successor), 1))
    if taken is None and cases:
        raise Error("'callbr' is supported only with a constraint '!i' for each label")
    _terminate_with_switch(body, taken or body.number(0, i32), body.target(default), cases)
    return value


@_reads("indirectbr")
def _indirectbr(body: Body, opcode: str) -> None:
    value = operators.cast(body.emit, "ptrtoint", body.typed_operand(), i64)
    body.cursor.expect(",")
    body.cursor.expect("[")
    if not (names := body.cursor.items("]", body.successor)):
        _unreachable(body, opcode)
        return
    function, constants = body.function.sym_name.data, body.unit.constants
    cases = {constants.label_address(function, name): name for name in names}
    nowhere = Block([llvm.UnreachableOp.create(location=body.emit.location)])
    _terminate_with_switch(body, value, nowhere, cases)
    body.function.body.add_block(nowhere)
