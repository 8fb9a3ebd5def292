"""Simplifying a function once, so that the passes after inlining need not do so in each copy."""

from collections.abc import Collection
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from .loads import LoadEliminationPass
from .merge_tests import MergeTestsPass
from .simplify import SimplifyPass
from .simplify_cfg import SimplifyCFGPass
from .thread import ThreadJumpsPass

CALLEE_PASSES = (
    LoadEliminationPass(),
    SimplifyPass(),
    SimplifyCFGPass(),
    MergeTestsPass(only_characters=True),
    ThreadJumpsPass(),
    SimplifyPass(),
    SimplifyCFGPass(),
)
"""The scalar passes whose cost lies in their edits. Those whose cost is an analysis, such as
`ssa-ranges`, would pay it again in the caller. None copies a call, so counts of calls stay safe."""


def simplify_callee(ctx: Context, function: Operation, disabled: Collection[str]) -> None:
    """Each pass gets the function in place of a module, and so costs nothing for the others."""
    for step in CALLEE_PASSES:
        if step.name not in disabled:
            step.apply(ctx, cast(ModuleOp, function))
