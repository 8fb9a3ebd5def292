"""Inline assembly without instructions, which leaves each register and all memory as they were."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build
from .body import Body
from .inline_assembly import packed


def empty_assembly(
    body: Body,
    constraints: Sequence[str],
    arguments: Sequence[SSAValue],
    output: Attribute,
    has_effects: bool,
) -> SSAValue | None:
    """An output gets the input that shares its place, frozen: programs use this to hide a value."""
    emit = body.emit
    passed = [each for each in constraints if each[:1] not in "~=" or each[:2] == "=*"]
    if len(passed) != len(arguments):
        raise Error("the constraints of this inline assembly do not match its arguments")
    inputs = [pair for pair in zip(passed, arguments, strict=True) if pair[0][0] != "="]
    addresses = (value for each, value in zip(passed, arguments, strict=True) if each[0] == "=")
    returned: list[SSAValue | None] = []
    for number, constraint in enumerate(constraints):
        if constraint[:2] == "=*":
            address, value = next(addresses), _shared_input(number, inputs)
            if value is not None and address.type == build.PTR:
                emit.insert(build.store(value, address, 1))
        elif constraint[:1] == "=":
            returned.append(_shared_input(number, inputs))
    if has_effects or "~{memory}" in constraints or any("*" in each for each in passed):
        emit.insert(ext.BarrierOp(*(each for each in arguments if each.type == build.PTR)))
    if output is build.VOID:
        return None
    is_tuple = isinstance(output, llvm.LLVMStructType)
    types = output.types.data if is_tuple else (output,)
    if len(types) != len(returned):
        raise Error("the constraints of this inline assembly do not match its results")
    values = [_handed_back(body, *pair) for pair in zip(returned, types, strict=True)]
    return packed(body, values, output)


def _shared_input(number: int, inputs: Sequence[tuple[str, SSAValue]]) -> SSAValue | None:
    """The input that is tied to an output."""
    return next((x for given, x in inputs if str(number) in given.lstrip("%").split("|")), None)


def _handed_back(body: Body, value: SSAValue | None, type_: Attribute) -> SSAValue:
    if value is None:
        return body.emit(build.constant(0, type_))  # Any one value will do.
    if value.type != type_:
        raise Error("inline assembly that ties values of different types is not supported")
    return body.emit(ext.FreezeOp(value))
