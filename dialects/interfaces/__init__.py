"""Op interfaces: all that generic analyses and passes know about any dialect.

Each interface is a table keyed by class, so it covers xDSL's ops without patching them. A dialect
registers its own ops when it is imported:

    BRANCH.register(Branch(EdgeKind.UNCONDITIONAL, EdgeKind.EXCEPTION), InvokeOp)
    EFFECTS.register(PURE, MaxOp, MinOp)

An op that is not registered is left where it is, and assumed to do anything that its xDSL traits
do not rule out.
"""

from .control import (
    BRANCH,
    EXIT,
    Branch,
    Conditional,
    EdgeKind,
    Exit,
    Jump,
    Switch,
    branch_of,
    dense_sizes,
    edge_kind,
    is_conditional,
    is_jump,
    read_sizes,
)
from .effects import (
    ALLOCATES,
    BARRIER,
    CHECKS,
    EFFECTS,
    GUARDED,
    PURE,
    READS,
    WRITES,
    Effects,
    effects_of,
)
from .verification import verify_structure
from .memory import SIZE, size_of, ACCESS, OFFSET, SLOT, SYMBOL_ADDRESS, Access, Load, Offset, Store, Transfer
from .registry import Interface
from .symbols import CALL, FUNCTION, GLOBAL, Call, Function, Global, functions_in
from .values import (
    CONSTANT,
    OPERATOR,
    PROMISES,
    Operator,
    Promises,
    constant_of,
    defining_operator,
    drop_promises,
    integer_of,
    no_signed_wrap,
    operands_if,
    operator_of,
    width_of,
)
from .vocabulary import (
    VOCABULARY,
    Inexpressible,
    Vocabulary,
    integer_type,
    number_attribute,
    vocabulary_of,
)

__all__ = [
    "ACCESS",
    "ALLOCATES",
    "BARRIER",
    "BRANCH",
    "CALL",
    "CHECKS",
    "CONSTANT",
    "EFFECTS",
    "EXIT",
    "FUNCTION",
    "GLOBAL",
    "GUARDED",
    "SIZE",
    "OFFSET",
    "OPERATOR",
    "PROMISES",
    "PURE",
    "READS",
    "SLOT",
    "SYMBOL_ADDRESS",
    "VOCABULARY",
    "WRITES",
    "Access",
    "Branch",
    "Call",
    "Conditional",
    "EdgeKind",
    "Effects",
    "Exit",
    "Function",
    "Global",
    "Inexpressible",
    "Interface",
    "Jump",
    "Load",
    "Offset",
    "Operator",
    "Promises",
    "Store",
    "Switch",
    "Transfer",
    "Vocabulary",
    "branch_of",
    "constant_of",
    "defining_operator",
    "dense_sizes",
    "drop_promises",
    "edge_kind",
    "effects_of",
    "functions_in",
    "integer_of",
    "integer_type",
    "is_conditional",
    "is_jump",
    "verify_structure",
    "no_signed_wrap",
    "number_attribute",
    "operands_if",
    "operator_of",
    "read_sizes",
    "size_of",
    "vocabulary_of",
    "width_of",
]
