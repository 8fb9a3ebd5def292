"""What a function's body would add to a caller, given what the call passes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.aliasing import slot_size
from ...analysis.code_size import size_of_op
from ...analysis.heat import size_of_function
from ...dialects.interfaces import (
    ACCESS,
    BRANCH,
    CALL,
    FUNCTION,
    OFFSET,
    SLOT,
    SYMBOL_ADDRESS,
    constant_of,
)
from ...ir import ops_of_blocks, ops_whose_class
from .function_pass import is_plain_cfg
from .sccp import Constants

_DIRECT_CALL = 25
"""The worth, in instructions, of learning where an indirect call goes."""


class Cost(NamedTuple):
    size: int
    """Of what is left once the constant arguments are folded in."""
    savings: int
    """What the call's pointers make needless in turn: accesses of slots, and indirect calls."""
    callees: Sequence[str]
    constants: Constants | None = None


class Body:
    """A function that can be inlined, as it is now."""

    def __init__(self, function: Operation, stack: int) -> None:
        self.function = function
        self.stack = stack
        """The bytes of its slots."""
        self._entry = function.regions[0].blocks[0]
        callees = _callees(ops_whose_class(function.regions[0], CALL.__getitem__))
        self.whole = Cost(size_of_function(function), 0, callees)
        self._specialised: dict[str, Cost] = {}

    @staticmethod
    def of(function: Operation) -> Body | None:
        """None for one that only works in a frame of its own."""
        facts = FUNCTION[type(function)]
        if facts is None or not facts.can_inline(function) or not is_plain_cfg(function):
            return None
        if facts.is_variadic(function):
            return None
        stack = sum(size for size, _ in facts.copied_parameters(function).values())
        for op in ops_whose_class(function.regions[0], SLOT.__getitem__):
            slot = slot_size(op)
            if slot is None or op.parent is not function.regions[0].first_block:
                return None
            stack += slot
        return Body(function, stack)

    @cached_property
    def is_demanded(self) -> bool:
        facts = FUNCTION[type(self.function)]
        return facts is not None and facts.must_inline(self.function)

    @cached_property
    def calls_itself(self) -> bool:
        facts = FUNCTION[type(self.function)]
        return facts is not None and facts.name(self.function) in self.whole.callees

    def cost(self, arguments: Sequence[SSAValue]) -> Cost:
        passed = dict[SSAValue, SSAValue](zip(self._entry.args, arguments, strict=True))
        numbers = {
            parameter: number
            for parameter, argument in passed.items()
            if parameter.first_use is not None and (number := constant_of(argument)) is not None
        }
        cost = self.whole
        if numbers:
            key = repr([numbers.get(each) for each in passed])  # It tells 0.0 from -0.0.
            if key not in self._specialised:
                constants = Constants(self.function.regions[0], numbers)
                self._specialised[key] = _measure(constants)
            cost = self._specialised[key]
        return cost._replace(savings=sum(map(_savings, passed, arguments)))


def _measure(constants: Constants) -> Cost:
    ops = ops_of_blocks(constants.reached)
    size = sum(size_of_op(op) for op in ops if not _folds(op, constants))
    return Cost(size, 0, _callees(ops), constants)


def _callees(ops: Iterable[Operation]) -> list[str]:
    return [call.callee(op) or "" for op in ops if (call := CALL[type(op)]) is not None]


def _folds(op: Operation, constants: Constants) -> bool:
    branch = BRANCH[type(op)]
    value = next(iter(op.results), None) if branch is None else branch.condition(op)
    return value is not None and constants.known.get(value) is not None


def _savings(parameter: SSAValue, argument: SSAValue) -> int:
    if type(argument) is not OpResult:
        return 0
    if SLOT[type(argument.op)] is not None:
        return _size_of_plain_accesses(parameter)
    if SYMBOL_ADDRESS[type(argument.op)] is not None:
        users = (use.operation for use in parameter.uses)
        if any((call := CALL[type(op)]) and call.pointer(op) is parameter for op in users):
            return _DIRECT_CALL
    return 0


def _size_of_plain_accesses(pointer: SSAValue) -> int:
    """0 if the pointer has any other use, since its slot must then stay in memory."""
    size, pending = 0, [pointer]
    while pending:
        for use in pending.pop().uses:
            op = use.operation
            describe, access = OFFSET[type(op)], ACCESS[type(op)]
            if describe and (offset := describe(op)) and not offset.terms:
                pending += op.results
            elif access is not None and use.index == access.address:
                size += size_of_op(op)
            else:
                return 0
    return size
