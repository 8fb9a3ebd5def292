"""Vectorising the loops of one function, for any language."""

from collections.abc import Iterable
from itertools import chain

from xdsl.dialects import llvm

from ....analysis.heat import Temperature
from ....analysis.loops import Loop
from ....diagnostics.remarks import Remarks
from ....ir import terminator_of
from ....rewriting import PatternSet, apply_once
from ...loops.loop_pass import Workspace, ops_in_loop, run_round
from .body import Obstacle
from .plan import Setting, plan_for
from .rules import EXTREMA
from .shapes import choose_shape
from .skeleton import VectorizeLoop

_EXTREMA = PatternSet(EXTREMA)
_ROOTS_OF_EXTREMA = (llvm.SelectOp, llvm.TruncOp)
_FEW_LANES = 4
"""With more, a second vector in each iteration serves only long loops."""


def vectorize_loops(
    loops: Iterable[Loop], workspace: Workspace, setting: Setting, remarks: Remarks
) -> bool:
    """Takes those of `simple_loops`, and says whether any changed."""
    innermost = [loop for loop in loops if not loop.children]
    ops = chain.from_iterable(map(ops_in_loop, innermost))
    apply_once(_EXTREMA, [op for op in ops if type(op) in _ROOTS_OF_EXTREMA])
    changes: list[VectorizeLoop] = []
    verdicts: dict[Loop, str] = {}
    for loop in innermost:
        try:
            change, verdicts[loop] = _change_for(loop, workspace, setting)
            changes.append(change)
        except Obstacle as obstacle:
            verdicts[loop] = f"is not vectorised: {obstacle}"
    if remarks.are_wanted:
        position = {block: at for at, block in enumerate(workspace.region.blocks)}
        for loop in sorted(innermost, key=lambda each: position[each.header]):
            remarks.add(terminator_of(loop.latch), "the loop", verdicts[loop])
    return run_round(changes, workspace)


def _change_for(loop: Loop, workspace: Workspace, setting: Setting) -> tuple[VectorizeLoop, str]:
    if not setting.capabilities.vector_bytes:
        raise Obstacle("we use no vectors on this CPU")
    plan = plan_for(loop, setting)
    if (temperature := workspace.temperature(loop)) is Temperature.COLD:
        raise Obstacle("it is cold, or its function is to be small")
    shape, price, scalar_cost = choose_shape(plan)
    if temperature is Temperature.WARM:
        shape = shape._replace(copies=min(shape.copies, 2 if shape.lanes <= _FEW_LANES else 1))
    if not workspace.afford(price.cost * (shape.copies + 1)):
        shape = shape._replace(copies=1)
        if not workspace.afford(price.cost):
            raise Obstacle("the function has grown too much")
    facts = [f"{shape.lanes} lanes"]
    facts += [f"{shape.copies} vectors at a time"] if shape.copies > 1 else []
    if checks := len(plan.dependences.checks):
        facts.append(f"{checks} overlap check{'s' if checks > 1 else ''}")
    costs = f"an iteration costs {price.cost / shape.lanes:.1f}, down from {scalar_cost:.1f}"
    return VectorizeLoop(
        plan.body, workspace, plan, shape
    ), f"is vectorised: {', '.join(facts)}; {costs}"
