"""The base of the passes that use ranges."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.cfg import ops_in
from ...analysis.integers import IntegerFacts
from ...analysis.program import Program
from ...analysis.program_ranges import program_facts
from ...dialects.interfaces import Operator, integer_of, operator_of
from .edit.edges import pruned_cfg
from .function_pass import plain_functions

_LARGEST_PROGRAM = 10_000


@dataclass(frozen=True)
class RangePass(ModulePass):
    """Ranges cross functions and memory where that is likely to pay for the rounds it takes: in a
    module of moderate size that has a signed division by a constant."""

    def wants(self, function: Operation) -> bool:
        return True

    @abstractmethod
    def run(self, function: Operation, facts: IntegerFacts) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = plain_functions(op)
        if not (wanted := [function for function in functions if self.wants(function)]):
            return
        for function in functions:
            pruned_cfg(function.regions[0])
        ops = [each for function in functions for each in ops_in(function.regions[0])]
        is_worth_it = len(ops) <= _LARGEST_PROGRAM and any(map(_is_signed_division, ops))
        known = program_facts(Program(op), functions) if is_worth_it else {}
        for function in wanted:
            self.run(function, known.get(function) or IntegerFacts(function.regions[0]))


def _is_signed_division(op: Operation) -> bool:
    return operator_of(op) in (Operator.SDIV, Operator.SREM) and bool(integer_of(op.operands[1]))
