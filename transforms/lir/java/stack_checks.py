"""A method that would overflow the stack throws before it makes its frame."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr
from xdsl.rewriter import InsertPoint

from ....diagnostics.ir import error_at
from ....dialects.lir import LEAVE_IF, OPS, TARGET, Memory
from ....dialects.lir.sites import calls_method, is_managed
from ....dialects.mach import FuncOp, Instr, Machine, Reg, Symbol
from ....dialects.mach.machine import FRAME_SIZE
from ....rewriting import Rewriter
from ....rewriting.planned import FunctionRewrite
from ....runtime.java import abi
from ...mach.stage import MachinePass


@dataclass(eq=False, repr=False)
class CheckStackDepth(FunctionRewrite[FuncOp]):
    """Starts a method with the check. There is room below the limit for a small frame."""

    is_required = True

    frame_size: int

    def carry_out(self, rewriter: Rewriter) -> None:
        code: list[Instr] = []
        depth = Reg("rsp")
        if self.frame_size > abi.SMALL_FRAME:
            code.append(OPS["lea64"](Reg("r11"), *Memory(depth, displacement=-self.frame_size)))
            depth = Reg("r11")
        limit = Memory(Reg(abi.THREAD_REGISTER), displacement=abi.THREAD_STACK_LIMIT)
        code += [OPS["cmp64rm"](depth, *limit), LEAVE_IF("b", Symbol(abi.STACK_OVERFLOW.symbol))]
        rewriter.insert(code, InsertPoint.at_start(self.function.body.blocks[0]))


class StackChecks(MachinePass):
    """Compare the stack's depth with its limit, on entry to each Java method that calls another or
    has a large frame."""

    name = "lir-stack-checks"
    target = TARGET
    patterns = (CheckStackDepth,)

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        size = function.attributes.get(FRAME_SIZE)
        if not isinstance(size, IntegerAttr):
            raise error_at(function, "a stack check needs the frame; run mach-lay-out-frame first")
        if size.value.data > abi.SMALL_FRAME or any(map(calls_method, function.instructions())):
            CheckStackDepth(function, size.value.data).apply()
