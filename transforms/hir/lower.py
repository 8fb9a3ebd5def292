"""`hir-lower`: from objects and checks to addresses, branches and calls of the runtime."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialects import hir
from ...frontends.java.program import Program
from ...frontends.java.translator.references import References
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...rewriting.monitor import current_observer
from .methods import is_method, program_around
from .selection import CodeGenerator, select_code
from .selection.code import Code
from .selection.instructions import Instructions
from .selection.skeleton import Skeleton


def lowering(program: Program, function: hir.FuncOp, optimize: bool) -> CodeGenerator[hir.FuncOp]:
    skeleton = Skeleton(optimize)
    instructions = Instructions(Code(program, skeleton), References(program, function))
    return CodeGenerator(skeleton, skeleton, skeleton, instructions)


@dataclass(eq=False, repr=False)
class LowerMethod(Pattern):
    """Replaces a method with what the code selector builds from it.

    No op can go alone, since every reference changes its type and every token vanishes.
    """

    roots = (hir.FuncOp,)
    is_required = True

    optimize: bool

    def rewrite(self, op: hir.FuncOp, rewriter: Rewriter) -> None:
        if not is_method(op):
            return
        generator = lowering(program_around(op), op, self.optimize)
        lowered = select_code(op, generator)
        if (observer := current_observer()) and isinstance(skeleton := generator.method, Skeleton):
            observer.succeeded({op: lowered, **skeleton.values, **skeleton.blocks})
        rewriter.replace(op, lowered)


@dataclass(frozen=True)
class LowerPass(PatternPass):
    """Runs the code selector, with the generator that makes the runtime's object model explicit.

    What is left is `llvm` and `ext` ops, calls and traps, which a back end selects as it does for
    any other language. Without `optimize`, every allocation is a call.
    """

    name = "hir-lower"
    patterns = (LowerMethod,)

    optimize: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([LowerMethod(self.optimize)], list(op.ops))
