"""What a message calls an array: if at all possible, the argument that it comes from."""

from typing import Any

from xdsl.ir import BlockArgument, SSAValue

from ..core.types import MEMREFS
from .failures import Failure, Name, source_of
from .formulas import SAME_ARRAY
from .requirements import Complaint

_MOST_STEPS = 32


def parameter_name(position: int, hint: str | None) -> str:
    return f"argument {position + 1}" + (f" (%{hint})" if hint else "")


def failure_of(complaint: Complaint) -> Failure:
    names = [*map(_name, complaint.arrays)]
    return Failure(complaint.exception, complaint.template, names, source_of(complaint.op))


def _name(array: SSAValue) -> Name:
    root, relation = array, ""
    for _ in range(_MOST_STEPS):
        if (step := _source(root)) is None:
            break
        root, relation = step[0], relation or step[1]
    function: Any = root.owner.parent_op()
    is_argument = isinstance(root, BlockArgument) and root.block.prev_block is None
    if is_argument and function.name == "func.func":
        return Name(relation + parameter_name(root.index, root.name_hint), function.sym_name.data)  # pyright: ignore[reportAttributeAccessIssue]
    return Name(f"%{array.name_hint}" if array.name_hint else f"a {array.type}")


def _source(array: SSAValue) -> tuple[SSAValue, str] | None:
    """Another array, and the words that make its name one for this."""
    op: Any = array.owner
    if isinstance(array, BlockArgument) or op.dialect_name() != "memref":
        return None
    if op.name not in ("memref.alloc", "memref.alloca"):
        is_view = bool(op.operands) and isinstance(op.operands[0].type, MEMREFS)
        return (op.operands[0], "" if op.name in SAME_ARRAY else "a view of ") if is_view else None
    # A tensor that is written is first copied, or else only its shape is taken.
    for use in array.uses:
        if use.operation.name == "memref.copy" and use.index == 1:
            return use.operation.operands[0], "a copy of "
    for size in op.operands:
        if not isinstance(size, BlockArgument) and size.owner.name == "memref.dim":
            return size.owner.operands[0], "an array sized by "
    return None
