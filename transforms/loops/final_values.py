"""What a loop's variables hold when it ends, without running it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import SSAValue

from ...analysis.cfg import Edge
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.polynomial import Polynomial
from ...analysis.trip_count import Counter, Order, counters
from ...dialects.interfaces import (
    FUNCTION,
    Operator,
    effects_of,
    integer_type,
    vocabulary_of,
    width_of,
)
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter
from ...rewriting.passes import late_patterns
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import new_block, redirect
from .copying import branch, is_brief, mark_brief
from .expansion import expand, expand_passes, passes_polynomial
from .loop_pass import (
    ROUND_PATTERNS,
    Change,
    LoopChange,
    LoopPass,
    LoopRewrite,
    Workspace,
    results_of,
)


@dataclass(eq=False, repr=False)
class SkipLoop(LoopChange):
    """Goes straight to the exit of a loop that is sure to end, and has no effects or results."""

    exit: Edge

    def change(self, rewriter: Rewriter) -> list[Copy]:
        redirect(self.evolution.entry, self.exit.target, self.exit.arguments)
        return []


@dataclass(eq=False, repr=False)
class BypassLoop(LoopChange):
    """Goes around a loop that has no effects and one exit, with its results from formulas."""

    forms: ClosedForms
    results: list[SSAValue]
    may_not_end: bool
    """Then the loop stays, for the inputs on which its counter could wrap."""

    def change(self, rewriter: Rewriter) -> list[Copy]:
        forms, counter, entry = self.forms, self.forms.counter, self.evolution.entry
        builder = self.before_loop()
        ends = forms.is_sure_to_end() if self.may_not_end else builder.constant(1, i1)
        finals = [forms.final(value) for value in self.results]
        around = new_block(entry.source, [value.type for value in self.results])
        copy = Copy(dict(zip(self.results, around.args, strict=True)))
        arguments = [copy[value] for value in counter.exit.arguments]
        rewriter.append(vocabulary_of(around).jump(counter.exit.target, arguments), around)
        into_loop = (entry.target, entry.arguments)
        branch(entry.source, counter.branch, ends, (around, finals), into_loop)
        mark_brief(counter.branch)
        return [copy]


@dataclass(eq=False, repr=False)
class UseFinalValue(LoopRewrite):
    """Beyond the loop's only exit, uses a formula in place of one of its values."""

    forms: ClosedForms
    value: SSAValue

    def carry_out(self, rewriter: Rewriter) -> None:
        value, edge = self.value, self.forms.counter.exit
        final = self.forms.final(value)
        for use in list(value.uses):
            if use.operation.parent not in self.evolution.loop:
                rewriter.set_operand(use.operation, use.index, final)
        redirect(edge, edge.target, [final if each is value else each for each in edge.arguments])


def _patterns() -> Sequence[type[Pattern]]:
    from .bit_counts import CountBits

    return (SkipLoop, BypassLoop, UseFinalValue, CountBits, *ROUND_PATTERNS)


