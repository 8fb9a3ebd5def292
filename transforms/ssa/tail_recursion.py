"""Recursion to loops."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Operation, Region, SSAValue

from ...analysis.aliasing import slot_size
from ...analysis.cfg import CFG, ops_in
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
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import Builder
from .edit.edges import pruned_cfg, set_terminator, split_block
from .edit.ops import move_before
from .function_pass import FunctionPass, is_plain_cfg
from .restrictions import forget_scopes

_IDENTITY = {Operator.ADD: 0, Operator.MUL: 1, Operator.AND: -1, Operator.OR: 0, Operator.XOR: 0}
"""The operators that may gather their operands in any order."""
_MOST_JUMPS = 8


class LoopOnTailCalls(Pattern):
    """Makes a function's body a loop, whose back edges are its tail calls of itself.

    The calls share the loop's header and its running total, so they change together.
    """

    def accepts(self, op_class: type[Operation]) -> bool:
        return FUNCTION[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if tails := _tail_calls(op):
            operator = next((tail.operator for tail in tails if tail.operator), None)
            alike = [tail for tail in tails if tail.operator in (None, operator)]
            _make_loop(op.regions[0], alike, operator, rewriter)
            if (facts := FUNCTION[type(op)]) is not None:
                facts.forget_restrictions(op)
            forget_scopes(op)


class TailRecursionPass(FunctionPass):
    """Turn a function's calls of itself into jumps, where it then returns the result.

    The result may first be combined with another value by integer addition, multiplication or
    logic. A function may forbid this, as a Java method does.
    """

    name = "ssa-tail-recursion"
    patterns = (LoopOnTailCalls,)

    def run(self, function: Operation) -> None:
        apply_once([LoopOnTailCalls()], [function])


class _TailCall(NamedTuple):
    call: Operation
    combination: Operation | None
    """What joins the call's result with another value."""

    @property
    def operator(self) -> Operator | None:
        return None if self.combination is None else operator_of(self.combination)


def _tail_calls(function: Operation) -> list[_TailCall]:
    facts = FUNCTION[type(function)]
    # Even a weak or interposable body may take a call of its own name to mean itself.
    if facts is None or not facts.allows_tail_recursion(function):
        return []
    name, region = facts.name(function), function.regions[0]
    ops = list(ops_in(region))
    calls = [op for op in ops if (call := CALL[type(op)]) and call.callee(op) == name]
    if not calls or not facts.passes_by_value(function) or not is_plain_cfg(function):
        return []
    if any(SLOT[type(op)] and not _stays_in_frame(op) for op in ops):
        return []
    reached = CFG(region)
    return [tail for op in calls if op.parent in reached and (tail := _tail_call(op))]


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


def _make_loop(
    region: Region, tails: list[_TailCall], operator: Operator | None, rewriter: Rewriter
) -> None:
    pruned_cfg(region)
    entry = region.blocks[0]
    builder = Builder(region)
    jump = builder.vocabulary.jump
    header = split_block(builder.after_pool())
    initial: list[SSAValue] = [*entry.args]
    for parameter in entry.args:
        current = header.insert_arg(parameter.type, parameter.index)
        rewriter.replace_all_uses_with(parameter, current)
    total = None
    if operator is not None:
        type_ = tails[0].call.results[0].type
        total = header.insert_arg(type_, len(initial))
        initial.append(builder.constant(_IDENTITY[operator], type_))
    rewriter.append(jump(header, initial), entry)
    for slot in (op for op in ops_of(header) if SLOT[type(op)]):
        for index, operand in enumerate(operands_of(slot)):
            count = builder.constant(constant_of(operand) or 0, operand.type)
            rewriter.set_operand(slot, index, count)
        move_before(slot, terminator_of(entry))

    for tail in tails:
        call, block = tail.call, tail.call.parent
        described = CALL[type(call)]
        assert block is not None and described is not None
        arguments = [*described.arguments(call), *(() if total is None else (total,))]
        if tail.combination is not None and operator is not None and total is not None:
            (other,) = (each for each in tail.combination.operands if each.owner is not call)
            arguments[-1] = builder.at_end(block).compute(operator, total, other)
            rewriter.erase(tail.combination, safe_erase=False)
        set_terminator(block, jump(header, arguments))
        rewriter.erase(call, safe_erase=False)

    for block in pruned_cfg(region).blocks:
        last = terminator_of(block)
        if operator is not None and total is not None and EXIT[type(last)] is Exit.RETURN:
            (result,) = operands_of(last)
            rewriter.set_operand(last, 0, builder.before(last).compute(operator, result, total))
