"""The `call` instruction: of a function, an intrinsic or empty inline assembly."""

import re

from xdsl.dialects import llvm
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build
from ..llvm_syntax import types
from ..llvm_syntax.signatures import parse_attributes
from ..llvm_syntax.tokens import unescape
from ..llvm_syntax.types import parse_type
from . import intrinsics
from .body import Body
from .constants import STARTS_CONSTANT
from .unit import check_convention

OPCODES = ("call", "tail", "notail", "musttail")
_TRAILING_WORDS = frozenset(
    {"nounwind", "noreturn", "readnone", "readonly", "willreturn", "nobuiltin", "cold", "memory"}
)
_RETURN_TWICE = ("setjmp", "sigsetjmp", "vfork", "getcontext")
"""With `-fno-builtin`, clang does not mark them."""
_GROUP = re.compile(r"#\d+")
_ASSEMBLY_WORDS = ("sideeffect", "alignstack", "inteldialect", "unwind")


def read_call(body: Body, opcode: str) -> SSAValue | None:
    cursor, table = body.cursor, body.types
    if opcode == "musttail":
        raise Error("'musttail' is not supported")
    if opcode != "call":
        cursor.expect("call")
    attributes = parse_attributes(cursor)
    check_convention(attributes)
    written = parse_type(cursor)
    result = written.result if isinstance(written, types.Function) else written
    output = table.value(result)
    if cursor.accept("asm"):
        return _assembly(body, output)
    if cursor.token.startswith("@llvm."):
        name = cursor.advance()[1:]
        if intrinsics.is_ignored(name) and cursor.token == "(":
            cursor.skip_group()
            return _skip_attributes(body, may_have_bundles=True)
        arguments, passings = _arguments(body, scalars=True)
        return intrinsics.expand(body, name, arguments, output, passings[:1] == [abi.LONG_DOUBLE])
    callee = _callee(body)
    arguments, passings = _arguments(body)
    inputs = [argument.type for argument in arguments]
    type_ = llvm.LLVMFunctionType(inputs, output)
    if isinstance(written, types.Function):
        fixed = [table.stored_value(each) for each in written.parameters]
        if inputs[: len(fixed) if written.variadic else None] != fixed:
            raise Error("the arguments do not match the type of this call")
        type_ = llvm.LLVMFunctionType(fixed, output, written.variadic)
    return body.call(callee, type_, arguments, passings, table.passing(result, attributes))


def _callee(body: Body) -> str | SSAValue:
    unit, pointer = body.unit, types.Pointer()
    if body.cursor.token[:1] == "%":
        return body.operand(pointer)
    constant = unit.constants.read(body.cursor, pointer)
    if not isinstance(constant, ext.Address) or constant.addend:
        return body.constant(pointer, constant)
    if (function := unit.functions.get(constant.symbol)) is not None:
        body.calls_setjmp |= unit.has_attribute(function, "returns_twice")
    body.calls_setjmp |= constant.symbol.lstrip("_") in _RETURN_TWICE
    return constant.symbol


def _arguments(body: Body, scalars: bool = False) -> tuple[list[SSAValue], list[abi.Passing]]:
    cursor = body.cursor
    passings: list[abi.Passing] = []

    def argument() -> SSAValue:
        type_ = parse_type(cursor)
        if scalars:
            body.types.scalar(type_)
        passing = body.types.passing(type_, parse_attributes(cursor, stop=STARTS_CONSTANT))
        passings.append(passing)
        return body.operand(type_)

    cursor.expect("(")
    arguments = cursor.items(")", argument)
    _skip_attributes(body)
    return arguments, passings


def _skip_attributes(body: Body, may_have_bundles: bool = False) -> None:
    cursor = body.cursor
    while cursor.token in _TRAILING_WORDS or _GROUP.fullmatch(cursor.token):
        if cursor.advance() == "memory" and cursor.token == "(":
            cursor.skip_group()
    if cursor.token == "[":
        if not may_have_bundles:
            raise cursor.error("operand bundles are not supported")
        cursor.skip_group()


def _assembly(body: Body, output: Attribute) -> SSAValue | None:
    """With no instructions, an output keeps the value of the input that is tied to it."""
    cursor = body.cursor
    while cursor.token in _ASSEMBLY_WORDS:
        cursor.advance()
    if cursor.token[:1] != '"' or unescape(cursor.advance()).strip():
        raise Error("inline assembly is not supported, unless it is empty")
    cursor.expect(",")
    constraints = cursor.advance().strip('"').split(",")
    arguments, _ = _arguments(body)
    passed = [each for each in constraints if each[:1] not in "~=" or each[:2] == "=*"]
    if "~{memory}" in constraints or any("*" in each for each in passed):
        body.emit.insert(ext.BarrierOp(*(each for each in arguments if each.type == build.PTR)))
    if output is build.VOID:
        return None
    tied = dict(zip(passed, arguments, strict=False))
    numbers = [
        str(at) for at, each in enumerate(constraints) if each[:1] == "=" and "*" not in each
    ]
    result = body.emit(build.undef(output))
    if not isinstance(output, llvm.LLVMStructType):
        return _tied(tied.get(numbers[0], result) if numbers else result, output)
    for index, (number, field) in enumerate(zip(numbers, output.types.data, strict=False)):
        if number in tied:
            result = body.emit(build.insert(result, _tied(tied[number], field), [index]))
    return result


def _tied(value: SSAValue, output: Attribute) -> SSAValue:
    if value.type != output:
        raise Error("inline assembly that ties values of different types is not supported")
    return value
