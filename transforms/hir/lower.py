"""`hir-lower`: from objects and checks to addresses, branches and calls of the runtime."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects import hir
from ...frontends.java.frontend import program_of
from ...frontends.java.program import Program
from ...frontends.java.translator.references import References
from ..ssa.edit.ops import insert_before
from .method_pass import methods_in
from .selection import CodeGenerator, select_code
from .selection.code import Code
from .selection.instructions import Instructions
from .selection.skeleton import Skeleton


def lowering(program: Program, function: hir.FuncOp, optimize: bool) -> CodeGenerator[hir.FuncOp]:
    skeleton = Skeleton(optimize)
    instructions = Instructions(Code(program, skeleton), References(program, function))
    return CodeGenerator(skeleton, skeleton, skeleton, instructions)


@dataclass(frozen=True)
class LowerPass(ModulePass):
    """Runs the code selector, with the generator that makes the runtime's object model explicit.

    What is left is `llvm` and `ext` ops, calls and traps, which a back end selects as it does for
    any other language. Without `optimize`, every allocation is a call.
    """

    name = "hir-lower"

    optimize: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in methods_in(op):
            insert_before(
                select_code(function, lowering(program_of(op), function, self.optimize)), function
            )
            function.detach()
