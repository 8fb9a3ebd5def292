"""The base of the passes that only Java needs."""

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects import hir
from ...frontends.java.frontend import program_of
from ...frontends.java.program import Program


def methods_in(module: ModuleOp) -> list[hir.FuncOp]:
    """Those that have not been lowered: a linker's symbol has no parentheses."""
    return [op for op in module.ops if isinstance(op, hir.FuncOp) and "(" in op.method]


@dataclass(frozen=True)
class MethodPass(ModulePass):
    @abstractmethod
    def run(self, function: hir.FuncOp, program: Program) -> None: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in methods_in(op):
            self.run(function, program_of(op))
