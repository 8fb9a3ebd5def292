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
    has_inner_regions,
    is_unused,
    last_op_of,
    last_op_of_each_class,
    operands_of,
    ops_of,
    snapshot,
    successors_of,
    terminator_of,
    type_of,
    users_of,
    uses_of,
)

__all__ = [
    "block_of",
    "blocks_of",
    "count_uses_to_two",
    "create",
    "edge_snapshot",
    "has_inner_regions",
    "initialize",
    "is_unused",
    "last_op_of",
    "last_op_of_each_class",
    "operands_of",
    "ops_of",
    "snapshot",
    "successors_of",
    "terminator_of",
    "type_of",
    "users_of",
    "uses_of",
]
