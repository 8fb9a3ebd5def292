"""The `call` instruction: of a function, an intrinsic or inline assembly."""

import re

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, SSAValue

from ...analysis.access_tags import FRESH
from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Attributes, parse_attribute, parse_attributes
from ...dialects.llvm_syntax.types import parse_type
from . import checks, dropped, operators, vectors
from .body import Body, is_known_math, mark_builtin
from .constants import STARTS_CONSTANT
from .unit import Unit

OPCODES = ("call", "tail", "notail", "musttail")
_BEFORE_RESULT = frozenset({*dropped.INSTRUCTION_FLAGS, *checks.CONVENTIONS})
_RETURN_TWICE = ("setjmp", "sigsetjmp", "vfork", "getcontext")
"""With `-fno-builtin`, clang does not mark them."""
_GROUP = re.compile(r"#\d+")


def read_call(body: Body, opcode: str) -> SSAValue | None:
    cursor, table = body.cursor, body.types
    if opcode != "call":
        cursor.expect("call")
    attributes = parse_attributes(cursor)
    checks.check_value_attributes(attributes, _BEFORE_RESULT)
    written = parse_type(cursor)
    result = written.result if isinstance(written, types.Function) else written
    output = table.value(result)
    if cursor.accept("asm"):
        return read_assembly(body, output)[0]
    if cursor.token.startswith("@llvm."):
        name = cursor.advance()[1:]
        if checks.is_dropped_intrinsic(name) and cursor.token == "(":
            cursor.skip_group()
            _read_call_attributes(body, may_have_bundles=True)
            return None
        from . import intrinsics

        intrinsics.check_supported(name)
        arguments, passings = _arguments(body)
        _read_call_attributes(body)
        on_long_double = passings[:1] == [abi.LONG_DOUBLE]
        return intrinsics.expand(body, name, arguments, output, on_long_double, attributes)
    callee = _callee(body)
    arguments, passings = _arguments(body)
    of_call = _read_call_attributes(body)
    if "nocf_check" in of_call and "cf-protection-branch" in body.unit.set_flags:
        if not isinstance(callee, str):
            raise Error("a call through a pointer with 'nocf_check' is not supported")
    inputs = [argument.type for argument in arguments]
    known = body.unit.functions.get(callee) if isinstance(callee, str) else None
    if known is not None and known.body_offset is None:
        vectors.check_passable(body, inputs, output, is_declared=True)
    elif not isinstance(callee, str):
        vectors.check_passable(body, inputs, output, is_declared=False)
    type_ = build.function_type(tuple(inputs), output)
    if isinstance(written, types.Function):
        fixed = [table.stored_value(each) for each in written.parameters]
        if inputs[: len(fixed) if written.variadic else None] != fixed:
            raise Error("the arguments do not match the type of this call")
        type_ = build.function_type(tuple(fixed), output, written.variadic)
    value = body.call(callee, type_, arguments, passings, table.result_passing(result, attributes))
    if opcode in ("musttail", "notail") and (call := body.emit.block.last_op) is not None:
        abi.set_tail_kind(call, llvm.TailCallKind(opcode))
        if opcode == "musttail":
            body.function.attributes[abi.KEEPS_SIGNATURE] = UnitAttr()
    takes_float = bool(arguments) and operators.is_float(arguments[0])
    may_be_builtin = takes_float or callee in abi.STRING_BUILTINS
    if may_be_builtin and isinstance(callee, str) and _is_builtin(body, callee, of_call):
        mark_builtin(value)
    if "noalias" in attributes and value is not None and isinstance(value.owner, llvm.CallOp):
        value.owner.attributes[FRESH] = UnitAttr()
    if "nounwind" in of_call and (call := body.emit.block.last_op) is not None:
        body.unit.quiet_calls.append(call)
    return value


def may_return_twice(unit: Unit) -> bool:
    """Whether any call in the module may."""
    return any(word in unit.source.text for word in ("returns_twice", *_RETURN_TWICE))


def _is_builtin(body: Body, name: str, of_call: Attributes) -> bool:
    """Whether a call is of a function of the C library that the optimiser may work out."""
    unit = body.unit
    callee = unit.functions.get(name)
    if callee is None or callee.body_offset is not None:
        return False
    if name not in abi.STRING_BUILTINS and not is_known_math(name):
        return False
    caller = body.header
    stated = of_call | unit.with_groups(callee.attributes) | unit.with_groups(caller.attributes)
    return stated.keys().isdisjoint(
        {"nobuiltin", '"no-builtins"', f'"no-builtin-{name}"', "strictfp"}
    )


def _callee(body: Body) -> str | SSAValue:
    unit, pointer = body.unit, types.Pointer()
    if body.cursor.token[:1] == "%":
        return body.operand(pointer)
    constant = unit.constants.read(body.cursor, pointer)
    if not isinstance(constant, ext.Address) or constant.addend:
        return body.constant(pointer, constant)
    if (function := unit.functions.get(constant.symbol)) is not None:
        body.calls_setjmp |= "returns_twice" in unit.with_groups(function.attributes)
    body.calls_setjmp |= constant.symbol.lstrip("_") in _RETURN_TWICE
    return constant.symbol


def _arguments(
    body: Body, pointees: list[Attribute | None] | None = None
) -> tuple[list[SSAValue], list[abi.Passing]]:
    """`pointees` gets the `elementtype` of each."""
    cursor = body.cursor
    passings: list[abi.Passing] = []

    def argument() -> SSAValue:
        if cursor.token == "...":
            raise cursor.error("a 'musttail' call that passes on '...' is not supported")
        type_ = parse_type(cursor)
        attributes = parse_attributes(cursor, stop=STARTS_CONSTANT)
        checks.check_value_attributes(attributes)
        passings.append(body.types.passing(type_, attributes))
        if pointees is not None:
            stated = attributes.get("elementtype")
            is_stated = stated is not None and not isinstance(stated, int | str)
            pointees.append(body.types.value(stated) if is_stated else None)
        return body.operand(type_)

    cursor.expect("(")
    return cursor.items(")", argument), passings


def _read_call_attributes(body: Body, may_have_bundles: bool = False) -> Attributes:
    cursor = body.cursor
    attributes: Attributes = {}
    while _GROUP.fullmatch(cursor.token) or checks.is_function_attribute(cursor.token):
        parse_attribute(cursor, attributes)
    attributes = body.unit.with_groups(attributes)
    checks.check_function_attributes(attributes, is_definition=False)
    body.calls_setjmp |= "returns_twice" in attributes
    if cursor.token == "[":
        if not may_have_bundles:
            cursor.advance()
            raise cursor.error(f"the operand bundle {cursor.token} is not supported")
        cursor.skip_group()
    return attributes


def read_assembly(body: Body, output: Attribute) -> tuple[SSAValue | None, SSAValue | None]:
    """After `asm`. Gives its value, and the number of the label that it went to if it has any."""
    from .assembly import empty_assembly
    from .inline_assembly import read_statement, run_statement

    statement, pointees = read_statement(body.cursor), list[Attribute | None]()
    arguments, _ = _arguments(body, pointees)
    _read_call_attributes(body)
    if not statement.is_trivial:
        return run_statement(body, statement, arguments, pointees, output)
    has_effects = "sideeffect" in statement.words
    return empty_assembly(body, statement.constraints, arguments, output, has_effects), None
