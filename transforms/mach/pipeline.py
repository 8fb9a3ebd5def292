"""The order of the machine passes. A target may run its own between the two lists."""

from xdsl.passes import ModulePass

from .allocate_registers import AllocateRegistersPass
from .expand_copies import ExpandCopiesPass
from .lay_out_blocks import LayOutBlocksPass
from .lay_out_frame import LayOutFramePass
from .lower_moves import LowerMovesPass
from .split_operands import SplitOperandsPass


def allocation_passes(optimize: bool = True, check: bool = False) -> list[ModulePass]:
    """From SSA form to physical registers, with generic moves and symbolic slots."""
    needed = [SplitOperandsPass(check), AllocateRegistersPass(check), ExpandCopiesPass(check)]
    if not optimize:
        return needed
    from .eliminate_dead_code import EliminateDeadCodePass
    from .propagate_copies import PropagateCopiesPass
    from .separate_exits import SeparateExitsPass

    # Exits are separated first, since a copy with one predecessor needs no arguments.
    before = [SeparateExitsPass(), PropagateCopiesPass(), EliminateDeadCodePass()]
    # Propagation leaves behind the stores that only the removed reloads needed.
    after = [PropagateCopiesPass(check), EliminateDeadCodePass()]
    return [*before, *needed, *after]


def finishing_passes(optimize: bool = True) -> list[ModulePass]:
    """From there to what a printer takes."""
    framing = [
        LowerMovesPass(),  # Before the frame, as spills name slots.
        LayOutFramePass(shrink_wrap=optimize),  # Before the blocks, as it may split an edge.
    ]
    if not optimize:
        return [*framing, LayOutBlocksPass(duplicate_tails=False)]
    from .merge_tails import MergeTailsPass

    return [*framing, MergeTailsPass(), LayOutBlocksPass()]
