"""A method that would overflow the stack throws before it makes its frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import IntegerAttr

from ....diagnostics.ir import error_at
from ....dialects.lir import LEAVE_IF, OPS, Memory
from ....dialects.lir.sites import calls_method
from ....dialects.mach import FuncOp, Instr, Reg, Symbol
from ....dialects.mach.machine import FRAME_SIZE
from ....runtime.java import abi
from ..function_pass import JavaPass


@dataclass(frozen=True)
class StackChecks(JavaPass):
    """Compare the stack's depth with its limit, on entry to each Java method that calls another or
    has a large frame."""

    name = "lir-stack-checks"

    def run(self, function: FuncOp) -> None:
        if FRAME_SIZE not in function.attributes:
            raise error_at(function, "a stack check needs the frame; run mach-lay-out-frame first")
        size = cast(IntegerAttr, function.attributes[FRAME_SIZE]).value.data
        code: list[Instr] = []
        depth = Reg("rsp")
        if size > abi.SMALL_FRAME:
            code.append(OPS["lea64"](Reg("r11"), *Memory(depth, displacement=-size)))
            depth = Reg("r11")
        elif not any(map(calls_method, function.instructions())):
            return
        limit = Memory(Reg(abi.THREAD_REGISTER), displacement=abi.THREAD_STACK_LIMIT)
        code += [OPS["cmp64rm"](depth, *limit), LEAVE_IF("b", Symbol(abi.STACK_OVERFLOW.symbol))]
        first = function.body.blocks[0].first_op
        assert first is not None
        function.body.blocks[0].insert_ops_before(code, first)
