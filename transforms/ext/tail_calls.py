"""Brings calls into the one shape that selection makes a jump of: right before their return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.contents import ops_among
from ...dialects.ext import abi, build
from ...dialects.interfaces import effects_of, is_jump, wants_small_code
from ...ir import operands_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.edges import pruned_cfg
from ..ssa.edit.ops import erase
from .frame_escapes import FrameEscapes, may_leave_by

_LONGEST_WAY = 8
_LONGEST_REQUIRED_WAY = 512
"""In ops, from a call to its return."""


class ReturnAfterCall(Pattern):
    """A call whose result is returned, with nothing done on the way, gets a return of its own."""

    roots = (llvm.CallOp,)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block, function = op.parent, op.parent_op()
        if block is None or not isinstance(function, llvm.FuncOp) or not _ends_function(op):
            return
        is_void = isinstance(function.function_type.output, llvm.LLVMVoidType)
        if not is_void and list(op.result_types) != [function.function_type.output]:
            return
        returned = () if is_void else op.results
        last = block.last_op
        assert last is not None
        if op.next_op is last and type(last) is llvm.ReturnOp and (*operands_of(last),) == returned:
            return
        new = build.ret(returned[0] if returned else None)
        new.location = last.location
        while (following := op.next_op) is not None:
            erase(following)  # Any user in another block is now unreachable.
        rewriter.append(new, block)


@dataclass(frozen=True)
class TailCallsPass(PatternPass):
    """Put a return right after each call that could be a jump, in place of a way to a shared one.

    With `optimize=false`, only calls that are marked `musttail` count.
    """

    name = "ext-tail-calls"
    patterns = (ReturnAfterCall,)

    optimize: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in op.body.ops:
            if isinstance(function, llvm.FuncOp) and function.body.first_block is not None:
                if apply_once([ReturnAfterCall()], self._candidates(function)):
                    pruned_cfg(function.body)

    def _candidates(self, function: llvm.FuncOp) -> list[Operation]:
        calls = ops_among(function, (llvm.CallOp,))
        required = [each for each in calls if abi.is_must_tail(each) and _ends_function(each)]
        is_small = wants_small_code(function)  # Each return has an epilogue of its own.
        if not self.optimize or is_small or abi.CALLS_SETJMP in function.attributes:
            return required
        last = [each for each in calls if not abi.is_must_tail(each) and _ends_function(each)]
        escapes = FrameEscapes(function) if last else None
        return [*required, *(each for each in last if escapes and may_leave_by(each, escapes))]


def _ends_function(call: Operation) -> bool:
    """Whether only the return of its result follows. A `musttail` call's result is the function's
    by definition, in whatever way the optimiser has come to say so."""
    is_required = abi.is_must_tail(call)
    passed: dict[SSAValue, SSAValue] = {}
    op = call.next_op
    for _ in range(_LONGEST_REQUIRED_WAY if is_required else _LONGEST_WAY):
        if op is None:
            return False
        if type(op) is llvm.UnreachableOp:  # The callee never returns.
            return is_required
        if type(op) is llvm.ReturnOp:
            values = [passed.get(each, each) for each in operands_of(op)]
            return is_required or not values or _is_result(values[0], call, passed)
        if is_jump(op):
            edge = Edge(op, 0)
            values = [passed.get(each, each) for each in edge.arguments]
            passed.update(zip(edge.target.args, values, strict=True))
            op = edge.target.first_op
        elif op.next_op is not None and effects_of(op).removable:
            op = op.next_op
        else:
            return False
    return False


def _is_result(value: SSAValue, call: Operation, passed: dict[SSAValue, SSAValue]) -> bool:
    """A struct may have been taken apart and put together again."""
    if not isinstance(value.type, llvm.LLVMStructType) or value.owner is call:
        return value.owner is call
    count, fields = len(value.type.types), dict[Sequence[int], SSAValue]()
    while type(op := value.owner) is llvm.InsertValueOp:
        fields.setdefault(op.position.get_values(), passed.get(op.value, op.value))
        value = op.container
    return len(fields) == count and all(
        type(origin := field.owner) is llvm.ExtractValueOp
        and origin.container.owner is call
        and origin.position.get_values() == position
        and len(position) == 1
        for position, field in fields.items()
    )
