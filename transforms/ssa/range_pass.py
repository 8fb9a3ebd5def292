"""The base of the passes that use ranges."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.integers import IntegerFacts
from ...analysis.program import Program
from ...analysis.program_ranges import ProgramFacts
from .edit.edges import pruned_cfg
from .function_pass import plain_functions


@dataclass(frozen=True)
class RangePass(ModulePass):
    """Ranges cross functions and memory, within the budget of `ProgramFacts`."""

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
        facts = ProgramFacts(Program(op), functions)
        for function in wanted:
            self.run(function, facts.of(function))
