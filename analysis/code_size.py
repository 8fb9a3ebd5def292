"""About how many instructions an op becomes, for passes that weigh growth against speed."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, Operation

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    EXIT,
    OFFSET,
    OPERATOR,
    SLOT,
    Operator,
    Transfer,
    constant_of,
    is_jump,
    operator_of,
)
from ..ir import operands_of, ops_of_blocks, successors_of

_CALL = 3
"""The call itself, and the moves that keep values alive across it."""
_TRANSFER = 4
_FREE = (Operator.TRUNC, Operator.PTRTOINT, Operator.INTTOPTR)


def size_of_op(op: Operation) -> int:
    """Constants and constant offsets count as part of the instructions that use them."""
    cls, operands = type(op), operands_of(op)
    if CALL[cls] is not None:
        return _CALL + len(operands)
    if not operands:
        return 0
    if (access := ACCESS[cls]) is not None:
        return _TRANSFER if isinstance(access, Transfer) else 1
    if OFFSET[cls] is not None:
        _, *indices = operands
        return [*map(constant_of, indices)].count(None)
    if (operator := OPERATOR[cls]) is not None:
        return 0 if operator in _FREE and operator_of(op) else 1
    if is_jump(op) or SLOT[cls] or EXIT[cls]:
        return 0
    return max(len(successors_of(op)) - 1, 1)


def size_of_blocks(blocks: Iterable[Block]) -> int:
    return sum(map(size_of_op, ops_of_blocks(blocks)))
