from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...checkers.ssa import verify


class VerifyPass(ModulePass):
    """Check that definitions dominate their uses, and that edges and returns pass the right types.

    It also runs each op's own verifier, and takes linear time.
    """

    name = "ssa-verify"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        verify(op)
