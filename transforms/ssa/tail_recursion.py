"""Recursion to loops."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...analysis.aliasing import slot_size
from ...analysis.cfg import ops_in
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    EXIT,
    FUNCTION,
    OFFSET,
    SLOT,
    Exit,
    Operator,
    Store,
    constant_of,
    effects_of,
    is_jump,
    operator_of,
    width_of,
)
from ...ir import operands_of, ops_of, successors_of, terminator_of
from .edit.builder import Builder
from .edit.edges import pruned_cfg, set_terminator, split_block
from .edit.ops import append, erase, move_before, replace_uses, set_operand
from .function_pass import FunctionPass

_IDENTITY = {Operator.ADD: 0, Operator.MUL: 1, Operator.AND: -1, Operator.OR: 0, Operator.XOR: 0}
"""The operators that may gather their operands in any order."""
_MOST_JUMPS = 8


@dataclass(frozen=True)
class TailRecursionPass(FunctionPass):
    """Turn a function's calls of itself into jumps, where it then returns the result.

    The result may first be combined with another value by integer addition, multiplication or
    logic. A function may forbid this, as a Java method does.
    """

    name = "ssa-tail-recursion"

    def run(self, function: Operation) -> None:
        facts = FUNCTION[type(function)]
        assert facts is not None
        # Even a weak or interposable body may take a call of its own name to mean itself.
        if not facts.allows_tail_recursion(function):
            return
        name, region = facts.name(function), function.regions[0]
        ops = list(ops_in(region))
        calls = [op for op in ops if (call := CALL[type(op)]) and call.callee(op) == name]
        if not calls or not facts.passes_by_value(function):
            return
        if any(SLOT[type(op)] and not _stays_in_frame(op) for op in ops):
            return
        reached = pruned_cfg(region)
        tails = [tail for op in calls if op.parent in reached and (tail := _tail_call(op))]
        operator = next((tail.operator for tail in tails if tail.operator), None)
        if tails:
            _make_loop(
                function, [tail for tail in tails if tail.operator in (None, operator)], operator
            )


@dataclass(frozen=True)
class _TailCall:
    call: Operation
    combination: Operation | None
    """What joins the call's result with another value."""

    @property
    def operator(self) -> Operator | None:
        return None if self.combination is None else operator_of(self.combination)


def _stays_in_frame(slot: Operation) -> bool:
    """No callee can see the slot, so all turns of the loop may share it."""
    if slot_size(slot) is None or slot.parent is None or slot.parent.prev_block is not None:
        return False
    pending: list[SSAValue] = [*slot.results]
    while pending:
        for use in pending.pop().uses:
            access = ACCESS[type(use.operation)]
            if OFFSET[type(use.operation)] is not None:
                pending += use.operation.results
            elif access is None or (isinstance(access, Store) and use.index == access.value):
                return False
    return True


def _tail_call(call: Operation) -> _TailCall | None:
    block, described = call.parent, CALL[type(call)]
    assert block is not None and block.parent is not None and described is not None
    types = [argument.type for argument in described.arguments(call)]
    if call.next_op is None or types != list(block.parent.blocks[0].arg_types):
        return None
    results: list[SSAValue] = [*call.results]
    combination = None
    op = call.next_op
    while op.next_op is not None:
        effects = effects_of(op)
        if not (effects.speculatable and effects.repeatable):
            return None
        if used := [each for each in operands_of(op) if each in results or each.owner is call]:
            if combination or len(used) > 1 or operator_of(op) not in _IDENTITY:
                return None
            if not width_of(used[0].type) or not used[0].has_one_use():
                return None
            combination, results = op, list[SSAValue](op.results)
        op = op.next_op
    for _ in range(_MOST_JUMPS):
        if not is_jump(op):
            break
        (target,) = successors_of(op)
        passed = [*operands_of(op)]
        results = [target.args[passed.index(each)] if each in passed else each for each in results]
        op = target.first_op
        assert op is not None
    returns = EXIT[type(op)] is Exit.RETURN and [*operands_of(op)] == results
    return _TailCall(call, combination) if returns else None


def _make_loop(function: Operation, tails: list[_TailCall], operator: Operator | None) -> None:
    region = function.regions[0]
    entry = region.blocks[0]
    builder = Builder(region)
    jump = builder.vocabulary.jump
    header = split_block(builder.after_pool())
    initial: list[SSAValue] = [*entry.args]
    for parameter in entry.args:
        replace_uses(parameter, header.insert_arg(parameter.type, parameter.index))
    total = None
    if operator is not None:
        type_ = tails[0].call.results[0].type
        total = header.insert_arg(type_, len(initial))
        initial.append(builder.constant(_IDENTITY[operator], type_))
    append(jump(header, initial), entry)
    for slot in (op for op in ops_of(header) if SLOT[type(op)]):
        for index, operand in enumerate(operands_of(slot)):
            set_operand(slot, index, builder.constant(constant_of(operand) or 0, operand.type))
        move_before(slot, terminator_of(entry))

    for tail in tails:
        call, block = tail.call, tail.call.parent
        described = CALL[type(call)]
        assert block is not None and described is not None
        arguments = [*described.arguments(call), *(() if total is None else (total,))]
        if tail.combination is not None and operator is not None and total is not None:
            (other,) = (each for each in tail.combination.operands if each.owner is not call)
            arguments[-1] = builder.at_end(block).compute(operator, total, other)
            erase(tail.combination)
        set_terminator(block, jump(header, arguments))
        erase(call)

    for block in pruned_cfg(region).blocks:
        last = terminator_of(block)
        if operator is not None and total is not None and EXIT[type(last)] is Exit.RETURN:
            set_operand(last, 0, builder.before(last).compute(operator, last.operands[0], total))
