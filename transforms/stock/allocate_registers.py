"""Register allocation for xDSL's own `riscv` and `x86` dialects.

Each function is mirrored by one of our machine functions, which goes through the machine layer's
own passes. The result is then written out in the function's dialect.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from xdsl.backend.assembly_printer import AssemblyPrintable
from xdsl.backend.register_allocatable import RegisterAllocatableOperation
from xdsl.backend.register_type import RegisterType
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation, SSAValue

from ...diagnostics.ir import PassError, error_at, placed_at
from ...rewriting import PatternPass, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..mach.allocate_registers import AllocateRegistersPass
from ..mach.expand_copies import ExpandCopiesPass
from ..mach.split_operands import SplitOperandsPass
from ..ssa.dce import DeadCodePass, remove_dead_code
from .allocated_function import AllocatedFunction
from .constraints import Constraints
from .instruction_set import InstructionSet, NeedsScratch, Role
from .mirror import Mirror
from .preparation import CASTS, LowerStockLoop, RemoveRegisterCasts

_FUNCTIONS = ("riscv_func.func", "x86_func.func")
_STEPS = (SplitOperandsPass, AllocateRegistersPass, ExpandCopiesPass)
_ADVICE = {
    **dict.fromkeys(CASTS, "lower the ops that make and use its values first"),
    "riscv_func.syscall": "run lower-riscv-func first",
}


@dataclass(eq=False, repr=False)
class UseAllocatedFunction(FunctionRewrite[Operation]):
    """A function gives way to the one planned for it, with registers, moves and a frame."""

    is_required = True

    allocated: Operation

    def carry_out(self, rewriter: Rewriter) -> None:
        rewriter.replace(self.function, self.allocated)


@dataclass(frozen=True)
class AllocateStockRegistersPass(PatternPass):
    """Allocates registers in xDSL's `riscv_func.func` and `x86_func.func`, ready for printing.

    It respects registers that are assigned already, spills, lowers parallel moves and `for` loops,
    and saves what the calling convention says. `xlen` and `flen` are the bits of RISC-V's integer
    and float registers. With `check`, the independent checker proves the allocation.
    """

    name = "lowerdeck-allocate-registers"
    patterns = (
        RemoveRegisterCasts,
        LowerStockLoop,
        *(pattern for step in (DeadCodePass, *_STEPS) for pattern in step.patterns),
        UseAllocatedFunction,
    )

    xlen: int = 64
    flen: int = 64
    check: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not {self.xlen, self.flen} <= {32, 64}:
            raise PassError(f"{self.name}: xlen and flen are in bits, and either 32 or 64")
        functions = [each for each in op.walk() if each.name in _FUNCTIONS]
        if not functions:
            _require_no_registers(op)
        labels = {
            label.data
            for each in op.walk()
            if isinstance(label := each.attributes.get("label"), StringAttr)
        }
        fresh_labels = (name for n in count() if (name := f".Ledge{n}") not in labels)
        lower_loops = LowerStockLoop(labels)
        for function in functions:
            if function.regions[0].first_block is not None:
                with placed_at(function):
                    apply_once([RemoveRegisterCasts()], list(function.walk(reverse=True)))
                    apply_once([lower_loops], list(function.walk(region_first=True)))
                    self._run(function, fresh_labels)

    def _run(self, function: Operation, fresh_labels: Iterator[str]) -> None:
        isa = self._instruction_set(function)
        if _is_finished(function, isa):
            return
        _require_instructions(function, isa)
        excluded = RegisterAllocatableOperation.all_excluded_registers(function.regions[0])
        isa = replace(isa, closed=tuple(sorted(filter(None, map(isa.assigned, excluded)))))
        try:
            allocated = self._allocate(function, isa, fresh_labels)
        except NeedsScratch:
            isa = replace(isa, scratch=_spare_register(function, isa))
            allocated = self._allocate(function, isa, fresh_labels)
        UseAllocatedFunction(function, allocated).apply()

    def _instruction_set(self, function: Operation) -> InstructionSet:
        if function.dialect_name() == "x86_func":
            from .x86 import X86

            return X86.used_by(function)
        from .riscv import RISCV

        for op in function.walk() if self.xlen == 32 else ():
            if op.dialect_name() == "rv64":
                raise error_at(op, f"{op.name} does not go with xlen=32")
        return RISCV(xlen=self.xlen, flen=self.flen)

    def _allocate(
        self, function: Operation, isa: InstructionSet, fresh_labels: Iterator[str]
    ) -> Operation:
        mirror = Mirror(Constraints(function, isa))
        remove_dead_code(mirror.function.body)  # Only constants, moves and block arguments can go.
        for step in _STEPS:
            step(self.check).run(mirror.function, isa)
        return AllocatedFunction(mirror, fresh_labels).write()


def _require_no_registers(module: ModuleOp) -> None:
    for op in module.walk():
        if any(
            isinstance(each, RegisterType) and not each.is_allocated for each in op.result_types
        ):
            advice = "run convert-func-to-riscv-func or convert-func-to-x86-func first"
            raise error_at(op, f"{op.name} is in no machine function; {advice}")


def _code(function: Operation) -> Iterator[Operation]:
    return function.regions[0].walk()


def _values(function: Operation) -> Iterator[SSAValue]:
    for block in function.regions[0].blocks:
        yield from block.args
    for op in _code(function):
        yield from op.results


def _is_finished(function: Operation, isa: InstructionSet) -> bool:
    """Assembly that has all its registers, and sees to its own frame or jumps, is left alone."""
    if not all(isa.assigned(value.type) for value in _values(function)):
        return False
    if not all(isinstance(op, AssemblyPrintable) for op in _code(function)):
        return False
    return any(
        isa.role(op) is Role.HIDDEN_JUMP
        or (
            isa.role(op) is not Role.NAME
            and isa.stack_pointer in map(isa.assigned, op.result_types)
        )
        for op in _code(function)
    )


def _require_instructions(function: Operation, isa: InstructionSet) -> None:
    for op in _code(function):
        role = isa.role(op)
        if op.regions:
            raise error_at(op, f"{op.name} has a region; lower it to blocks and branches first")
        if role is Role.HIDDEN_JUMP:
            raise error_at(op, f"{op.name} jumps without an edge; use riscv_cf's branches")
        is_known = role is not Role.PLAIN or isinstance(op, AssemblyPrintable)
        if not is_known or (role is Role.PLAIN and op.next_op is None):
            advice = _ADVICE.get(op.name, "lower it first")
            raise error_at(op, f"{op.name} is no instruction that we can allocate; {advice}")
        names = map(isa.assigned, (*op.operand_types, *op.result_types))
        if not isinstance(op, AssemblyPrintable) and isa.stack_pointer in names:
            raise error_at(op, f"{op.name} cannot move the stack pointer; use a single move")
    for value in _values(function):
        if not isinstance(value.type, isa.register_base):
            owner = value.owner if isinstance(value.owner, Operation) else function
            raise error_at(owner, f"{owner.name} has a value of {value.type}, which is no register")
        if isa.is_flags(value.type) and (
            not isinstance(value.owner, Operation) or isa.role(value.owner) is not Role.PLAIN
        ):
            raise error_at(function, "flags cannot be moved or passed; use the compare's result")


def _spare_register(function: Operation, isa: InstructionSet) -> str:
    taken = {*isa.closed, *(isa.assigned(value.type) for value in _values(function))}
    for register in isa.temporaries:
        if register not in taken:
            return register
    names = ", ".join(isa.temporaries)
    raise error_at(function, f"spill code needs one of {names}, but all are assigned already")
