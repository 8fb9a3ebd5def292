"""`hir-inline`: translates a callee's bytecode in place of its call.

The translator sees the actual arguments, so it folds and devirtualises the callee for this call.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...analysis.cfg import Edge
from ...analysis.frequency import block_frequencies
from ...diagnostics import Error
from ...dialects import hir
from ...dialects.ext import build
from ...frontends.java.bytecode import CALL_SITE_METHOD
from ...frontends.java.classes import Method
from ...frontends.java.program import Program
from ...frontends.java.shape import shape_of
from ...frontends.java.translator import Builder, Caller, Optimizations, inline
from ...frontends.java.translator.activation import DEEPEST_INLINING, SMALL_SIZE, TRIVIAL_SIZE
from ...frontends.java.translator.references import References
from ..ssa.edit.edges import pruned_cfg
from ..ssa.edit.ops import replace_uses
from .edits import SiteOf, terminators
from .method_pass import MethodPass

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


@dataclass(frozen=True)
class InlinePass(MethodPass):
    """Inlines direct calls, the most frequent first, with their handlers and monitors.

    A callee may be larger for a call in a loop, and for one that is passed a new object such as a
    lambda or an iterator, which may then not escape. `budget` is the most bytecode that it adds to
    one method. Stack traces still show the inlined frames.
    """

    name = "hir-inline"

    budget: int = 900

    def run(self, function: hir.FuncOp, program: Program) -> None:
        budget = self.budget
        judged: set[hir.CallOp] = set()
        for _ in range(_ROUNDS):
            calls = [call for call in terminators(function, hir.CallOp) if call not in judged]
            judged.update(calls)
            spent = _inline_best(program, function, calls, budget) if calls else 0
            if not spent:
                return
            budget -= spent
            pruned_cfg(function.body)


def _inline_best(
    program: Program, function: hir.FuncOp, calls: list[hir.CallOp], budget: int
) -> int:
    """Gives the bytes of code that it has added."""
    frequencies = block_frequencies(function.body)
    references, spent = References(program, function), 0
    for block in sorted(
        (call.parent for call in calls if call.parent), key=lambda b: -frequencies[b]
    ):
        call = block.last_op
        assert isinstance(call, hir.CallOp)
        limit = min(
            max(budget - spent, TRIVIAL_SIZE), _limit(program, function, call, frequencies[block])
        )
        if (callee := program.method(call.subject)) and (
            size := code_size(program, callee)
        ) <= limit:
            builder = Builder(program, function, block, Optimizations(), references)
            _inline(function, call, callee, builder, frequencies[block] < COLD)
            spent += int(size) + builder.inlined
    return spent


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


def _inline(
    function: hir.FuncOp, call: hir.CallOp, callee: Method, builder: Builder, is_cold: bool
) -> None:
    following, arguments = Edge(call, 0), call.arguments
    caller = Caller(SiteOf(call), _active_methods(function, call), is_cold)
    # Until the end its edges stay, so that the values which they pass are not forgotten.
    call.detach()
    if not callee.is_static:
        builder.take_as_non_null(arguments[0])
    result = inline(builder, callee, arguments, caller)
    for old in call.results:
        replace_uses(old, result or builder.constant(0, old.type))
    if builder.block is not None:
        builder.end(build.br(following.target, following.arguments))
    builder.finish()
    call.drop_all_references()
