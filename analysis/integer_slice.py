"""The part of a function on which the ranges of a few integers depend."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import Operator, integer_of, operator_of, width_of
from ..ir import operands_of, successors_of, users_of
from .cfg import edges_into
from .folding import INTEGER_COMPARISONS

_FREE_VALUES, _VALUES_FOR_EACH = 200, 12
_TESTS = frozenset((*INTEGER_COMPARISONS, Operator.AND, Operator.SREM))
_CONNECTIVES = frozenset((Operator.AND, Operator.OR, Operator.XOR))


class IntegerSlice:
    """What the values are computed from or compared with, and so on.

    In a large function that may be nearly all of it, so only the nearest values are taken.
    """

    def __init__(self, wanted: Iterable[SSAValue]) -> None:
        self.values: set[SSAValue] = set()
        self.ops: set[Operation] = set()
        """Those that compute the values, and the branches that may test one."""
        self.blocks: set[Block | None] = set()
        """Where a value is computed, passed on or narrowed."""
        self._tested: set[SSAValue] = set()
        pending = [*wanted]
        most_values = _FREE_VALUES + _VALUES_FOR_EACH * len(pending)
        for value in pending:
            if len(self.values) == most_values:
                break
            if value in self.values or not width_of(value.type) or integer_of(value) is not None:
                continue
            self.values.add(value)
            if isinstance(value, BlockArgument):
                self.blocks.add(value.block)
                for edge in edges_into(value.block):
                    self.blocks.add(edge.source)
                    pending.append(edge.arguments[value.index])
            elif isinstance(value, OpResult) and operator_of(value.op) is not None:
                self.ops.add(value.op)
                pending += operands_of(value.op)
            for user in users_of(value):
                if operator_of(user) in INTEGER_COMPARISONS:
                    pending += operands_of(user)
            self._add_branches_on(value)
        self.blocks.update(op.parent for op in self.ops)

    def _add_branches_on(self, value: SSAValue) -> None:
        pending = [value]
        while pending:
            if (value := pending.pop()) in self._tested:
                continue
            self._tested.add(value)
            operators = _CONNECTIVES if width_of(value.type) == 1 else _TESTS
            for user in users_of(value):
                if successors_of(user):
                    self.ops.add(user)
                    self.blocks.update(successors_of(user))
                elif operator_of(user) in operators:
                    pending += user.results
