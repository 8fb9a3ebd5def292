"""`ub`."""

from xdsl.dialects import llvm, ub

from ...dialects.ext import build
from .lowering import Lowering, LowerOp, Values
from .types import lower_type


class LowerPoison(LowerOp):
    """Any value may stand for poison."""

    roots = (ub.PoisonOp,)

    def lower(self, op: ub.PoisonOp, lowering: Lowering) -> Values:
        return [lowering.emit(build.undef(lower_type(op.result.type)))]


class LowerUnreachable(LowerOp):
    """Becomes `llvm.unreachable`."""

    roots = (ub.UnreachableOp,)

    def lower(self, op: ub.UnreachableOp, lowering: Lowering) -> Values:
        lowering.emit.insert(llvm.UnreachableOp.create())
        return ()


PATTERNS = (LowerPoison, LowerUnreachable)
