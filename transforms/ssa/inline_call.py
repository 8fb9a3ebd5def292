"""Putting a copy of a function's body in the place of one call. `inline` drives it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from xdsl.dialects.builtin import StringAttr, i32
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ...analysis.call_graph import Node
from ...analysis.cfg import CFG, Edge
from ...analysis.kept import kept
from ...analysis.pointers import matches_parameters
from ...diagnostics.locations import inliner
from ...dialects.interfaces import (
    CALL,
    EXIT,
    FUNCTION,
    SLOT,
    SUBSCRIPTS_IN_RANGE,
    SYMBOL_ADDRESS,
    Exit,
    Inexpressible,
    constant_of,
    effects_of,
    integer_of,
    vocabulary_of,
    width_of,
)
from ...ir import (
    blocks_of,
    operands_of,
    ops_of,
    ops_of_blocks,
    successors_of,
    terminator_of,
    type_of,
)
from ...rewriting import Pattern, Rewriter
from .edit.builder import Builder, builder_before
from .edit.cloning import Copy, clone_blocks
from .edit.edges import new_block, replace_with_jump, set_terminator, split_block
from .edit.ops import move_before
from .restrictions import keep_restrictions
from .sccp import Constants


def can_inline(call: Operation, callee: Node) -> bool:
    """The call allows it, and agrees with the callee on the types that go in and come out."""
    described = CALL[type(call)]
    if described is None or not described.can_inline(call) or not matches_parameters(call, callee):
        return False
    function = call.parent_op()
    if function is None or vocabulary_of(function) is not vocabulary_of(callee.op):
        return False
    if (facts := FUNCTION[type(callee.op)]) and not facts.fits_into(callee.op, function):
        return False
    returned = kept(_returned_types, callee.op)
    return returned is None or returned == [*map(type_of, call.results)]


def _returned_types(function: Operation) -> list[Attribute] | None:
    for op in map(terminator_of, blocks_of(function.regions[0])):
        if EXIT[type(op)] is Exit.RETURN:
            return [*map(type_of, operands_of(op))]
    return None


@dataclass(eq=False, repr=False)
class InlineCall(Pattern):
    """Replaces a call with a copy of its callee's body."""

    callees: Mapping[Operation, Operation]
    """For each call that was chosen, of those that `can_inline`."""
    constants: Mapping[Operation, Constants] = field(default_factory=dict)
    """What follows from a call's arguments. Blocks that they rule out are not copied."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return CALL[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (callee := self.callees.get(op)) is None:
            return
        block, caller, described = op.parent, op.parent_op(), CALL[type(op)]
        assert block is not None and caller is not None and described is not None
        builder = builder_before(op, rewriter)
        jump = builder.vocabulary.jump
        rest, body = _continuation(op, rewriter), CFG(callee.regions[0])
        _keep_common_promises(body, callee, caller)
        rewriter.notify_op_modified(caller)
        blocks = _copy_live_blocks(body, self.constants.get(op), block, builder)
        _record_call(op, callee, blocks)
        keep_restrictions(callee, blocks, block, rest)
        for each in blocks:
            if EXIT[type(last := terminator_of(each))] is Exit.RETURN:
                set_terminator(each, jump(rest, operands_of(last)))
        _move_to_entry(ops_of(blocks[0]), builder, rewriter)
        described.inlined(op, callee, blocks)
        enter = jump(blocks[0], _passed(op, described.arguments(op), callee, builder))
        enter.location = op.location
        rewriter.replace(op, (), rest.args)
        rewriter.append(enter, block)


def _copy_live_blocks(
    body: CFG, constants: Constants | None, after: Block, builder: Builder
) -> list[Block]:
    """Integers that are known come from the caller's pool, if its dialect can make them."""
    live = [each for each in body.blocks if constants is None or each in constants.reached]
    folded, copy = list[Operation](), Copy()
    with suppress(Inexpressible):
        for result, number in _known_integers(body, constants).items():
            copy.values[result] = builder.constant(number, result.type)
            folded.append(result.op)
    copies = clone_blocks(live, after, copy, without=folded).blocks
    for original, twin in copies.items():
        end = terminator_of(original)
        if constants and len(successors_of(end)) > 1 and len(taken := constants.taken(end)) == 1:
            replace_with_jump(Edge(terminator_of(twin), taken[0]))
    return list(copies.values())


def _known_integers(body: CFG, constants: Constants | None) -> dict[OpResult, int]:
    """Of ops that do nothing else."""
    if constants is None:
        results = (each for op in ops_of(body.entry) for each in op.results)
        numbers = [(result, integer_of(result)) for result in results]
    else:
        numbers = constants.known.items()
    return {
        value: number
        for value, number in numbers
        if type(number) is int and type(value) is OpResult and width_of(value.type)
        if value.op.next_op is not None and effects_of(value.op).removable
    }


def _record_call(call: Operation, callee: Operation, copies: Sequence[Block]) -> None:
    """The copied ops remember the call, so that a backtrace can still show it."""
    symbol = callee.get_attr_or_prop("sym_name")
    assert isinstance(symbol, StringAttr)
    moved = inliner(symbol, callee.location, call.location)
    old = new = None
    for op in ops_of_blocks(copies):
        if op.location is not old or new is None:  # Neighbours often share one.
            old, new = op.location, moved(op.location)
        op.location = new


def _continuation(call: Operation, rewriter: Rewriter) -> Block:
    """A block that goes on from where the call returns, and takes its results."""
    if call.next_op is not None:
        rest = split_block(call.next_op)
        for result in call.results:
            rest.insert_arg(result.type, result.index)
        return rest
    edge = Edge(call, 0)
    rest = new_block(edge.source, call.result_types)
    rewriter.append(vocabulary_of(call).jump(edge.target, edge.arguments), rest)
    return rest


def _move_to_entry(ops: list[Operation], builder: Builder, rewriter: Rewriter) -> None:
    """The slots and the symbols' addresses among `ops` join the caller's own."""
    for op in ops:
        if SLOT[type(op)] is not None:
            for index, operand in enumerate(operands_of(op)):
                count = builder.constant(constant_of(operand) or 0, operand.type)
                rewriter.set_operand(op, index, count)
            move_before(op, builder.after_pool())
        elif SYMBOL_ADDRESS[type(op)] is not None:
            first = builder.region.blocks[0].first_op
            assert first is not None
            move_before(op, first)


def _keep_common_promises(body: CFG, callee: Operation, caller: Operation) -> None:
    """The caller can promise only what holds for the body that it takes in."""
    if SUBSCRIPTS_IN_RANGE not in callee.attributes:
        caller.attributes.pop(SUBSCRIPTS_IN_RANGE, None)
    inner, outer = FUNCTION[type(callee)], FUNCTION[type(caller)]
    if inner and outer and not inner.must_progress(callee) and body.has_cycle:
        outer.forget_progress(caller)


def _passed(
    call: Operation, arguments: Sequence[SSAValue], callee: Operation, builder: Builder
) -> list[SSAValue]:
    """The arguments, with a fresh copy for each that the call would have copied."""
    passed, facts, vocabulary = list(arguments), FUNCTION[type(callee)], builder.vocabulary
    assert facts is not None
    for index, (size, alignment) in facts.copied_parameters(callee).items():
        buffer = vocabulary.buffer(size, alignment, builder.constant(1, i32))
        passed[index] = builder.before(builder.after_pool()).value(buffer)
        builder.before(call).insert(vocabulary.copy(passed[index], arguments[index], size))
    return passed