class FinalValuesPass(LoopPass):
    """Compute a counted loop's results directly, and remove the loop if it does nothing else.

    It knows counters, sums of them, and counts of bits. A loop that might never end, such as
    `i <= n` for the largest `n`, is kept for the inputs on which the formula is not sure.
    """

    name = "ssa-final-values"
    patterns = late_patterns(_patterns)
    rounds = 4

    def suits(self, loop: Loop) -> bool:
        """With several exits, it can only be removed."""
        return len(loop.exits) == 1 or (bool(loop.exits) and _is_idle(loop))

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if is_brief(evolution):
            return None
        loop = evolution.loop
        exits, results, is_idle = loop.exit_edges, results_of(loop), _is_idle(loop)
        if results and len(exits) > 1:
            return None
        if not is_idle and not results:
            return None
        tests = counters(evolution)
        is_closed = is_idle and all(has_closed_form(evolution, each) for each in results)
        if is_closed and results and not tests and not loop.children:
            from .bit_counts import bit_count  # Few loops get this far.

            if (counting := bit_count(evolution, workspace)) is not None and counting.apply():
                tests = counters(evolution := Evolution(loop))
        facts = FUNCTION[type(workspace.function)]
        must_end = is_idle and facts is not None and facts.must_progress(workspace.function)
        counter = next((each for each in tests if each.is_finite), tests[0] if tests else None)
        is_idle &= must_end or not loop.children
        if is_idle and not results and (must_end or (counter and counter.is_finite)):
            ways = {(edge.target, *edge.arguments) for edge in exits}
            return SkipLoop(evolution, workspace, exits[0]) if len(ways) == 1 else None
        if counter is None or len(exits) > 1 or not (counter.is_finite or counter.order.direction):
            return None
        forms = ClosedForms(counter, workspace)
        if is_idle and is_closed:
            # With any other step, a counter that wraps may still come to an end.
            ends = counter.is_finite or (must_end and abs(counter.step) == 1)
            counter.guards.read_now()
            return BypassLoop(evolution, workspace, forms, results, may_not_end=not ends)
        if counter.is_finite and (passes := passes_polynomial(counter)) is not None:
            for value in results:
                affine = evolution.affine(value)
                if affine is not None and affine.first.width == passes.width:
                    UseFinalValue(evolution, workspace, forms, value).apply()
        return None


def _is_idle(loop: Loop) -> bool:
    return all(effects_of(op).removable for block in loop.blocks for op in ops_of(block))


def has_closed_form(evolution: Evolution, value: SSAValue) -> bool:
    if (width_of(value.type) or 0) <= 1:
        return False
    variables = evolution.polynomial(value).variables()
    return all(evolution.is_invariant(each) or _is_sum(evolution, each) for each in variables)


def _is_sum(evolution: Evolution, value: SSAValue) -> bool:
    return value in evolution.next and evolution.affine(evolution.increment(value)) is not None


@dataclass
class ClosedForms:
    """Values in the iteration in which `counter` ends the loop, computed before the loop."""

    counter: Counter
    workspace: Workspace
    _passes: Polynomial | None = None

    @property
    def evolution(self) -> Evolution:
        return self.counter.evolution

    @property
    def builder(self) -> Builder:
        return self.workspace.before_loop(self.evolution)

    def final(self, value: SSAValue) -> SSAValue:
        polynomial = self.evolution.polynomial(value)
        finals = {
            each: self._final_sum(each)
            for each in polynomial.variables()
            if not self.evolution.is_invariant(each)
        }
        return self._expand(polynomial.substituted(finals))

    def is_sure_to_end(self) -> SSAValue:
        counter = self.counter
        least, greatest = counter.order.limits(counter.first.width)
        furthest = (greatest if counter.step > 0 else least) - counter.overshoot
        within = Order(counter.order.direction, False, counter.order.signed).operator
        return self.builder.compute(within, self._expand(counter.limit), furthest)

    def _expand(self, polynomial: Polynomial) -> SSAValue:
        return expand(self.builder, self.evolution, polynomial)

    def _iteration(self, width: int) -> Polynomial:
        if self._passes is None:
            self._passes = expand_passes(self.builder, self.counter)
        if width == self._passes.width:
            return self._passes
        resized = self.builder.resize(
            self._expand(self._passes), integer_type(width), Operator.ZEXT
        )
        return self.evolution.polynomial(resized)

    def _final_sum(self, argument: SSAValue) -> Polynomial:
        evolution, compute = self.evolution, self.builder.compute
        added = evolution.affine(evolution.increment(argument))
        assert added is not None
        count = self._iteration(added.first.width)
        total = evolution.polynomial(evolution.initial[argument]) + added.first * count
        if not added.step.terms:
            return total
        # k (k - 1) / 2. The even factor is halved first, as the product may wrap.
        k = self._expand(self._iteration(max(count.width, self.counter.first.width)))
        odd = compute(Operator.OR, compute(Operator.ADD, k, -1), 1)
        pairs = compute(Operator.MUL, compute(Operator.LSHR, k, 1), odd)
        pairs = self.builder.resize(pairs, argument.type, Operator.ZEXT)
        return total + added.step * evolution.polynomial(pairs)
