"""The machine layer: passes that serve every target."""

PASSES = {
    "mach-separate-exits": "separate_exits:SeparateExitsPass",
    "mach-propagate-copies": "propagate_copies:PropagateCopiesPass",
    "mach-eliminate-dead-code": "eliminate_dead_code:EliminateDeadCodePass",
    "mach-split-operands": "split_operands:SplitOperandsPass",
    "mach-allocate-registers": "allocate_registers:AllocateRegistersPass",
    "mach-expand-copies": "expand_copies:ExpandCopiesPass",
    "mach-lower-moves": "lower_moves:LowerMovesPass",
    "mach-lay-out-frame": "lay_out_frame:LayOutFramePass",
    "mach-merge-tails": "merge_tails:MergeTailsPass",
    "mach-lay-out-blocks": "lay_out_blocks:LayOutBlocksPass",
    "mach-mend-liveness": "mend_liveness:MendLivenessPass",
}
