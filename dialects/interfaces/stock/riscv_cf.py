"""xDSL's `riscv_cf` dialect, and the functions that hold it."""

from collections.abc import Sequence

from xdsl.dialects import riscv_cf, riscv_func
from xdsl.ir import Block, Operation, SSAValue

from ..control import BRANCH, EXIT, Branch, EdgeKind, Exit, Jump
from ..effects import EFFECTS, PURE
from ..symbols import FUNCTION, Function
from ..vocabulary import VOCABULARY, Vocabulary


class _Vocabulary(Vocabulary):
    def jump(self, target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
        return riscv_cf.JOp.create(operands=arguments, successors=(target,))


_CONDITIONAL = (riscv_cf.ConditionalBranchOperation, riscv_cf.BnezOp)

BRANCH.register(Jump(), riscv_cf.BranchOp, riscv_cf.JOp)
BRANCH.register(Branch(EdgeKind.TRUE, EdgeKind.FALSE), *_CONDITIONAL)
EFFECTS.register(PURE, riscv_cf.BranchOp, riscv_cf.JOp, *_CONDITIONAL)
EXIT.register(Exit.RETURN, riscv_func.ReturnOp)
FUNCTION.register(Function(), riscv_func.FuncOp)
VOCABULARY.register(_Vocabulary(), riscv_func.FuncOp)
