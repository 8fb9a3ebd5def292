"""From subscripts to pointers that step, and from a counter to a test of such a pointer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge, only_edge_into, terminator_of
from ...analysis.induction import Evolution
from ...analysis.polynomial import Polynomial
from ...analysis.strides import Reference, Walk, walks
from ...analysis.trip_count import Counter, latch_counter
from ...dialects.interfaces import Operator, branch_of, operator_of, size_of
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import split_edge
from ..ssa.edit.ops import erase_if_dead, set_operand, users_of
from .copying import is_brief
from .expansion import address_bits, expand, first_address
from .loop_pass import Change, LoopPass, Workspace

_MOST_POINTERS = 12


@dataclass(frozen=True)
class _Pointer:
    """A new argument of the header, with its first value and its next."""

    current: SSAValue
    first: SSAValue
    next: SSAValue
    stride: int | None


@dataclass(frozen=True)
class StrengthReducePass(LoopPass):
    """In innermost loops, replace affine subscripts with pointers that step.

    Accesses a constant distance apart share a pointer, if that is at most `reach` bytes. A counter
    that then only ends the loop gives way to a comparison of a pointer. With `scaled-index`, for a
    CPU whose addresses can hold an index, a lone access by the counter itself is left as it is.
    """

    name = "ssa-strength-reduce"

    reach: int = 2040
    scaled_index: bool = False

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if evolution.loop.children or is_brief(evolution):
            return None
        counter = latch_counter(evolution)
        found = walks(evolution, counter)
        never_wraps = counter is not None and (
            counter.never_wraps or any(walk.bounds(counter) for walk in found)
        )
        groups = [(w, each) for w in found if self._pays(w, evolution) for each in self._near(w)]
        groups.sort(key=lambda group: (not group[0].is_steady, -len(group[1])))
        pointers = [_walk_by_pointer(evolution, workspace, *g) for g in groups[:_MOST_POINTERS]]
        if counter is None or not never_wraps or not counter.order.signed:
            return None
        for pointer in pointers:
            if pointer.stride and pointer.stride % counter.step == 0:
                return _end_by_pointer(counter, pointer, workspace)
        return None

    def _pays(self, walk: Walk, evolution: Evolution) -> bool:
        if walk.stride is None and sum(bool(index.step.terms) for index in walk.indices) > 1:
            return False
        if not walk.is_steady and len(evolution.loop.blocks) > 8 * len(walk.references):
            return False
        if not self.scaled_index or len(walk.subscripts) > 1:
            return True
        is_plain = (
            all(each.offset == 0 for each in walk.references)
            and walk.subscripts[0].scale == size_of(walk.references[0].value.type)
            and walk.subscripts[0].index in map(evolution.polynomial, evolution.inductions)
        )
        return not is_plain

    def _near(self, walk: Walk) -> list[list[Reference]]:
        groups: list[list[Reference]] = []
        for reference in sorted(walk.references, key=lambda each: each.offset):
            if not groups or reference.offset - groups[-1][0].offset > self.reach:
                groups.append([])
            groups[-1].append(reference)
        return groups


def _walk_by_pointer(
    evolution: Evolution, workspace: Workspace, walk: Walk, references: list[Reference]
) -> _Pointer:
    builder = workspace.before_loop(evolution)
    first = first_address(builder, evolution, walk, references[0].offset)
    step: tuple[SSAValue | int, int] = (walk.stride or 0, 1)
    for subscript, index in zip(walk.subscripts, walk.indices, strict=True):
        if walk.stride is None and index.step.terms:
            wide = builder.resize(expand(builder, evolution, index.step), i64, Operator.SEXT)
            step = (builder.compute(Operator.MUL, wide, subscript.scale), 1)
    if isinstance(step[0], int):
        builder.offset(first, step[0])  # Give up now if the dialect cannot say this.
    header = evolution.loop.header
    current = header.insert_arg(first.type, len(header.args))
    following = builder.before(evolution.back_edge.terminator).offset(current, *step)
    for edge, value in ((evolution.entry, first), (evolution.back_edge, following)):
        branch_of(edge.terminator).set_arguments(
            edge.terminator, edge.position, [*edge.arguments, value]
        )
    for reference in references:
        old = reference.op._operands[reference.position]
        address = builder.before(reference.op).offset(
            current, reference.offset - references[0].offset
        )
        set_operand(reference.op, reference.position, address)
        erase_if_dead([old])
    return _Pointer(current, first, following, walk.stride)


def _uses_beyond(counter: Counter) -> list[tuple[Operation, int, Edge | None]] | None:
    """The uses of the counter after its loop, or None if the loop does more than test it.

    Each is a user, the operand's position, and the exit edge if the use is an argument of one.
    """
    evolution = counter.evolution
    variables = [v for v in evolution.polynomial(counter.tested).variables() if v in evolution.next]
    condition = counter.branch._operands[0]
    if len(variables) != 1 or users_of(condition) != [counter.branch]:
        return None
    tested = evolution.polynomial(counter.tested)
    found: list[tuple[Operation, int, Edge | None]] = []
    pending, seen = [variables[0]], {variables[0]}
    while pending:
        value = pending.pop()
        if (evolution.polynomial(value) - tested).constant is None:
            return None
        for use in value.uses:
            user, following = use.operation, None
            if user.parent not in evolution.loop:
                found.append((user, use.index, None))
            elif (passed := _edge_of(user, use.index)) is not None:
                edge, position = passed
                if edge.target in evolution.loop:
                    following = edge.target.args[position]
                elif edge.can_split:
                    found.append((user, use.index, edge))
                else:
                    return None
            elif operator_of(user) is Operator.ADD:
                following = user.results[0]
            elif user is not condition.owner:
                return None
            if following is not None and following not in seen:
                if following in evolution.next:
                    return None
                seen.add(following)
                pending.append(following)
    return found


def _edge_of(op: Operation, operand: int) -> tuple[Edge, int] | None:
    """The edge that has this operand as an argument, and its position there."""
    if not op._successors:
        return None
    operand -= branch_of(op).own_operand_count(op)
    for position, size in enumerate(branch_of(op).edge_sizes(op)):
        if 0 <= operand < size:
            return Edge(op, position), operand
        operand -= size
    return None


def _end_by_pointer(counter: Counter, pointer: _Pointer, workspace: Workspace) -> Change | None:
    """The pointer is a linear function of a counter that does not wrap, so it orders alike."""
    evolution = counter.evolution
    assert pointer.stride is not None
    ratio = pointer.stride // counter.step
    uses = _uses_beyond(counter)
    if uses is None or counter.first.width > 32 or (uses and abs(ratio).bit_count() > 1):
        return None
    builder = workspace.before_loop(evolution)

    def wide(polynomial: Polynomial) -> SSAValue:
        return builder.resize(expand(builder, evolution, polynomial), i64, Operator.SEXT)

    distance = builder.compute(Operator.SUB, wide(counter.limit), wide(counter.first))
    distance = builder.compute(Operator.ADD, distance, counter.step)
    origin = address_bits(builder, pointer.first)
    end = builder.compute(Operator.ADD, origin, builder.compute(Operator.MUL, distance, ratio))
    start = expand(builder, evolution, counter.first - counter.step)
    order = counter.order if ratio > 0 else counter.order.swapped
    order = order if counter.exit.position else order.negated
    builder.before(counter.branch)
    old = counter.branch._operands[0]
    set_operand(
        counter.branch, 0, builder.compute(order.operator, address_bits(builder, pointer.next), end)
    )
    tested = evolution.polynomial(counter.tested)
    gaps = {
        op._operands[index]: (evolution.polynomial(op._operands[index]) - tested).constant_term
        for op, index, _ in uses
    }

    @cache
    def tested_in(block: Block) -> SSAValue:
        """The counter from the pointer; from its next value if only that need stay alive."""
        assert block.first_op is not None
        builder.before(block.first_op)
        is_last = has_one_exit or only_edge_into(block) == counter.exit
        if is_last and passes is not None:
            return builder.compute(Operator.ADD, start, (passes + 1) * counter.step)
        here = address_bits(builder, pointer.next if is_last else pointer.current)
        moved = builder.compute(Operator.SUB, *((here, origin) if ratio > 0 else (origin, here)))
        steps = builder.compute(Operator.ASHR, moved, abs(ratio).bit_length() - 1)
        total = builder.compute(
            Operator.ADD, builder.resize(steps, start.type, Operator.SEXT), start
        )
        return total if is_last else builder.compute(Operator.ADD, total, counter.step)

    has_one_exit, passes = len(evolution.loop.exit_edges) == 1, counter.passes

    def change() -> list[Copy]:
        users = {user: None for user, _, edge in uses if edge is None}
        for edge in {edge: None for _, _, edge in uses if edge is not None}:
            users[terminator_of(split_edge(edge))] = None
        for user in users:
            for index, value in enumerate(user._operands):
                if value in gaps and user.parent is not None:
                    last = tested_in(user.parent)
                    set_operand(
                        user, index, builder.before(user).compute(Operator.ADD, last, gaps[value])
                    )
        assert isinstance(old, OpResult)
        erase_if_dead([old])
        return []

    return change
