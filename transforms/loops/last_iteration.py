"""Work that each iteration does, though only that of the last one is ever used."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.trip_count import Counter, latch_counter
from ...dialects.interfaces import CALL, EFFECTS, FUNCTION, PURE, effects_of, vocabulary_of
from ...ir import ops_of, terminator_of
from ...rewriting import PatternPass, Rewriter
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import new_block, redirect, split_edge
from ..ssa.edit.ops import move_before
from .copying import branch, is_brief
from .exit_test import edge_passing
from .expansion import expand
from .final_values import ClosedForms, has_closed_form
from .loop_pass import (
    ROUND_PATTERNS,
    LoopChange,
    Workspace,
    ops_in_loop,
    results_of,
    run_round,
)
from .memory import LoopMemory, loops_with_memory


@dataclass(eq=False, repr=False)
class StartAtLastIteration(LoopChange):
    """Enters a loop that has no effects with the values of its last iteration, and then leaves."""

    counter: Counter

    def change(self, rewriter: Rewriter) -> list[Copy]:
        forms, entry = ClosedForms(self.counter, self.workspace), self.evolution.entry
        redirect(entry, entry.target, [forms.final(each) for each in entry.target.args])
        leaves = self.workspace.builder.constant(0 if self.counter.exit.position else 1, i1)
        rewriter.set_operand(self.counter.branch, 0, leaves)
        return []


@dataclass(eq=False, repr=False)
class SinkCalls(LoopChange):
    """Moves calls without effects, and what is made of their results, to the loop's one exit."""

    exit: Edge
    ops: list[Operation]

    def change(self, rewriter: Rewriter) -> list[Copy]:
        end = terminator_of(split_edge(self.exit))
        for op in self.ops:
            move_before(op, end)
        return []


@dataclass(eq=False, repr=False)
class BypassUntilLastIteration(LoopChange):
    """Goes around an inner loop that has no effects, while the outer one is sure to go on."""

    outer: Counter
    exit: Edge
    results: list[SSAValue]

    def change(self, rewriter: Rewriter) -> list[Copy]:
        outer, entry, builder = self.outer, self.evolution.entry, self.before_loop()
        polynomials = outer.evolution.polynomial(outer.tested), outer.limit
        tested, limit = (expand(builder, outer.evolution, each) for each in polynomials)
        goes_on = builder.compute(outer.order.operator, tested, limit)
        unused = [builder.undefined(value.type) for value in self.results]
        around = new_block(entry.source, [value.type for value in self.results])
        copy = Copy(dict(zip(self.results, around.args, strict=True)))
        arguments = [copy[value] for value in self.exit.arguments]
        rewriter.append(vocabulary_of(around).jump(self.exit.target, arguments), around)
        into_loop = (entry.target, entry.arguments)
        branch(entry.source, outer.branch, goes_on, (around, unused), into_loop)
        return [copy]


class LastIterationPass(PatternPass):
    """Do only once what has no effects and is used only after a rotated loop: calls, inner loops,
    or the whole body, if its other variables are counters and sums of them."""

    name = "ssa-last-iteration"
    patterns = (StartAtLastIteration, SinkCalls, BypassUntilLastIteration, *ROUND_PATTERNS)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for workspace, loops in loops_with_memory(op, self.name):
            memories = {each.loop: each for each in loops}
            changes: list[LoopChange] = []
            taken: set[Loop | None] = set()
            for loop, memory in reversed(memories.items()):
                if loop.parent in taken:
                    taken.add(loop)
                elif (change := _plan(memory, memories, workspace)) is not None:
                    changes.append(change)
                    taken.add(loop)
            run_round(changes, workspace)


def _plan(
    memory: LoopMemory, memories: dict[Loop, LoopMemory], workspace: Workspace
) -> LoopChange | None:
    loop = memory.loop
    if len(loop.exits) != 1 or not (exits := loop.exit_edges)[0].can_split:
        return None
    if exits[0].source is not loop.latch or is_brief(evolution := memory.evolution):
        return None
    if _is_idle(memory, workspace) and all(has_closed_form(evolution, a) for a in evolution.next):
        counter = latch_counter(evolution)
        if counter is not None and counter.is_finite and counter.passes != 0:
            counter.guards.read_now()
            return StartAtLastIteration(evolution, workspace, counter)
    if calls := _late_calls(memory):
        return SinkCalls(evolution, workspace, exits[0], calls)
    for inner in (memories[each] for each in loop.children if each in memories):
        ways_out = inner.loop.exit_edges
        if len(ways_out) != 1 or not _is_idle(inner, workspace):
            continue
        results = results_of(inner.loop)
        if results and _are_used_only_after(results, inner.loop, evolution):
            if (counter := latch_counter(evolution)) is not None:
                plan = counter, ways_out[0], results
                return BypassUntilLastIteration(inner.evolution, workspace, *plan)
    return None


def _is_idle(memory: LoopMemory, workspace: Workspace) -> bool:
    """It has no effects, and is sure to end."""
    ops = [op for op in ops_in_loop(memory.loop) if EFFECTS[type(op)] is not PURE]
    if not all(CALL[type(op)] or effects_of(op).removable for op in ops):
        return False
    facts, loop = FUNCTION[type(workspace.function)], memory.loop
    if facts is None or not facts.must_progress(workspace.function):
        counter = None if loop.children else latch_counter(memory.evolution)
        if counter is None or not counter.is_finite:
            return False
    return all(op.next_op is not None and memory.effects(op).removable for op in ops)


def _late_calls(memory: LoopMemory) -> list[Operation]:
    """With the other ops that only serve the code after the loop, in their order."""
    loop = memory.loop
    ops = [op for block in loop.own_blocks for op in ops_of(block)[:-1] if op.results]
    if not any(CALL[type(op)] for op in ops):
        return []
    late: dict[Operation, None] = {}
    for op in reversed(ops):
        uses = [use for result in op.results for use in result.uses]
        if uses and all(u.operation in late or _leaves(u.operation, u.index, loop) for u in uses):
            effects = memory.effects(op)
            if effects.removable and not effects.allocates:
                if not effects.reads or (CALL[type(op)] and memory.leaves_alone_for(op)):
                    late[op] = None
    return [*reversed(late)] if any(CALL[type(op)] for op in late) else []


def _leaves(user: Operation, operand: int, loop: Loop) -> bool:
    if user.parent not in loop:
        return True
    passed = edge_passing(user, operand)
    return passed is not None and passed[0].target not in loop


def _are_used_only_after(results: list[SSAValue], inner: Loop, outer: Evolution) -> bool:
    """Whether no effect, branch or later iteration of `outer` depends on them."""
    seen, pending = set(results), list(results)
    while pending:
        for use in pending.pop().uses:
            user, passed = use.operation, edge_passing(use.operation, use.index)
            if _leaves(user, use.index, outer.loop):
                continue
            if user.parent in inner and (passed is None or passed[0].target in inner):
                continue
            if passed is not None:
                derived = [passed[0].target.args[passed[1]]]
            elif user.next_op is not None and effects_of(user) == PURE:
                derived = [*user.results]
            else:
                return False
            if any(each in outer.next for each in derived):
                return False
            pending += (each for each in derived if each not in seen)
            seen.update(derived)
    return True
