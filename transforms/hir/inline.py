"""`hir-inline`: translates a callee's bytecode in place of its call.

The translator sees the actual arguments, so it folds and devirtualises the callee for this call.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.frequency import block_frequencies
from ...diagnostics import Error
from ...dialects import hir
from ...frontends.java.bytecode import CALL_SITE_METHOD
from ...frontends.java.classes import Method
from ...frontends.java.program import Program
from ...frontends.java.shape import shape_of
from ...frontends.java.translator import Caller, inline
from ...frontends.java.translator.activation import DEEPEST_INLINING, SMALL_SIZE, TRIVIAL_SIZE
from ...frontends.java.translator.references import References
from ...rewriting import Pattern, Rewriter, apply_once
from ..graph import remove_unreachable_nodes
from ..ssa.edit.edges import EraseUnreachableBlocks
from ..ssa.function_pass import FunctionPass
from .methods import is_method, program_around, terminators
from .sites import CallSite

COLD = 0.002
"""Runs for each call of the method, below which a call is not worth any growth."""
_SELDOM = 0.05
_LOOPING = 2.0
HOT_SIZE = 325
_FRESH_ARGUMENT_SIZE = 150
_HOT_COUNT = 2000
_ROUNDS = 4


def code_size(program: Program, method: Method) -> float:
    """A method's bytes of code; infinite if it cannot be inlined, or only throws."""
    try:
        flow = program.flow(method) if program.may_inline(method) else None
    except Error:
        return math.inf  # The fault is reported when the method is compiled.
    if flow is None or flow.blocks[0] in shape_of(flow).cold:
        return math.inf
    return len(flow.code.bytecode)


def _is_small_enough(program: Program, call: hir.CallOp) -> bool:
    """At any frequency. Asking this first often saves computing the frequencies."""
    callee = program.method(call.subject)
    return callee is not None and code_size(program, callee) <= HOT_SIZE


def _active_methods(function: hir.FuncOp, call: hir.CallOp) -> tuple[str, ...]:
    return tuple(frame.method or function.method for frame in call.position.chain())[::-1]


def _limit(program: Program, function: hir.FuncOp, call: hir.CallOp, frequency: float) -> int:
    """The largest callee that is worth inlining here."""
    active = _active_methods(function, call)
    if len(active) >= DEEPEST_INLINING or active.count(call.subject) > 1:
        return 0
    caller = program.method(active[-1])
    count = caller and program.profile.calls(caller, call.position.offset)
    is_incidental = function.runs_once or (caller is not None and caller.name == CALL_SITE_METHOD)
    if count == 0 or frequency < (_LOOPING if is_incidental else COLD):
        return TRIVIAL_SIZE
    if frequency < _SELDOM:
        return SMALL_SIZE
    if call.subject in active:
        return 2 * SMALL_SIZE
    if frequency >= _LOOPING or (count or 0) >= _HOT_COUNT:
        return HOT_SIZE
    if any(type(hir.uncast(argument).owner) is hir.NewOp for argument in call.arguments):
        return _FRESH_ARGUMENT_SIZE
    return 2 * SMALL_SIZE


@dataclass(eq=False, repr=False)
class InlineMethod(Pattern):
    """Translates a callee in place of its call, if the call is frequent enough for its size."""

    roots = (hir.CallOp,)

    function: hir.FuncOp
    references: References
    frequencies: Mapping[hir.CallOp, float]
    """Of the calls to consider. Those that inlining brings in wait for the next round."""
    budget: int
    """The bytes of code that it may still add."""

    def rewrite(self, op: hir.CallOp, rewriter: Rewriter) -> None:
        program, frequency = self.references.program, self.frequencies.get(op)
        if frequency is None or (callee := program.method(op.subject)) is None:
            return
        limit = min(max(self.budget, TRIVIAL_SIZE), _limit(program, self.function, op, frequency))
        if (size := code_size(program, callee)) > limit:
            return
        site, arguments = CallSite(op, self.references), op.arguments
        caller = Caller(site, _active_methods(self.function, op), is_cold=frequency < COLD)
        if not callee.is_static:
            site.builder.take_as_non_null(arguments[0])
        site.finish(inline(site.builder, callee, arguments, caller), rewriter)
        self.budget -= int(size) + site.builder.inlined


@dataclass(frozen=True)
class InlinePass(FunctionPass):
    """Inlines direct calls, the most frequent first, with their handlers and monitors.

    A callee may be larger for a call in a loop, and for one that is passed a new object such as a
    lambda or an iterator, which may then not escape. `budget` is the most bytecode that it adds to
    one method. Stack traces still show the inlined frames.
    """

    name = "hir-inline"
    patterns = (InlineMethod, EraseUnreachableBlocks)

    budget: int = 900

    def run(self, function: Operation) -> None:
        if not is_method(function):
            return
        program, budget, judged = program_around(function), self.budget, set[hir.CallOp]()
        for _ in range(_ROUNDS):
            calls = [call for call in terminators(function, hir.CallOp) if call not in judged]
            judged.update(calls)
            if not any(_is_small_enough(program, call) for call in calls):
                return
            of_blocks = block_frequencies(function.body)
            frequencies = {call: of_blocks[call.parent] for call in calls if call.parent}
            pattern = InlineMethod(function, References(program, function), frequencies, budget)
            calls.sort(key=lambda call: -frequencies[call])
            if not apply_once([pattern], calls):
                return
            budget = pattern.budget
            remove_unreachable_nodes(function.body)
