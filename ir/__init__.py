"""Making, walking and linking xDSL's IR quickly: the only code that touches xDSL's private fields.

xDSL's public accessors build a view object, and its editors check their arguments, on each call.
`tests/ir/` tests each thing that this package assumes of xDSL.

`links` changes IR and tells no one. Passes edit through `rewriting.Rewriter`, which is built on it.
"""

from .creation import create, initialize
from .walking import (
    block_of,
    blocks_of,
    count_uses_to_two,
    edge_snapshot,
    first_op_of,
    first_user_of,
    has_inner_regions,
    inflow_snapshot,
    is_unused,
    last_op_of,
    last_op_of_each_class,
    operands_of,
    ops_by_block,
    ops_of,
    ops_of_blocks,
    ops_under,
    ops_whose_class,
    parameters_of,
    snapshot,
    successors_of,
    terminator_of,
    type_of,
    unused_ops,
    users_of,
    uses_of,
    wanted_or_unused_ops,
)

__all__ = [
    "block_of",
    "blocks_of",
    "count_uses_to_two",
    "create",
    "edge_snapshot",
    "first_op_of",
    "first_user_of",
    "has_inner_regions",
    "inflow_snapshot",
    "initialize",
    "is_unused",
    "last_op_of",
    "last_op_of_each_class",
    "operands_of",
    "ops_by_block",
    "ops_of",
    "ops_of_blocks",
    "ops_under",
    "ops_whose_class",
    "parameters_of",
    "snapshot",
    "successors_of",
    "terminator_of",
    "type_of",
    "unused_ops",
    "users_of",
    "uses_of",
    "wanted_or_unused_ops",
]
