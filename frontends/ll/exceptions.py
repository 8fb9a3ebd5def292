"""`invoke`, `landingpad` and `resume`, and which calls may throw."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.ir import Block, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import ext
from ...dialects.ext import build
from ...dialects.ext.exceptions import NO_UNWIND, Clause, Clauses, TypeInfo, invokes_in
from ...dialects.llvm_syntax.types import parse_type
from . import calls
from .body import Body
from .constants import Aggregate, Constant, Zero
from .unit import Unit


def read_invoke(body: Body, opcode: str) -> SSAValue | None:
    """The result reaches a phi by way of a block of its own, as no op may pass on its own."""
    cursor, block = body.cursor, body.emit.block
    before = block.last_op
    value = calls.read_call(body, "call")
    cursor.expect("to")
    normal = body.successor()
    cursor.expect("unwind")
    unwind = body.successor()
    call = block.last_op
    if call is not before and type(call) is llvm.CallOp:
        returned, pad = Block(), body.target(unwind)
        body.terminate(invoke := ext.InvokeOp.of(call, returned, pad))
        if value is not None and value.owner is call:
            (value,) = invoke.results
        block.erase_op(call)
        body.function.body.add_block(returned)
        body.emit.block = returned
    body.jump(normal)
    return value


def read_landing_pad(body: Body, opcode: str) -> SSAValue:
    cursor, emit = body.cursor, body.emit
    type_ = _checked_pair(body.types.stored_value(parse_type(cursor)))
    personality = body.header.personality
    if personality is None:
        raise Error("a function with a 'landingpad' needs a personality")
    is_cleanup = cursor.accept("cleanup")
    tests: list[Clause] = []
    while cursor.token in ("catch", "filter"):
        is_filter = cursor.advance() == "filter"
        written, constant = body.unit.constants.typed(cursor, 0)
        if not is_filter:
            tests.append(_type_info(constant))
        elif isinstance(constant, Aggregate):
            tests.append(tuple(_type_info(each) for _, each in constant.members))
        else:
            tests.append((None,) if body.types.layout(written).size else ())
    if not tests and not is_cleanup:
        raise Error("a 'landingpad' needs a clause")
    body.unit.constants.mentioned.setdefault(personality, body.header.offset)
    body.unit.personalities.add(personality)
    pad = emit.insert(ext.LandingPadOp(personality, Clauses(tuple(tests), is_cleanup)))
    pair = emit(build.undef(type_))
    for index, result in enumerate(pad.results):
        pair = emit(build.insert(pair, result, [index]))
    return pair


def read_resume(body: Body, opcode: str) -> None:
    pair = body.typed_operand()
    _checked_pair(pair.type)
    exception, selector = (body.emit(build.extract(pair, [index])) for index in range(2))
    body.emit.insert(ext.ResumeOp(exception, selector))


def _checked_pair(type_: object) -> llvm.LLVMStructType:
    if not isinstance(type_, llvm.LLVMStructType) or type_.types.data != (build.PTR, i32):
        raise Error(f"an exception must be a pointer and an i32, not {type_}")
    return type_


def _type_info(constant: Constant) -> TypeInfo:
    if isinstance(constant, ext.Address) and not constant.addend:
        return constant.symbol
    if isinstance(constant, Zero) or constant == 0:
        return None
    raise Error("a type of exception must be a symbol or null")


def check_pads(function: llvm.FuncOp) -> None:
    invokes = invokes_in(function)
    for op in invokes:
        if not any(isinstance(each, ext.LandingPadOp) for each in op.unwind.ops):
            raise error_at(op, "an 'invoke' must unwind to a 'landingpad'")
    for pad in dict.fromkeys(op.landing_pad for op in invokes):
        try:
            pad.verify_()
        except VerifyException as error:
            raise error_at(pad, str(error)) from None


def mark_quiet_code(unit: Unit, functions: list[llvm.FuncOp]) -> None:
    """Keep `nounwind`, if the module has a landing pad that it could save."""
    if not unit.personalities:
        return
    quiet = [each.op for each in unit.functions.values() if each.op and unit.is_nounwind(each)]
    for op in (*quiet, *unit.quiet_calls, *unit.library.values()):
        op.attributes[NO_UNWIND] = UnitAttr()
    if len(unit.personalities) > 1:  # One frame cannot have two.
        for function in filter(invokes_in, functions):
            function.attributes["no_inline"] = UnitAttr()


READERS = {"invoke": read_invoke, "landingpad": read_landing_pad, "resume": read_resume}
