"""What the calling convention asks of a call whose callee returns in the caller's place."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...dialects.ext import abi
from ...dialects.interfaces import CALL
from ...ir import operands_of
from .passing import assign, part_types
from .selection import type_name
from .selector import Selector


def tail_call_obstacle(
    selector: Selector, op: Operation, values: Sequence[SSAValue], fixed: int | None
) -> str | None:
    """Why a call that needs nothing of the frame cannot be a jump, if it cannot."""
    following, passings = op.next_op, abi.argument_passing(op)
    if type(following) is not llvm.ReturnOp or any(
        x.owner is not op for x in operands_of(following)
    ):
        return "the return of its result does not follow it"
    if not _returns_alike(selector, op, is_returned=bool(operands_of(following))):
        return "its result is not passed as the function's is"
    if selector.result_pointer is not None and _result_address(
        values, passings
    ) is not _result_address(selector.cfg.entry.args, abi.argument_passing(selector.function)):
        return "it does not write the function's result"
    by_value = (value for value, each in zip(values, passings, strict=True) if each.byval is None)
    if any(type(value.owner) is llvm.AllocaOp for value in by_value):
        return "an argument points into the frame"
    kinds = [value.type for value in values]
    assignment = assign(selector, kinds, passings, len(values) if fixed is None else fixed)
    if assignment.stack_size > selector.parameters.stack_size:
        return "its arguments need more stack than the function's parameters have"
    return None


def _result_address(values: Sequence[SSAValue], passings: Sequence[abi.Passing]) -> SSAValue | None:
    both = zip(values, passings, strict=True)
    return next((value for value, passing in both if passing.sret is not None), None)


def _returns_alike(selector: Selector, op: Operation, is_returned: bool) -> bool:
    given, promised = abi.result_passing(op), abi.result_passing(selector.function)
    if not is_returned:
        return not given.is_long_double  # x87's stack must be left empty.
    if given != promised:
        return False
    call = CALL[type(op)]
    is_trusted = isinstance(selector.function, llvm.FuncOp) and abi.is_local(selector.function)
    if promised.extension or not is_trusted or (call and call.callee(op) in selector.unit.local):
        return True
    # Callers of a local function count on high bits that only our own code is sure to set.
    extended = ("i1", "i32") if selector.convention.extends_integers else ("i1",)
    return not any(type_name(kind) in extended for kind in part_types(op.results[0].type))
