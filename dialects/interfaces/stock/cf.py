"""xDSL's `cf` dialect."""

from xdsl.dialects import cf

from ..control import BRANCH, Conditional, Jump, Switch
from ..effects import CHECKS, EFFECTS, PURE

BRANCH.register(Jump(), cf.BranchOp)
BRANCH.register(Conditional(), cf.ConditionalBranchOp)
BRANCH.register(Switch(), cf.SwitchOp)
EFFECTS.register(PURE, cf.BranchOp, cf.ConditionalBranchOp, cf.SwitchOp)
EFFECTS.register(CHECKS, cf.AssertOp)
