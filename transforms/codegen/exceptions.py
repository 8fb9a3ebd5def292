"""Selection of invokes and landing pads."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr, i32
from xdsl.ir import Block, Operation, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import ext, mach
from ...dialects.ext.exceptions import TypeInfo, encode_type
from ...dialects.mach.exceptions import CLAUSES, EXCEPTION_TYPES, PERSONALITY
from ...ir import ops_of
from . import calls
from .passing import take
from .selection import When, selects
from .selector import Destination, Selector


def _number_of(selector: Selector, type_: TypeInfo) -> int:
    return selector.exception_types.setdefault(type_, len(selector.exception_types) + 1)


def receive_exception(selector: Selector, block: Block) -> None:
    """If `block` is a pad, take the unwinder's registers before any other code can use them."""
    for pad in (op for op in ops_of(block) if isinstance(op, ext.LandingPadOp)):
        if selector.attributes.setdefault(PERSONALITY, pad.personality) != pad.personality:
            raise error_at(pad, "a function's landing pads must all have one personality")
        names = mach.machine_named(selector.target).exception_registers
        for result, name in zip(pad.results, names, strict=True):
            if result.first_use is not None:
                selector.bind(result, take(selector, name, result.type))
        for type_ in pad.clauses.types:
            _number_of(selector, type_)


def record_types(selector: Selector) -> None:
    if selector.exception_types:
        selector.attributes[EXCEPTION_TYPES] = ArrayAttr(map(encode_type, selector.exception_types))


@selects(ext.LandingPadOp)
def select_landing_pad(selector: Selector, op: Operation) -> None:
    """`receive_exception` has done it."""


@selects(ext.InvokeOp)
def select_invoke(selector: Selector, op: ext.InvokeOp) -> SSAValue | None:
    pad = selector.destination(op.unwind, op.unwind_arguments)

    def transfer(call: calls.Call) -> None:
        returned = Destination(Block())
        invoke = selector.terminate(mach.INVOKE, *call.fields(), to=[returned, pad])
        invoke.attributes[CLAUSES] = op.landing_pad.listed
        selector.enter(returned.block)

    result = calls.select_call_of(selector, op, op.call_operands, transfer)
    selector.jump(selector.destination(op.normal, op.normal_arguments))
    return result


@selects(ext.ResumeOp)
def select_resume(selector: Selector, op: ext.ResumeOp) -> None:
    selector.add(
        mach.CALL, *calls.prepare_call(selector, "_Unwind_Resume", [op.exception]).fields()
    )
    selector.add(mach.UNREACHABLE)


@selects(ext.TypeIdOp, when=When.AT_EACH_USE)
def select_type_id(selector: Selector, op: ext.TypeIdOp) -> SSAValue:
    return selector.integer(_number_of(selector, op.caught), i32)
