"""About how many instructions an op becomes, for passes that weigh growth against speed."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, Operation

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    EXIT,
    OFFSET,
    SLOT,
    Operator,
    Transfer,
    constant_of,
    is_jump,
    operator_of,
)
from ..ir import operands_of, ops_of, successors_of

_CALL = 3
"""The call itself, and the moves that keep values alive across it."""
_TRANSFER = 4
_FREE = (Operator.TRUNC, Operator.PTRTOINT, Operator.INTTOPTR)


def size_of_op(op: Operation) -> int:
    """Constants and constant offsets count as part of the instructions that use them."""
    cls, operands = type(op), operands_of(op)
    if CALL[cls] is not None:
        return _CALL + len(operands)
    if not operands or is_jump(op) or SLOT[cls] or EXIT[cls] or operator_of(op) in _FREE:
        return 0
    if OFFSET[cls] is not None:
        return sum(constant_of(each) is None for each in operands[1:])
    if isinstance(ACCESS[cls], Transfer):
        return _TRANSFER
    return max(len(successors_of(op)) - 1, 1)


def size_of_blocks(blocks: Iterable[Block]) -> int:
    return sum(size_of_op(op) for block in blocks for op in ops_of(block))
